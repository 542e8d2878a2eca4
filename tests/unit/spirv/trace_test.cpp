#include "spirv/trace.hpp"

#include <filesystem>
#include <random>
#include <spirv/unified1/spirv.hpp>

#include "catch.hpp"
#include "spirv/modules.hpp"
#include "spirv/resource_use.hpp"

namespace wr::spirv {
namespace {

std::vector<test::Words> traced_fixtures() {
  std::vector<test::Words> modules;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(BUILT_FIXTURES)) {
    if (entry.path().string().ends_with(".comp.spv")) modules.push_back(test::read_module(entry.path()));
  }
  for (const char* options : {"-V -g", "-V -gVS", "-V -Os --target-env vulkan1.3"})
    modules.push_back(test::compile_module(FIXTURES "/demo/shaders/blur.comp", options));
  return modules;
}

/// Binding 0.0 is an array of four blocks of one float, which %element points into.
test::Parts with_buffer_array(const std::string& globals, const std::string& body, const std::string& functions = "") {
  return {.capabilities = "OpCapability VariablePointers",
          .annotations =
              "OpDecorate %block Block OpMemberDecorate %block 0 Offset 0 OpDecorate %all DescriptorSet 0 "
              "OpDecorate %all Binding 0",
          .globals =
              "%uint = OpTypeInt 32 0 %zero = OpConstant %uint 0 %two = OpConstant %uint 2 "
              "%four = OpConstant %uint 4 %one = OpConstant %float 1 %block = OpTypeStruct %float "
              "%array = OpTypeArray %block %four %to_array = OpTypePointer StorageBuffer %array "
              "%all = OpVariable %to_array StorageBuffer %element = OpTypePointer StorageBuffer %float " +
              globals,
          .body = body,
          .functions = functions};
}

BindingUse only_use(const test::Parts& parts) {
  const test::Words words = parts.assemble();
  REQUIRE(test::validation_error(words).empty());
  const ResourceUse use = find_resource_use(words, "main").value();
  REQUIRE(use.bindings.size() == 1);
  return use.bindings.front();
}

}  // namespace

TEST_CASE("tracing keeps every compute shader of the fixtures valid") {
  size_t traced = 0;
  for (const test::Words& words : traced_fixtures()) {
    const auto result = add_trace(words, "main", {{1, 2, 3}, 7, 1000});
    if (!test::validation_error(words).empty() || result.index() != 0) continue;
    CHECK(test::validation_error(std::get<TracedModule>(result).words) == "");
    ++traced;
  }
  CHECK(traced > 25);
}

TEST_CASE("a binding that only the callback of a matrix instruction writes is used") {
  constexpr uint32_t kPerElementOp = 5369;
  test::Words words =
      with_buffer_array("", "%result = OpFunctionCall %void %callback",
                        "%callback = OpFunction %void None %function %first = OpLabel "
                        "%at = OpAccessChain %element %all %two %zero OpStore %at %one OpReturn OpFunctionEnd")
          .assemble();
  // The oldest assembler lacks the instruction. It has the call's operands, with a matrix before the function.
  const auto call = std::ranges::find(words, 4U << 16 | spv::OpFunctionCall);
  REQUIRE(call != words.end());
  *call = 5U << 16 | kPerElementOp;
  words.insert(call + 3, call[1]);
  const ResourceUse use = find_resource_use(words, "main").value();
  REQUIRE(use.bindings.size() == 1);
  CHECK(use.bindings.front().written);
}

TEST_CASE("tracing and the search for uses survive damaged modules") {
  std::mt19937 random(18);
  size_t refused = 0;
  for (const test::Words& whole : traced_fixtures()) {
    for (int round = 0; round < 8; ++round) {
      test::Words words = whole;
      for (int hit = 0; hit < 3; ++hit) words[random() % words.size()] = random() % (whole[3] + 2);
      find_resource_use(words, "main");
      refused += add_trace(words, "main", {{}, 7, 1000}).index();
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("a pointer that is passed to a function is followed into it") {
  const BindingUse use = only_use(
      with_buffer_array("%takes = OpTypeFunction %void %element",
                        "%place = OpAccessChain %element %all %two %zero %nothing = OpFunctionCall %void %set %place",
                        "%set = OpFunction %void None %takes %given = OpFunctionParameter %element %start = OpLabel "
                        "OpStore %given %one OpReturn OpFunctionEnd"));
  CHECK((use.written && !use.read));
  for (const ElementAccess& access : use.accesses)
    CHECK((access.index == ElementAccess::Index::constant && access.value == 2));
}

TEST_CASE("an index in a variable that is stored to twice is not taken for a constant") {
  const std::string start = "%index = OpVariable %local Function OpStore %index %two ";
  const std::string end =
      "%at = OpLoad %uint %index %place = OpAccessChain %element %all %at %zero OpStore %place %one";
  const std::string local = "%local = OpTypePointer Function %uint";
  CHECK(only_use(with_buffer_array(local, start + end)).accesses.back().value == 2);
  CHECK(only_use(with_buffer_array(local, start + "OpStore %index %zero " + end)).accesses.back().index ==
        ElementAccess::Index::computed);
}

TEST_CASE("a binding that only another function uses is not used") {
  const test::Parts parts = with_buffer_array(
      "", "",
      "%other = OpFunction %void None %function %start = OpLabel %place = OpAccessChain %element %all %two %zero "
      "OpStore %place %one OpReturn OpFunctionEnd");
  CHECK(find_resource_use(parts.assemble(), "main").value().bindings.empty());
}

}  // namespace wr::spirv
