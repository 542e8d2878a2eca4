"""wr-inspect and wr-lint divide a finished capture into frames anew."""

import json
from collections.abc import Callable

import pytest

from harness import Capture, Word, document, run

BOUNDARIES = pytest.mark.parametrize("boundary", ["scope:scene", "pipeline:shade"])


@pytest.fixture(scope="module")
def undivided(exact: Callable[..., Capture]) -> Capture:
    """Six repetitions of four dispatches, which take 62 µs, in one frame."""
    taken = exact("frames", "--frame-boundary", "present")
    assert taken.counts("frames") == (1,)
    return taken


@BOUNDARIES
def test_each_command_sees_the_new_frames(undivided: Capture, boundary: str) -> None:
    option = "--frame-boundary", boundary
    summary = undivided.inspect("summary", *option)
    assert (summary["counts"]["frames"], summary["instrumentation"]["frame_boundary"]) == (6, boundary)
    assert [frame["gpu_ns"] for frame in undivided.inspect("frames", *option)["frames"]] == [62000] * 6
    work = undivided.inspect("work", "--frames", 2, "--kind", "dispatch", *option)["work"]
    assert [(item["frame"], item["duration_ns"]) for item in work] == [(2, 5000), (2, 20000), (2, 30000), (2, 7000)]
    assert undivided.inspect("detail", work[0]["id"], *option)["work"]["frame"] == 2
    timeline = json.loads(run("wr-inspect", "timeline", undivided.path, "--frames", "1..2", *option).stdout)
    assert sum(event["name"] == "tone" for event in timeline["traceEvents"]) == 2


@BOUNDARIES
def test_lint_counts_dispatches_in_the_new_frames(undivided: Capture, boundary: str) -> None:
    def finds_many(count: int, *options: Word) -> bool:
        lint = document("wr-lint", undivided.path, "--tiny-dispatch-count", count, "--tiny-dispatch-ns", 10**6,
                        *options)
        return any(finding["rule"] == "tiny-dispatches" for finding in lint["findings"])

    assert finds_many(24)
    assert finds_many(4, "--frame-boundary", boundary)
    assert not finds_many(5, "--frame-boundary", boundary)


@pytest.mark.parametrize("tool", ["wr-inspect", "wr-lint"])
@pytest.mark.parametrize("boundary, cause", [("pipeline:shad", "shade"), ("scope:", "scope:PATTERN"),
                                             ("submit", "only when capturing")])
def test_a_boundary_that_cannot_divide_is_refused(undivided: Capture, tool: str, boundary: str, cause: str) -> None:
    result = run(tool, undivided.path, "--frame-boundary", boundary, status=2)
    assert (result.stdout, result.stderr.count("\n")) == ("", 1)
    assert cause in result.stderr
