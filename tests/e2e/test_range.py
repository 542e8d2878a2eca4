"""wr-range on real captures, whose dispatches cost 1000 ns for each workgroup."""

import csv
import io
import json
import shutil
import subprocess

import pytest

import layers
from harness import BIN, DEMO, document, run, validated


@pytest.fixture(scope="module")
def known(capture):
    return capture("frames frames=12", "--tag", "commit=abc", stage=layers.KNOWN_CLOCK)


def medians(range_document):
    return {group["name"]: group["median_ns"] for group in range_document["groups"]}


def test_work_is_summed_within_a_frame_and_listed_costliest_first(known):
    found = known.range()
    assert list(medians(found).items()) == [("blur", 50000), ("tone", 7000), ("shade", 5000)]
    blur = found["groups"][0]
    assert (blur["frames"], blur["calls_per_frame"], blur["total_ns"]) == (12, 2, 600000)
    assert blur["share"] == pytest.approx(50 / 62)
    assert blur["id"] in {pipeline["id"] for pipeline in known.inspect("pipelines")["pipelines"]}
    assert (found["total"]["median_ns"], found["total"]["busy_ns"]) == (62000, 12 * 62000)
    assert found["instrumentation"] == known.summary["instrumentation"]


def test_real_times_agree_with_the_listed_work(capture):
    demo = capture([DEMO, "--frames", 5, "--size", "64x36"], validate=False)
    sums = [sum(item["duration_ns"] for item in demo.work if item["frame"] == frame and item["kind"] == "dispatch"
                and item["pipeline"]["name"] == "blur") for frame in range(5)]
    blur = demo.range("--pipeline", "blur")["groups"][0]
    assert (blur["median_ns"], blur["p95_ns"], blur["course"]["mean_ns"]) == (sorted(sums)[2], max(sums), sums)


def test_scopes_and_named_selections(known):
    tree = {group["name"]: (group["parent"], group["median_ns"], group["self_median_ns"])
            for group in known.range("--by", "scope")["groups"]}
    assert tree == {"post": (None, 57000, 7000), "post/blur": ("post", 50000, 50000), "scene": (None, 5000, 5000)}
    named = known.range("--scope", "blur", "--group", "rest=pipeline:tone,scope:sc*", "--frames", "last:3")
    assert medians(named) == {"post/blur": 50000, "rest": 12000}
    assert (named["frames"]["selected"], named["frames"]["first"]) == (3, 9)
    assert medians(known.range("--rename", "^(tone|shade)$=small")) == {"blur": 50000, "small": 12000}


def test_files_folders_and_pipes_are_runs(known, tmp_path):
    for name in ("a.wrtrace", "b.wrtrace"):
        shutil.copy(known.path, tmp_path / name)
    (tmp_path / "notes.txt").write_text("no run")
    folder = run("wr-range", tmp_path)
    assert folder.stdout == run("wr-range", tmp_path / "a.wrtrace", tmp_path / "b.wrtrace").stdout
    assert [each["frames"] for each in validated(folder.stdout)["total"]["runs"]] == [12, 12]
    assert "given twice" in folder.stderr
    assert "The first run was captured with" in run("wr-range", tmp_path, "--format", "table").stdout
    piped = subprocess.run([BIN / "wr-range", "-"], input=known.path.read_bytes(), capture_output=True, check=True)
    assert json.loads(piped.stdout) == known.range()


def test_every_format_has_the_same_figures(known):
    def printed(name, *options):
        return run("wr-range", known.path, "--format", name, *options).stdout

    assert {row["name"]: int(row["median_ns"]) for row in csv.DictReader(io.StringIO(printed("csv")))} == \
        medians(known.range())
    line = json.loads(printed("jsonl").splitlines()[0])
    assert (line["name"], line["median_ns"], line["tags"]) == ("blur", 50000, {"commit": "abc"})
    assert line["device"] == known.summary["devices"][0]["name"]
    assert "| blur | 50.0 µs |" in printed("markdown")
    nested = next(line for line in printed("table", "--by", "scope").splitlines() if line.startswith("  blur"))
    assert "50.0 µs" in nested and "80.6% ████████" in nested and "█" * 12 in nested


def test_a_pipeline_has_one_identity_in_a_full_and_a_targeted_capture(known, capture):
    targeted = capture("frames frames=12", "--pipeline", "blur", stage=layers.KNOWN_CLOCK).range()
    assert medians(targeted) == {"blur": 50000, "shade": None, "tone": None}
    assert targeted["groups"][1]["unavailable"]["median_ns"] == "not_selected"
    assert (targeted["total"]["median_ns"], targeted["total"]["untimed"]) == (50000, {"not_selected": 24})
    assert targeted["groups"][0] == {**known.range()["groups"][0], "share": 1, "median_share": 1}


