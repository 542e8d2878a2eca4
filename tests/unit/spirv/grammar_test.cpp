#include "spirv/grammar.hpp"

#include <filesystem>
#include <spirv-tools/libspirv.hpp>

#include "catch.hpp"
#include "spirv/modules.hpp"

using namespace wr::spirv;
using namespace wr::test;

namespace {

/// A letter for each word after the first: i for an id, and a full stop for a literal.
std::string marks(uint32_t op, Words operands, size_t selector_words = 1) {
  operands.insert(operands.begin(), first_word(op, operands.size() + 1));
  std::vector<bool> is_id;
  mark_ids({operands, 0, op}, selector_words, is_id);
  std::string text;
  for (size_t word = 1; word < is_id.size(); ++word) text += is_id[word] ? 'i' : '.';
  return text;
}

spv_result_t compare_with_parser(void* compared, const spv_parsed_instruction_t* parsed) {
  std::string expected(parsed->num_words - 1, '.');
  for (const spv_parsed_operand_t& operand : std::span(parsed->operands, parsed->num_operands)) {
    if (operand.type >= SPV_OPERAND_TYPE_ID && operand.type <= SPV_OPERAND_TYPE_SCOPE_ID) {
      expected[operand.offset - 1] = 'i';
    }
  }
  const std::string found = marks(parsed->opcode, {parsed->words + 1, parsed->words + parsed->num_words});
  if (found != expected) FAIL_CHECK("opcode " << parsed->opcode << ": " << found << " is not " << expected);
  ++*static_cast<size_t*>(compared);
  return SPV_SUCCESS;
}

}  // namespace

TEST_CASE("ids are where SPIRV-Tools finds them, in every shader of the fixtures") {
  const spvtools::Context context(SPV_ENV_UNIVERSAL_1_6);
  size_t compared = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(BUILT_FIXTURES)) {
    if (file.path().extension() != ".spv") continue;
    const Words words = read_module(file.path());
    CHECK(spvBinaryParse(context.CContext(), &compared, words.data(), words.size(), nullptr, compare_with_parser,
                         nullptr) == SPV_SUCCESS);
  }
  CHECK(compared > 1000);
}

TEST_CASE("operands that depend on other operands are followed") {
  CHECK(marks(63, {1, 2, 0x2 | 0x8, 16, 3, 0x10, 4}) == "ii..i.i");  // OpCopyMemory with two masks
  CHECK(marks(88, {1, 2, 3, 4, 0x4 | 0x8, 5, 6, 7}) == "iiii.iii");  // Sampling with gradients and an offset
  CHECK(marks(251, {1, 2, 7, 3, 8, 4}) == "ii.i.i");                 // OpSwitch
  CHECK(marks(251, {1, 2, 7, 0, 3, 8, 0, 4}, 2) == "ii..i..i");
  CHECK(marks(52, {1, 2, 81, 3, 0, 1}) == "ii.i..");          // OpSpecConstantOp of OpCompositeExtract
  CHECK(marks(52, {1, 2, 52, 52, 52}) == "ii.ii");            // Of itself, which must not recurse.
  CHECK(marks(15, {5, 1, 0x6e69616d, 0, 2, 3}) == ".i..ii");  // OpEntryPoint "main"
}

TEST_CASE("instructions and values that are newer than the grammar get their likeliest reading") {
  CHECK(marks(4457, {1, 2, 3, 4, 5, 0x2, 16}) == "iiiii..");  // OpCooperativeMatrixLoadKHR
  CHECK(marks(22, {1, 16, 0}) == "i..");                      // OpTypeFloat with an encoding
  CHECK(marks(16, {1, 60000, 2}) == "i..");                   // OpExecutionMode
  CHECK(marks(331, {1, 60000, 2}) == "i.i");                  // OpExecutionModeId
  CHECK(marks(60000, {1, 2}) == "ii");
  CHECK_FALSE(form_of(60000));
}

TEST_CASE("the walker stops at an impossible length and says where") {
  const auto stop = [](const Words& rest) {
    Words words(kHeaderWords);
    words.insert(words.end(), rest.begin(), rest.end());
    return walk(words, [](const Instruction&) {});
  };
  CHECK(stop({first_word(0, 1), first_word(1, 2), 0}) == 8);
  CHECK(stop({first_word(0, 1), first_word(1, 0)}) == 6);
  CHECK(stop({first_word(0, 1), first_word(1, 3), 0}) == 6);
}
