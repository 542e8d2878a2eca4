"""wr-lint on GLSL, HLSL and WGSL, on folders and globs, and as SARIF."""

import json
import random
import shlex
import shutil
import struct

import pytest
from harness import BIN, BUILD, document, run
from linting import lines_of, marked_lines, needs_shipped_tools, rules_of, written

TWINS = {"comp": """#version 450
// Once layout(local_size_x = 8) in, and shared float tile[2].
layout(local_size_x = {size}) in;  // ! workgroup-partial-subgroup
layout(binding = 5) buffer Data {{ float data[]; }};
layout(binding = 7) buffer Total {{ uint total; }};
shared float tile[{shared}];  // ! shared-memory
void main() {{
  uint lane = gl_LocalInvocationIndex;
  float own[{own}];  // ! private-array
  for (uint i = 0; i < {rounds}; i++) {{
    own[i] = data[i / 3] * 2.0 + sqrt(data[lane]);
    tile[lane] = own[lane];
    barrier();  // ! barrier-in-loop
    atomicAdd(total, 1);  // ! atomic-in-loop
  }}
  data[lane] = tile[3];
}}
""", "wgsl": """/* Once @compute /* nested */ @workgroup_size(8) fn old() {{}} */
@group(0) @binding(5) var<storage, read_write> data: array<f32>;
@group(0) @binding(7) var<storage, read_write> total: atomic<u32>;
var<workgroup> tile: array<f32, {shared}>;  // ! shared-memory
@compute
@workgroup_size({size})  // ! workgroup-partial-subgroup
fn main(@builtin(local_invocation_index) lane: u32) {{
  var own: array<f32, {own}>;  // ! private-array
  for (var i = 0u; i < {rounds}; i++) {{
    own[i] = data[i / 3] * 2.0 + sqrt(data[lane]);
    tile[lane] = own[lane];
    workgroupBarrier();  // ! barrier-in-loop
    atomicAdd(&total, 1);  // ! atomic-in-loop
  }}
  data[lane] = tile[3];
}}
""", "hlsl": """RWStructuredBuffer<float> data : register(u5);
RWStructuredBuffer<uint> total : register(u7);
groupshared float tile[{shared}];  // ! shared-memory
[numthreads({size}, 1, 1)]  // ! workgroup-partial-subgroup
void kernel(uint lane : SV_GroupIndex) {{
  float own[{own}];  // ! private-array
  for (uint i = 0; i < {rounds}; i++) {{
    own[i] = data[i / 3] * 2.0 + sqrt(data[lane]);
    tile[lane] = own[lane];
    GroupMemoryBarrierWithGroupSync();  // ! barrier-in-loop
    InterlockedAdd(total[0], 1);  // ! atomic-in-loop
  }}
  data[lane] = tile[3];
}}
"""}
LANGUAGES = ["comp", "hlsl", pytest.param("wgsl", marks=needs_shipped_tools)]
SIZES = {"size": 100, "shared": 5000, "own": 300, "rounds": 10}
PLAIN = "#version 450\nlayout(local_size_x = 64) in;\nvoid main() {}\n"

ENTRY_POINTS = """override width: u32 = 64;
@id(7) override rounds: u32;
const slot = 2;
@group(1) @binding(slot * 2) var<storage, read_write> data: array<f32>;
@compute @workgroup_size(width) fn scale() { data[0] *= 2; }
@compute @workgroup_size(4, 4)
fn repeat() { for (var i = 0u; i < rounds; i++) { data[i] *= 2; } }
struct Varying { @builtin(position) at: vec4f, @location(1) uv: vec2f, @location(3) @interpolate(flat) kind: u32 }
@vertex fn place(@location(0) at: vec3f, @location(2) kind: vec2u) -> Varying {
  return Varying(vec4f(at, 1), at.xy, kind.x);
}
@fragment fn shade(input: Varying) -> @location(0) vec4f { return vec4f(input.uv * 2, f32(input.kind), 1); }
"""


def by_entry_point(lint):
    return {shader["entry_point"]: shader for shader in lint["shaders"]}


