"""--keep-last holds only the newest part, and --save-when saves it around a slow frame."""

import os
import signal

import pytest

import layers
from harness import SCENARIO, Capture, capture, run
from running import assert_whole_frames, frames_of, left_behind, private_env, server, wait_for


def ring_files(program, pattern="*.segment"):
    return sorted((program.folder / "runtime").glob(f"*/*/ring-*/{pattern}"))


def run_until_it_has_wrapped(program, line):
    """The first segment, which has all that the program made at its start, is then gone."""
    wait_for(lambda: program.do(line) and ring_files(program))
    return wait_for(lambda: (frame := program.do(line)) and "0" not in [path.stem for path in ring_files(program)]
                    and frame)


def test_a_save_has_all_its_state_long_after_the_start(tmp_path):
    with server(tmp_path, "--keep-last", 40) as program:
        end = run_until_it_has_wrapped(program, "frames 10")
        assert program.saved_files() == []
        taken = program.save()
        assert_whole_frames(taken, range(end - 40, end))
        assert taken.inspect("memory")["allocations"][0]["bytes"] == 1 << 20
        assert "scratch" in run("wr-inspect", "memory", taken.path).stdout
        run("wr-lint", taken.path)
        assert_whole_frames(program.save(), range(end - 40, end))
        result = program.end()
    assert (result.returncode, program.saved_files()) == (0, ["run.1.wrtrace", "run.wrtrace"])
    assert left_behind(tmp_path) == []


def test_statistics_stay_with_their_work(tmp_path):
    """Not of the server, whose push constants for all stages rule out statistics on older lavapipe."""
    def counted(name, *options):
        taken = capture(tmp_path / name, [SCENARIO, "frames", "frames=3000"], ["--statistics", *options],
                        env=private_env(tmp_path))
        work = taken.inspect("work", "--kind", "dispatch", "--frames", "2995..2999")["work"]
        return [(item["frame"], item["pipeline"], item["statistics"]["compute_shader_invocations"]) for item in work]

    saved = counted("saved.wrtrace", "--keep-last", 8, "--save-when", "exit")
    assert saved == counted("whole.wrtrace") and len({invocations for *_, invocations in saved}) > 1


def test_objects_that_come_and_go_leave_the_ring_with_their_frames(tmp_path):
    with server(tmp_path, "--keep-last", 3, stage=None) as program:
        run_until_it_has_wrapped(program, "churn 1 250")
        early = set(ring_files(program, "*"))
        # The shader of the program's two lasting pipelines stays.
        wait_for(lambda: program.do("churn 1 250") and len(early & set(ring_files(program, "*"))) == 1)
        end = program.do("churn 3 250")
        taken = program.save()
        program.do("frames 3")
        assert run("wr-inspect", "shader", program.save().path, "first").stdout
    frames = range(end - 3, end)
    assert {row["name"] for row in taken.inspect("pipelines")["pipelines"]} == {f"kernel {frame}" for frame in frames}
    assert {item["scope"][0] for item in taken.long_work} == {f"{frame}.{at}" for frame in frames
                                                              for at in (0, 100, 200)}
    assert taken.summary["losses"]["shaders"] == 0
    assert taken.inspect("detail", 749)["compute"]["local_size"] == [4, 1, 1]
    assert taken.inspect("memory")["live_bytes_at_end"] < (1 << 20) + 4096


def test_a_stop_saves_its_whole_recording_or_says_what_the_ring_has_lost(tmp_path):
    with server(tmp_path, "--paused", "--keep-last", 10) as program:
        program.control("start")
        program.do("frames 30")
        result = run("wr-control", "stop", "-o", "all.wrtrace", env=program.env, cwd=tmp_path)
    frames = frames_of(Capture(tmp_path / "all.wrtrace"))
    assert frames[-1] == 29 and (frames[0] == 0) != (f"lacks frames 0..{frames[0] - 1}" in result.stderr)


