"""wr-replay judges a change to an extracted dispatch."""

import itertools
import json
import shutil

import pytest

from counting import HEAD, compiled
from harness import SHADERS, run, started
from replays import SOURCES, on_known_clock, refusal, replay

SOURCE = SOURCES / "tunable.comp"
HLSL = """
struct Point { float weight; uint id; };
struct Parameters { uint count; float factor; uint one; };
[[vk::binding(0)]] StructuredBuffer<float> given;
[[vk::binding(1)]] RWStructuredBuffer<Point> points;
[[vk::push_constant]] ConstantBuffer<Parameters> pushed;
[numthreads(8, 1, 1)] void weigh(uint3 at : SV_DispatchThreadID) {
  points[at.x].weight = given[at.x] * pushed.factor;
  points[at.x].id = at.x;
}
"""


@pytest.fixture(scope="module")
def kernel(capture):
    """Of the second frame, whose output is what the first left there."""
    return capture("tunable", "--extract", "weigh#1").path


@pytest.fixture
def edited(tmp_path):
    def edit(old, new, name="edited.comp"):
        assert old in SOURCE.read_text()
        (tmp_path / name).write_text(SOURCE.read_text().replace(old, new))
        return tmp_path / name
    return edit


def test_a_wrong_variant_is_caught_with_its_first_wrong_element(kernel):
    result = replay(kernel, "--spec", "WRONG_AT=37", status=1)
    assert (result["original"]["output"]["match"], result["variant"]["status"]) == ("exact", "wrong_output")
    [wrong] = result["variant"]["output"]["resources"]
    assert (wrong["binding"], wrong["elements"], wrong["largest_error"]) == ("0.1", 1, 1)
    assert wrong["first"] == {"name": "points[37].weight", "index": 37, "offset": 296, "type": "float32",
                              "expected": 74, "actual": 75}
    table = run("wr-replay", kernel, "--spec", "1=37", "--runs", 2, "--format", "table", status=1).stdout
    assert "points[37].weight of binding 0.1 is 75 in place of 74" in table


def test_a_variant_cannot_pass_by_leaving_the_old_output(kernel):
    output = replay(kernel, "--groups", 63, status=1)["variant"]["output"]
    assert output["with_inverted_outputs"] and output["resources"][0]["first"]["index"] == 252


ACCUMULATES = "void main() { result[id] = 0; for (uint i = 0; i < a; ++i) result[id] += data[id] + i; }"


def test_a_variant_cannot_leave_out_an_output_that_the_original_also_reads(capture, tmp_path):
    spv = compiled(tmp_path / "sum.comp", HEAD.replace("uint result", "float result") + ACCUMULATES)
    steady = capture(f"own-kernel spv={spv} a=3 frames=2", "--extract", "kernel#1").path
    assert replay(steady, "--shader", tmp_path / "sum.comp")["warnings"] == []
    idle = compiled(tmp_path / "idle.comp", HEAD + "void main() {}")
    assert replay(steady, "--shader", idle, status=1)["variant"]["output"]["with_inverted_outputs"]


@pytest.mark.parametrize("kind", ["uint", "float"])
def test_a_variant_may_rely_on_a_counter_that_starts_and_ends_at_zero(capture, tmp_path, kind):
    head = HEAD.replace("uint result", f"{kind} result").replace("readonly ", "")
    spv = compiled(tmp_path / "a.comp", head + "void main() { data[id] = 7 + uint(100 * result[id]); result[id] = 0; }")
    variant = compiled(tmp_path / "b.comp", head + "void main() { data[id] = 7; result[id] = 0; }")
    [warning] = replay(capture(f"own-kernel spv={spv}", "--extract", "kernel").path, "--shader", variant)["warnings"]
    assert "leaves 0.1 as it was" in warning


def test_a_constant_that_is_given_twice_is_refused_and_an_unused_macro_named(kernel):
    assert "given twice" in refusal(kernel, "--spec", "1=5", "--spec", "WRONG_AT=999")
    assert "-D NUGDE changes nothing" in replay(kernel, "--shader", SOURCE, "-DNUGDE=2")["warnings"][0]


def test_a_dispatch_that_never_changes_anything_gets_a_warning(capture, tmp_path):
    spv = compiled(tmp_path / "never.comp", HEAD + "void main() { if (a > 9) result[id] = 1; }")
    [warning] = replay(capture(f"own-kernel spv={spv}", "--extract", "kernel").path, "--shader", spv)["warnings"]
    assert "changes nothing" in warning


def test_a_variant_may_not_write_past_the_end_of_an_output(kernel, edited):
    unchecked = edited("if (at >= count) return;", "")
    replay(kernel, "--shader", unchecked, "--spec", "0=64", "--keep-invocations")
    variant = replay(kernel, "--shader", unchecked, "--spec", "0=48", "--keep-invocations", status=1)["variant"]
    assert (variant["status"], variant["output"]["overruns"]) == ("wrong_output", ["0.1"])