@pytest.mark.parametrize("language", LANGUAGES)
def test_twins_get_the_same_findings_and_counts_on_their_own_lines(tmp_path, language):
    draw = random.Random(language)
    for _ in range(3):
        sizes = {"size": draw.randrange(2, 8) * 32 + draw.randrange(1, 32), "shared": draw.randrange(4097, 9000),
                 "own": draw.randrange(256, 999), "rounds": draw.randrange(2, 200)}
        text = TWINS[language].format(**sizes)
        path = written(tmp_path, f"twin.{language}", text)
        lint = document("wr-lint", path)
        assert lines_of(lint) == marked_lines(text)
        for finding in lint["findings"]:
            at = finding["location"]
            assert (at["file"], at["text"]) == (str(path), text.splitlines()[at["line"] - 1].strip())
        assert {each["location"]["function"] for each in lint["findings"]} <= {"main", "kernel", None}
        assert any(f"'own' takes {4 * sizes['own']} bytes" in finding["message"] for finding in lint["findings"])

        [shader] = lint["shaders"]
        assert (shader["local_size"], shader["shared_bytes"]) == ([sizes["size"], 1, 1], 4 * sizes["shared"])
        n = sizes["rounds"]
        assert {name: count for name, count in shader["operations"].items() if count} == {
            "exact": True, "flops": 2 * n, "math_calls": n, "integer_ops": 2 * n, "bytes_read": 12 * n,
            "bytes_written": 4 * n + 4, "shared_bytes_read": 4, "shared_bytes_written": 4 * n, "atomics": n,
            "barriers": n}


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_crlf_and_spaces_change_nothing(tmp_path, language, encoding):
    text = TWINS[language].format(**SIZES)
    path = written(tmp_path, f"my shaders/a b.{language}", text)
    clean = run("wr-lint", path.parent).stdout
    path.write_bytes(text.replace("\n", "\r\n").encode(encoding))
    assert run("wr-lint", path.parent).stdout == clean


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_source_error_has_its_place_and_the_other_files_are_still_read(tmp_path, language):
    text = TWINS[language].format(**SIZES).replace("own[lane]", "missing")
    bad = written(tmp_path, f"a:1: bad.{language}", text)
    good = written(tmp_path, "good.comp", PLAIN)
    lint = document("wr-lint", bad, good, status=2)
    finding = lint["findings"][0]
    at = finding["location"]
    assert (set(rules_of(lint)), at["file"], at["text"]) == ({"source-error"}, str(bad), "tile[lane] = missing;")
    assert "missing" in finding["message"] and "missing" in text.splitlines()[at["line"] - 1]
    assert [shader["local_size"] for shader in lint["shaders"]] == [None, [64, 1, 1]]
    run("wr-lint", bad, good, "--fail-on", "error", status=1)
    run("wr-lint", bad, good, "--fail-on", "error", "--ignore", "source-error", status=2)
    run("wr-lint", bad, good, "--fail-on", "error", "--exclude", "*bad*")


def test_macros_and_includes_reach_the_compiler_and_findings_point_into_the_include(tmp_path):
    header = written(tmp_path, "include/wait.glsl", "void wait() {\n  barrier();\n}\n")
    path = written(tmp_path, "k.comp", """#version 450
        #include "wait.glsl"
        layout(local_size_x = SIZE) in;
        void main() { for (int i = 0; i < 4; ++i) wait(); }""")
    assert "wait.glsl" in document("wr-lint", path, status=2)["findings"][0]["message"]
    lint = document("wr-lint", path, "-I", header.parent, "-DSIZE=128")
    [at] = [finding["location"] for finding in lint["findings"]]
    assert (at["file"], at["line"], at["text"], at["function"]) == (str(header), 2, "barrier();", "wait")
    assert lint["shaders"][0]["local_size"] == [128, 1, 1]


def test_hlsl_has_several_entry_points(tmp_path):
    path = written(tmp_path, "all.hlsl", """// [numthreads(1, 1, 1)] void gone() {}
        [numthreads(64, 1, 1)] void wide() {}
        [numthreads(4, 8, 1)]
        void narrow() {}
        float4 shade(float4 at : SV_Position) : SV_Target { return at; }""")
    lint = document("wr-lint", path, "--entry", "shade")
    assert {name: shader["local_size"] for name, shader in by_entry_point(lint).items()} == {
        "wide": [64, 1, 1], "narrow": [4, 8, 1], "shade": None}
    assert {finding["location"]["function"] for finding in lint["findings"]} == {"narrow"}
    assert "FRAGMENT" in by_entry_point(lint)["shade"]["stage"]
    assert lines_of(lint) == {"workgroup-small": 3}


