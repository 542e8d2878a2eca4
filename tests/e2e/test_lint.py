"""wr-lint on modules whose faults are planted, and on a real capture."""

import csv
import io
import struct

import pytest
from harness import DEMO, ROOT, document, run

# Constant 0 turns on one fault, and the others size things.
RULES = """#version 450
#extension GL_EXT_debug_printf : require
layout(local_size_x_id = 1) in;
layout(constant_id = 0) const int fault = 0;
layout(constant_id = 2) const uint shared_floats = 1;
layout(constant_id = 3) const uint private_floats = 1;
layout(binding = 0) buffer Data { uint total; double wide; float data[]; };
shared float tile[shared_floats];
shared uint hits;
void wait() { barrier(); }
void main() {
  float own[private_floats];
  own[total] = tile[total];
  data[0] = own[0];
  wait();
  atomicAdd(total, 1);
  for (int i = 0; i < 4; ++i) {
    if (fault == 1) wait();
    if (fault == 2) atomicAdd(total, 2);
    if (fault == 3) atomicAdd(hits, 1);
  }
  if (fault == 4) wide *= wide;
  if (fault == 5) debugPrintfEXT("%u", total);
  do { wait(); } while (false);
}
"""

ASSEMBLY = """
OpCapability Shader OpCapability Int64 {extension}
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" OpExecutionMode %main LocalSize 64 1 1
%file = OpString "kernel.comp" OpSource GLSL 450 %file "first
  second"
OpName %main "main"
%void = OpTypeVoid %function = OpTypeFunction %void %bool = OpTypeBool %true = OpConstantTrue %bool
%uint = OpTypeInt 32 0 %ulong = OpTypeInt 64 0 %float = OpTypeFloat 32 %pointer = OpTypePointer Function %uint
%u = OpConstant %uint 1 %f = OpConstant %float 1 %wide = OpConstant %ulong 0x100000002
%main = OpFunction %void None %function %entry = OpLabel %variable = OpVariable %pointer Function
OpLine %file 2 0
{body}
OpReturn OpFunctionEnd
"""


def compiled(source, output, *options):
    run("glslangValidator", "-V", "-S", "comp", *options, "-o", output, source)
    return output


def assembled(folder, body="", extension=""):
    path = folder / "module.spv"
    run("spirv-as", "--target-env", "vulkan1.1", "-o", path, "-", input=ASSEMBLY.format(body=body, extension=extension))
    return path


def words(path):
    data = path.read_bytes()
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def write_words(path, values):
    path.write_bytes(struct.pack(f"<{len(values)}I", *values))


@pytest.fixture(scope="module")
def rules(tmp_path_factory):
    source = tmp_path_factory.mktemp("lint") / "rules.comp"
    source.write_text(RULES)
    return compiled(source, source.with_suffix(".spv"), "-g")


@pytest.mark.parametrize("options, expected", [
    ("", []),
    ("--spec 1=32", ["warning workgroup-small"]),
    ("--spec 1=32 --min-workgroup 32", []),
    ("--spec 1=1024", []),
    ("--spec 1=1056", ["warning workgroup-large"]),
    ("--spec 1=100", ["warning workgroup-partial-subgroup"]),
    ("--spec 1=96", []),
    ("--spec 1=96 --vendor amd", ["warning workgroup-partial-subgroup"]),
    ("--spec 1=16 --vendor arm", []),
    ("--spec 1=128 --vendor arm", ["warning workgroup-large"]),
    ("--spec 1=0", ["error workgroup-undefined"]),
    ("--spec shared_floats=4095", []),
    ("--spec shared_floats=4096", ["warning shared-memory"]),
    ("--spec shared_floats=4096 --vendor nvidia", []),
    ("--spec private_floats=255", []),
    ("--spec private_floats=256", ["warning private-array"]),
    ("--spec fault=1", ["info barrier-in-loop"]),
    ("--spec fault=1 --subgroup-size 64", []),
    ("--spec fault=2", ["warning atomic-in-loop"]),
    ("--spec fault=3", ["info atomic-in-loop"]),
    ("--spec fault=4", ["warning float64"]),
    ("--spec fault=5", ["warning printf"]),
    ("--spec fault=5 --ignore printf", []),
])
def test_each_rule_fires_only_on_its_fault(rules, options, expected):
    findings = document("wr-lint", rules, "--spec", "1=64", *options.split())["findings"]
    assert [f"{each['severity']} {each['rule']}" for each in findings] == expected