def test_a_variant_may_not_declare_another_format_than_its_image_has(capture, tmp_path):
    blit = capture("blit narrow", "--extract", "blit").path
    for name, status in (("rgba8", 0), ("rgba32f", 2)):
        source = (SOURCES / "blit.comp").read_text().replace("binding = 1", f"binding = 1, {name}")
        variant = replay(blit, "--shader", compiled(tmp_path / "blit.comp", source), status=status)["variant"]
        assert status == 0 or "another format" in variant["message"]


def test_watching_overwrites_only_what_it_saved_itself(kernel, edited, tmp_path):
    (tmp_path / "0.1.bin").write_text("mine")
    source = edited("void main", "void main(")
    with started("wr-replay", kernel, "--shader", source, "--save", tmp_path, "--watch", "--runs", 2) as process:
        waits = (line for line in process.stderr if "watching for changes" in line or "--force" in line)
        assert "watching" in next(waits)
        source.write_text(SOURCE.read_text())
        assert "--force" in next(waits)
    assert (tmp_path / "0.1.bin").read_text() == "mine"


def test_a_variant_may_not_write_its_input(kernel, edited):
    source = edited("readonly buffer", "buffer")
    source.write_text(source.read_text().replace("points[at].id = id;", "points[at].id = id; given[at] = 0;"))
    [wrong] = replay(kernel, "--shader", source, status=1)["variant"]["output"]["resources"]
    assert (wrong["binding"], wrong["elements"], wrong["first"]["name"]) == ("0.0", 255, "given[1]")


@pytest.mark.parametrize("tolerance, match", [("0", "differs"), ("1e-5", "differs"), ("1e-3", "within_tolerance"),
                                              ("0,0.01", "differs"), ("0,0.1", "within_tolerance")])
def test_a_tolerance_is_relative_and_absolute(kernel, tolerance, match):
    result = replay(kernel, "--shader", SOURCE, "-DNUDGE=1.0001", "--tolerance", tolerance, status=match == "differs")
    assert result["variant"]["output"]["match"] == match


def test_a_tolerance_does_not_cover_integers(kernel, edited):
    result = replay(kernel, "--shader", edited("id = id;", "id = id + 1;"), "--tolerance", "1,10", status=1)
    assert result["variant"]["output"]["resources"][0]["first"]["name"] == "points[0].id"


@pytest.mark.parametrize("launch", ["--keep-invocations", "--groups=count/local_x", "--groups=ceil(push_0/spec_0),1"])
def test_the_speedup_is_that_of_the_known_clock(kernel, tmp_path, launch):
    result = replay(kernel, "--spec", "0=16", launch, "--timing", "timestamp", env=on_known_clock(tmp_path))
    assert (result["original"]["median_ns"], result["variant"]["median_ns"]) == (64000, 16000)
    speedup = result["speedup"]
    assert 3.99 < speedup["low"] <= speedup["estimate"] <= speedup["high"] < 4.01 and speedup["verdict"] == "faster"
    assert (result["variant"]["groups"], result["variant"]["local_size"]) == ([16, 1, 1], [16, 1, 1])


def test_the_document_says_how_it_timed_and_how_that_compares(kernel, tmp_path):
    warm, flushed = replay(kernel), replay(kernel, "--cache", "flushed")
    assert (warm["cache"], flushed["cache"], warm["timed_by"]) == ("warm", "flushed", "clock")
    assert (warm["program"]["calls"], warm["program"]["timed_by"]) == (2, "clock")
    slow = replay(kernel, "--timing", "timestamp", env={**on_known_clock(tmp_path), "WAYRENDER_STRICT_PERIOD": "1e5"})
    assert slow["program"]["agrees"] is False and "timestamps" in slow["program"]["why_not"]


def test_the_drivers_statistics_are_given_for_each_side(kernel, tmp_path):
    result = replay(kernel, "--spec", "0=4", env={
        **on_known_clock(tmp_path), "WAYRENDER_STRICT_EXTENSIONS": "VK_KHR_pipeline_executable_properties"})
    assert result["original"]["driver_statistics"] and result["variant"]["driver_statistics"]


def test_another_device_runs_it(kernel):
    result = replay(kernel, "--device", "LLVMpipe", env={"LP_NATIVE_VECTOR_WIDTH": "128"})
    assert "128 bits" in result["device"]["name"] and "128 bits" not in result["program"]["device"]


@pytest.mark.parametrize("setting", ["factor=3", "@4=3", "count=256,3"])
def test_push_constants_are_set_in_their_own_types(kernel, setting):
    [wrong] = replay(kernel, "--push", setting, status=1)["variant"]["output"]["resources"]
    assert (wrong["elements"], wrong["first"]["expected"], wrong["first"]["actual"]) == (255, 2, 3)