def test_an_hlsl_kernel_that_the_preprocessor_leaves_out_is_no_shader(tmp_path):
    path = written(tmp_path, "k.hlsl", """#ifdef NARROW
        [numthreads(4, 1, 1)] void narrow() {}
        #endif
        [numthreads(64, 1, 1)] void wide() {}""")
    lint = document("wr-lint", path)
    assert (list(by_entry_point(lint)), lint["findings"]) == (["wide"], [])
    assert set(by_entry_point(document("wr-lint", path, "-DNARROW"))) == {"narrow", "wide"}


def test_replay_takes_the_only_hlsl_kernel_and_never_an_empty_one(tmp_path):
    path = written(tmp_path, "k.hlsl", """RWStructuredBuffer<uint> data : register(u0);
        [numthreads(4, 1, 1)] void fill(uint at : SV_GroupIndex) { data[at] = at * 3; }
        #ifdef BOTH
        [numthreads(4, 1, 1)] void clear(uint at : SV_GroupIndex) { data[at] = 0; }
        #endif""")
    (tmp_path / "right.bin").write_bytes(struct.pack("<4I", 0, 3, 6, 9))
    command = ["--new", path, "--groups", 1, "--runs", 2, "--buffer", "0.0=zeros:16", "--expect",
               f"0.0={tmp_path}/right.bin"]
    run("wr-replay", *command)
    run("wr-replay", *command, "-DBOTH", "--entry", "clear", status=1)
    assert "--entry: fill, clear" in run("wr-replay", *command, "-DBOTH", status=2).stderr
    assert "no entry point 'fil'" in run("wr-replay", *command, "--entry", "fil", status=2).stderr


@pytest.mark.parametrize("language", LANGUAGES)
def test_an_extension_may_be_in_capitals(tmp_path, language):
    text = TWINS[language].format(**SIZES)
    path = written(tmp_path, f"TWIN.{language.upper()}", text)
    assert lines_of(document("wr-lint", path)) == lines_of(document("wr-lint", tmp_path)) == marked_lines(text)


@pytest.mark.parametrize("language", LANGUAGES)
def test_the_brief_on_a_file_ends_with_a_command_that_runs(tmp_path, language):
    path = written(tmp_path, f"a b.{language}", TWINS[language].format(size=4, shared=4, own=4, rounds=4))
    shutil.copy(path, tmp_path / f"EDITED.{language}")
    *_, line, fence = run("wr-lint", path, "--pipeline", "*", "--format", "markdown").stdout.splitlines()
    line = line.replace("X,Y,Z", "1").replace("SET.BINDING=DATA.npy", "0.5=zeros:16 --buffer 0.7=zeros:4")
    assert fence == "```" and json.loads(run(*shlex.split(line), "--runs", 2, cwd=tmp_path).stdout)["variant"]


@needs_shipped_tools
def test_a_wgsl_binding_array_needs_no_length(tmp_path):
    path = written(tmp_path, "k.wgsl", """@group(0) @binding(0) var images: binding_array<texture_2d<f32>>;
        @group(0) @binding(1) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(64) fn main() { data[1] = textureDimensions(images[data[0]]).x; }""")
    assert document("wr-lint", path)["findings"] == []


@needs_shipped_tools
def test_the_size_is_not_said_to_depend_on_an_override_that_it_does_not_use(tmp_path):
    path = written(tmp_path, "k.wgsl", """override width: u32; override factor: f32;
        @group(0) @binding(0) var<storage, read_write> data: array<f32>;
        @compute @workgroup_size(width) fn main() { data[0] *= factor; }""")
    assert document("wr-lint", path)["findings"][0]["message"].startswith("the shader depends on the constants")
    [finding] = document("wr-lint", path, "--spec", "factor=2")["findings"]
    assert finding["message"].startswith("the workgroup size depends on the constant width,")


@needs_shipped_tools
def test_wgsl_has_several_entry_points_and_overrides(tmp_path):
    path = written(tmp_path, "all.wgsl", ENTRY_POINTS)
    for rounds in ("7=5", "rounds=5"):
        lint = document("wr-lint", path, "--spec", "width=128", "--spec", rounds, env={"VK_DRIVER_FILES": "/none"})
        shaders = by_entry_point(lint)
        assert {name: (shader["local_size"], shader["operations"]["flops"]) for name, shader in shaders.items()} == {
            "scale": ([128, 1, 1], 1), "repeat": ([4, 4, 1], 5), "place": (None, 0), "shade": (None, 2)}
        assert {(each["shader"], each["location"]["line"]) for each in lint["findings"]} == {(f"{path}:repeat", 6)}
    brief = run("wr-lint", path, "--pipeline", "scale", "--format", "markdown").stdout
    assert "| 1 | 4 | data |" in brief and "repeat |" not in brief
    assert "width" in run("wr-lint", path, "--spec", "widht=1", status=2).stderr
    for value in ("1.5", "wide", "-1"):
        assert "source-error" in rules_of(document("wr-lint", path, "--spec", f"width={value}", status=2))