def test_time_counts_back_from_the_last_work(tmp_path):
    with server(tmp_path, "--keep-last", "300ms") as program:
        end = program.do("frames 5", "sleep 400", "frames 3")
        taken = program.save()
    assert frames_of(taken)[-1] == end - 1 and frames_of(taken)[0] >= 5
    assert sum(frame["wall_ns"] for frame in taken.frames[1:]) <= 300e6


def test_the_size_limit_shortens_the_ring_and_says_so(tmp_path):
    with server(tmp_path, "--keep-last", "1h", "--keep-size", "1MiB", stage=None) as program:
        run_until_it_has_wrapped(program, "churn 1 20000")
        result = run("wr-control", "save", env=program.env, cwd=tmp_path)
        assert sum(path.stat().st_size for path in ring_files(program)) < 1.5 * (1 << 20)
    assert "--keep-size" in result.stderr and frames_of(Capture(program.output))[0] > 0


@pytest.mark.parametrize("death, status", [("abort", 128 + signal.SIGABRT), ("kill", 128 + 9), ("fail", 1)])
def test_it_saves_when_the_program_dies(tmp_path, death, status):
    with server(tmp_path, "--keep-last", 6) as program:
        program.do("frames 30")
        program.save("-o", "/dev/null")  # All is then in the ring.
        os.kill(program.pid, signal.SIGKILL) if death == "kill" else program.send(death)
        result = program.end()
    assert (result.returncode, program.saved_files()) == (status, ["run.wrtrace"])
    assert_whole_frames(Capture(program.output), range(24, 30))
    assert Capture(program.output).warns_of("did not end well")
    assert left_behind(tmp_path) == []


def test_it_saves_once_when_the_device_is_lost(tmp_path):
    with server(tmp_path, "--keep-last", 6, "--breadcrumbs",
                stage={**layers.KNOWN_CLOCK, "fatal_groups": 16 * 7}) as program:
        program.do("frames 30")
        program.send("kernel 7")
        assert "the device was lost: saved frames 25..30" in program.end().stderr
    summary = Capture(program.output).summary
    assert program.saved_files() == ["run.wrtrace"]
    assert [submission["frame"] for submission in summary["unfinished"]] == [30]


@pytest.mark.parametrize("options, files", [([], []), (["--save-when", "exit"], ["run.wrtrace"])])
def test_a_good_end_is_saved_only_if_that_was_asked(tmp_path, options, files):
    with server(tmp_path, "--keep-last", 6, *options) as program:
        program.do("frames 30")
        assert (program.end().returncode, program.saved_files()) == (0, files)


def slow_frame(path):
    breakdown = Capture(path).inspect("breakdown")
    return breakdown["slow_frame"], breakdown["verdict"]


def test_a_slow_kernel_in_frame_5000_of_10000_is_saved_and_named(tmp_path):
    with server(tmp_path, "--keep-last", 200, "--save-when", "gpu>1ms") as program:
        # The host's longer stall in the same frame is not what broke the limit.
        program.do("frames 5000", "stall 20", "kernel 100", "frames 4999")
        assert "frame 5000 took 1.60 ms: saved frames 4851.." in program.end().stderr
    assert program.saved_files() == ["run.wrtrace"]
    assert 5000 < frames_of(Capture(program.output))[-1] <= 5050
    slow, verdict = slow_frame(program.output)
    assert (slow["frame"], slow["gpu_ns"], slow["usual_gpu_ns"]) == (5000, 1604000, 4000)
    assert slow["work"] == [{"name": "second", "total_ns": 1601000, "usual_ns": 1000, "calls": 2, "usual_calls": 1}]
    assert (slow["cause"], slow["name"], slow["limit_ns"]) == ("gpu_work", "second", 1_000_000)
    assert verdict == ("Frame 5000 took 1.60 ms on the GPU instead of the usual 4.00 µs: 'second' took 1.60 ms instead "
                       "of the usual 1.00 µs, and its calls went from 1 to 2.")
    assert run("wr-inspect", "breakdown", program.output, "--format", "table").stdout.startswith("Frame 5000 took")
    run("wr-report", program.output, "-o", tmp_path / "run.html")
    assert "Frame 5000 took 1.60 ms on the GPU" in (tmp_path / "run.html").read_text()
    for words in (["--frames", 5000], ["--frame-boundary", "pipeline:first"]):
        assert Capture(program.output).inspect("breakdown", *words)["unavailable"]["slow_frame"] == "not_selected"