def test_spirv_hlsl_and_includes_all_serve(kernel, tmp_path):
    (tmp_path / "k.hlsl").write_text(HLSL)
    (tmp_path / "lib").mkdir()
    (tmp_path / "lib/body.glsl").write_text(SOURCE.read_text().partition("\n")[2])
    (tmp_path / "k.comp").write_text('#version 450\n#include "body.glsl"\n')
    for change in ([SHADERS / "tunable.comp.spv"], [tmp_path / "k.comp", "-I", tmp_path / "lib"],
                   [tmp_path / "k.hlsl", "--entry", "weigh", "--keep-invocations"]):
        assert replay(kernel, "--shader", *change)["variant"]["output"]["match"] == "exact"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_source_as_editors_save_it(kernel, tmp_path, encoding):
    (tmp_path / "k.comp").write_text(SOURCE.read_text(), encoding=encoding, newline="\r\n")
    assert replay(kernel, "--shader", tmp_path / "k.comp")["variant"]["status"] == "ok"


@pytest.mark.parametrize("old, new, told", [
    ("uint id = at;", "uint id = nowhere;", "edited.comp:17: 'nowhere' : undeclared identifier"),
    ("binding = 0", "binding = 5", "binding 0.5, which the original does not"),
    ("readonly buffer In { float given[]; }", "uniform In { float given[9]; }", "for a uniform buffer"),
    ("uint one; }", "uint one; uint more; }", "give --push more=VALUE"),
    ("local_size_x_id = 0", "local_size_x = 1024, local_size_y = 64", "65536 invocations in a workgroup"),
    ("void main() {", "shared uint big[1 << 20];\nvoid main() { big[one] = 1;", "bytes of shared memory"),
])
def test_a_variant_that_cannot_run_gets_its_message(kernel, edited, old, new, told):
    result = replay(kernel, "--shader", edited(old, new), status=2)
    assert (result["variant"]["status"], result["speedup"]) == ("invalid", None)
    assert told in result["variant"]["message"] and result["original"]["median_ns"] > 0


def test_a_hang_and_a_crash_cost_only_the_child(kernel, capture):
    hung = replay(kernel, "--groups", "65535,65535", "--timeout", "4s", status=2, env={})
    crashed = replay(capture("addresses", "--extract", "follow").path, "--push", "to=8", status=2, env={})
    assert (hung["variant"]["status"], crashed["variant"]["status"]) == ("timeout", "crashed")


def test_counts_printf_and_validation_work_on_a_variant(kernel, edited):
    source = edited("  uint id = at;", '  uint id = at;\n  if (at == 5) debugPrintfEXT("at %u", at);')
    source.write_text(source.read_text().replace("450\n", "450\n#extension GL_EXT_debug_printf : require\n"))
    result = replay(kernel, "--shader", source, "--count", "--printf", "--validate", "core", env={})
    assert [result[side]["executed"]["bytes_written"] for side in ("original", "variant")] == [2048, 2048]
    assert any("points[at].id = id;" in line["text"] and line["bytes_written"] == 1024 for line in result["lines"])
    assert [(message["source"], message["text"]) for message in result["messages"]] == [("printf", "at 5")]


def test_validation_finds_a_variants_access_out_of_bounds(kernel):
    result = replay(kernel, "--push", "count=260", "--groups", 65, "--validate", "gpu", env={}, status=1)
    assert any(message["severity"] == "error" for message in result["messages"])


def test_a_launch_of_no_groups_is_invalid(kernel):
    assert replay(kernel, "--groups", 0, status=2)["variant"]["status"] == "invalid"


def test_watch_runs_again_on_each_save(kernel, tmp_path):
    source, header = tmp_path / "k.comp", tmp_path / "nudge.glsl"
    source.write_text(SOURCE.read_text().replace("#ifndef", '#include "nudge.glsl"\n#ifndef'))
    header.write_text("")
    with started("wr-replay", kernel, "--shader", source, "--watch", "--runs", 2) as tool:
        def next_status():
            text = "".join(itertools.takewhile(lambda line: line != "}\n", tool.stdout)) + "}"
            return json.loads(text)["variant"]["status"]
        assert next_status() == "ok"
        header.write_text("#define NUDGE 2\n")
        assert next_status() == "wrong_output"
        (tmp_path / "new").write_text("nonsense")
        (tmp_path / "new").replace(source)
        assert next_status() == "invalid"
        shutil.copy(SOURCE, source)
        assert next_status() == "ok"


@pytest.mark.parametrize("options, told", [
    ("--spec WRONG=1", "WRONG_AT"), ("--spec 0=1.5", "uint32"), ("--spec 0", "NAME=VALUE"),
    ("--push cuont=1", "'count'"),
    ("--push count=-1", "uint32"), ("--groups cuont/4", "'count'"), ("--groups 1,2,3,4", "one to three"),
    ("--groups 4+", "--groups"), ("--groups 4 --keep-invocations", "drop one"), ("-D A=1", "--shader"),
    ("--shader missing.comp", "missing.comp"), ("--tolerance -1", "REL,ABS"), ("--device 7", "0 (llvmpipe"),
    ("--watch", "--shader"), ("--runs 1", "2 or more"), ("--extract other", "0 (weigh)"), ("--buffer 0.0=a", "--new"),
    ("--trace-invocation 256", "256 invocations"),
])
def test_wrong_usage_names_its_cure(kernel, options, told):
    assert told in refusal(kernel, *options.split())
