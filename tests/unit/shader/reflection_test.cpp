#include <spirv-tools/libspirv.hpp>
#include <sstream>

#include "analysis/shader_export.hpp"
#include "catch.hpp"
#include "shader/modules.hpp"
#include "shader/operands.hpp"
#include "shader/reflection_cache.hpp"
#include "support/capture_builder.hpp"

using namespace wr;
using namespace wr::shader;
using namespace wr::test;

namespace {

std::string text_of(const Literal& literal) {
  if (const auto* text = std::get_if<std::string>(&literal)) return '"' + *text + '"';
  if (const auto* truth = std::get_if<bool>(&literal)) return *truth ? "true" : "false";
  std::ostringstream text;
  text.precision(15);
  std::visit([&](const auto& number) { text << number; }, literal);
  return text.str();
}

std::vector<std::string> lines_of(const Measured<std::vector<PushConstantMember>>& members) {
  std::vector<std::string> lines;
  for (const PushConstantMember& member : std::get<0>(members)) {
    std::string line = std::to_string(member.offset) + " " + member.name + " " + member.type;
    if (const auto* values = std::get_if<0>(&member.values)) {
      for (const Literal& value : *values) line += " " + text_of(value);
    } else {
      line += " " + std::string(name_of(std::get<Unavailable>(member.values)));
    }
    lines.push_back(line);
  }
  return lines;
}

}  // namespace

TEST_CASE("specialization constants have their names, types and values") {
  const auto spirv = compile(R"(
    layout(local_size_x_id = 9) in;
    layout(constant_id = 0) const bool on = false;        layout(constant_id = 1) const int8_t tiny = int8_t(-5);
    layout(constant_id = 2) const uint16_t word = 7us;    layout(constant_id = 3) const int64_t wide = 1l;
    layout(constant_id = 4) const uint64_t huge = 1ul;    layout(constant_id = 5) const float16_t half_ = 0.1hf;
    layout(constant_id = 6) const float radius = 1.5;     layout(constant_id = 7) const double fine = 0.25lf;
    layout(constant_id = 9) const uint threads = 1;
    layout(binding = 0) buffer B { double sum; };
    void main() { if (on) sum = double(tiny) + double(word) + double(wide + int64_t(huge)) + half_ + radius + fine + threads; })");
  const Reflection reflection(spirv, compute_stage({{0, bytes_of(1U)},
                                                    {3, bytes_of(INT64_MIN)},
                                                    {4, bytes_of(UINT64_MAX)},
                                                    {6, bytes_of(0.1F)},
                                                    {9, bytes_of(64U)},
                                                    {77, bytes_of(1U)}}));
  std::vector<std::string> lines;
  for (const auto& c : reflection.constants) {
    lines.push_back(std::to_string(c.id) + " " + c.name + " " + c.type + " " + text_of(std::get<Literal>(c.value)) +
                    (c.overridden ? " set" : ""));
  }
  CHECK(lines == std::vector<std::string>{"0 on bool true set", "1 tiny int8 -5", "2 word uint16 7",
                                          "3 wide int64 \"-9223372036854775808\" set",
                                          "4 huge uint64 \"18446744073709551615\" set", "5 half_ float16 0.1",
                                          "6 radius float32 0.1 set", "7 fine float64 0.25",
                                          "9 threads uint32 64 set"});
  CHECK(reflection.local_size == Measured<Extent>(Extent{64, 1, 1}));
}

