#include "compile/debug_strings.hpp"

#include <cstring>
#include <spirv/unified1/spirv.hpp>
#include <vector>

#include "spirv/walker.hpp"

namespace wr::compile {
namespace {

std::vector<uint32_t> packed_as_signed(std::string_view text) {
  std::vector<uint32_t> words(text.size() / 4 + 1);
  for (size_t at = 0; at < text.size(); ++at)
    words[at / 4] |= static_cast<uint32_t>(int32_t{static_cast<signed char>(text[at])}) << at % 4 * 8;
  return words;
}

/// If the operand is the garbled start of `text`, it becomes that start. Returns how many bytes of `text` it holds.
size_t restore(std::span<uint32_t> operand, std::string_view text) {
  if (operand.empty()) return 0;
  const std::string_view start = text.substr(0, operand.size_bytes() - 1);
  if (std::ranges::equal(operand, packed_as_signed(start))) {
    operand.back() = 0;
    std::memcpy(operand.data(), start.data(), start.size());
  }
  return start.size();
}

}  // namespace

void restore_debug_strings(std::span<uint32_t> words, const std::map<std::string, std::string_view>& text_by_name) {
  std::map<std::vector<uint32_t>, const std::string*> names;
  for (const auto& [name, text] : text_by_name) names[packed_as_signed(name)] = &name;
  std::map<uint32_t, std::string_view> text_by_id;
  std::string_view rest;
  spirv::walk(words, [&](const spirv::Instruction& in) {
    const auto operand = [&](size_t first) { return words.subspan(in.offset, in.size()).last(in.from(first).size()); };
    if (in.op == spv::OpString) {
      if (const auto garbled = names.find({in.from(2).begin(), in.from(2).end()}); garbled != names.end())
        restore(operand(2), *garbled->second);
      if (const auto file = text_by_name.find(std::string(in.string_at(2))); file != text_by_name.end())
        text_by_id[in.word(1)] = file->second;
    }
    if (in.op == spv::OpSource) rest = text_by_id[in.word(3)];
    if (in.op == spv::OpSource || in.op == spv::OpSourceContinued)
      rest.remove_prefix(restore(operand(in.op == spv::OpSource ? 4 : 1), rest));
  });
}

}  // namespace wr::compile