@needs_shipped_tools
def test_what_follows_from_an_override_with_no_value_is_unavailable(tmp_path):
    path = written(tmp_path, "all.wgsl", ENTRY_POINTS)
    lint = document("wr-lint", path)
    shaders = by_entry_point(lint)
    assert (shaders["repeat"]["local_size"], shaders["repeat"]["unavailable"]["operations"]) == ([4, 4, 1], "not_set")
    [unset] = [finding for finding in lint["findings"] if finding["rule"] == "constant-unset"]
    assert unset["shader"].endswith(":repeat") and "--spec rounds=VALUE" in unset["suggestion"]
    assert shaders["scale"]["operations"]["flops"] == 1


@needs_shipped_tools
def test_a_finding_in_appended_wgsl_points_into_that_file(tmp_path):
    common = written(tmp_path, "common.wgsl", "\nfn wait() {\n  workgroupBarrier();\n}")
    path = written(tmp_path, "k.wgsl", "@compute @workgroup_size(99)\nfn main() { loop { wait(); } }")
    [error] = document("wr-lint", path, status=2)["findings"]
    assert error["rule"] == "source-error" and "--append" in error["suggestion"]
    lint = document("wr-lint", tmp_path, "--append", common)
    assert [(each["location"]["file"], each["location"]["line"]) for each in lint["findings"]] == [
        (str(path), 1), (str(common), 3)]


@needs_shipped_tools
def test_replay_runs_wgsl_with_its_own_binding_numbers_and_overrides(tmp_path):
    path = written(tmp_path, "k.wgsl", """override step: u32 = 1;
        @group(0) @binding(5) var<storage, read_write> data: array<u32>;
        @compute @workgroup_size(4) fn fill(@builtin(global_invocation_id) at: vec3u) { data[at.x] = at.x * step; }""")
    (tmp_path / "right.bin").write_bytes(struct.pack("<4I", 0, 3, 6, 9))
    command = ["--new", path, "--groups", 1, "--runs", 2, "--buffer", "0.5=zeros:16", "--expect",
               f"0.5={tmp_path}/right.bin"]
    run("wr-replay", *command, "-Dstep=3")
    run("wr-replay", *command, status=1)


def test_a_missing_compiler_is_one_message_and_other_languages_are_still_read(tmp_path):
    tool = tmp_path / "bin/wr-lint"
    tool.parent.mkdir()
    shutil.copy(BIN / "wr-lint", tool)
    for name in ("a.wgsl", "b.wgsl"):
        written(tmp_path, f"shaders/{name}", ENTRY_POINTS)
    written(tmp_path, "shaders/c.comp", PLAIN)
    [shipped] = {path.parent for path in BUILD.glob("lib*/**/wayrender.json")} or {BUILD / "lib/wayrender"}
    result = run("env", f"LD_LIBRARY_PATH={shipped}", tool, tmp_path / "shaders", "--fail-on", "error", status=2)
    assert result.stderr.count("wgpu-native") == 1
    lint = json.loads(result.stdout)
    assert [shader["local_size"] for shader in lint["shaders"]] == [None, None, [64, 1, 1]]
    assert lint["gate"]["verdict"] == "inconclusive"


def test_folders_and_globs_give_each_whole_shader_once(tmp_path):
    for name in ("a.comp", "deep/er/b.comp", "deep/c.comp.glsl", "deep/d.glsl", ".git/e.comp", "notes.txt"):
        written(tmp_path, name, PLAIN)
    for name in ("types.glsl", "types.comp", "types.hlsl", "types.wgsl"):
        written(tmp_path, f"deep/{name}", "// Only for other files.\n")
    (tmp_path / "deep/circle").symlink_to(tmp_path)

    def files(*arguments):
        return [each["file"] for each in document("wr-lint", *arguments, cwd=tmp_path)["inputs"]]

    assert files(".") == ["a.comp", "deep/c.comp.glsl", "deep/d.glsl", "deep/er/b.comp"]
    assert files("**/*.comp", "./a.comp") == ["a.comp", "deep/er/b.comp"]
    assert files("*/e?/*") == ["deep/er/b.comp"]
    assert files(".", "--exclude", "deep/*") == ["a.comp"]
    assert len(document("wr-lint", tmp_path / "deep")["skipped"]) == 4
    assert "matches no" in run("wr-lint", "*.frag", cwd=tmp_path, status=2).stderr
    run("wr-lint", "deep/types.*", "--fail-on", "error", cwd=tmp_path, status=3)