TEST_CASE("push constants are decoded by their layout, and unset words are unavailable") {
  const auto spirv = compile(R"(
    #extension GL_EXT_buffer_reference : require
    layout(constant_id = 0) const int count = 1;
    layout(buffer_reference) buffer Node;
    layout(buffer_reference) buffer Node { Node next; float value; };
    struct Light { vec2 at; int16_t kind; };
    layout(push_constant) uniform P {
      Light lights[2]; layout(row_major) mat2x3 rows; mat2 columns; Node node; uint taps[count];
    } p;
    void main() { p.node.value = p.taps[0]; })");
  const Reflection reflection(spirv, compute_stage({{0, bytes_of(3)}}));
  trace::WorkState state{.push_constants = bytes_of(1.F, 2.F, -3, 0, 4.F, 5.F, 6, 0, 1.F, 2.F, 3.F, 4.F, 5.F, 6.F, 7.F,
                                                    8.F, 9.F, 10.F, uint64_t{0xabc00000010}, 7U, 8U, 9U)};
  CHECK(lines_of(reflection.push_constants(state)) ==
        std::vector<std::string>{"0 lights[0].at float32x2 1 2", "8 lights[0].kind int16 -3",
                                 "16 lights[1].at float32x2 4 5", "24 lights[1].kind int16 6",
                                 "32 rows float32x2x3 1 3 5 2 4 6", "56 columns float32x2x2 7 8 9 10",
                                 "72 node address \"0x00000abc00000010\"", "80 taps uint32[3] 7 8 9"});

  state.unknown_words = {19};
  state.push_constants.resize(88);
  const auto lines = lines_of(reflection.push_constants(state));
  CHECK(std::vector(lines.begin() + 6, lines.end()) ==
        std::vector<std::string>{"72 node address not_set", "80 taps[0] uint32 7", "84 taps[1] uint32 8",
                                 "88 taps[2] uint32 not_set"});

  const auto endless = Reflection(spirv, compute_stage({{0, bytes_of(INT32_MAX)}})).push_constants(state);
  CHECK(std::get<Unavailable>(endless) == Unavailable::too_large);
}

TEST_CASE("bindings have the shader's names, with aliases that are used first") {
  const Reflection reflection(compile(R"(
    layout(set = 1, binding = 2) buffer Unused { float f[]; } floats;
    layout(set = 1, binding = 2) buffer Words { uint words[]; };
    layout(binding = 0) uniform Pair { uint a; uint b; };
    layout(binding = 1, r32ui) uniform uimage2D images[2];
    void write() { words[0] = a; }
    void main() { write(); })"),
                              compute_stage());
  std::vector<std::string> lines;
  for (const auto& b : reflection.bindings) lines.push_back(b.name + "/" + b.block + (b.used ? " used" : ""));
  CHECK(lines == std::vector<std::string>{"Pair/Pair used", "images/", "words/Words used", "floats/Unused"});
  CHECK(reflection.variables_at(1, 2).size() == 2);
  CHECK(reflection.variables_at(2, 1).empty());
}

TEST_CASE("content ignores debug information, names and id numbers, but no change of code") {
  const auto content = [](const std::string& spirv) { return Reflection(spirv, compute_stage()).content; };
  const std::string plain = compile_fixture("matmul.comp");
  for (const char* options : {"-g", "-g0", "-gV", "-gVS"}) {
    const std::string other = compile_fixture("matmul.comp", options);
    CHECK(other != plain);
    CHECK(content(other) == content(plain));
  }

  const auto variant = [&](const char* size, const char* constant, const char* op) {
    return content(kernel(std::string("OpExecutionMode %main LocalSize 1 1 ") + size,
                          std::string("%a = OpConstant %u32 2 %b = OpConstant %u32 ") + constant,
                          std::string("%c = ") + op));
  };
  const ContentId base = variant("1", "3", "OpISub %u32 %a %b");
  CHECK(base == variant("1", "3 %unused = OpConstant %u32 9", "OpISub %u32 %a %b"));
  CHECK(base != variant("2", "3", "OpISub %u32 %a %b"));
  CHECK(base != variant("1", "4", "OpISub %u32 %a %b"));
  CHECK(base != variant("1", "3", "OpISub %u32 %b %a"));
  CHECK(base != variant("1", "3", "OpIAdd %u32 %a %b"));
  CHECK(base != variant("1 OpDecorate %c RelaxedPrecision", "3", "OpISub %u32 %a %b"));
}

