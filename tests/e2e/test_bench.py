"""wr-bench: the order of its runs, its folder, and how it stops."""

import os
import re
import shlex

import pytest

import layers
from harness import SCENARIO, document, needs_plain_layer, run, started, validated

FRAMES = f"{shlex.quote(str(SCENARIO))} frames frames=2"


@pytest.fixture
def bench(tmp_path):
    def call(*args, status=0):
        env = layers.strict(layers.KNOWN_CLOCK, tmp_path / "account.json", validate=False)
        return run("wr-bench", *args, status=status, env=env, cwd=tmp_path)

    return call


def test_one_command_gives_the_range_of_its_runs(bench, tmp_path):
    result = bench("--runs", 2, "--by", "scope", "--tag", "commit=abc", "-o", "kept", f"echo chatter; {FRAMES}")
    found = validated(result.stdout)
    assert (len(found["runs"]), found["groups"][0]["name"], found["tags"]) == (2, "post", {"commit": "abc"})
    assert found == document("wr-range", tmp_path / "kept", "--by", "scope")
    assert "run 2 of 2: median 62.0 µs" in result.stderr


def test_two_commands_alternate_and_are_gated(bench, tmp_path):
    result = bench("--runs", 3, "--warmup", 1, "--fail-over", "5%", "-o", "kept", f"printf a >>order; {FRAMES}",
                   f"printf b >>order; WAYRENDER_STRICT_PERIOD=1.25 {FRAMES}", status=1)
    assert (tmp_path / "order").read_text() == "abababab"
    found = validated(result.stdout)
    assert (found["verdict"], found["head"]["runs"], found["rows"][0]["delta_pct"]) == ("regression", 3, 25)
    assert found == document("wr-compare", tmp_path / "kept/base", tmp_path / "kept/head", "--fail-over", 5, status=1)


def test_equal_commands_pass_and_leave_nothing_behind(bench, tmp_path):
    result = bench("--runs", 3, "--quiet", "--fail-over", "1", "--capture-pipeline", "blur", FRAMES, FRAMES)
    assert [row["reason"] for row in validated(result.stdout)["rows"]] == [None, "not_timed", "not_timed"]
    assert (result.stderr, [path.name for path in tmp_path.iterdir()]) == ("", ["account.json"])


@pytest.mark.parametrize("command, cause", [
    (f"{FRAMES}; echo out of cheese >&2; exit 7", "status 7"),
    ("echo out of cheese; ./missing", "status 127"),
    ("echo out of cheese", "no capture was written"),
])
def test_a_failed_run_stops_it(bench, command, cause):
    result = bench(FRAMES, command, status=2)
    assert result.stdout == ""
    assert "| out of cheese" in result.stderr
    assert "run 1 of 10 (head) failed" in result.stderr.splitlines()[-1] and cause in result.stderr.splitlines()[-1]


def test_a_wrong_selection_stops_it_after_one_run(bench, tmp_path):
    assert "nearest: 'blur'" in bench("--pipeline", "blurr", f"printf a >>order; {FRAMES}", status=2).stderr
    assert (tmp_path / "order").read_text() == "a"


def test_earlier_runs_are_replaced_only_by_force(bench, tmp_path):
    bench("--runs", 2, "-o", "kept", FRAMES)
    assert "--force" in bench("--runs", 1, "-o", "kept", FRAMES, status=2).stderr
    bench("--runs", 1, "-o", "kept", "--force", FRAMES)
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["run-0001.wrtrace"]
    (tmp_path / "kept/mine.wrtrace").write_text("precious")
    assert "mine.wrtrace" in bench("-o", "kept", "--force", FRAMES, status=2).stderr
    assert len(list((tmp_path / "kept").iterdir())) == 2


def test_a_failed_run_leaves_the_folder_as_it_was(bench, tmp_path):
    bench("--runs", 1, "-o", "kept", FRAMES)
    before = {path: path.read_bytes() for path in (tmp_path / "kept").iterdir()}
    assert "run 2 of 3 failed" in bench("--runs", 3, "-o", "kept", "--force", f"mkdir once && {FRAMES}",
                                        status=2).stderr
    assert {path: path.read_bytes() for path in (tmp_path / "kept").iterdir()} == before


def test_a_folder_is_claimed_before_the_first_run(bench, tmp_path):
    os.mkfifo(tmp_path / "begun")
    os.mkfifo(tmp_path / "go")
    held = f"echo >begun; read line <go; {FRAMES}"
    with started("wr-bench", "--runs", 1, "-o", "kept", held, cwd=tmp_path) as first:
        (tmp_path / "begun").read_text()
        for second in ([FRAMES], ["--force", FRAMES], ["touch ran", FRAMES]):
            assert "another wr-bench" in bench("-o", "kept", *second, status=2).stderr
        (tmp_path / "go").write_text("\n")
        assert first.wait() == 0
    assert [path.name for path in (tmp_path / "kept").iterdir()] == ["run-0001.wrtrace"]
    assert not (tmp_path / "ran").exists()


