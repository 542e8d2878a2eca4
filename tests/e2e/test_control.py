"""wr-control starts and stops the recording of a running program, and saves it."""

import os
import random
import resource
import signal
from concurrent.futures import ThreadPoolExecutor

import pytest

import layers
from harness import SCENARIO, Capture, document, reported, run, started
from running import assert_whole_frames, frames_of, left_behind, private_env, server, wait_for


def test_each_recording_holds_exactly_its_request(tmp_path):
    with server(tmp_path, "--paused", validate=True) as program:
        recorded = []
        for number in range(3):
            first = program.do("frames 7")
            assert program.control("status")["state"] == "paused"
            assert program.control("start")["state"] == "recording"
            frames = range(first, program.do("frames 4"))
            stopped = program.control("stop", "-o", f"{number}.wrtrace")
            assert [stopped[key] for key in ("state", "first_frame", "last_frame")] == ["paused", first, frames[-1]]
            assert_whole_frames(Capture(tmp_path / f"{number}.wrtrace"), frames)
            recorded += frames
            assert frames_of(Capture(program.output)) == recorded
        program.do("frames 2")
        result = program.end()
    layers.assert_valid(result)
    assert (result.returncode, reported(result)["groups"]) == (0, 35 * 4)
    whole = Capture(program.output)
    assert_whole_frames(whole, recorded)
    assert whole.instrumentation["timestamps_written"] == whole.range()["total"]["frames"] * 4 == 48
    assert whole.inspect("breakdown")["wall_ns"] <= sum(frame["wall_ns"] for frame in whole.frames)
    assert left_behind(tmp_path) == []


def test_a_plain_capture_can_be_stopped_and_orders_can_be_repeated(tmp_path):
    with server(tmp_path) as program:
        program.do("frames 2")
        assert program.control("start")["state"] == "recording"
        assert [program.control("stop")["file"] for _ in range(2)] == [str(program.output)] * 2
        program.do("frames 3")
        program.control("start")
        program.do("frames 1")
        assert_whole_frames(program.save(), range(5, 6))
        program.end()
    assert frames_of(Capture(program.output)) == [0, 1, 5]
    assert program.saved_files() == ["run.1.wrtrace", "run.wrtrace"]


def test_a_capture_that_was_never_started_says_so(tmp_path):
    with server(tmp_path, "--paused") as program:
        program.do("frames 2")
        assert "wr-control start" in program.refusal("save")
        assert program.end().returncode == 0
    assert Capture(program.output).warns_of("paused", "wr-control start")


def test_a_number_of_frames_ends_by_itself(tmp_path):
    with server(tmp_path, "--paused") as program, ThreadPoolExecutor() as pool:
        program.do("frames 3")
        recording = pool.submit(program.control, "start", "--frames", 5, "-o", "five.wrtrace")
        wait_for(lambda: program.control("status")["state"] == "recording")
        program.do("frames 20")
        assert recording.result()["state"] == "paused"
        assert_whole_frames(Capture(tmp_path / "five.wrtrace"), range(3, 8))


def test_a_program_that_ends_before_the_frames_do_is_reported(tmp_path):
    with server(tmp_path, "--paused") as program, ThreadPoolExecutor() as pool:
        message = pool.submit(program.refusal, "start", "--frames", 100)
        wait_for(lambda: program.control("status")["state"] == "recording")
        program.do("frames 5")
        program.end()
        assert f"ended after 5 of 100 frames, which are in {program.output}" in message.result()


def test_work_that_was_recorded_while_paused_says_so(tmp_path):
    with server(tmp_path, "--paused") as program:
        program.do("frames 2", "record")
        program.control("start")
        program.do("submit", "frames 1")
        program.control("stop")
        taken = Capture(program.output)
        assert taken.times() == ["recorded_while_paused"] * 3 + [1, 2, 1]
        assert [frame["incomplete"] for frame in taken.frames] == [True, False]
        assert taken.warns_of("recorded_while_paused")


def test_a_frame_that_a_stop_leaves_open_gets_nothing_of_the_next_request(tmp_path):
    with server(tmp_path, "--paused") as program:
        for lines in (["frames 1", "fill"], ["frames 1", "fill"], None, ["frames 1"]):
            if lines is None:
                program.do("frames 3")
                continue
            program.control("start")
            program.do(*lines)
            program.control("stop")
        program.end()
    taken = Capture(program.output)
    assert [(frame["index"], frame["work"], frame["settled"]) for frame in taken.frames] == [
        (0, 3, True), (1, 4, True), (2, 1, True), (5, 3, True)]
    assert taken.counts("frames", "settled_frames") == (4, 4)


def test_controllers_at_once_leave_only_whole_frames(tmp_path):
    def give_orders(seed):
        for verb in random.Random(seed).choices(["start", "start", "stop", "status"], k=12):
            program.control(verb)

    with server(tmp_path, "--paused", program="pause=500") as program, ThreadPoolExecutor() as pool:
        controllers = [pool.submit(give_orders, seed) for seed in range(3)]
        while not all(controller.done() for controller in controllers):
            frames = program.do("frames 20")
        for controller in controllers:
            controller.result()
        assert reported(program.end())["groups"] == 4 * frames
    taken = Capture(program.output)
    assert 0 < len(taken.frames) < frames
    assert {(frame["work"], frame["settled"]) for frame in taken.frames} == {(3, True)}
    assert {frame["gpu_ns"] for frame in taken.frames if not frame["incomplete"]} == {4000}
    assert set(taken.instrumentation["untimed"]) <= {"recorded_while_paused"}
    assert taken.counts("frames", "dispatches") == (len(taken.frames), 3 * len(taken.frames))


