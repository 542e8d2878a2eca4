#include "spirv/counts.hpp"

#include <filesystem>
#include <map>

#include "catch.hpp"
#include "spirv/modules.hpp"

using namespace wr::spirv;
using namespace wr::test;

namespace {

constexpr uint32_t kComputeBit = 0x20;
constexpr uint32_t kFragmentBit = 0x10;

CountingShader counting(const Words& words, CountOptions options) {
  REQUIRE(validation_error(words).empty());
  auto result = add_counts(words, "main", options);
  REQUIRE(std::holds_alternative<CountingShader>(result));
  REQUIRE(validation_error(std::get<CountingShader>(result).words).empty());
  return std::get<CountingShader>(std::move(result));
}

/// With a boolean %maybe that no compiler knows.
Parts with_body(const std::string& body) {
  return {.globals = "%bool = OpTypeBool %maybe = OpUndef %bool %one = OpConstant %float 1", .body = body};
}

uint32_t block_counters(const std::string& body) {
  return counting(with_body(body).assemble(), {kComputeBit, ClockBinding{0}, true}).layout.counters - 1;
}

}  // namespace

TEST_CASE("every shader of the fixtures stays valid when it counts, in each way") {
  const std::map<std::string, uint32_t> stages{
      {".vert", 0x01}, {".frag", kFragmentBit}, {".comp", kComputeBit}, {".mesh", 0x80}};
  size_t modules = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(BUILT_FIXTURES)) {
    const auto stage = stages.find(file.path().stem().extension());
    if (file.path().extension() != ".spv" || stage == stages.end()) continue;
    INFO(file.path());
    const Words words = read_module(file.path());
    counting(words, {.stage = stage->second, .record = ClockBinding{7}, .subgroups = true, .may_test_early = true});
    counting(words, {.stage = stage->second, .record = ClockAddress{248}, .most_in_registers = 0});
    ++modules;
  }
  CHECK(modules > 15);
}

TEST_CASE("a block that runs as often as others do gets no counter") {
  const std::string branch = "OpSelectionMerge %end None OpBranchConditional %maybe %then %end %then = OpLabel ";
  CHECK(block_counters("OpBranch %next %next = OpLabel") == 1);
  CHECK(block_counters(branch + "OpBranch %end %end = OpLabel") == 2);
  CHECK(block_counters(branch + "OpReturn %end = OpLabel") == 3);
  CHECK(
      block_counters("OpBranch %head %head = OpLabel OpLoopMerge %end %next None OpBranchConditional %maybe %body %end "
                     "%body = OpLabel OpBranch %next %next = OpLabel OpBranch %head %end = OpLabel") == 2);
}

TEST_CASE("a loop that never ends is counted by its header") {
  CHECK(block_counters("OpBranch %head %head = OpLabel OpLoopMerge %end %head None OpBranch %head %end = OpLabel") ==
        2);
}

TEST_CASE("a record gives each block's runs in 64 bits, or nothing if a count is incomplete") {
  const CountLayout layout =
      counting(with_body("OpBranch %next %next = OpLabel").assemble(), {kComputeBit, ClockBinding{0}, true, 1, 2})
          .layout;
  constexpr uint64_t kSubgroups = uint64_t{1} << 40;
  std::vector<uint64_t> record{9, 9, 32 * kSubgroups, 0, 9, 9, 31 * kSubgroups, kSubgroups};
  const ShaderRuns runs = layout.read(record).value();
  CHECK(runs.subgroup_size == 32);
  REQUIRE(runs.blocks.size() == 2);
  CHECK(runs.blocks[1].invocations == 31 * kSubgroups);
  CHECK(runs.blocks[1].subgroups == kSubgroups);
  record[3] = 1;
  CHECK_FALSE(layout.read(record));
}

TEST_CASE("other entry points are left out, since they may share functions") {
  Parts parts;
  parts.entry_points += " OpEntryPoint GLCompute %main \"other\"";
  CHECK(disassemble_module(counting(parts.assemble(), {kComputeBit, ClockBinding{0}}).words).find("\"other\"") ==
        std::string::npos);
}

TEST_CASE("a fragment shader is tested early only if the pipeline and all its code allow that") {
  const auto tests_early = [](const std::string& body, bool allowed) {
    Parts parts = with_body(body);
    parts.entry_points = "OpEntryPoint Fragment %main \"main\"";
    parts.modes = "OpExecutionMode %main OriginUpperLeft";
    const Words words = counting(parts.assemble(), {.stage = kFragmentBit, .may_test_early = allowed}).words;
    return disassemble_module(words).find("EarlyFragmentTests") != std::string::npos;
  };
  CHECK(tests_early("", true));
  CHECK_FALSE(tests_early("", false));
  CHECK_FALSE(tests_early(
      "OpSelectionMerge %end None OpBranchConditional %maybe %then %end %then = OpLabel OpKill %end = OpLabel", true));
}

TEST_CASE("a shader with too many branches is refused") {
  std::string body;
  for (uint32_t branch = 0; branch < kMaxCounters; ++branch) {
    const std::string end = " %end" + std::to_string(branch);
    body += "OpSelectionMerge" + end + " None OpBranchConditional %maybe" + end + "a" + end + end +
            "a = OpLabel OpBranch" + end + end + " = OpLabel ";
  }
  CHECK(std::get<Refusal>(add_counts(with_body(body).assemble(), "main", {kComputeBit})) == Refusal::too_large);
}
