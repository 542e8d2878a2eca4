// The clock pass and the counting pass, on any bytes: they must not crash, and a valid module must give a valid one.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "shader/validation.hpp"
#include "spirv/clock.hpp"
#include "spirv/counts.hpp"
#include "spirv/walker.hpp"

namespace {

void require_as_valid(const std::vector<uint32_t>& original, const std::vector<uint32_t>& rewritten) {
  using wr::shader::Validity;
  // The validator runs in a process of its own here, since it crashes on some invalid modules.
  if (wr::shader::validate(original, wr::shader::Rules::vulkan).validity != Validity::valid) return;
  const wr::shader::Validation after = wr::shader::validate(rewritten, wr::shader::Rules::vulkan);
  if (after.validity == Validity::valid) return;
  std::fprintf(stderr, "%s\n%s\n", after.problem.c_str(), after.instruction.c_str());
  std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wr::spirv;
  constexpr uint32_t kOpEntryPoint = 15;
  std::vector<uint32_t> words(size / 4);
  if (!words.empty()) std::memcpy(words.data(), data, words.size() * 4);

  std::string entry_point;
  uint32_t stage = 0;
  walk(words, [&](const Instruction& in) {
    if (in.op != kOpEntryPoint) return;
    entry_point = in.string_at(3);
    stage = 1U << in.word(1) % 8;
  });
  // The generator's number means nothing to a module, so it chooses the record.
  const uint32_t choice = words.size() > 2 ? words[2] : 0;
  const RecordPlace record =
      choice % 2 == 0 ? RecordPlace(ClockBinding{choice / 2 % 8}) : ClockAddress{choice / 2 % 64 * 4};
  const auto timed = add_clock(words, entry_point, record);
  if (const auto* rewritten = std::get_if<std::vector<uint32_t>>(&timed)) require_as_valid(words, *rewritten);
  const auto counting = add_counts(words, entry_point,
                                   {.stage = stage,
                                    .record = record,
                                    .subgroups = choice % 3 != 0,
                                    .may_test_early = true,
                                    .most_in_registers = choice % 5,
                                    .avoids_elect = choice % 7 < 3});
  if (const auto* rewritten = std::get_if<CountingShader>(&counting)) require_as_valid(words, rewritten->words);
  return 0;
}
