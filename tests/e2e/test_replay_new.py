"""wr-replay --new runs a shader on files, and --trace-invocation steps through it."""

import math
import shutil
import struct

import pytest

from harness import ROOT, SHADERS, run
from manual import code_blocks
from replays import SOURCES, read_npy, refusal, replay, write_npy
from test_manual import shell  # noqa: F401

DOUBLE = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer In { float given[]; };
layout(binding = 1) writeonly buffer Out { float result[]; };
float twice(float value) {
  return 2 * value;
}
void main() {
  uint at = gl_GlobalInvocationID.x;
  float sum = 0;
  for (int turn = 0; turn < 2; ++turn) {
    sum += given[at];
  }
  if (at == 1000) {
    sum = -1;
  }
  barrier();
  result[at] = twice(sum) / 2;
}
"""


@pytest.fixture
def new(tmp_path):
    """The options for a shader's text."""
    def options(text, *more, groups=2):
        (tmp_path / "k.comp").write_text(text)
        return ["--new", tmp_path / "k.comp", "--groups", groups, *more]
    return options


@pytest.fixture
def double(new, tmp_path):
    given = write_npy(tmp_path / "in.npy", "<f4", (2, 4), range(8))
    return new(DOUBLE, f"--buffer=0.0={given}", "--buffer=result=zeros:32")


def test_outputs_are_saved_and_never_overwritten(double, tmp_path):
    result = replay(*double, "--save", tmp_path / "out")
    assert (result["saved"], result["original"]["output"]["match"]) == ([str(tmp_path / "out/0.1.npy")], None)
    assert read_npy(tmp_path / "out/0.1.npy") == ("<f4", (8,), [2 * at for at in range(8)])
    assert "--force" in refusal(*double, "--save", tmp_path / "out")
    assert replay(*double, f"--expect=0.1={tmp_path}/out/0.1.npy")["original"]["output"]["match"] == "exact"


def test_an_expectation_fails_with_the_first_wrong_element(double, tmp_path):
    (tmp_path / "want.bin").write_bytes(struct.pack("8f", 0, 2, 4, 6, 8, 10.5, 12, 15))
    [wrong] = replay(*double, f"--expect=0.1={tmp_path}/want.bin", status=1)["original"]["output"]["resources"]
    assert (wrong["elements"], wrong["first"]["name"], wrong["largest_error"]) == (2, "result[5]", 1)
    replay(*double, f"--expect=0.1={tmp_path}/want.bin", "--tolerance", "0.1")


def test_images_are_sampled_and_stored(new, tmp_path):
    given = write_npy(tmp_path / "in.npy", "|u1", (2, 3), [0, 51, 102, 153, 204, 255])
    replay(*new("""#version 450
        layout(binding = 0) uniform sampler2D given;
        layout(set = 2, binding = 1, r32ui) uniform writeonly uimage2D result;
        void main() { ivec2 at = ivec2(gl_GlobalInvocationID);
                      imageStore(result, at, uvec4(round(5 * texelFetch(given, at, 0).r))); }""", groups="3,2"),
           f"--image=given={given}", "--image=2.1=zeros:3x2", "--save", tmp_path)
    assert read_npy(tmp_path / "2.1.npy") == ("<u4", (2, 3, 1), [0, 1, 2, 3, 4, 5])


def test_a_push_constant_can_hold_a_buffers_address(tmp_path):
    given = write_npy(tmp_path / "in.npy", "<u4", (4,), [1, 2, 3, 4])
    want = write_npy(tmp_path / "want.npy", "<u4", (4,), [8, 9, 10, 11])
    result = replay("--new", SOURCES / "addressed.comp", "--groups", 1, f"--buffer=from={given}",
                    "--buffer=to=zeros:16", f"--expect=to={want}")
    assert result["original"]["output"]["match"] == "exact"


def test_a_kernel_whose_output_varies_is_reported(new):
    options = new("""#version 450
        #extension GL_EXT_shader_realtime_clock : require
        layout(binding = 0) buffer Out { uint now; };
        void main() { now = clockRealtime2x32EXT().x; }""", "--buffer=0.0=zeros:4")
    assert replay(*options, status=1)["original"]["output"]["varies"]
    assert "varies between its own runs" in run("wr-replay", *options, "--format", "table", status=1).stdout


