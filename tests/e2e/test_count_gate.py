"""--measure instructions and traffic: a gate that needs no GPU."""

import csv
import functools
import io
import json
import os
import re
import xml.etree.ElementTree as ElementTree

import pytest

import layers
from counting import HEAD, LOOP, compiled, line_of
from harness import BIN, SCENARIO, document, run
from manual import code_blocks

GATE = ("--measure", "instructions", "--fail-over", "0.5%")
HOT = line_of(LOOP, "sum * 0.5")
TICKETS = HEAD + """void main() {
  for (uint i = atomicAdd(result[0], 1) % 2 + a; i > 0; --i) result[id + 1] += i;
}"""


@pytest.fixture(scope="module")
def command(tmp_path_factory):
    @functools.cache
    def module(source, options):
        return compiled(tmp_path_factory.mktemp("k") / "k.comp", source, *options)

    def make(arguments="a=100", source=LOOP, options=("-g",)):
        return f"{SCENARIO} own-kernel spv={module(source, options)} {arguments} frames=2"

    return make


@pytest.fixture(scope="module")
def baseline(command, tmp_path_factory):
    path = tmp_path_factory.mktemp("baseline") / "baseline.json"
    path.write_text(json.dumps(document("wr-bench", "--measure", "instructions", command())))
    return path


@pytest.fixture(scope="module")
def take(capture, command):
    def counted(*how, options=("--count",), **more):
        return capture(command(*how).split(), *options, validate=False, **more).path

    return counted


def reasons(report):
    return [reason["reason"] for reason in report["reasons"]]


def test_equal_counts_pass_with_one_run_a_side(command):
    report = document("wr-bench", "--measure", "instructions,traffic", "--fail-over", "0", command(),
                      command(options=()))
    assert (report["verdict"], report["base"]["runs"], report["head"]["runs"], report["warnings"]) == ("pass", 1, 1, [])
    assert [(one["measure"], one["total"]["delta"], one["total"]["exact"])
            for one in report["measures"]] == [("instructions", 0, True), ("traffic", 0, True)]


def test_one_more_round_in_a_hundred_fails_and_names_the_line(command):
    result = run("wr-bench", *GATE, command(), command("a=101"), status=1)
    report = json.loads(result.stdout)
    assert report["head"]["runs"] == 1 and "kernel grew in instructions" in result.stderr
    assert f"k.comp:{HOT} " in result.stderr
    line = report["measures"][0]["rows"][0]["lines"][0]
    assert (line["line"], line["head"] / line["base"]) == (HOT, 1.01)


def test_an_edit_is_blamed_and_the_lines_that_it_moves_are_not(baseline, take):
    edited = LOOP.replace("void main", "// Two more\n// lines.\nvoid main").replace("sum * 0.5", "sqrt(sum) * 0.5")
    (row,) = document("wr-compare", baseline, take("a=100", edited), *GATE, status=1)["measures"][0]["rows"]
    assert (row["match"], [(line["line"], line["delta"]) for line in row["lines"]]) == ("changed", [(HOT + 2, 6400)])


def test_a_renamed_file_pairs_its_lines_and_a_baseline_names_no_folder(baseline, take):
    edited = take("a=100", LOOP.replace("sum * 0.5", "sqrt(sum) * 0.5"))
    assert '"file": "k.comp"' in baseline.read_text()
    renamed = baseline.read_text().replace("k.comp", "old.comp")
    (row,) = document("wr-compare", "-", edited, *GATE, input=renamed, status=1)["measures"][0]["rows"]
    assert [(line["line"], line["delta"]) for line in row["lines"]] == [(HOT, 6400)]


def test_an_unnamed_kernel_pairs_after_an_edit_and_says_how_to_get_lines(take):
    sides = [take("a=100 name=", source, ()) for source in (LOOP, LOOP.replace("sum * 0.5", "sqrt(sum) * 0.5"))]
    report = document("wr-compare", *sides, *GATE, status=1)
    assert [row["match"] for row in report["measures"][0]["rows"]] == ["changed"] and "with -g" in report["findings"][0]


def test_traffic_holds_the_bytes_of_shaders_and_transfers(baseline, take):
    rows = json.loads(baseline.read_text())["measures"]["traffic"]["rows"]
    assert {row["name"]: row["per_run"]
            for row in rows} == {"kernel": 2 * 64 * 404, "vkCmdCopyBuffer": 32768, "vkCmdFillBuffer": 16384}
    head = take("a=100 copy=1024")
    run("wr-compare", baseline, head, *GATE)
    report = document("wr-compare", baseline, head, *GATE[2:], "--measure", "instructions,traffic", status=1)
    assert [one["verdict"] for one in report["measures"]] == ["pass", "regression"]
    assert "vkCmdCopyBuffer grew" in report["findings"][0]