def test_a_failed_run_is_repeated_and_the_report_says_so(bench):
    flaky = f"{FRAMES}; if mkdir failed; then exit 7; fi"
    result = bench("--runs", 2, "--quiet", "--retries", 1, flaky)
    found = validated(result.stdout)
    assert (len(found["runs"]), found["warnings"]) == (2, ["run 1 of 2 failed, and was repeated (retry 1)"])
    assert "status 7. Retry 1 of 1" in result.stderr
    assert bench("--retries", 2, "exit 7", status=2).stderr.count("Retry") == 2
    assert "Retry" not in bench("--retries", 2, "kill -TERM $$", status=2).stderr


# Of each two runs, one is 5% slower than the other, so the noise is known by construction.
UNEVEN = "if rmdir {0} 2>/dev/null; then export WAYRENDER_STRICT_PERIOD=1.05; else mkdir {0}; fi; " + FRAMES


def test_a_gate_adds_runs_until_it_can_decide(bench):
    sides = (UNEVEN.format("a"), UNEVEN.format("b"))
    found = validated(bench("--fail-over", "2.9", *sides).stdout)
    assert (found["verdict"], found["head"]["runs"], found["gate"]["error_share"]) == ("pass", 15, 0.166667)


def test_a_gate_stops_when_time_is_spent_or_runs_cannot_help(bench):
    found = validated(bench("--fail-over", "1", "--max-time", "1ms", UNEVEN.format("a"), FRAMES, status=3).stdout)
    assert (found["head"]["runs"], found["reasons"][0]["reason"]) == (3, "noise")
    assert "--max-time was spent after 3 runs" in found["warnings"][0]
    found = validated(bench("--fail-over", "1", "--allow-changed", FRAMES, FRAMES + "0", status=3).stdout)
    assert (found["head"]["runs"], found["reasons"][0]["reason"]) == (10, "frames_differ")


@pytest.mark.parametrize("boundary, frames, by_layer", [
    ("scope:post", 3, "scope:post"), ("pipeline:shade", 2, "auto"), ("submit", 2, "submit")])
def test_every_frame_boundary_is_taken(bench, boundary, frames, by_layer):
    found = validated(bench("--runs", 1, "--frame-boundary", boundary, FRAMES).stdout)
    assert (found["frames"]["selected"], found["instrumentation"]["frame_boundary"]) == (frames, boundary)
    assert found["instrumentation"]["requested"]["frame_boundary"] == by_layer


def ffmpeg(filters):
    return ("ffmpeg -nostdin -v warning -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi"
            f" -i testsrc2=s=64x48:r=10:d=3 -vf format=yuv420p,hwupload,{filters}scale_vulkan=32:24,hwdownload,"
            "format=yuv420p -f null -")


@needs_plain_layer
def test_added_ffmpeg_filters_never_pass(bench, tmp_path):
    gate = ("--allow-changed", "--fail-over", "3%")
    # ffmpeg 7.1 races with itself now and then, with or without a capture.
    result = bench(*gate, "--runs", 3, "--retries", 5, "-o", "kept", ffmpeg(""),
                   ffmpeg("hflip_vulkan,vflip_vulkan,hflip_vulkan,"), status=None)
    assert validated(result.stdout)["verdict"] != "pass" and result.returncode in (1, 3)
    sides = [tmp_path / "kept/base", tmp_path / "kept/head"]
    per_run = document("wr-compare", *sides, *gate, "--per", "run", status=1)
    added = [row["name"] for row in per_run["rows"] if row["match"] == "added"]
    assert added and all(f"{name} is new" in " ".join(per_run["findings"]) for name in added)
    assert run("wr-compare", *reversed(sides), *gate, "--per", "run", status=None).returncode in (0, 3)

    one = sides[1] / "run-0001.wrtrace"
    advised = re.findall(r"--frame-boundary (\S+)", run("wr-range", one).stderr)[:1]
    boundary = [f"--frame-boundary={text}" for text in advised]
    assert document("wr-range", one, *boundary)["frames"]["selected"] == 30


@pytest.mark.parametrize("args, cause", [
    (["a", "b", "c"], "in quotes"),
    (["--runs", "0", "a"], "--runs"),
    (["--max-time", "5", "a"], "is no time"),
    (["--fail-over", "3", "a"], "two commands"),
    (["--timing", "submit", "--statistics", "a"], "--timing"),
])
def test_wrong_usage_is_refused_before_any_run(bench, args, cause):
    assert cause in bench(*args, status=2).stderr