def test_a_feature_that_the_device_lacks_is_named(new):
    assert "lacks shaderSMBuiltins" in refusal(*new("""#version 450
        #extension GL_NV_shader_sm_builtins : require
        layout(binding = 0) buffer Out { uint id; };
        void main() { id = gl_SMIDNV; }""", "--buffer=0.0=zeros:4"))


def test_bad_files_and_bindings_are_refused(new, tmp_path):
    good = write_npy(tmp_path / "good.npy", "<f4", (8,), range(8))
    (tmp_path / "cut.npy").write_bytes(good.read_bytes()[:-1])
    (tmp_path / "text.npy").write_text("1 2 3")
    (tmp_path / "empty").touch()
    write_npy(tmp_path / "wide.npy", "<f8", (8,), range(8))
    write_npy(tmp_path / "fortran.npy", "<f4", (2, 4), range(8), fortran=True)
    for name, told in [("cut.npy", "calls for 32 bytes"), ("text.npy", "magic"), ("empty", "no data"),
                       ("wide.npy", "holds float64"), ("fortran.npy", "Fortran"), ("absent", "No such file")]:
        assert told in refusal(*new(DOUBLE, f"--buffer=0.0={tmp_path / name}", "--buffer=0.1=zeros:32"))
    for options, told in [("", "--buffer 0.1=FILE"), ("--buffer=0.7=zeros:4", "no binding '0.7'"),
                          ("--buffer=0.1=zeros:x", "no size"), ("--buffer=0.1=zeros:99999999999", "4 GiB"),
                          ("--image=0.1=zeros:2x2", "does not suit"), ("--buffer=0.0=zeros:4", "twice"),
                          (f"--buffer=0.1=zeros:64 --expect=0.1={good}", "holds 32 bytes")]:
        assert told in refusal(*new(DOUBLE, f"--buffer=0.0={good}", *options.split()))
    assert "k.comp:2" in refusal(*new("#version 450\nnonsense;"))
    assert "--groups" in refusal("--new", tmp_path / "k.comp")


def results_of(step):
    return [(value["name"], value["value"]) for value in step["values"] if value["kind"] != "computed"]


@pytest.mark.parametrize("members, good, bad, told", [
    ("vec3 given[]", ("<f4", (2, 4)), ("<f4", (2, 3)), "pad each row to 4 numbers"),
    ("float given[]", ("<f4", (8,)), ("|u1", (32,)), "holds uint8"),
    ("uint given[]", ("<f2", (8,)), ("<f4", (8,)), "holds float32"),
    ("mat3 given[]", ("<f4", (2, 3, 4)), ("<f4", (4, 3, 3)), "pad each row to 12 numbers"),
    ("uint count; float given[]", ("<f4", (8,)), ("<f8", (8,)), "holds float64"),
])
def test_an_array_that_the_shader_would_misread_is_refused(new, tmp_path, members, good, bad, told):
    def options(kind, shape):
        array = write_npy(tmp_path / "in.npy", kind, shape, [1] * math.prod(shape))
        return new(f"#version 450\nlayout(binding = 0) buffer In {{ {members}; }};\nvoid main() {{ given[1] *= 2; }}",
                   "--buffer", f"0.0={array}", groups=1)
    replay(*options(*good))
    assert told in refusal(*options(*bad))


def test_a_shader_may_not_write_past_its_buffer_and_an_output_has_one_expectation(new):
    options = new(DOUBLE, "--buffer", "0.0=zeros:32", "--buffer")
    assert replay(*options, "0.1=zeros:16", status=1)["original"]["output"]["overruns"] == ["0.1"]
    replay(*options, "0.1=zeros:32", "--expect", "0.1=zeros:32")
    assert "twice" in refusal(*options, "0.1=zeros:32", *["--expect", "0.1=zeros:32"] * 2)
    assert "holds 4 bytes" in refusal(*options, "0.1=zeros:32", "--expect", "0.1=zeros:4")