TEST_CASE("operands are told from ids as SPIRV-Tools tells them") {
  const Module module(compile(R"(
    #extension GL_EXT_buffer_reference : require
    #extension GL_KHR_shader_subgroup_arithmetic : require
    #extension GL_KHR_memory_scope_semantics : require
    #pragma use_vulkan_memory_model
    layout(constant_id = 0) const int n = 2;
    const ivec2 pair = ivec2(n, 3).yx;
    layout(buffer_reference) coherent buffer R { vec4 v; };
    layout(binding = 0) buffer B { R r; mat2 m; float all[]; };
    layout(binding = 1) uniform sampler2D colors;
    layout(binding = 2) uniform sampler2DShadow depths;
    layout(binding = 3, rgba8) uniform coherent image2D image;
    void main() {
      vec4 v = textureLod(colors, m[0], 1) + texelFetch(colors, pair, pair.x) + textureGather(colors, m[1], 2);
      v.xy = textureLod(depths, v.zyx, 0) + imageLoad(image, pair).zw + subgroupAdd(all.length());
      for (int i = 0; i < n; ++i) switch (i) { case 1: r.v += sqrt(v); break; case 77: imageStore(image, pair, v); }
    })",
                              "--target-env vulkan1.2"));
  struct Comparison {
    const Module& module;
    size_t index = 0;
    size_t compared = 0;
  } comparison{module};
  const auto compare = [](void* data, const spv_parsed_instruction_t* parsed) {
    auto& state = *static_cast<Comparison*>(data);
    const Instruction& in = state.module.instructions()[state.index++];
    if (in.result == 0 && state.index <= state.module.globals().size()) return SPV_SUCCESS;
    std::vector<bool> expected(in.size());
    for (const auto& operand : std::span(parsed->operands, parsed->num_operands)) {
      expected[operand.offset] = operand.type <= SPV_OPERAND_TYPE_SCOPE_ID;
    }
    std::vector<bool> marked;
    mark_ids(state.module, in, marked);
    INFO("opcode " << in.op);
    CHECK(marked == expected);
    ++state.compared;
    return SPV_SUCCESS;
  };
  const spvtools::Context context(SPV_ENV_VULKAN_1_3);
  spvBinaryParse(context.CContext(), &comparison, module.words().data(), module.words().size(), nullptr, compare,
                 nullptr);
  CHECK(comparison.compared > 100);
}

TEST_CASE("a module with instructions from the future keeps its reflection, and exports only as it is") {
  const auto spirv = assemble(R"(
    OpCapability Shader !0x00020011 !60000 OpExtension "SPV_XYZ_future" OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main" OpExecutionModeId %main LocalSizeId %2 %2 %2
    OpName %7 "data" OpDecorate %2 SpecId 0 OpDecorate %7 DescriptorSet 0 OpDecorate %7 Binding 3
    %void = OpTypeVoid %function = OpTypeFunction %void %1 = OpTypeInt 32 0 %2 = OpSpecConstant %1 1
    !0x0003ea60 !3 !2 !0x0003ea61 !3 !99 %5 = OpTypeStruct %3 %6 = OpTypePointer StorageBuffer %5
    %7 = OpVariable %6 StorageBuffer
    %main = OpFunction %void None %function %entry = OpLabel !0x0003ea62 !7 !99 OpReturn OpFunctionEnd)");
  const Reflection reflection(spirv, compute_stage({{0, bytes_of(4U)}}));
  CHECK(reflection.local_size == Measured<Extent>(Extent{4, 4, 4}));
  REQUIRE(reflection.bindings.size() == 1);
  CHECK((reflection.bindings[0].name == "data" && reflection.bindings[0].used));
  CHECK(translate(spirv, compute_stage(), Language::spirv) == spirv);
  CHECK_THROWS_WITH(translate(spirv, compute_stage(), Language::glsl),
                    ContainsSubstring("SPV_XYZ_future, which is newer"));
}

