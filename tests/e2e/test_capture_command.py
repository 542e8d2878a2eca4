"""wr-capture as a command: its streams, statuses, files and refusals."""

import json
import os
import shutil

import pytest

from harness import BIN, BUILD, SCENARIO, Capture, run


def refusal(tmp_path, *words, status=125, **options):
    """The one message of a run that fails and leaves no file."""
    before = sorted(tmp_path.iterdir())
    result = run("wr-capture", *words, status=status, cwd=tmp_path, **options)
    assert sorted(tmp_path.iterdir()) == before
    [message] = [line for line in result.stderr.splitlines() if line.startswith("wr-capture")]
    return message


def test_a_missing_program(tmp_path):
    assert "no-such-program" in refusal(tmp_path, "--", "no-such-program", status=127)


def test_a_program_that_is_not_executable(tmp_path):
    (tmp_path / "text").write_text("words")
    assert "Permission denied" in refusal(tmp_path, "--", "./text", status=126)


@pytest.mark.parametrize("command, cause", [
    (["true"], "never loaded"), ([SCENARIO, "no-device"], "no device"), ([SCENARIO, "no-submission"], "no submission")])
def test_a_program_that_does_no_vulkan_work(tmp_path, command, cause):
    assert cause in refusal(tmp_path, "--", *command)


def test_a_failing_program_keeps_its_status(tmp_path):
    assert "never loaded" in refusal(tmp_path, "--", "sh", "-c", "exit 7", status=7)


def test_no_vulkan_driver(tmp_path):
    env = dict.fromkeys(["VK_ICD_FILENAMES", "VK_DRIVER_FILES"], str(tmp_path / "none.json"))
    assert "driver" in refusal(tmp_path, "--", SCENARIO, "frames", status=1, env=env)


@pytest.mark.parametrize("output, cause", [("missing/run.wrtrace", "No such file"), (".", "folder")])
def test_an_unwritable_output(tmp_path, output, cause):
    assert cause in refusal(tmp_path, "-o", output, "--", "touch", "started")


def test_nothing_is_overwritten_without_force(tmp_path):
    path = tmp_path / "run.wrtrace"
    path.write_text("precious" * 100000)
    assert "--force" in refusal(tmp_path, "-o", path, "--", "touch", "started")
    refusal(tmp_path, "-o", path, "--force", "--", "true")
    assert path.read_text() == "precious" * 100000
    result = run("wr-capture", "-o", path, "--force", "--", SCENARIO, "frames")
    assert (Capture(path, result).summary["state"], Capture(path, result).summary["warnings"]) == ("complete", [])


@pytest.mark.parametrize("options, cause", [
    ("--timing fast", "--timing"), ("--frames 5..2", "--frames"), ("--frames last:3", "--frames"),
    ("--frames 1..2..3", "--frames"), ("--sample 0", "--sample"), ("--sample -1", "--sample"),
    ("--sample 1.5", "--sample"), ("--budget lots", "--budget"), ("--budget 1", "--budget"),
    ("--frame-boundary vsync", "--frame-boundary"), ("--frame-boundary scope:", "--frame-boundary"),
    ("--tag commit", "KEY=VALUE"), ("--timing submit --scope blur", "--timing submit"),
    ("--timing batch --statistics", "--statistics"), ("--timing submit --statistics", "--statistics"),
    ("--colour", "--colour")])
def test_bad_options_are_refused_before_the_program_starts(tmp_path, options, cause):
    assert cause in refusal(tmp_path, *options.split(), "--", "touch", "started")


def test_the_default_name_is_the_next_free_one(tmp_path):
    for _ in range(3):
        run("wr-capture", "--", SCENARIO, "frames", cwd=tmp_path)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "wr-scenario.1.wrtrace", "wr-scenario.2.wrtrace", "wr-scenario.wrtrace"]


def test_the_program_keeps_its_streams(capture):
    taken = capture(["sh", "-c", 'cat; echo complaint >&2; "$0" frames', SCENARIO], "--quiet", input="question\n")
    assert (taken.result.stdout, taken.result.stderr) == ("question\ngroups 372\n", "complaint\n")


def test_the_closing_report(exact):
    taken = exact("frames", "--scope", "post", "--pipeline", "shad")
    for part in taken.path.name, "24 dispatches", "blur", "24 timestamps", "not_selected", "'shad' matched no work":
        assert part in taken.result.stderr


def test_the_program_and_tags_are_recorded_but_not_the_environment(capture):
    taken = capture("frames frames=1", "--tag", "commit=a=b", env={"PRIVATE": "not-for-sharing"})
    program = taken.summary["program"]
    assert (program["path"], program["arguments"]) == (str(SCENARIO), ["frames", "frames=1"])
    assert taken.summary["tags"] == {"commit": "a=b"}
    assert taken.summary["devices"][0]["name"]
    assert "not-for-sharing" not in json.dumps(taken.summary)


def test_an_installed_copy_finds_its_layer_after_a_move(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path / "first")
    shutil.move(tmp_path / "first", tmp_path / "moved here")
    os.symlink(tmp_path / "moved here" / "bin" / "wr-capture", tmp_path / "link")
    result = run(tmp_path / "link", "-o", tmp_path / "run.wrtrace", "--", SCENARIO, "frames",
                 env={"VK_LOADER_DEBUG": "layer"})
    assert "moved here" in result.stderr
    assert Capture(tmp_path / "run.wrtrace", result).counts("timed") == (24,)
    assert not list((tmp_path / "moved here").rglob("*_layer.d")), "nothing is registered"


@pytest.mark.parametrize("tool", ["wr-inspect", "wr-range"])
def test_a_file_that_is_no_capture(tmp_path, tool):
    (tmp_path / "notes.wrtrace").write_text("These are only some words, long enough to be taken for a header.")
    result = run(tool, tmp_path / "notes.wrtrace", status=2)
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert "notes.wrtrace" in result.stderr


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_a_report_that_cannot_be_printed_changes_no_status(tmp_path, redirection):
    run("sh", "-c", f'"$@" {redirection}', "sh", BIN / "wr-capture", "-o", tmp_path / "run.wrtrace", "--", SCENARIO,
        "frames")
    assert Capture(tmp_path / "run.wrtrace").summary["state"] == "complete"


def test_standard_output_is_no_place_for_a_capture(tmp_path):
    assert "standard output" in run("wr-capture", "-o", "-", "--", SCENARIO, "frames", status=125, cwd=tmp_path).stderr


@pytest.mark.parametrize("form, shown", [("json", True), ("table", False), ("markdown", False)])
def test_a_summary_for_people_leaves_out_the_programs_arguments(capture, form, shown):
    taken = capture("frames frames=1 token=hunter2", validate=False)
    assert ("hunter2" in run("wr-inspect", "summary", taken.path, "--format", form).stdout) == shown
