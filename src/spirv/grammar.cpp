#include "spirv/grammar.hpp"

#include <spirv/unified1/spirv.hpp>
#include <utility>

namespace wr::spirv {
namespace {

// A pattern has a letter for each operand, and an instruction may end before its pattern does.
//   T, R, i  the result's type, the result, any other id
//   l, s, w  a literal word, a string, a literal as wide as the selector of an OpSwitch
//   o        an opcode, and then that instruction's operands after its result
//   M, 0-9   an enumeration whose values bring operands of their own, as kValueRows lists them
//   *        the rest of the pattern repeats
#include "spirv/grammar_table.inc"

const Row* find_row(std::span<const Row> rows, char kind, uint32_t value) {
  const auto key = [](const Row& row) { return std::pair(row.kind, row.value); };
  const auto found = std::ranges::lower_bound(rows, std::pair(kind, value), {}, key);
  return found != rows.end() && key(*found) == std::pair(kind, value) ? &*found : nullptr;
}

class OperandMarker {
 public:
  OperandMarker(const Instruction& instruction, size_t selector_words, std::vector<bool>& is_id)
      : instruction_(instruction), selector_words_(selector_words), is_id_(is_id) {}

  void follow(std::string_view pattern) {
    const size_t star = pattern.find('*');
    for (const char letter : pattern.substr(0, star)) take(letter);
    while (star != std::string_view::npos && !done()) {
      for (const char letter : pattern.substr(star + 1)) take(letter);
    }
  }

 private:
  bool done() const { return next_ >= instruction_.size(); }

  void take(char letter) {
    if (done()) return;
    const uint32_t word = instruction_.word(next_);
    is_id_[next_] = letter == 'T' || letter == 'R' || letter == 'i';
    next_ = letter == 's' ? instruction_.after_string(next_) : next_ + (letter == 'w' ? selector_words_ : 1);
    if (letter == 'o') {
      follow_inner(word);
    } else if (kMaskKinds.find(letter) != std::string_view::npos) {
      for (uint32_t bits = word; bits != 0; bits &= bits - 1) follow_value(letter, bits & -bits);
    } else if (letter >= '0' && letter <= '9') {
      follow_value(letter, word);
    }
  }

  void follow_value(char kind, uint32_t value) {
    if (const Row* row = find_row(kValueRows, kind, value)) follow(row->operands);
  }

  void follow_inner(uint32_t op) {
    const Row* row = op == spv::OpSpecConstantOp ? nullptr : find_row(kInstructionRows, 0, op);
    const std::string_view pattern = row != nullptr ? row->operands : "";
    follow(pattern.starts_with("TR") ? pattern.substr(2) : "*i");
  }

  const Instruction& instruction_;
  size_t selector_words_;
  std::vector<bool>& is_id_;
  size_t next_ = 1;
};

}  // namespace

std::optional<Form> form_of(uint32_t op) {
  const Row* row = find_row(kInstructionRows, 0, op);
  if (row == nullptr) return std::nullopt;
  const bool has_type = row->operands[0] == 'T';
  return Form{has_type, row->operands[has_type ? 1 : 0] == 'R'};
}

void mark_ids(const Instruction& instruction, size_t selector_words, std::vector<bool>& is_id) {
  is_id.assign(instruction.size(), false);
  const Row* row = find_row(kInstructionRows, 0, instruction.op);
  // These two say by their opcode that every further operand is an id, even for a value that the grammar lacks.
  const bool takes_ids = instruction.op == spv::OpExecutionModeId || instruction.op == spv::OpDecorateId;
  OperandMarker(instruction, selector_words, is_id).follow(takes_ids ? "il*i" : row != nullptr ? row->operands : "*i");
}

}  // namespace wr::spirv
