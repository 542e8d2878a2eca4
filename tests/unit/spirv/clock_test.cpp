#include "spirv/clock.hpp"

#include <array>
#include <filesystem>
#include <random>
#include <utility>

#include "catch.hpp"
#include "spirv/modules.hpp"
#include "spirv/walker.hpp"

using namespace wr::spirv;
using namespace wr::test;

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

namespace {

using Record = std::variant<ClockBinding, ClockAddress>;
constexpr std::array<Record, 2> kBothWays{ClockBinding{7}, ClockAddress{248}};

/// "valid", or the refusal, or the validator's objection to the result.
std::string outcome(const Words& words, Record record, const char* entry_point = "main") {
  const auto result = add_clock(words, entry_point, record);
  if (const auto* refusal = std::get_if<Refusal>(&result)) return std::string(describe(*refusal));
  const std::string error = validation_error(std::get<Words>(result));
  return error.empty() ? "valid" : error;
}

/// The disassembly of a result that must be valid, from a module that must be too.
std::string rewritten(const Words& words, Record record, const char* entry_point = "main") {
  REQUIRE(validation_error(words).empty());
  REQUIRE(outcome(words, record, entry_point) == "valid");
  return disassemble_module(std::get<Words>(add_clock(words, entry_point, record)));
}

size_t occurrences(const std::string& text, const std::string& part) {
  size_t count = 0;
  for (size_t at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

/// Its block is %block, of the given members, and the first of them is a float that the entry point reads.
Parts with_push_constants(const std::string& layout, const std::string& types, const std::string& more_members) {
  return {.annotations = "OpDecorate %block Block OpMemberDecorate %block 0 Offset 8 " + layout,
          .globals = "%int = OpTypeInt 32 1 %zero = OpConstant %int 0 %three = OpConstant %int 3 " + types +
                     " %block = OpTypeStruct %float " + more_members +
                     " %to_block = OpTypePointer PushConstant %block %push = OpVariable %to_block PushConstant"
                     " %to_float = OpTypePointer PushConstant %float",
          .body = "%place = OpAccessChain %to_float %push %zero %value = OpLoad %float %place"};
}

}  // namespace

TEST_CASE("every compute shader of the fixtures stays valid") {
  size_t modules = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator(BUILT_FIXTURES)) {
    if (!file.path().string().ends_with(".comp.spv")) continue;
    INFO(file.path());
    for (const Record record : kBothWays)
      CHECK(occurrences(rewritten(read_module(file.path()), record), "OpReadClock") >= 2);
    ++modules;
  }
  CHECK(modules >= 13);
}

TEST_CASE("every version stays valid, with either kind of debug information") {
  for (const char* options :
       {"spirv1.0 -g", "spirv1.1", "spirv1.2", "spirv1.3 -gV", "spirv1.4", "spirv1.5 -g", "spirv1.6 -gV"}) {
    for (const char* shader : {FIXTURES "/lint/saxpy.comp", FIXTURES "/lint/matmul.comp"}) {
      INFO(shader << " " << options);
      const Words words = compile_module(shader, std::string("--target-env ") + options);
      for (const Record record : kBothWays) CHECK(occurrences(rewritten(words, record), "Int64") == 0);
    }
  }
}

TEST_CASE("the shader runs between the two readings, and no invocation waits") {
  const std::string text = rewritten(Parts{}.assemble(), ClockBinding{3});
  size_t at = 0;
  for (const char* part : {"DescriptorSet 3", "Binding 0", "OpBranchConditional", "OpReadClockKHR %v2uint %uint_1",
                           "OpStore", "OpFunctionCall", "OpReadClockKHR %v2uint %uint_1", "%uint_31", "OpStore"}) {
    INFO(part);
    REQUIRE((at = text.find(part, at)) != std::string::npos);
  }
  CHECK(occurrences(text, "ArrayStride 128") == 1);
  CHECK(occurrences(text, "Barrier") + occurrences(text, "OpGroup") + occurrences(text, "OpAtomic") == 0);
}

TEST_CASE("the module's own functions are not changed by a word") {
  const Words words = Parts{.globals = "%bool = OpTypeBool %early = OpSpecConstantTrue %bool",
                            .body =
                                "OpSelectionMerge %rest None OpBranchConditional %early %leave %rest "
                                "%leave = OpLabel OpReturn %rest = OpLabel"}
                          .assemble();
  const auto functions = std::ranges::find(words, first_word(54, 5));
  for (const Record record : kBothWays) {
    CHECK(occurrences(rewritten(words, record), "OpTypeBool") == 1);
    const Words result = std::get<Words>(add_clock(words, "main", record));
    CHECK(std::search(result.begin(), result.end(), functions, words.end()) != result.end());
  }
}

TEST_CASE("built-ins that the module declares are used, signed or not, listed or not") {
  Parts parts{.annotations =
                  "OpDecorate %id BuiltIn WorkgroupId OpDecorate %index BuiltIn LocalInvocationIndex "
                  "OpDecorate %count BuiltIn NumWorkgroups",
              .globals =
                  "%int = OpTypeInt 32 1 %v3 = OpTypeVector %int 3 %to_v3 = OpTypePointer Input %v3 "
                  "%to_int = OpTypePointer Input %int %id = OpVariable %to_v3 Input "
                  "%count = OpVariable %to_v3 Input %index = OpVariable %to_int Input"};
  parts.entry_points += " %id %index";
  for (const uint32_t minor : {0, 6}) {
    parts.minor_version = minor;
    const std::string text = rewritten(parts.assemble(), ClockBinding{0});
    CHECK(occurrences(text, "BuiltIn") == 3);
    CHECK(occurrences(text, "OpBitcast") == 3);
  }
}

TEST_CASE("of two variables for one built-in, the entry point's own is used") {
  const Parts parts{
      .entry_points = "OpEntryPoint GLCompute %main \"other\" %theirs OpEntryPoint GLCompute %main \"main\" %ours",
      .annotations = "OpDecorate %theirs BuiltIn LocalInvocationIndex OpDecorate %ours BuiltIn LocalInvocationIndex",
      .globals =
          "%uint = OpTypeInt 32 0 %in = OpTypePointer Input %uint %theirs = OpVariable %in Input "
          "%ours = OpVariable %in Input"};
  CHECK_THAT(rewritten(parts.assemble(), ClockBinding{0}),
             ContainsSubstring("OpLoad %uint %gl_LocalInvocationIndex_0"));
}

TEST_CASE("entry points that share the function keep their modes and read no clock") {
  const Parts parts{.entry_points =
                        "OpEntryPoint GLCompute %main \"a\" OpEntryPoint GLCompute %main \"main\" "
                        "OpEntryPoint GLCompute %main \"b\" OpEntryPoint GLCompute %own \"c\" "
                        "OpEntryPoint Fragment %pixel \"main\"",
                    .modes =
                        "OpExecutionMode %own LocalSize 5 1 1 OpExecutionMode %pixel OriginUpperLeft "
                        "OpExecutionModeId %main LocalSizeId %n %n %n",
                    .annotations = "OpDecorate %n SpecId 0",
                    .globals = "%uint = OpTypeInt 32 0 %n = OpSpecConstant %uint 2",
                    .functions =
                        "%own = OpFunction %void None %function %a = OpLabel OpReturn OpFunctionEnd "
                        "%pixel = OpFunction %void None %function %b = OpLabel OpReturn OpFunctionEnd",
                    .minor_version = 6};
  for (const Record record : kBothWays) {
    const std::string text = rewritten(parts.assemble(), record);
    CHECK(occurrences(text, "OpEntryPoint") == 5);
    CHECK(occurrences(text, "LocalSizeId") == 2);
    CHECK(occurrences(text, "OpReadClockKHR") == 2);
    CHECK(occurrences(rewritten(parts.assemble(), record, "c"), "OpFunctionCall") == 1);
  }
}

TEST_CASE("the Vulkan memory model, and a module's own clock and addresses, are kept") {
  const Parts parts{.capabilities =
                        "OpCapability VulkanMemoryModel OpCapability ShaderClockKHR "
                        "OpCapability PhysicalStorageBufferAddresses OpExtension \"SPV_KHR_shader_clock\" "
                        "OpExtension \"SPV_KHR_vulkan_memory_model\" "
                        "OpExtension \"SPV_EXT_physical_storage_buffer\"",
                    .memory_model = "PhysicalStorageBuffer64 Vulkan"};
  for (const Record record : kBothWays) {
    const std::string text = rewritten(parts.assemble(), record);
    CHECK(occurrences(text, "OpCapability") == 4);
    CHECK(occurrences(text, "SPV_KHR_shader_clock") == 1);
    CHECK_THAT(text, ContainsSubstring("PhysicalStorageBuffer64 Vulkan"));
  }
}

TEST_CASE("the address goes exactly where the push constants have room") {
  struct Case {
    const char* layout;
    const char* type;
    uint32_t end;  // Of the second member, which starts at byte 32.
  };
  for (const auto& [layout, type, end] : std::initializer_list<Case>{
           {"", "%m = OpTypeVector %float 3", 44},
           {"OpDecorate %m ArrayStride 4", "%m = OpTypeArray %float %three", 44},
           {"OpMemberDecorate %m 0 Offset 0", "%v = OpTypeVector %float 3 %m = OpTypeStruct %v", 48},
           {"OpMemberDecorate %block 1 ColMajor OpMemberDecorate %block 1 MatrixStride 16",
            "%v = OpTypeVector %float 3 %m = OpTypeMatrix %v 2", 64},
           {"OpMemberDecorate %block 1 RowMajor OpMemberDecorate %block 1 MatrixStride 8",
            "%v = OpTypeVector %float 3 %m = OpTypeMatrix %v 2", 56}}) {
    const Words words =
        with_push_constants(std::string("OpMemberDecorate %block 1 Offset 32 ") + layout, type, "%m").assemble();
    REQUIRE(validation_error(words).empty());
    for (uint32_t offset = 0; offset <= 72; offset += 2) {
      INFO(type << " at " << offset);
      const bool free = offset % 4 == 0 && (offset == 0 || (offset >= 12 && offset <= 24) || offset >= end);
      CHECK(outcome(words, ClockAddress{offset}) == (free ? "valid" : describe(Refusal::push_offset_in_use)));
    }
  }
}

TEST_CASE("an array that specialization may lengthen leaves no room after it") {
  const Words words = with_push_constants("OpMemberDecorate %block 1 Offset 16 OpDecorate %m ArrayStride 4",
                                          "%n = OpSpecConstant %int 1 %m = OpTypeArray %float %n", "%m")
                          .assemble();
  CHECK(outcome(words, ClockAddress{120}) == describe(Refusal::push_offset_in_use));
  CHECK(outcome(words, ClockAddress{0}) == "valid");
}

TEST_CASE("a block is extended even if its type is shared, or the unsigned type comes after it") {
  Parts parts = with_push_constants("OpDecorate %uniform DescriptorSet 0 OpDecorate %uniform Binding 0", "", "");
  parts.globals +=
      " %uint = OpTypeInt 32 0 %to_uniform = OpTypePointer Uniform %block"
      " %uniform = OpVariable %to_uniform Uniform";
  parts.body += " %copy = OpCompositeConstruct %block %value";
  const std::string text = rewritten(parts.assemble(), ClockAddress{12});
  CHECK_THAT(text, ContainsSubstring("OpTypeStruct %float %uint %uint\n"));
  CHECK_THAT(text, ContainsSubstring("OpTypeStruct %float\n"));
}

TEST_CASE("the block that is extended is the one that the entry point's calls reach") {
  Parts parts = with_push_constants("", "", "");
  parts.entry_points += " OpEntryPoint GLCompute %other \"other\"";
  parts.modes += " OpExecutionMode %other LocalSize 1 1 1";
  parts.functions =
      "%other = OpFunction %void None %function %a = OpLabel %b = OpFunctionCall %void %reader "
      "OpReturn OpFunctionEnd %reader = OpFunction %void None %function %c = OpLabel " +
      std::exchange(parts.body, "") + " OpReturn OpFunctionEnd";
  CHECK(occurrences(rewritten(parts.assemble(), ClockAddress{8}), "OpTypeStruct %uint %uint\n") == 1);
  CHECK(outcome(parts.assemble(), ClockAddress{8}, "other") == describe(Refusal::push_offset_in_use));
  CHECK(occurrences(rewritten(parts.assemble(), ClockAddress{12}, "other"), "OpTypeStruct %float %uint %uint") == 1);
}

TEST_CASE("what the rewriter does not understand is refused, with the reason") {
  const auto refuses = [](const Words& words, Refusal refusal, Record record = ClockBinding{2}) {
    return outcome(words, record) == describe(refusal);
  };
  const Words plain = Parts{}.assemble();
  const auto changed = [&plain](size_t word, uint32_t value) {
    Words words = plain;
    words[word] = value;
    return words;
  };
  CHECK(refuses(changed(0, 0x03022307), Refusal::malformed));
  CHECK(refuses(changed(1, 0x10700), Refusal::unknown_version));
  CHECK(refuses(changed(3, 2), Refusal::malformed));
  CHECK(refuses(changed(3, 0x3ffff0), Refusal::too_large));
  CHECK(refuses(changed(plain.size() - 2, first_word(60000, 1)), Refusal::unknown_instruction));
  CHECK(
      refuses(Parts{.capabilities = "OpExtension \"SPV_EXT_descriptor_heap\""}.assemble(), Refusal::unknown_extension));
  CHECK(refuses(Parts{.capabilities = "OpCapability Linkage"}.assemble(), Refusal::not_a_shader));
  CHECK(refuses(Parts{.annotations = "%group = OpDecorationGroup"}.assemble(), Refusal::decoration_group));
  CHECK(refuses(Parts{.entry_points = "OpEntryPoint Vertex %main \"main\""}.assemble(), Refusal::no_entry_point));
  CHECK(refuses(Parts{.annotations = "OpDecorate %x DescriptorSet 2"}.assemble(), Refusal::set_in_use));
  CHECK(
      refuses(Parts{.annotations = "OpMemberDecorate %x 0 BuiltIn WorkgroupId"}.assemble(), Refusal::unusual_built_in));

  Parts whole = with_push_constants("", "", "");
  whole.body = "%all = OpLoad %block %push";
  CHECK(refuses(whole.assemble(), Refusal::unusual_push_constants, ClockAddress{64}));
  CHECK(outcome(whole.assemble(), ClockBinding{0}) == "valid");
}

TEST_CASE("a module that is cut anywhere is refused") {
  const Words words = read_module(BUILT_FIXTURES "/shaders/scale.comp.spv");
  size_t accepted = 0;
  for (size_t size = 0; size < words.size(); ++size) {
    accepted += add_clock(std::span(words).first(size), "main", ClockAddress{248}).index() == 0 ? 1 : 0;
  }
  CHECK(accepted == 0);
}

TEST_CASE("a damaged module that is still valid stays valid") {
  const Words words = read_module(BUILT_FIXTURES "/shaders/scale.comp.spv");
  std::mt19937 random(5);
  size_t accepted = 0;
  for (int round = 0; round < 200; ++round) {
    Words damaged = words;
    damaged[2] = static_cast<uint32_t>(random());
    damaged[kHeaderWords + random() % (words.size() - kHeaderWords)] ^= 1U << random() % 4;
    LLVMFuzzerTestOneInput(reinterpret_cast<const uint8_t*>(damaged.data()), damaged.size() * 4);
    accepted += add_clock(damaged, "main", ClockAddress{248}).index() == 0 ? 1 : 0;
  }
  CHECK(accepted > 100);  // Or the pass itself was hardly tried.
}
