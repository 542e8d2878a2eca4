"""wr-top shows wr-range's figures for the newest frames, in a pipe and on a real pseudo-terminal."""

import contextlib
import fcntl
import os
import pty
import select
import signal
import struct
import subprocess
import termios
import time
from pathlib import Path

import pyte
import pytest

import layers
from harness import DEMO, SCENARIO, Capture, command_line, environment, run, started, validated
from running import assert_whole_frames, left_behind, private_env, server, wait_for

FIGURES = ["kind", "name", "id", "frames", "calls_per_frame", "median_ns", "p95_ns", "max_ns", "total_ns", "share",
           "span_median_ns"]


class Terminal:
    def __init__(self, words, env, cwd):
        self.master, self.slave = pty.openpty()
        self.screen = pyte.Screen(80, 24)
        self.stream = pyte.ByteStream(self.screen)
        self.written = b""
        self.resize(80, 24)
        self.modes = termios.tcgetattr(self.slave)
        env = {name: value for name, value in environment({**env, "TERM": "linux", "LC_ALL": "C"}).items()
               if name not in ("LINES", "COLUMNS")}
        self.process = subprocess.Popen(command_line("wr-top", "--interval", "50ms", *words), env=env, cwd=cwd,
                                        stdin=self.slave, stdout=self.slave, stderr=self.slave, start_new_session=True,
                                        preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def resize(self, columns, rows):
        self.screen.resize(rows, columns)
        fcntl.ioctl(self.master, termios.TIOCSWINSZ, struct.pack("4H", rows, columns, 0, 0))

    def lines(self):
        while select.select([self.master], [], [], 0)[0]:
            self.written += (more := os.read(self.master, 65536))
            self.stream.feed(more)
        return [line.rstrip() for line in self.screen.display]

    def shows(self, condition, keys=""):
        os.write(self.master, keys.encode())
        return wait_for(lambda: condition(lines := self.lines()) and lines)

    def assert_restored(self, status):
        wait_for(lambda: self.lines() and self.process.poll() is not None)
        self.lines()
        assert self.process.returncode == status
        assert termios.tcgetattr(self.slave) == self.modes and not self.screen.cursor.hidden


@contextlib.contextmanager
def terminal(*words, env, cwd):
    opened = Terminal(words, env, cwd)
    try:
        yield opened
    finally:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(opened.process.pid, signal.SIGKILL)
        opened.process.wait()
        os.close(opened.master)
        os.close(opened.slave)


def rows(lines):
    return [line.split() for line in lines[5:-1] if line]


def names(lines):
    return [row[0] for row in rows(lines)]


def top(*words, env):
    return [validated(line) for line in run("wr-top", *words, env=env).stdout.splitlines()]


@pytest.mark.parametrize("by", ["pipeline", "scope", "shape"])
@pytest.mark.parametrize("ring", [[], ["--keep-last", "1min"]], ids=["file", "ring"])
def test_its_figures_are_those_of_a_range_over_its_frames(tmp_path, by, ring):
    with server(tmp_path, *ring, stage=None, program="pause=1000") as program:
        end = program.do("frames 60", "kernel 20", "frames 3")
        [line] = top("--by", by, "--count", 1, "--window", "40ms", env=program.env)
        whole = program.save("-o", "whole.wrtrace") if ring else Capture(program.output)
        expected = whole.range("--by", by, "--frames", f"{line['first_frame']}..{line['last_frame']}")
        assert line["memory_bytes"] == whole.inspect("memory")["live_bytes_at_end"] > 1 << 20
    assert 0 < line["first_frame"] <= line["last_frame"] == end - 1
    assert [line["total"], *sorted(line["groups"], key=lambda row: row["id"])] == [
        {key: row[key] for key in FIGURES}
        for row in [expected["total"], *sorted(expected["groups"], key=lambda row: row["id"])]]
    walls = [frame["wall_ns"] for frame in whole.frames[line["first_frame"]:]]
    assert line["wall_max_ns"] == max(walls) and 0 < line["busy"] < 1


def test_it_follows_a_growing_file_to_its_end(tmp_path):
    with server(tmp_path) as program:
        program.do("frames 2")
        wait_for(program.output.exists)
        with started("wr-top", program.output, "--interval", "20ms", "--window", "10min") as process:
            lines = map(validated, process.stdout)
            next(line for line in lines if line["last_frame"] == 1)
            program.do("sleep 700", "frames 1")
            line = next(line for line in lines if line["last_frame"] == 3)
            assert line["state"] == "recording" and line["wall_max_ns"] >= 700e6
            program.end()
            assert (list(lines)[-1]["state"], process.wait()) == ("ended", 0)


def test_it_runs_a_program_and_passes_on_its_status(tmp_path):
    env = private_env(tmp_path)
    result = run("wr-top", "--", SCENARIO, "server", input="frames 4\nfail\n", env=env, cwd=tmp_path, status=1)
    last = validated(result.stdout.splitlines()[-1])
    assert (last["state"], last["last_frame"]) == ("ended", 3) and "frame 4" in result.stderr
    assert "cannot run" in run("wr-top", "--", "./absent", env=env, cwd=tmp_path, status=127).stderr
    assert left_behind(tmp_path) == [*tmp_path.glob("*.wrtrace")] == []


def test_a_closed_pipe_ends_it_and_its_program(tmp_path):
    with started("wr-top", "--interval", "20ms", "--", SCENARIO, "server", env=private_env(tmp_path)) as process:
        assert validated(process.stdout.readline())["unavailable"]["last_frame"] == "nothing_recorded"
        process.stdout.close()
        assert process.wait() == 0
    assert left_behind(tmp_path) == []


def test_bad_input_gets_one_message(tmp_path):
    (tmp_path / "empty").touch()
    (tmp_path / "text").write_text("no capture at all\n" * 10)
    for words, told in [([], "no capture is running"), (["absent"], "cannot read"), (["empty"], "is empty"),
                        (["text"], "is not a capture"), ([str(os.getpid())], "is not being captured"),
                        (["--interval", "0"], "give from"), (["--"], "name the program")]:
        result = run("wr-top", *words, env=private_env(tmp_path), cwd=tmp_path, status=2)
        assert told in result.stderr and len(result.stderr.splitlines()) == 1


def test_the_screen_obeys_its_keys_and_follows_a_resize(tmp_path):
    with server(tmp_path, "--keep-last", 5) as program:
        program.do("frames 9")
        with terminal("--window", "10min", env=program.env, cwd=tmp_path) as shown:
            lines = shown.shows(lambda lines: "frames 0..8" in lines[0] and lines[23].startswith("q quit"))
            assert [row[:7] for row in rows(lines)] == [["first", "3.00", "µs", "3.00", "µs", "2", "75.0%"],
                                                        ["second", "1.00", "µs", "1.00", "µs", "1", "25.0%"]]
            assert "GPU 4.00 µs a frame" in lines[2] and "Memory 1.00 MiB" in lines[2]
            shown.shows(lambda lines: names(lines) == ["request", "request/last"], "b")
            shown.shows(lambda lines: lines[4].startswith("shape") and len(names(lines)) == 3, "b")
            shown.shows(lambda lines: "Saved frames 4..8" in lines[23], "bw")
            assert_whole_frames(Capture(program.output), range(4, 9))

            shown.shows(lambda lines: "view is paused" in lines[23], "p")
            program.do("kernel 100")
            assert "frames 0..8" in shown.shows(lambda lines: "Recording has stopped" in lines[23], "r")[0]
            shown.shows(lambda lines: "paused: frames 0..9" in lines[0] and names(lines) == ["second", "first"], "p")
            shown.shows(lambda lines: "median*" in lines[4] and names(lines) == ["first", "second"], "s")

            for columns, height in ((120, 40), (50, 7), (10, 2), (80, 24)):
                shown.resize(columns, height)
                shown.shows(lambda lines: lines[-1].startswith("q qu") and lines[0].startswith("wr-s") and
                            names(lines) == ["first", "second"][:max(height - 6, 0)])
            os.write(shown.master, b"q")
            shown.assert_restored(0)


@pytest.mark.parametrize("ending, status", [(signal.SIGINT, 130), (signal.SIGTERM, 143), (signal.SIGABRT, -6)])
def test_the_terminal_is_restored_after_a_signal(tmp_path, ending, status):
    with server(tmp_path) as program, terminal(env=program.env, cwd=tmp_path) as shown:
        shown.shows(lambda lines: "no frame has finished" in lines[0] and shown.screen.cursor.hidden)
        assert termios.tcgetattr(shown.slave) != shown.modes
        shown.process.send_signal(ending)
        shown.assert_restored(status)
        assert program.do("frames 1") == 1


def test_a_program_prints_only_after_the_screen_and_ends_with_it(tmp_path):
    env = {**private_env(tmp_path), **layers.strict(layers.KNOWN_CLOCK, tmp_path / "account.json", False)}
    line = f"echo greeting; echo frames 3 | '{SCENARIO}' server; exec sleep 1000"
    with terminal("--", "sh", "-c", line, env=env, cwd=tmp_path) as shown:
        shown.shows(lambda lines: names(lines) == ["first", "second"])
        assert b"greeting" not in shown.written
        os.write(shown.master, b"q")
        shown.assert_restored(0)
        assert b"greeting" in shown.written
    assert left_behind(tmp_path) == []


def test_a_program_that_has_long_been_idle_is_not_shown_as_busy(tmp_path):
    with server(tmp_path, "--count", stage=None) as program:
        program.do("frames 5")
        time.sleep(3)
        top = validated(run("wr-top", "--count", 1, env=program.env).stdout)
    assert top["unchanged_ns"] > 2e9 and top["unavailable"]["busy"] == "frame_not_closed"
    assert "disturbed by --count" in top["warnings"][0]


def test_it_also_ends_the_program_that_a_script_started(tmp_path):
    line = f"'{DEMO}' --frames 10000000 --size 8x8 & echo $! > pid; wait"
    run("wr-top", "--count", 1, "--", "sh", "-c", line, env=private_env(tmp_path), cwd=tmp_path)
    status = Path(f"/proc/{int((tmp_path / 'pid').read_text())}/status")
    assert not status.exists() or "zombie" in status.read_text()