def test_an_order_given_before_vulkan_starts_is_followed(tmp_path):
    env = private_env(tmp_path)
    with started("wr-capture", "--paused", "-o", tmp_path / "run.wrtrace", "--", "sh", "-c",
                 f"echo ready; read line; echo frames 2 | '{SCENARIO}' server", env=env) as process:
        assert process.stdout.readline() == "ready\n"
        assert document("wr-control", "start", env=env)["processes"] == []
        process.communicate("\n")
    assert frames_of(Capture(tmp_path / "run.wrtrace")) == [0, 1]


def test_the_capture_is_found_by_either_id_and_never_guessed(tmp_path):
    env = private_env(tmp_path)
    assert "no capture is running" in run("wr-control", "status", env=env, status=2).stderr
    with server(tmp_path) as one, server(tmp_path, output="other.wrtrace") as other:
        several = one.refusal("stop")
        assert str(one.process.pid) in several and str(other.process.pid) in several
        assert one.control("stop", one.pid)["capture_pid"] == one.process.pid
        assert [one.control("status", each.process.pid)["state"] for each in (one, other)] == ["paused", "recording"]
        assert "is not being captured" in one.refusal("start", os.getpid())
        assert "no whole number" in one.refusal("start", "12x")
        ended = other.pid
        other.end()
        assert f"there is no process {ended}" in one.refusal("start", ended)


def test_only_its_user_can_reach_a_capture(tmp_path):
    with server(tmp_path) as program:
        assert {path.stat().st_mode & 0o077 for path in (tmp_path / "runtime").rglob("*")} == {0}
        # The other user must be able to run the tool, which a checkout in a private home folder forbids.
        if os.geteuid() == 0 and all(folder.stat().st_mode & 0o001 for folder in SCENARIO.parents):
            assert "belongs to another user" in program.refusal("stop", program.pid, user=65534)
        assert program.control("status")["state"] == "recording"


def test_a_runtime_folder_that_others_can_enter_is_not_used(tmp_path):
    env = private_env(tmp_path)
    (tmp_path / "runtime" / f"wayrender-of-{os.geteuid()}").mkdir(mode=0o755)
    words = ["-o", tmp_path / "run.wrtrace", "--", SCENARIO, "frames"]
    assert "not private" in run("wr-capture", "--paused", *words, env=env, status=125).stderr
    run("wr-capture", *words, env=env)


def test_a_program_that_does_not_answer_is_reported_and_its_order_withdrawn(tmp_path):
    with server(tmp_path, "--paused") as program:
        os.kill(program.pid, signal.SIGSTOP)
        assert "does not answer" in program.refusal("start")
        os.kill(program.pid, signal.SIGCONT)
        assert program.control("status")["state"] == "paused"


def test_a_save_that_fails_leaves_nothing_and_harms_nothing(tmp_path):
    with server(tmp_path, "--keep-last", 5) as program:
        program.do("frames 9")
        small = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (600, 600))}
        assert "cannot write big.wrtrace" in program.refusal("save", "-o", "big.wrtrace", **small)
        assert "No space left" in program.refusal("save", "-o", "/dev/full")
        assert [*tmp_path.glob("big*")] == []
        assert_whole_frames(program.save("-o", "big.wrtrace"), range(4, 9))
        assert "exists" in program.refusal("save", "-o", "big.wrtrace")
        program.save("-o", "big.wrtrace", "--force")


@pytest.mark.parametrize("options", [["--paused"], ["--keep-last", "5"]], ids=" ".join)
def test_a_program_outlives_its_killed_capture_and_the_next_command_clears_up(tmp_path, options):
    with server(tmp_path, *options) as program:
        pid = program.pid
        program.do("frames 1")
        program.process.kill()
        program.process.wait()
        program.control("start", pid)
        program.do("frames 5")
        assert_whole_frames(program.save(pid), range(1, 6))
        os.kill(pid, signal.SIGKILL)
        assert left_behind(tmp_path) != []
        wait_for(lambda: "no capture is running" in run("wr-control", env=program.env, status=None).stderr)
        run("wr-control", env=program.env, status=2)
    assert left_behind(tmp_path) == []


@pytest.mark.parametrize("options, told", [
    (["--keep-last", "0"], "out of range"), (["--keep-last", "soon"], "is no time"),
    (["--keep-last=-1s"], "is no time"), (["--save-when", "frame"], "is no condition"),
    (["--save-when", "frame>50"], "is no time"), (["--keep-size", "4MiB"], "needs --keep-last"),
    (["--keep-last", "1s", "--max-saves", "2"], "needs a --save-when"),
    (["--keep-last", "1s", "-o", "/dev/null"], "name a plain file")])
def test_wrong_options_are_refused_before_the_program_starts(tmp_path, options, told):
    result = run("wr-capture", *options, "--", "echo", "ran", env=private_env(tmp_path), cwd=tmp_path, status=125)
    assert told in result.stderr and result.stdout == ""
