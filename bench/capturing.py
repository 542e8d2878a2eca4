"""What a capture costs the program."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from measure import Figures, Finished, Word, alternate, median, print_table, require, run, with_spread

NOTHING = "no capture"
FLOOR = "the floor"
DEFAULT = "wr-capture"
LOGGER = "llama.cpp's logger"
NO_FRAME = "--frames 1000000000.."
MODES = ["--timing work", "--timing batch", "--timing submit", "--timing isolated", "--sample 16", NO_FRAME,
         "--paused", "--keep-last 10s", "--pipeline unmatched", "--statistics"]


@dataclass
class Way:
    """How a program is timed: by wr-capture with `options`, or else through its environment or its own flags."""

    options: list[str] | None = None
    env: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)

    @property
    def records(self) -> bool:
        return self.options is not None and not {"--frames", "--paused", "--keep-last"} & set(self.options)


@dataclass
class Bench:
    bin: Path
    capture: Path
    runs: int
    frames: int
    modes: list[str]
    layers: dict[str, dict[str, str]]

    def ways(self, own: dict[str, Way]) -> dict[str, Way]:
        modes = {f"{DEFAULT} {mode}".strip(): Way(mode.split()) for mode in ["", *self.modes]}
        return {NOTHING: Way(), **own, **modes, **{name: Way(env=env) for name, env in self.layers.items()}}

    def run(self, way: Way, command: Sequence[Word]) -> Finished:
        under: list[Word] = []
        if way.options is not None:
            under = [self.bin / "wr-capture", "--quiet", "--force", "-o", self.capture, *way.options, "--"]
        return run([*under, *command, *way.flags], way.env)

    def report(self, tool: str, *args: Word) -> Any:
        return run([self.bin / tool, self.capture, *args]).json

    def checked_dispatches(self, way: Way) -> int:
        summary = self.report("wr-inspect")
        counts = summary["counts"]
        require(summary["state"] == "complete" and not any(summary["losses"].values()), f"{summary['losses']}")
        untimed = summary["instrumentation"]["untimed"]
        require(way.options != [] or (not untimed and counts["timed"] >= counts["dispatches"]), f"{counts}")
        return int(counts["dispatches"])

    def load(self, way: Way, dispatches: int, *flags: Word, threads: int = 1) -> Figures:
        said = self.run(way, [self.bin / "wr-load", "--frames", self.frames, "--dispatches", dispatches, "--threads",
                              threads, *flags]).json
        figures = {"frame_us": said["frame_ns"] / 1000, "record_ns": said["record_ns"],
                   "record_us": said["record_ns"] * dispatches / 1000, "submit_us": said["submit_ns"] / 1000,
                   "wait_us": said["wait_ns"] / 1000}
        figures["write_ns"] = said.get("write_ns", 0)
        if "own_ns" in said:
            figures["reading_us"] = said["own_ns"] / dispatches / 1000
        if way.records:
            expected = (said["warm_up"] + self.frames) * dispatches * threads
            require(self.checked_dispatches(way) == expected, f"the capture does not hold {expected} dispatches")
            if "--pipeline" not in (way.options or []):
                total = self.report("wr-range", "--frames", f"{said['warm_up']}..")["total"]
                figures["reading_us"] = total["median_ns"] / dispatches / threads / 1000
        return figures


def groups_that_take(bench: Bench, microseconds: float) -> int:
    groups = 64
    for _ in range(4):
        reading = bench.load(Way(flags=["--own-stamps"]), 10, "--groups", groups)["reading_us"]
        groups = max(1, min(65535, round(groups * (microseconds / reading) ** 1.1)))
    return groups


def frames(bench: Bench) -> None:
    groups = groups_that_take(bench, 22)
    loads: dict[str, tuple[int, list[Word]]] = {
        "1,000 tiny dispatches, barriers between": (1000, []),
        f"200 dispatches of {groups} groups, barriers between": (200, ["--groups", groups]),
        f"200 dispatches of {groups} groups, overlapping": (200, ["--groups", groups, "--overlap"]),
    }
    ways = bench.ways({FLOOR: Way(flags=["--own-stamps"])})
    for title, (dispatches, flags) in loads.items():
        samples = alternate(bench.runs, {name: functools.partial(bench.load, way, dispatches, *flags)
                                         for name, way in ways.items()})
        print_table(title, ["Timed by", "Frame, µs", "Record + submit + wait", "× no capture", "× floor",
                            "A dispatch reads, µs"], (
            [name, with_spread(runs, "frame_us", 0),
             " + ".join(f"{median(runs, part):.0f}" for part in ("record_us", "submit_us", "wait_us")),
             *(f"{median(runs, 'frame_us') / median(samples[base], 'frame_us'):.3f}" for base in (NOTHING, FLOOR)),
             with_spread(runs, "reading_us", 2)] for name, runs in samples.items()))


def threads(bench: Bench) -> None:
    """With --timing submit the layer keeps full state but records no command, so that row is its own cost."""
    def added(count: int, mode: str) -> Figures:
        alone, captured = (bench.load(way, 1000, "--writes", threads=count) for way in (Way(), Way(mode.split())))
        return {part: captured[part] - alone[part] for part in ("record_ns", "write_ns")}

    samples = alternate(bench.runs, {f"{DEFAULT} {mode}".strip() + f", {count} recording":
                                     functools.partial(added, count, mode)
                                     for mode in ("", "--timing submit", NO_FRAME) for count in (1, 8)})
    print_table("Time added on the program's threads", ["Timed by, threads", "Per dispatch, ns", "Per write, ns"], (
        [name, with_spread(runs, "record_ns"), with_spread(runs, "write_ns")] for name, runs in samples.items()))


def llama(bench: Bench, program: Path, model: Path, tokens: int) -> None:
    repeats = 4
    command: list[Word] = [program, "-m", model, "-p", 0, "-n", tokens, "-r", repeats, "-ngl", 99, "-o", "json"]
    counts: set[int] = set()

    def generate(way: Way) -> Figures:
        finished = bench.run(way, command)
        figures = {"speed": finished.json[0]["avg_ts"]}
        all_tokens = repeats * tokens + 1  # It warms up with one.
        if logged := re.findall(r"Total time: ([\d.e+]+) us", finished.stderr):
            figures["gpu_us"] = sum(map(float, logged)) / all_tokens
        if way.records:
            dispatches = bench.checked_dispatches(way)
            counts.add(dispatches)
            require(len(counts) == 1, f"the captures differ in their dispatches: {counts}")
            figures["bytes"] = bench.capture.stat().st_size / dispatches
            if not {"--pipeline", "--sample"} & set(way.options or []):
                figures["gpu_us"] = bench.report("wr-range", "--frames", "1..")["total"]["total_ns"] / all_tokens / 1000
        return figures

    generate(Way())  # The first run compiles the shaders.
    ways = bench.ways({LOGGER: Way(env={"GGML_VK_PERF_LOGGER": "1"})})
    samples = alternate(bench.runs, {name: functools.partial(generate, way) for name, way in ways.items()})
    print_table(f"llama.cpp, {max(counts):,} dispatches",
                ["Timed by", "Tokens/s", "Of full speed", "GPU µs per token", "Bytes per dispatch"], (
                    [name, with_spread(runs, "speed"),
                     f"{median(runs, 'speed') / median(samples[NOTHING], 'speed'):.1%}",
                     with_spread(runs, "gpu_us", 0), with_spread(runs, "bytes")] for name, runs in samples.items()))
