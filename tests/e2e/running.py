"""A captured program that keeps running, and does what a test tells it."""

import contextlib
import functools
import subprocess
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import layers
from harness import SCENARIO, TIMEOUT_S, Capture, Document, Env, Result, Word, document, run, started

Found = TypeVar("Found")


def wait_for(look: Callable[[], Found]) -> Found:
    deadline = time.monotonic() + TIMEOUT_S
    while not (found := look()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def private_env(folder: Path) -> dict[str, str]:
    """Keeps a test's captures apart from all others on the machine."""
    for name in ("runtime", "temporary"):
        (folder / name).mkdir(exist_ok=True)
    return {"WAYRENDER_RUNTIME_DIR": str(folder / "runtime"), "TMPDIR": str(folder / "temporary")}


def left_behind(folder: Path) -> list[Path]:
    return [*(folder / "runtime").iterdir(), *(folder / "temporary").iterdir(), *folder.glob("*.wr-partial")]


class Server:
    """`wr-scenario server` under wr-capture. On the known clock, "first" takes 3 µs of a frame and "second" 1 µs."""

    def __init__(self, process: subprocess.Popen[str], folder: Path, env: Env) -> None:
        self.process = process
        self.folder = folder
        self.env = env
        self.output = folder / "run.wrtrace"
        self.answer()

    def answer(self) -> int:
        assert self.process.stdout is not None
        line = self.process.stdout.readline()
        assert line.startswith("frame "), line + self.end().stdout + self.end().stderr
        return int(line.split()[1])

    def send(self, line: str) -> None:
        print(line, file=self.process.stdin, flush=True)

    def do(self, *lines: str) -> int:
        """Returns the number of the next frame."""
        for line in lines:
            self.send(line)
            frame = self.answer()
        return frame

    def control(self, *words: Word, **options: Any) -> Document:
        return document("wr-control", *words, env=self.env, cwd=self.folder, **options)

    def refusal(self, *words: Word, **options: Any) -> str:
        result = run("wr-control", *words, env=self.env, cwd=self.folder, status=2, **options)
        assert result.stdout == "" and len(result.stderr.splitlines()) == 1
        return result.stderr

    def save(self, *words: Word) -> Capture:
        return Capture(self.folder / self.control("save", *words)["file"])

    @functools.cached_property
    def pid(self) -> int:
        return int(self.control("status", self.process.pid)["pid"])

    @functools.cache
    def end(self) -> Result:
        output, errors = self.process.communicate()
        return subprocess.CompletedProcess([], self.process.returncode, output, errors)

    def saved_files(self) -> list[str]:
        return sorted(path.name for path in self.folder.glob("*.wrtrace"))


@contextlib.contextmanager
def server(folder: Path, *options: Word, program: str = "", stage: layers.Stage | None = layers.KNOWN_CLOCK,
           output: str = "run.wrtrace", validate: bool = False) -> Iterator[Server]:
    env = private_env(folder)
    beneath = {} if stage is None else layers.strict(stage, folder / "account.json", validate)
    with started("wr-capture", "-o", output, *options, "--", SCENARIO, "server", *program.split(),
                 env={**env, **beneath}, cwd=folder) as process:
        yield Server(process, folder, env)


def frames_of(taken: Capture) -> list[int]:
    return [frame["index"] for frame in taken.frames]


def assert_whole_frames(taken: Capture, frames: Sequence[int]) -> None:
    """It holds exactly these frames of the server, with their times and their state."""
    assert (taken.summary["state"], frames_of(taken)) == ("complete", list(frames))
    assert taken.counts("frames", "settled_frames", "dispatches") == (len(frames), len(frames), 3 * len(frames))
    assert not any(taken.summary["losses"].values())
    work = taken.long_work
    assert [item["id"] for item in work] == list(range(3 * len(frames)))
    assert [(item["frame"], item["pipeline"]["name"], item["scope"], item["duration_ns"]) for item in work] == [
        (frame, *item) for frame in frames for item in (("first", ["request"], 1000), ("first", ["request"], 2000),
                                                        ("second", ["request", "last"], 1000))]
    for item in (work[0], work[-1]):
        state = taken.inspect("detail", item["id"])["compute"]
        assert state["push_constants"]["hex"] == item["frame"].to_bytes(4, "little").hex()
        assert [binding["buffer"]["name"] for binding in state["bindings"]] == ["total"]
        assert state["local_size"] == [4, 1, 1]  # Only the shader says so.