def test_fewer_instructions_and_another_machine_pass(baseline, take):
    other = baseline.read_text().replace("llvmpipe", "another")
    report = document("wr-compare", "-", take("a=50"), *GATE, input=other)
    assert report["measures"][0]["total"]["verdict"] == "faster" and "device or driver differs" in report["notes"][0]


def test_the_gate_does_not_pass_what_it_did_not_count(baseline, take):
    def why(head, *options):
        return reasons(document("wr-compare", baseline, head, *GATE, *options, status=3))
    assert why(take(options=())) == ["not_measured"]
    assert why(take("a=100 all-sets")) == ["untracked_work"]
    assert why(take("a=100 all-sets"), "--allow-untracked") == ["nothing_compared"]
    assert why(take("a=100 frames=40", options=("--count", "--sample", "4")), "--per", "frame") == ["untracked_work"]
    assert "no figures" in run("wr-compare", baseline, take(options=()), "--measure", "traffic", status=3).stderr
    assert "instructions" in run("wr-compare", baseline, baseline, "--measure", "gpu,instr", status=2).stderr


def test_counted_times_do_not_compare_with_clean_ones(take):
    sides = [take(options=("--timing", "work", *count)) for count in ([], ["--count"])]
    assert "instrumentation" in reasons(document("wr-compare", *sides, "--fail-over", "3%", status=3))


def test_more_inferred_frames_are_judged_both_ways(baseline, take):
    head = take("a=100 frames=3")
    assert reasons(document("wr-compare", baseline, head, *GATE, status=3)) == ["frames_differ"]
    run("wr-compare", baseline, head, *GATE, "--per", "frame")
    run("wr-compare", baseline, head, *GATE, "--per", "run", status=1)


def test_counts_that_may_vary_get_more_runs_unless_they_are_equal(command):
    base = command("a=100", TICKETS)
    assert document("wr-bench", *GATE, base, base)["head"]["runs"] == 1
    assert document("wr-bench", *GATE, base, command("a=102", TICKETS), status=1)["head"]["runs"] in (2, 3)
    assert document("wr-bench", "--measure", "instructions", base)["measures"]["instructions"]["frames"] == [2] * 3


def test_counts_that_vary_are_noise(take, tmp_path):
    def runs(name, *rounds):
        (tmp_path / name).mkdir()
        for number, one in enumerate(rounds):
            take(f"a={one}").rename(tmp_path / name / f"{number}.wrtrace")
        return tmp_path / name
    base = runs("base", 100, 104, 96, 101)
    gate = (*GATE, "--allow-other-arguments")
    assert reasons(document("wr-compare", base, runs("like", 103, 99, 102, 100), *gate, status=3)) == ["noise"]
    total = document("wr-compare", base, runs("more", 200, 204, 196, 201), *gate, status=1)["measures"][0]["total"]
    assert not total["exact"] and total["interval_pct"][0] < total["delta_pct"] < total["interval_pct"][1]


def test_times_and_counts_come_from_separate_runs_and_the_worst_verdict_wins(command, tmp_path):
    known_clock = layers.strict(layers.KNOWN_CLOCK, tmp_path / "account.json", False)
    gate = ("--measure", "gpu,instructions", "--fail-over", "0.5%")
    report = document("wr-bench", *gate, "--runs", 3, "--timing", "work", "-o", tmp_path / "runs", command(),
                      command("a=101"), env=known_clock, status=1)
    assert (report["total"]["verdict"], report["measures"][0]["verdict"]) == ("unchanged", "regression")
    assert report["base"]["runs"] == 3 and not any("disturbed" in warning for warning in report["warnings"])
    again = document("wr-compare", tmp_path / "runs" / "base", tmp_path / "runs" / "head", *gate, status=1)
    assert again["measures"] == report["measures"]