@pytest.mark.parametrize("pad", range(4))
def test_letters_past_ascii_at_any_offset_leave_the_module_valid(tmp_path, pad):
    include = written(tmp_path, "x" * pad + "größe.glsl",
                      "void add() { for (int i = 0; i < v[1]; ++i) atomicAdd(v[0], 1); }")
    path = written(tmp_path, "k.comp", f"""#version 450
        layout(local_size_x = 64) in;
        layout(binding = 0) buffer B {{ int v[]; }};
        #include "{include.name}"
        void main() {{ add(); }} // {"x" * pad}ü""")
    [finding] = document("wr-lint", path)["findings"]
    assert finding["rule"] == "atomic-in-loop" and include.name in json.dumps(finding, ensure_ascii=False)


def test_sarif_puts_each_finding_on_its_line(tmp_path):
    text = TWINS["comp"].format(**SIZES)
    path = written(tmp_path, "my shaders/ü.comp", text)
    log = json.loads(run("wr-lint", path, "--format", "sarif", "--fail-on", "warning", cwd=tmp_path, status=1).stdout)
    [result_run] = log["runs"]
    assert (log["version"], result_run["tool"]["driver"]["name"]) == ("2.1.0", "wr-lint")
    results = {result["ruleId"]: result for result in result_run["results"]}
    places = {rule: result["locations"][0]["physicalLocation"] for rule, result in results.items()}
    assert {rule: place["region"]["startLine"] for rule, place in places.items()} == marked_lines(text)
    assert {place["artifactLocation"]["uri"] for place in places.values()} == {"my%20shaders/%C3%BC.comp"}
    assert (results["barrier-in-loop"]["level"], results["private-array"]["level"]) == ("note", "warning")
    assert all(result_run["tool"]["driver"]["rules"][each["ruleIndex"]]["id"] == rule for rule, each in results.items())


def test_a_folder_tells_shaders_from_includes_by_their_main_and_names_a_broken_module(tmp_path):
    written(tmp_path, "bare.comp", "layout(local_size_x = 64) in;\nvoid main() {}")
    written(tmp_path, "common.comp", "#version 450\nfloat square(float x) { return x * x; }")
    lint = document("wr-lint", ".", cwd=tmp_path)
    assert ([shader["name"] for shader in lint["shaders"]], lint["skipped"]) == (["bare.comp"], ["common.comp"])
    written(tmp_path, "empty.spv", "")
    lint = document("wr-lint", ".", cwd=tmp_path, status=2)
    assert (len(lint["shaders"]), rules_of(lint)) == (2, ["source-error"])


def test_an_entry_point_that_no_source_has_is_refused(tmp_path):
    path = written(tmp_path, "k.hlsl", "[numthreads(64, 1, 1)] void main() {}")
    assert "'Typo'" in run("wr-lint", path, "--entry", "Typo", status=2).stderr


@needs_shipped_tools
def test_a_constant_reaches_both_sides_of_a_replay_in_two_languages(tmp_path):
    glsl = written(tmp_path, "k.comp", "#version 450\nlayout(constant_id = 0) const uint K = 1;\n"
                                       "layout(binding = 0) buffer B { uint word; };\nvoid main() { word = K; }")
    wgsl = written(tmp_path, "k.wgsl", "override K: u32 = 2;\n"
                                       "@group(0) @binding(0) var<storage, read_write> word: u32;\n"
                                       "@compute @workgroup_size(1) fn main() { word = K; }")
    for original, variant in ((glsl, wgsl), (wgsl, glsl)):
        both = ("wr-replay", "--new", original, "--shader", variant, "--groups", 1, "--buffer", "0.0=zeros:4")
        run(*both, "--runs", 2, "--spec", "K=3")
        run(*both, "--runs", 2, status=1)
