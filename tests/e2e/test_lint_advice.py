"""Cases in which a rule must stay silent, each beside one in which it must fire."""

import re

import pytest
from harness import DEMO, document, needs_plain_layer, run
from linting import HAS_SHIPPED_TOOLS, rules_of, written

HEAD = """#version 450
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint count; uint data[]; };
layout(binding = 1) uniform Table { uvec4 table[100]; };
void bump(uint at) { atomicAdd(data[at], 1); }
uint place(uint x, uint y) { return y * 64 + x; }
uint pick(uvec4 from[100]) { return from[count].x; }
uint change(uvec4 from[100]) { from[count].y = 1; return from[data[0]].y; }
void fill(out uvec4 into[100]) { for (uint i = 0; i < 100; ++i) into[i] = uvec4(data[i]); }
void main() {
  uint lane = gl_LocalInvocationIndex;
"""
LOOP = "for (uint i = lane; i < count; i += 64)"


def lint_of(tmp_path, body, *options):
    return document("wr-lint", written(tmp_path, "k.comp", f"{HEAD}{body}\n}}"), *options)


@pytest.mark.parametrize("body, fires", [
    (f"{LOOP} atomicExchange(data[i], 0);", False),
    (f"{LOOP} {{ uint at = 2 * i + lane / 4; atomicAnd(data[at], 0); }}", False),
    (f"{LOOP} bump(i);", False),
    (f"{LOOP} atomicExchange(data[place(lane, i)], 0);", False),
    (f"{LOOP} atomicExchange(data[lane << 16 | i], 0);", False),
    (f"{LOOP} if (data[i] == 7) {{ atomicAdd(data[0], 1); break; }}", False),
    (f"{LOOP} if (data[i] == 7) {{ bump(0); return; }}", False),
    (f"{LOOP} if (data[i] == 7) {{ atomicAdd(data[0], 1); continue; }}", True),
    (f"{LOOP} for (uint j = 0; j < 4; ++j) if (data[j] == 7) {{ atomicAdd(data[0], 1); break; }}", True),
    (f"{LOOP} atomicAdd(data[place(lane, 2)], 1);", True),
    (f"{LOOP} {{ uint old = 0; while (atomicCompSwap(data[0], old, old * 3) != old) old = data[0]; }}", True),
    ("uint old; do old = data[0]; while (atomicCompSwap(data[0], old, old * 3) != old);", False),
    (f"{LOOP} atomicAdd(data[lane], 1);", True),
    (f"{LOOP} atomicAdd(data[i % 4], 1);", True),
    (f"{LOOP} atomicAdd(data[data[i]], 1);", True),
    (f"{LOOP} {{ bump(i); bump(lane); }}", True),
    (f"{LOOP} for (uint j = 0; j < 4; ++j) atomicAdd(data[i], j);", True),
    (f"{LOOP} {{ uint old; do old = data[0]; while (atomicCompSwap(data[0], old, old * 3) != old); }}", True),
])
def test_an_atomic_in_a_loop_is_a_finding_only_if_its_address_may_repeat(tmp_path, body, fires):
    assert rules_of(lint_of(tmp_path, body)) == ["atomic-in-loop"] * fires


@pytest.mark.parametrize("body, name", [
    ("data[0] = pick(table);", None),
    ("data[0] = change(table);", "table"),
    ("uvec4 copy[100] = table; data[0] = copy[3].x;", None),
    ("uvec4 own[100]; fill(own); data[0] = pick(own);", "own"),
])
def test_the_copy_of_an_argument_is_no_private_array_unless_it_is_changed(tmp_path, body, name):
    messages = [finding["message"] for finding in lint_of(tmp_path, body)["findings"]]
    assert len(messages) == (name is not None) and all("takes 1600 bytes" in message for message in messages)
    assert name != "own" or messages[0].startswith("'own'")


def test_shared_memory_is_offered_only_to_stages_that_have_it(tmp_path):
    body = "layout(binding = 0) buffer B { int n; }; void main() { int own[300]; own[n] = 1; n = own[7]; }"
    advice = {stage: document("wr-lint", written(tmp_path, f"k.{stage}", f"#version 450\n{size}{body}"))["findings"]
              for stage, size in (("comp", "layout(local_size_x = 64) in;"), ("frag", ""))}
    assert {stage: "shared" in finding["suggestion"] for stage, [finding] in advice.items()} == {
        "comp": True, "frag": False}


@pytest.mark.parametrize("rows", [1, 4])
def test_a_default_size_of_one_is_not_the_real_size(tmp_path, rows):
    path = written(tmp_path, "k.comp", f"#version 450\nlayout(local_size_x_id = 3, local_size_y = {rows}) in;\n"
                                       "void main() {}")
    lint = document("wr-lint", path, "--fail-on", "warning", status=3)
    [finding] = lint["findings"]
    assert (finding["rule"], finding["location"]["line"]) == ("constant-unset", 2)
    assert "--spec 3=VALUE" in finding["suggestion"] and lint["shaders"][0]["unavailable"]["local_size"] == "not_set"
    run("wr-lint", path, "--fail-on", "warning", "--ignore", "constant-unset")
    assert "workgroup-small" in rules_of(document("wr-lint", path, "--spec", "3=1"))