def test_every_format_has_the_counts(baseline, take):
    head = take("a=101")

    def shown(form):
        return run("wr-compare", baseline, head, *GATE, "--format", form, status=1).stdout
    assert "Instructions per frame" in shown("table") and "grew" in shown("markdown")
    rows = list(csv.DictReader(io.StringIO(shown("csv"))))
    assert [(row["name"], row["measure"], row["gate_verdict"]) for row in rows] == [(name, "instructions", "regression")
                                                                                    for name in ("kernel", "total")]
    assert int(rows[0]["head.estimate"]) - int(rows[0]["base.estimate"]) == int(rows[0]["delta"]) > 0
    assert len(shown("jsonl").splitlines()) == 2
    failures = [case.get("message") for case in ElementTree.fromstring(shown("junit")).iter("failure")]
    assert len(failures) == 2 and f"k.comp:{HOT}" in failures[1]


def test_a_damaged_baseline_is_refused(baseline):
    broken = json.loads(baseline.read_text())
    broken["measures"]["instructions"]["rows"][0]["runs"].append(1)
    assert "one value for each run" in run("wr-compare", "-", baseline, *GATE, input=json.dumps(broken),
                                           status=2).stderr


def in_checkout(folder, programs, script, status):
    for path, line in programs.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(f"#!/bin/sh\nexec {line}\n")
        (folder / path).chmod(0o755)
    env = {"PATH": f"{BIN}:{os.environ['PATH']}", "GITHUB_STEP_SUMMARY": "summary.md"}
    return run("sh", "-ec", script, env=env, cwd=folder, status=status)


@pytest.mark.parametrize("rounds, status, told", [(100, 0, "Pass: "), (101, 1, f"k.comp:{HOT} ")])
def test_the_readmes_job_for_a_runner_without_a_gpu(command, tmp_path, rounds, status, told):
    [step] = re.findall(r"run: >\n((?: {10}.*\n)+)", code_blocks("README.md", "yaml")[0])
    in_checkout(tmp_path, {"base/build/app": command(), "head/build/app": command(f"a={rounds}")},
                " ".join(step.split()), status)
    assert told in (tmp_path / "summary.md").read_text().replace("\u200b", "")


def test_the_manuals_commands_pass_and_fail(command, tmp_path):
    examples, recipe = code_blocks("docs/counting.md", "sh")
    in_checkout(tmp_path, dict.fromkeys(["app", "old/app", "new/app"], command("a=100 name=blur")), examples + recipe,
                0)
    job = recipe.partition("\n")[2]
    assert "blur grew" in in_checkout(tmp_path, {"app": command("a=101 name=blur")}, job, 1).stderr


def test_traffic_grows_with_the_format_of_an_image(capture):
    narrow, wide = (capture(f"blit {name}", "--count").path for name in ("narrow", "wide"))
    gate = ("--measure", "traffic", "--fail-over", "1%")
    [traffic] = document("wr-compare", narrow, wide, *gate, status=1)["measures"]
    assert (traffic["total"]["base"]["estimate"], traffic["total"]["head"]["estimate"]) == (2048, 5120)
    run("wr-compare", wide, wide, *gate)


def test_a_copy_of_query_results_has_its_bytes(capture):
    taken = capture("query-copy", "--count")
    assert [item["bytes"] for item in taken.of_kind("transfer")] == [48]
    run("wr-compare", taken.path, taken.path, "--measure", "traffic", "--fail-over", "1%")


SPECIALIZED = """#version 450
layout(constant_id = 0) const uint KIND = 0;
shared uint kept;
void main() { for (uint i = 0; i < (KIND == 0 ? %d : 5000); ++i) kept += i; }
"""


@pytest.mark.parametrize("name", ["name=k", ""])
def test_specializations_of_an_edited_shader_pair_by_their_constants(capture, tmp_path, name):
    base, head = (capture(f"named-kernel spv={compiled(tmp_path / side / 'k.comp', SPECIALIZED % rounds, '-g')} "
                          f"kernels=2 specialized {name}", "--count").path for side, rounds in (("a", 10), ("b", 12)))
    (tmp_path / "base.json").write_text(run("wr-range", base).stdout)
    for side in (base, tmp_path / "base.json"):
        [measure] = document("wr-compare", side, head, *GATE, status=1)["measures"]
        assert [row["verdict"] for row in measure["rows"]] == ["unchanged", "slower"]
        assert measure["total"]["verdict"] == "unchanged"


def test_work_that_was_not_counted_has_not_shrunk(capture):
    base, head = (capture("named-kernel name=k kernels=2", "--count", *only).path for only in ([], ["--pipeline", "k"]))
    [measure] = document("wr-compare", base, head, *GATE, "--allow-untracked")["measures"]
    assert {row["name"]: row["delta_pct"] for row in [*measure["rows"], measure["total"]]} == {
        "k": 0, "1k": None, "total": None}