@pytest.mark.parametrize("debug", ["-g", "-gVS"])
def test_a_finding_quotes_its_source_line(rules, tmp_path, debug):
    module = compiled(rules.with_suffix(".comp"), tmp_path / "debug.spv", debug)
    [finding] = document("wr-lint", module, "--spec", "1=64", "--spec", "fault=2")["findings"]
    location = finding["location"]
    assert (location["line"], location["function"]) == (19, "main")
    assert location["text"] == "if (fault == 2) atomicAdd(total, 2);"
    assert words(module)[location["word"]] & 0xffff == 234  # OpAtomicIAdd


@pytest.mark.parametrize("body, name, opcode", [
    ("%x = OpLoad %float %variable", "OpLoad", 61),
    ("OpStore %variable %f", "OpStore", 62),
    ("%x = OpSelect %uint %true %u %f", "OpSelect", 169),
])
def test_a_type_mismatch_names_the_instruction_its_place_and_the_expectation(tmp_path, body, name, opcode):
    module = assembled(tmp_path, body)
    [finding] = document("wr-lint", module, "--fail-on", "error", status=1)["findings"]
    assert (finding["rule"], finding["severity"]) == ("invalid-spirv", "error")
    assert name in finding["message"] and "type" in finding["message"].lower()
    location = finding["location"]
    assert words(module)[location["word"]] & 0xffff == opcode
    assert (location["file"], location["line"], location["text"]) == ("kernel.comp", 2, "second")


def test_a_64_bit_switch_is_valid_and_is_followed(tmp_path):
    module = assembled(tmp_path, """OpSelectionMerge %end None OpSwitch %wide %end 2 %low 0x100000002 %high
        %low = OpLabel %a = OpFAdd %float %f %f OpBranch %end
        %high = OpLabel %b = OpFAdd %float %f %f %c = OpFMul %float %b %b OpBranch %end %end = OpLabel""")
    lint = document("wr-lint", module, "--fail-on", "warning")
    assert (lint["findings"], lint["shaders"][0]["operations"]["flops"]) == ([], 2)


def test_an_unknown_instruction_is_invalid_unless_a_newer_extension_may_explain_it(tmp_path):
    module = assembled(tmp_path, "!0x0001ea60")
    [finding] = document("wr-lint", module)["findings"]
    assert finding["rule"] == "invalid-spirv" and words(module)[finding["location"]["word"]] == 0x1ea60

    module = assembled(tmp_path, "!0x0001ea60", 'OpExtension "SPV_XYZ_future"')
    lint = document("wr-lint", module, "--fail-on", "error", status=3)
    [shader] = lint["shaders"]
    assert (lint["findings"], shader["validation"], shader["local_size"]) == ([], "not_validated", [64, 1, 1])
    assert "SPV_XYZ_future" in shader["problem"] and shader["unavailable"]["operations"] == "unsupported"
    run("wr-lint", module, "--fail-on", "error", "--ignore", "invalid-spirv")


def test_a_source_language_newer_than_the_validator_is_valid(tmp_path):
    module = assembled(tmp_path)
    code = words(module)
    code[code.index(450) - 1] = 11  # Slang
    write_words(module, code)
    assert document("wr-lint", module)["shaders"][0]["validation"] == "valid"


@pytest.mark.parametrize("size", [8, 20, 101, 200, -4])
def test_a_cut_module_is_a_finding(tmp_path, size):
    module = assembled(tmp_path)
    module.write_bytes(module.read_bytes()[:size])
    lint = document("wr-lint", module)
    assert [finding["rule"] for finding in lint["findings"]] == ["invalid-spirv"]
    assert lint["shaders"][0]["local_size"] is None


