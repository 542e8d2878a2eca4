// The clock pass, on any bytes: it must not crash, and a valid module must give a valid one.

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>

#include "shader/validation.hpp"
#include "spirv/clock.hpp"
#include "spirv/walker.hpp"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace wr::spirv;
  using wr::shader::Validity;
  constexpr uint32_t kOpEntryPoint = 15;
  std::vector<uint32_t> words(size / 4);
  if (!words.empty()) std::memcpy(words.data(), data, words.size() * 4);

  std::string entry_point;
  walk(words, [&](const Instruction& in) {
    if (in.op == kOpEntryPoint) entry_point = in.string_at(3);
  });
  // The generator's number means nothing to a module, so it chooses the record.
  const uint32_t choice = words.size() > 2 ? words[2] : 0;
  const auto result = choice % 2 == 0 ? add_clock(words, entry_point, ClockBinding{choice / 2 % 8})
                                      : add_clock(words, entry_point, ClockAddress{choice / 2 % 64 * 4});
  const auto* rewritten = std::get_if<std::vector<uint32_t>>(&result);
  if (rewritten == nullptr) return 0;

  // The validator runs in a process of its own here, since it crashes on some invalid modules.
  if (wr::shader::validate(words, wr::shader::Rules::vulkan).validity != Validity::valid) return 0;
  const wr::shader::Validation after = wr::shader::validate(*rewritten, wr::shader::Rules::vulkan);
  if (after.validity == Validity::valid) return 0;
  std::fprintf(stderr, "%s\n%s\n", after.problem.c_str(), after.instruction.c_str());
  std::abort();
}