def test_an_array_behind_an_address_must_have_the_shaders_type(tmp_path):
    doubles = write_npy(tmp_path / "in.npy", "<f8", (4,), [1, 2, 3, 4])
    (tmp_path / "k.comp").write_text("""#version 450
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Floats { float values[]; };
layout(push_constant) uniform Parameters { Floats given; };
void main() { given.values[0] *= 2; }""")
    assert "holds float64" in refusal("--new", tmp_path / "k.comp", "--groups", 1, "--buffer", f"given={doubles}")


def test_hlsl_registers_that_fall_on_one_binding_are_refused(tmp_path):
    (tmp_path / "k.hlsl").write_text("StructuredBuffer<float> given : register(t0);\n"
                                     "RWStructuredBuffer<float> sums : register(u0);\n"
                                     "[numthreads(1, 1, 1)] void main() { sums[0] += given[0]; }")
    assert "both at binding 0.0" in refusal("--new", tmp_path / "k.hlsl", "--groups", 1, "--buffer", "0.0=zeros:4")


def test_a_trace_lists_each_line_with_its_values(double):
    trace = replay(*double, "--trace-invocation", "5,0,0")["trace"]
    shown = [(step["line"], *result) for step in trace["steps"] for result in results_of(step)]
    assert shown == [
        (9, "gl_GlobalInvocationID[0]", 5), (9, "at", 5), (10, "sum", 0), (11, "turn", 0), (11, "condition", True),
        (12, "given[5]", 5), (12, "sum", 5), (11, "turn", 1), (11, "condition", True), (12, "given[5]", 5),
        (12, "sum", 10), (11, "turn", 2), (11, "condition", False), (14, "condition", False), (18, "param", 10),
        (6, "return", 20), (18, "result[5]", 10)]
    lines = {step["line"]: (step["function"], step["text"]) for step in trace["steps"]}
    assert (lines[17], lines[6][0], 15 in lines, trace["truncated"]) == (("main", "barrier();"), "twice", False, False)


def test_a_trace_that_is_cut_says_so(double):
    result = run("wr-replay", *double, "--trace-invocation", 0, "--trace-limit", 3, "--format", "jsonl")
    assert len(result.stdout.splitlines()) == 3 and "--trace-limit" in result.stderr


def test_a_trace_shows_numbers_of_every_width(new):
    trace = replay(*new("""#version 450
        #extension GL_EXT_shader_explicit_arithmetic_types : require
        struct All { f16vec2 small; int8_t tiny; double wide; int64_t big; mat2 square; };
        layout(binding = 0) buffer Out { int zero; All all; };
        void main() { all.small = f16vec2(0.5, zero - 2); all.tiny = int8_t(zero - 3); all.wide = zero + 0.1lf;
                      all.big = zero - (1l << 40); all.square = mat2(1, 2, 3, zero); }""", "--buffer=0.0=zeros:64"),
                   "--trace-invocation", 1)["trace"]
    stored = {name: value for step in trace["steps"] for name, value in results_of(step) if name != "zero"}
    assert stored == {"all.small": [0.5, -2], "all.tiny": -3, "all.wide": 0.1, "all.big": str(-2**40),
                      "all.square": [1, 2, 3, 0]}


def test_a_shader_without_line_numbers_is_traced_by_its_stores():
    steps = replay("--new", SHADERS / "seven.comp.spv", "--groups", 1, "--buffer=0.0=zeros:4", "--trace-invocation",
                   0)["trace"]["steps"]
    assert [(step["unavailable"]["line"], results_of(step)) for step in steps] == [
        ("no_debug_information", [("word", 7)])]


def test_the_manuals_examples_work(shell, tmp_path):  # noqa: F811
    shutil.copy(ROOT / "fixtures/demo/shaders/blur.comp", tmp_path)
    (tmp_path / "add.comp").write_text(DOUBLE)
    write_npy(tmp_path / "in.npy", "<f4", (16,), range(16))
    assert "weight = 0.0497871" in "".join(shell(block).stdout for block in code_blocks("docs/replay.md", "sh"))