@pytest.mark.parametrize("size, vendor", [(1, "generic"), (40, "nvidia"), (8, "amd"), (70, "arm"), (1030, "amd")])
def test_findings_about_one_size_agree_on_a_size_that_has_none(tmp_path, size, vendor):
    path = written(tmp_path, "k.comp", "#version 450\nlayout(local_size_x_id = 0) in;\nvoid main() {}")
    findings = document("wr-lint", path, "--spec", f"0={size}", "--vendor", vendor)["findings"]
    [advice] = {finding["suggestion"] for finding in findings}
    assert len(findings) == 2
    assert document("wr-lint", path, "--spec", "0=" + re.search(r"\d+", advice)[0], "--vendor",
                    vendor)["findings"] == []


@pytest.mark.parametrize("size, is_partial", [(16, True), (32, False), (100, True)])
def test_advice_speaks_of_filling_subgroups_only_if_one_is_partial(tmp_path, size, is_partial):
    path = written(tmp_path, "k.comp", f"#version 450\nlayout(local_size_x = {size}) in;\nvoid main() {{}}")
    assert ("subgroup is full" in document("wr-lint", path)["findings"][0]["suggestion"]) == is_partial


@pytest.mark.parametrize("instruction", [
    "%x = OpBitCount %ulong %wide",
    "%texture = OpLoad %image %variable %at = OpBitcast %int %one %x = OpImageFetch %vec4 %texture %one Offset %at",
])
def test_what_maintenance_8_and_9_allow_is_not_invalid(tmp_path, instruction):
    run("spirv-as", "--target-env", "vulkan1.1", "-o", tmp_path / "k.spv", "-", input=f"""
        OpCapability Shader OpCapability Int64 OpCapability ImageGatherExtended OpCapability Sampled1D
        OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 64 1 1
        OpDecorate %variable DescriptorSet 0 OpDecorate %variable Binding 0
        %void = OpTypeVoid %function = OpTypeFunction %void %int = OpTypeInt 32 1 %uint = OpTypeInt 32 0
        %ulong = OpTypeInt 64 0 %float = OpTypeFloat 32 %vec4 = OpTypeVector %float 4
        %image = OpTypeImage %float 1D 0 0 0 1 Unknown %pointer = OpTypePointer UniformConstant %image
        %variable = OpVariable %pointer UniformConstant %one = OpConstant %uint 1 %wide = OpConstant %ulong 5
        %main = OpFunction %void None %function %entry = OpLabel {instruction} OpReturn OpFunctionEnd""")
    lint = document("wr-lint", tmp_path / "k.spv")
    [shader] = lint["shaders"]
    assert lint["findings"] == []
    assert shader["validation"] == "valid" or (not HAS_SHIPPED_TOOLS and "maintenance" in shader["problem"])


def test_bytes_of_an_image_with_no_format_are_unknown_and_not_zero(tmp_path):
    path = written(tmp_path, "k.comp", """#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) uniform sampler2D source;
        layout(binding = 1, rgba8) uniform writeonly image2D target;
        void main() { imageStore(target, ivec2(0), texelFetch(source, ivec2(0), 0)); }""")
    counts = document("wr-lint", path)["shaders"][0]["operations"]
    assert (counts["bytes_read"], counts["bytes_written"], counts["unsized_texels"]) == (None, 4, 1)
    table = run("wr-lint", path, "--format", "table").stdout
    assert "unknown_format" in table and "GB/s" not in table


@needs_plain_layer
def test_a_capture_knows_the_format_of_ffmpegs_planes_and_the_length_of_its_kernel(capture):
    taken = capture("ffmpeg -nostdin -v warning -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi -i"
                    " testsrc2=s=64x64:r=1:d=2 -f md5 -vf format=yuv420p,hwupload,gblur_vulkan=size=5,hwdownload,"
                    "format=yuv420p -".split(), validate=False)
    counts = [shader["operations"] for shader in document("wr-lint", taken.path)["shaders"]]
    assert len(counts) == 2
    for each in counts:
        # An invocation blurs one plane or all three. For each it writes a byte, and a tap reads a byte and a weight.
        assert each["unsized_texels"] == 0 and each["bytes_written"] in (1, 3)
        # Later releases load one weight for the two taps on either side.
        assert each["bytes_read"] / each["bytes_written"] in {5 + pairs * each_pair for pairs in range(2, 6)
                                                              for each_pair in (10, 6)}


def test_frames_limit_calls_and_exclusion_leaves_a_pipeline_out(capture):
    taken = capture([DEMO, "--frames", 4, "--size", "16x8"], validate=False)

    def calls(*options):
        return {shader["name"]: shader["calls"] for shader in document("wr-lint", taken.path, *options)["shaders"]}

    assert [calls(*each)["fractal"] for each in ([], ["--frames", "1..3"], ["--frames", "1"])] == [4, 3, 1]
    assert set(calls()) - set(calls("--exclude", "fractal")) == {"fractal"}


def test_counts_of_another_program_are_not_paired_and_the_warning_says_why(capture):
    counted = capture([DEMO, "--frames", 2, "--size", "16x8"], "--count", validate=False).path
    plain = capture("tunable").path
    result = run("wr-lint", plain, counted, "--format", "table")
    assert f"{plain} can't supply the times" in result.stderr and "give a capture" not in result.stderr
    assert str(plain) in result.stdout and str(counted) in result.stdout
