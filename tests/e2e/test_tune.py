"""wr-tune on the known clock, where a variant takes as long as it has groups."""

import json
import shlex
import shutil

import pytest

from harness import ROOT, run
from manual import code_blocks
from replays import SOURCES, checked, on_known_clock, refusal, replay
from test_manual import shell  # noqa: F401

NEVER = 0xffffffff


@pytest.fixture(scope="module")
def kernel(capture):
    return capture("tunable", "--extract", "weigh#1").path


@pytest.fixture
def tune(tmp_path):
    return lambda *args, **options: checked("wr-tune", *args, "--timing", "timestamp", env=on_known_clock(tmp_path),
                                            **options)


def ranking(result):
    return [(*variant["spec"].values(), variant["status"], variant["median_ns"]) for variant in result["variants"]]


def test_correct_variants_are_ranked_and_no_others(kernel, tune):
    result = tune(kernel, "--spec", "0=8,64,2,0,4096", "--spec", f"WRONG_AT={NEVER},3", "--keep-invocations",
                  "--where", "WRONG_AT > 3 || spec_0 == 64")
    assert ranking(result) == [(64, NEVER, "ok", 4000), (8, NEVER, "ok", 32000), (2, NEVER, "ok", 128000),
                               (64, 3, "wrong_output", None), (0, NEVER, "invalid", None),
                               (4096, NEVER, "invalid", None)]
    assert (result["best"], result["excluded"], result["not_tried"]) == ({"0": 64, "WRONG_AT": NEVER}, 4, 0)
    assert [(variant["runs"], variant["dropped_early"]) for variant in result["variants"][:3]] == [
        (20, False), (3, True), (3, True)]
    assert result["variants"][0]["speedup"]["estimate"] == pytest.approx(16, rel=0.001)
    assert replay(*shlex.split(result["command"])[1:])["variant"]["local_size"] == [64, 1, 1]


def test_macros_are_searched_past_those_that_fail(kernel, tune):
    result = tune(kernel, "--shader", SOURCES / "tunable.comp", "-D", "NUDGE=2,oops,1,max(1,0)", "-D", "SHARE=4",
                  "--groups", "count/SHARE")
    assert {variant["spec"]["NUDGE"]: variant["status"] for variant in result["variants"]} == {
        1: "ok", "max(1,0)": "ok", 2: "wrong_output", "oops": "invalid"}
    assert "'oops' : undeclared identifier" in result["variants"][-1]["message"]
    assert result["macros"] == ["NUDGE", "SHARE"]


def test_a_macro_may_leave_a_constant_out(kernel, tune, tmp_path):
    source = tmp_path / "optional.comp"
    source.write_text((SOURCES / "tunable.comp").read_text().replace(
        "#ifndef", "#if TILED\nlayout(constant_id = 9) const uint TILE = 1;\n#endif\n#ifndef"))
    variants = tune(kernel, "--shader", source, "-D", "TILED=0,1", "--spec", "TILE=4,8")["variants"]
    assert sorted((len(variant["spec"]), variant["status"]) for variant in variants) == [
        (1, "ok"), (2, "ok"), (2, "ok")]
    assert "'TYPO'" in refusal(kernel, "--shader", source, "-D", "TILED=0,1", "--spec", "TYPO=4", tool="wr-tune")
    assert "empty value" in refusal(kernel, "--spec", "0=8,16,", tool="wr-tune")


def test_several_extracts_are_tuned_together(kernel, capture, tune):
    larger = capture("tunable points=512", "--extract", "weigh").path
    result = tune(kernel, larger, "--spec", f"1=300,{NEVER}", "--spec", "0=32", "--keep-invocations")
    assert ranking(result) == [(NEVER, 32, "ok", 24000), (300, 32, "wrong_output", None)]
    assert result["variants"][1]["kernel"] == 1


def test_the_search_goes_on_after_a_crash_and_a_hang(capture, tmp_path):
    source = tmp_path / "k.comp"
    source.write_text((SOURCES / "addressed.comp").read_text().replace(
        "{ to.words[", "{ to.words[(FAULT == 1 ? 0x1fffffff : 0) + ").replace("InvocationID.x", "InvocationID.x % 4"))
    result = checked("wr-tune", capture("addresses", "--extract", "follow").path, "--shader", source,
                     "-D", "FAULT=1,2,0", "--groups", "FAULT == 2 ? 65535 : 1, FAULT == 2 ? 65535 : 1",
                     "--timeout", "4s", env={})
    assert [(variant["spec"]["FAULT"], variant["status"]) for variant in result["variants"]] == [
        (0, "ok"), (1, "crashed"), (2, "timeout")]


def test_without_a_correct_variant_there_is_no_best(kernel, tune):
    assert tune(kernel, "--spec", "1=1,2", status=1)["best"] is None
    assert "No variant gives" in run("wr-tune", kernel, "--spec", "1=1", "--format", "table", status=1).stdout


def test_max_time_says_what_it_left(kernel, tune):
    result = tune(kernel, "--spec", "2=1,2,3,4,5", "--max-time", "1ms")
    assert (len(result["variants"]), result["not_tried"]) == (1, 4) and "4 variants untried" in result["warnings"][0]


@pytest.mark.parametrize("options, told", [
    ("", "nothing to search"), ("--spec TILE=1,2", "'TILE'"), ("--spec 0=1 --spec 0=2", "twice"),
    ("--spec 0=1,2 --where spec_0>2", "leaves no variant"), ("--spec 0=1 --where nope", "'nope'"),
    (" ".join(f"--spec {name}={','.join(map(str, range(50)))}" for name in "012"), "100,000")])
def test_wrong_usage_names_its_cure(kernel, options, told):
    assert told in refusal(kernel, *options.split(), tool="wr-tune")


def test_the_manuals_walk_ends_with_a_faster_kernel_and_a_green_gate(shell, tmp_path):  # noqa: F811
    find, extract, search, edit, gate = code_blocks("docs/tuning.md", "sh")[:5]
    # The shader's own clock is a real one, so the tools take the known clock's timestamps.
    staged = "".join(f'{tool}() {{ command {tool} --timing {mode} "$@"; }}\n' for tool, mode in (
        ("wr-capture", "work"), ("wr-bench", "work"), ("wr-replay", "timestamp"), ("wr-tune", "timestamp")))
    shutil.copy(ROOT / "fixtures/demo/shaders/fractal.comp", tmp_path)
    assert json.loads(shell(staged + find).stdout.partition("\n")[2])["groups"][0]["name"] == "fractal"
    shell(staged + extract)
    assert json.loads(shell(staged + search).stdout)["best"] == {"0": 8, "1": 8}
    checked_edit = json.loads(shell(staged + edit).stdout)
    assert (checked_edit["speedup"]["verdict"], checked_edit["variant"]["output"]["match"]) == ("faster", "exact")
    assert json.loads(shell(staged + gate).stdout)["verdict"] == "pass"
    slower = gate.replace("1x1", "was-slow").replace("8x8", "1x1").replace("was-slow", "8x8")
    assert json.loads(shell(staged + slower, status=1).stdout)["verdict"] == "regression"
