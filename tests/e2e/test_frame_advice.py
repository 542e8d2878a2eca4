"""Irregular frames get a warning, and the boundary that it advises cures them."""

import re
import shlex
from collections.abc import Callable

import pytest

import layers
from harness import Capture, needs_plain_layer, run

PICTURES = 30


def advised(text: str) -> list[str]:
    """The option as a shell would read it."""
    found = re.search(r"read this capture with (--frame-boundary .*)", text)
    assert found, text
    return shlex.split(found[1])


def ffmpeg(filters: str) -> list[str]:
    return (f"ffmpeg -nostdin -v warning -init_hw_device vulkan=vk:0 -filter_hw_device vk -f lavfi -i"
            f" testsrc2=s=64x48:r={PICTURES}:d=1 -f md5 -vf format=yuv420p,hwupload,{filters}gblur_vulkan,"
            "scale_vulkan=32:24,hwdownload,format=yuv420p -").split()


@pytest.fixture(scope="module")
def steps(capture: Callable[..., Capture]) -> Capture:
    return capture("steps", stage=layers.KNOWN_CLOCK)


def test_every_report_gives_the_same_advice(steps):
    [warning] = steps.summary["warnings"]
    assert "frames are irregular" in warning and "4 like frames" in warning
    assert warning in steps.result.stderr
    assert steps.range()["warnings"] == [warning]


def test_the_advice_gives_like_frames_and_no_further_warning(steps):
    option = advised(steps.summary["warnings"][0])
    assert [frame["gpu_ns"] for frame in steps.inspect("frames", *option)["frames"]] == [5000] * 4
    found = steps.range(*option)
    assert (found["total"]["median_ns"], found["warnings"]) == (5000, [])
    assert found["instrumentation"]["frame_boundary"] == option[1]


@pytest.mark.parametrize("scenario, boundary", [
    ("steps", "scope:step"), ("steps-at-once", "scope:step *"), ("unlabelled", "scope:auto:pass-0")])
def test_a_reader_divides_at_a_scope_as_the_layer_does(capture, scenario, boundary):
    by_layer = capture(scenario, "--frame-boundary", boundary, stage=layers.KNOWN_CLOCK).work
    by_reader = capture(scenario, stage=layers.KNOWN_CLOCK).inspect("work", "--frame-boundary", boundary)["work"]
    assert [item["frame"] for item in by_reader] == [item["frame"] for item in by_layer]
    assert by_reader[-1]["frame"] > 0


@needs_plain_layer
@pytest.mark.parametrize("filters", ["", "hflip_vulkan,vflip_vulkan,hflip_vulkan,"])
def test_ffmpeg_gets_one_frame_for_each_picture(capture, filters):
    # Where its waits fall depends on the machine's load. Its submissions are always parts of a picture.
    taken = capture(ffmpeg(filters), "--frame-boundary", "submit", validate=False)
    option = advised(run("wr-range", taken.path).stderr)
    frames = taken.inspect("frames", *option)["frames"]
    assert len(frames) == PICTURES
    assert taken.range(*option)["warnings"] == []
    assert all(0 <= (frame["utilization"] or 0) <= 1 for frame in taken.frames + frames)