def test_a_shared_interval_is_a_group_of_its_own(capture):
    found = capture("overlap", "--timing", "batch", stage=layers.KNOWN_CLOCK).range()
    assert medians(found) == {"left + right": 10000, "right (outside batches)": 8000, "left (outside batches)": 5000,
                              "left": None, "right": None}
    assert found["total"]["median_ns"] == 23000


def test_sampled_out_frames_are_left_out(capture):
    found = capture("frames frames=12", "--sample", 4, stage=layers.KNOWN_CLOCK).range()
    assert (found["frames"]["sampled_out"], found["total"]["frames"], found["total"]["absent_frames"]) == (9, 3, 0)
    assert set(found["total"]["course"]["mean_ns"]) == {62000}
    assert found["total"]["sampled_out"]["runs"] == [{"run": 0, "frames": 9, "estimate_ns": 9 * 62000}]


def test_runs_of_different_measurements_are_refused(known, capture):
    other = capture("frames frames=12", "--timing", "submit", stage=layers.KNOWN_CLOCK)
    assert "--timing submit" in run("wr-range", known.path, other.path, status=2).stderr


def test_other_programs_commands_and_processes_are_no_runs(known, capture, tmp_path):
    def refusal(*paths):
        result = run("wr-range", *paths, status=2)
        assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
        return result.stderr

    demo = capture([DEMO, "--frames", 1, "--size", "8x8"], validate=False)
    assert "different programs" in refusal(known.path, demo.path)
    narrow = capture("frames frames=12", stage=layers.KNOWN_CLOCK, env={"LP_NATIVE_VECTOR_WIDTH": "128"})
    assert "different devices" in refusal(known.path, narrow.path)
    other = capture("frames frames=12 token=hunter2", stage=layers.KNOWN_CLOCK)
    assert "arguments differ" in refusal(known.path, other.path) and "hunter2" not in refusal(known.path, other.path)
    assert len(document("wr-range", known.path, other.path, "--allow-other-arguments")["runs"]) == 2
    shutil.copy(known.path, tmp_path / "run.wrtrace")
    child = shutil.copy(known.path, tmp_path / "run.pid4711.wrtrace")
    assert "run.pid4711.wrtrace holds another process" in refusal(tmp_path)
    assert "another process" in refusal(child, shutil.copy(known.path, tmp_path / "run.pid4712.wrtrace"))
    assert medians(document("wr-range", child)) == medians(known.range())


@pytest.mark.parametrize("name", ["json", "jsonl", "csv", "table", "markdown"])
def test_no_report_for_sharing_holds_the_programs_arguments(capture, name):
    path = capture("frames token=hunter2", validate=False).path
    assert "hunter2" in run("wr-inspect", "summary", path).stdout
    for command in (["wr-range", path], ["wr-compare", path, path]):
        result = run(*command, "--format", name)
        assert "hunter2" not in result.stdout + result.stderr


def test_frames_are_divided_anew(capture):
    whole = capture("frames frames=12", "--frame-boundary", "present", stage=layers.KNOWN_CLOCK)
    assert whole.range()["frames"]["selected"] == 1
    for boundary in ("scope:scene", "pipeline:shade"):
        found = whole.range("--frame-boundary", boundary)
        assert (found["frames"]["selected"], found["total"]["median_ns"]) == (12, 62000)
        assert found["selection"]["frame_boundary"] == found["instrumentation"]["frame_boundary"] == boundary


@pytest.mark.parametrize("options, cause", [
    (["--frames", "40.."], "has frames 0..11"),
    (["--frames", "5..2"], "ends before it begins"),
    (["--scope", "post", "--scope", "blur"], "--scope 'post' and --scope 'blur' overlap"),
    (["--scope", "post", "--pipeline", "tone"], "--scope 'post' and --pipeline 'tone' overlap"),
    (["--pipeline", "blurr"], "nearest: 'blur'"),
    (["--group", "blur"], "NAME=scope:P"),
    (["--group", "a=scope:post", "--by", "scope"], "--by"),
    (["--rename", "(=x"], "no regular expression"),
    (["--frame-boundary", "pipeline:blurr"], "'blur'"),
    (["--frame-boundary", "wait"], "scope:"),
    (["--points", "0"], "from 1"),
])
def test_a_wrong_selection_gets_one_message(known, options, cause):
    result = run("wr-range", known.path, *options, status=2)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert cause in result.stderr


def test_what_is_no_capture_is_refused(known, tmp_path):
    assert "holds no capture" in run("wr-range", tmp_path, status=2).stderr
    assert "No such file" in run("wr-range", tmp_path / "missing", status=2).stderr
    (tmp_path / "range.json").write_text(json.dumps(document("wr-range", known.path)))
    assert "is no capture" in run("wr-range", tmp_path / "range.json", status=2).stderr