def test_a_slow_compile_is_named(tmp_path):
    with server(tmp_path, "--keep-last", 100, "--save-when", "host>1ms", "--save-gap", 0, "--max-saves", 100,
                stage=None) as program:
        program.do("frames 50", "compile 1500", "frames 30")
        program.end()
    slow, verdict = max((slow_frame(tmp_path / name) for name in program.saved_files()),
                        key=lambda found: found[0]["wall_ns"])
    assert (slow["frame"], slow["cause"], slow["name"]) == (50, "compiling", "late")
    assert "while the driver compiles pipelines (late and " in verdict


def test_a_slow_frame_that_is_saved_alone_has_no_usual_figures(tmp_path):
    with server(tmp_path, "--keep-last", 1, "--save-when", "gpu>100us") as program:
        program.do("frames 20", "kernel 10", "frames 20")
        program.end()
    slow, verdict = slow_frame(program.output)
    assert (slow["frame"], slow["gpu_ns"], slow["usual_frames"]) == (20, 164000, 0) and "usual" not in verdict
    assert slow["unavailable"]["usual_wall_ns"] == slow["unavailable"]["usual_gpu_ns"] == "no_other_frame"


def test_a_slow_host_is_saved_while_the_program_goes_on(tmp_path):
    with server(tmp_path, "--keep-last", 1000, "--save-when", "frame>1s", stage=None) as program:
        program.do("frames 20")
        program.send("sleep 1500\nframes 5")
        wait_for(program.output.exists)
        assert program.process.poll() is None
    slow, verdict = slow_frame(program.output)
    assert (slow["frame"], slow["cause"]) == (20, "host") and "its own code" in verdict
    assert slow["causes"][0]["total_ns"] >= 1.5e9 > 10 * slow["causes"][0]["usual_ns"]


@pytest.mark.parametrize("options, saved, passed_over", [
    (["--save-gap", "0"], [20, 41, 62, 83], 0), (["--save-gap", "1h"], [20, 62], 2),
    (["--save-gap", "0", "--max-saves", "3"], [20, 41, 62], 1)], ids=str)
def test_saves_are_limited_in_rate_and_number(tmp_path, options, saved, passed_over):
    with server(tmp_path, "--keep-last", 8, "--save-when", "gpu>100us", *options) as program:
        for groups in (10, 12, 30, 10):
            program.do("frames 20", f"kernel {groups}")
        told = program.end().stderr
    assert sorted(slow_frame(tmp_path / name)[0]["frame"] for name in program.saved_files()) == saved
    assert (f"kept {passed_over} more" in told) == (passed_over > 0)


def test_a_save_that_fails_costs_only_that_save(tmp_path):
    (tmp_path / "out").mkdir()
    with server(tmp_path, "--keep-last", 8, "--save-when", "gpu>100us", "--save-gap", 0,
                output="out/run.wrtrace") as program:
        (tmp_path / "out").rmdir()
        program.do("frames 20", "kernel 10", "frames 20")
        assert "but it was not saved" in program.process.stderr.readline()
        (tmp_path / "out").mkdir()
        program.do("kernel 10")
        assert program.end().returncode == 0
    assert slow_frame(tmp_path / "out/run.wrtrace")[0]["frame"] == 41