TEST_CASE("cooperative matrices are named when they keep a shader from being decompiled") {
  const auto spirv = assemble(R"(
    OpCapability Shader OpCapability CooperativeMatrixNV OpCapability VulkanMemoryModel
    OpExtension "SPV_NV_cooperative_matrix" OpMemoryModel Logical Vulkan
    OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 32 1 1
    %void = OpTypeVoid %function = OpTypeFunction %void %uint = OpTypeInt 32 0 %float = OpTypeFloat 32
    %subgroup = OpConstant %uint 3 %side = OpConstant %uint 16 %one = OpConstant %float 1
    %matrix = OpTypeCooperativeMatrixNV %float %subgroup %side %side
    %main = OpFunction %void None %function %entry = OpLabel %ones = OpCompositeConstruct %matrix %one
    OpReturn OpFunctionEnd)");
  CHECK_THROWS_WITH(translate(spirv, compute_stage(), Language::glsl),
                    ContainsSubstring("its cooperative matrices") && ContainsSubstring("--as asm"));
  CHECK_THAT(translate(spirv, compute_stage(), Language::assembly), ContainsSubstring("OpTypeCooperativeMatrixNV"));
}

TEST_CASE("a decompiled shader shows its specialization, even a size that is an expression") {
  const auto spirv = kernel("OpExecutionModeId %main LocalSizeId %x %a %a OpName %a \"side\" OpDecorate %a SpecId 0",
                            "%a = OpSpecConstant %u32 1 %x = OpSpecConstantOp %u32 IMul %a %a");
  const auto stage = compute_stage({{0, bytes_of(3U)}});
  CHECK_THAT(translate(spirv, stage, Language::glsl),
             ContainsSubstring("local_size_x = 9, local_size_y = 3") && ContainsSubstring("side = 3u"));
  CHECK_THAT(translate(spirv, stage, Language::hlsl), ContainsSubstring("[numthreads(9, 3, 3)]"));
  CHECK_THAT(translate(spirv, stage, Language::msl), ContainsSubstring("kernel void main0"));
  CHECK_THAT(translate(spirv, stage, Language::assembly), ContainsSubstring("%side = OpSpecConstant %uint 1"));
  CHECK_THROWS_WITH(parse_language("wgsl"), ContainsSubstring("spirv, asm, glsl, hlsl or msl"));
}

TEST_CASE("a capture's shaders are found by id, prefix or pipeline name") {
  const auto sized = [](const std::string& size) { return kernel("OpExecutionMode %main LocalSize 1 1 " + size, ""); };
  CaptureBuilder builder;
  const uint32_t blur = builder.pipeline("blur", sized("2"));
  builder.pipeline("twin", sized("3"));
  builder.pipeline("twin", sized("4"));
  const uint32_t broken = builder.pipeline("broken", "not SPIR-V at all");
  const trace::Capture capture = builder.frame({{.ns = us, .pipeline_index = blur}}).build();
  const auto find = [&](const std::string& name) { return analysis::export_shader(capture, name, Language::spirv); };

  CHECK(find("blur") == sized("2"));
  CHECK(find("blur:compute") == sized("2"));
  CHECK(find(content_id(sized("4")).hex().substr(0, 6)) == sized("4"));
  CHECK(find("broken") == "not SPIR-V at all");
  CHECK_THROWS_WITH(find("blurr"), ContainsSubstring("nearest: 'blur'"));
  CHECK_THROWS_WITH(find("twin"), ContainsSubstring(content_id(sized("3")).hex()) && ContainsSubstring("several"));

  ReflectionCache cache(capture);
  CHECK(cache.local_size(blur) == Measured<Extent>(Extent{1, 1, 2}));
  CHECK(cache.local_size(broken) == Measured<Extent>(Unavailable::unreadable_shader));
  CHECK(cache.local_size(trace::kNone) == Measured<Extent>(Unavailable::untracked));
  CHECK(cache.stage(broken, 0).content == content_id("not SPIR-V at all"));
}
