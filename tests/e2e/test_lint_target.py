"""wr-lint --target, on the distribution's RADV and no GPU."""

import json

import pytest
from harness import DEMO, document, run
from linting import needs_shipped_tools, rules_of, written

# All the sums are alive in each round. A GPU has at most 256 vector registers for an invocation.
SUMS = """#version 450
#extension GL_EXT_control_flow_attributes : require
layout(local_size_x = 64) in;
layout(constant_id = 0) const uint count = 80;
layout(binding = 0) buffer Data { uint rounds; vec4 data[]; };
void main() {
  uint lane = gl_GlobalInvocationID.x;
  vec4 sums[count];
  [[unroll]] for (uint i = 0; i < count; ++i) sums[i] = data[lane + i];
  for (uint round = 0; round < rounds; ++round) {
    vec4 factor = data[lane * round];
    [[unroll]] for (uint i = 0; i < count; ++i) sums[i] = sums[i] * factor + 1;
  }
  [[unroll]] for (uint i = 0; i < count; ++i) data[lane + i] = sums[i];
}
"""


@pytest.fixture(scope="module")
def sums(tmp_path_factory):
    return written(tmp_path_factory.mktemp("target"), "sums.comp", SUMS)


def test_a_kernel_that_spills_fails_the_gate_and_its_mended_twin_passes(sums):
    gate = ["--target", "navi21", "--fail-on", "warning", "--ignore", "private-array"]
    lint = document("wr-lint", sums, *gate, status=1)
    [finding] = lint["findings"]
    assert (finding["rule"], finding["location"]["line"]) == ("register-spill", 6) and "navi21" in finding["message"]
    spilling = lint["shaders"][0]["compiled"]
    assert spilling["vgprs"] == 256 and spilling["spills"] >= 4 * 80 - 256 and spilling["scratch_bytes"] > 0
    assert lint["target"]["compiler_version"].startswith("Mesa ")

    mended = document("wr-lint", sums, *gate, "--spec", "count=8")["shaders"][0]["compiled"]
    assert mended["spills"] == 0 and 4 * 8 <= mended["vgprs"] <= 64
    assert mended["waves_per_simd"] > spilling["waves_per_simd"] and mended["instructions"] < spilling["instructions"]


@pytest.mark.parametrize("gpu, has_wave32", [
    ("polaris10", False), ("gfx900", False), ("navi10", True), ("NAVI21", True), ("gfx1100", True), ("navi31", True)])
def test_each_gpu_gives_figures_and_its_own_advice_on_a_group_of_32(tmp_path, gpu, has_wave32):
    path = written(tmp_path, "k.comp", SUMS.replace("= 64", "= 32").replace("= 80", "= 2"))
    lint = document("wr-lint", path, "--target", gpu, "--min-workgroup", 32)
    assert lint["shaders"][0]["compiled"]["vgprs"] >= 8
    assert rules_of(lint) == ([] if has_wave32 else ["workgroup-partial-subgroup"])


def test_a_shaders_figures_do_not_depend_on_those_before_it(tmp_path):
    for name in ("a", "b", "d"):
        written(tmp_path, f"{name}.comp", SUMS.replace("= 80", "= 4"))
    written(tmp_path, "c.comp", """#version 450
        #extension GL_NV_shader_sm_builtins : require
        layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint a; }; void main() { a = gl_SMIDNV; }""")
    result = run("wr-lint", tmp_path, "--target", "gfx1100")
    first, second, refused, last = (shader["compiled"] for shader in json.loads(result.stdout)["shaders"])
    assert refused is None and first["instructions"] > 0 and result.stderr.count("\n") == 1
    for compiled in (first, second, last):
        del compiled["statistics"]["Driver pipeline hash"]  # Each module holds its file's name.
    assert first == second == last


def test_the_assembly_comes_on_request(sums):
    options = [sums, "--spec", "count=2", "--target", "navi21"]
    assert document("wr-lint", *options)["shaders"][0]["compiled"]["unavailable"] == {"assembly": "not_requested"}
    assert "s_endpgm" in document("wr-lint", *options, "--assembly")["shaders"][0]["compiled"]["assembly"]
    table = run("wr-lint", *options, "--assembly", "--format", "table").stdout
    assert "VGPRs" in table and "buffer_store" in table


def test_an_array_that_the_compiler_keeps_out_of_memory_is_no_finding(sums):
    options = [sums, "--spec", "count=8", "--max-private-bytes", 64]
    assert rules_of(document("wr-lint", *options)) == ["private-array"]
    assert rules_of(document("wr-lint", *options, "--target", "navi21")) == []


def test_a_capture_is_compiled_with_its_own_constants(capture):
    taken = capture([DEMO, "--frames", 1, "--size", "16x8"], validate=False)
    shaders = document("wr-lint", taken.path, "--target", "navi21")["shaders"]
    assert len(shaders) >= 2 and all(shader["compiled"]["instructions"] > 0 for shader in shaders)


@needs_shipped_tools
def test_every_stage_of_wgsl_is_compiled(tmp_path):
    path = written(tmp_path, "all.wgsl", """
        @group(0) @binding(3) var image: texture_2d<f32>;
        @group(0) @binding(4) var linear: sampler;
        @group(2) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(64) fn scale() { data[0] *= 2; }
        @vertex fn place(@location(0) at: vec4f) -> @builtin(position) vec4f { return at * 2; }
        @fragment fn shade(@location(0) uv: vec2f) -> @location(0) vec4f {
             return textureSample(image, linear, uv); }""")
    code = [each["compiled"]["assembly"]
            for each in document("wr-lint", path, "--target=navi21", "--assembly")["shaders"]]
    assert "buffer_store" in code[0] and "pos0" in code[1] and "image_sample" in code[2]


@pytest.mark.parametrize("name, text, problem", [
    ("k.geom", "layout(points) in; layout(points, max_vertices = 1) out; void main() {}", "only compute"),
    ("k.comp", "layout(local_size_x = 64) in; shared float a[20000]; void main() { a[0] = 1; }", "shared memory"),
    ("k.comp", """#extension GL_NV_shader_sm_builtins : require
     layout(local_size_x = 64) in; layout(binding = 0) buffer B { uint a; }; void main() { a = gl_SMIDNV; }""",
     "ShaderSMBuiltinsNV"),
])
def test_what_cannot_be_compiled_has_a_reason_and_does_not_pass(tmp_path, name, text, problem):
    options = [written(tmp_path, name, f"#version 450\n{text}"), "--target", "navi21", "--ignore", "shared-memory"]
    [shader] = document("wr-lint", *options, "--fail-on", "warning", status=3)["shaders"]
    assert shader["unavailable"]["compiled"] == "unsupported" and problem in shader["compile_problem"]


def test_a_missing_driver_or_an_unknown_gpu_is_one_message(sums):
    missing = run("wr-lint", sums, "--target", "navi21", env={"WAYRENDER_RADV": "absent.so"}, status=2)
    assert "mesa-vulkan-drivers" in missing.stderr and missing.stderr.count("\n") == 1 and not missing.stdout
    unknown = run("wr-lint", sums, "--target", "h100", status=2)
    assert "navi21" in unknown.stderr and unknown.stderr.count("\n") == 1
    assert "--target" in run("wr-lint", sums, "--assembly", status=2).stderr