def test_the_gate_follows_severity(rules):
    small = [rules, "--spec", "1=32"]
    run("wr-lint", *small)
    assert document("wr-lint", *small, "--fail-on", "error")["gate"]["verdict"] == "pass"
    assert document("wr-lint", *small, "--fail-on", "warning", status=1)["gate"]["verdict"] == "fail"


@pytest.mark.parametrize("name, content, message", [
    ("blur.slang", "[numthreads(1,1,1)]".encode("utf-16"), "slangc"),
    ("blur.txt", b"\xef\xbb\xbf#version 450\r\n", ".wgsl, .hlsl, .glsl"),
    ("empty.spv", b"", "is empty"),
    ("other.spv", b"\x7fELF\0\0\0\0", "neither a capture nor SPIR-V"),
])
def test_another_kind_of_file_is_named_for_what_it_is(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    result = run("wr-lint", tmp_path / name, status=2)
    assert message in result.stderr and not result.stdout


@pytest.mark.parametrize("options, message", [
    ("--spec 9=1", "no readable shader has the specialization constant '9'"),
    ("--spec falt=1", "0 (fault)"),
    ("--spec 1=-1", "uint32"),
    ("--spec 0=2147483648", "int32"),
    ("--spec 1", "ID=VALUE"),
    ("--ignore print", "'printf'"),
    ("--peak-gbps 0", "positive"),
    ("--pipeline other", "no pipeline matches"),
    ("absent.spv", "No such file"),
    ("absent/*.comp", "matches no"),
])
def test_wrong_usage_says_what_is_wrong(rules, options, message):
    assert message in run("wr-lint", rules, *options.split(), status=2).stderr


def test_a_table_shows_the_top_findings_and_csv_has_all(rules):
    options = [rules, "--spec", "fault=4", "--spec", "1=1", "--top", 1]
    table = run("wr-lint", *options, "--format", "table").stdout
    assert table.count("warning:") == 1 and "2 findings of lower rank" in table
    rows = csv.DictReader(io.StringIO(run("wr-lint", *options, "--format", "csv").stdout))
    assert [row["rule"] for row in rows] == ["workgroup-small", "workgroup-partial-subgroup", "float64"]


def test_the_nearer_roof_needs_both_peaks(tmp_path):
    module = compiled(ROOT / "fixtures/lint/saxpy.comp", tmp_path / "saxpy.spv")

    def roofline(*options):
        return document("wr-lint", module, *options)["shaders"][0]["roofline"]

    assert roofline()["flops_per_byte"] == pytest.approx(2 / 12)
    assert roofline("--peak-gflops", 100)["unavailable"]["nearer_roof"] == "not_requested"
    assert roofline("--peak-gflops", 100, "--peak-gbps", 599)["nearer_roof"] == "memory"
    assert roofline("--peak-gflops", 100, "--peak-gbps", 601)["nearer_roof"] == "compute"


def test_a_capture_gives_shares_and_a_brief(capture):
    taken = capture([DEMO, "--frames", 3, "--size", "64x36", "--local-size", "3x1"], validate=False)
    lint = document("wr-lint", taken.path)
    times = [(item["pipeline"] and item["pipeline"]["name"],
              item["duration_ns"] if item["span_ns"] is None else item["span_ns"]) for item in taken.work]
    assert {shader["name"] for shader in lint["shaders"]} >= {"fractal", "tonemap"}
    for shader in lint["shaders"]:
        own = sum(ns for name, ns in times if name == shader["name"])
        assert shader["time_share"] == pytest.approx(own / sum(ns for _, ns in times))
    ranks = [finding["saving_share"] for finding in lint["findings"]]
    assert ranks and ranks == sorted(ranks, reverse=True)

    brief = run("wr-lint", taken.path, "--pipeline", "fractal", "--format", "markdown").stdout
    for part in ("workgroup-small", "3×1×1", "total time", "### Push constants", "### Bindings", "void main"):
        assert part in brief
    assert "tonemap" not in brief
    assert brief.endswith("wr-capture --extract fractal -o kernel.wrtrace -- PROGRAM\n"
                          "wr-replay kernel.wrtrace --shader EDITED.comp --format json\n```\n")
