"""What ends a frame."""

import pytest

from harness import CURRENT_DRIVER


def frame_times(taken):
    assert [frame["index"] for frame in taken.frames] == list(range(len(taken.frames)))
    assert all(frame["settled"] for frame in taken.frames)
    return [frame["gpu_ns"] // 1000 for frame in taken.frames]


@pytest.mark.parametrize("how", ["fence", "timeline", "queue", "device", "poll", "counter", "any"])
def test_every_way_of_waiting_ends_a_frame(exact, how):
    # Validation does not always learn which fence ended a wait for any.
    taken = exact(f"frames frames=3 wait={how}", validate=how != "any")
    assert frame_times(taken) == [62] * 3
    assert taken.instrumentation["frame_boundary"] == "wait"


@pytest.mark.parametrize("how", ["query", "query-poll", "event"])
def test_waiting_through_a_query_or_an_event_ends_a_frame(capture, how):
    # Validation does not take these for a proof that the command buffer has finished.
    taken = capture(f"frames frames=12 reuse simultaneous wait={how}", validate=False)
    assert [frame["work"] for frame in taken.frames] == [4] * 12


def test_windows_that_present_in_turn_share_a_frame(capture):
    taken = capture("two-windows", validate=False)
    assert [(item["frame"], item["pipeline"]["name"]) for item in taken.work] == [
        (frame, name) for frame in range(12) for name in ("scene", "panel")]
    assert taken.counts("frames", "presents") == (12, 24)


@pytest.mark.parametrize("valid_bits", [64, 36])
def test_a_clock_that_steps_back_loses_that_frames_times(exact, valid_bits):
    taken = exact("frames frames=3", step_back_at=8, valid_bits=valid_bits)
    assert taken.times() == [5, 20, 30, 7, *["bad_timestamps"] * 4, 5, 20, 30, 7]


def test_a_wait_for_transfers_alone_ends_no_frame(exact):
    assert [frame["work"] for frame in exact("secondaries").frames] == [7, 1]
    assert exact("odd-submits").counts("frames", "submissions") == (1, 4)


def test_a_wait_that_times_out_ends_no_frame(exact):
    assert frame_times(exact("wait-before-signal")) == [5]


@pytest.mark.parametrize("boundary, times", [
    ("auto", [2, 3] * 4),
    ("wait", [2, 3] * 4),
    ("submit", [2, 3] * 4),
    ("scope:step", [5] * 4),
    ("present", [20]),
    ("scope:stop", [20]),
])
def test_the_boundary_can_be_chosen(exact, boundary, times):
    taken = exact("steps", "--frame-boundary", boundary)
    assert frame_times(taken) == times
    assert (len(times) == 1) == taken.warns_of("one frame")


def test_submissions_part_a_program_that_never_waits(exact):
    assert exact("resubmit times=12").warns_of("--frame-boundary submit")
    assert frame_times(exact("resubmit times=12", "--frame-boundary", "submit")) == [5] * 12


def test_a_scope_parts_one_submission(exact):
    assert frame_times(exact("steps-at-once", "--frame-boundary", "scope:step *")) == [5] * 4


def test_a_generated_scope_parts_a_program_without_labels(exact):
    whole = frame_times(exact("unlabelled"))
    assert frame_times(exact("unlabelled", "--frame-boundary", "scope:auto:compute-0")) == whole
    parted = frame_times(exact("unlabelled", "--frame-boundary", "scope:auto:pass-0"))
    assert parted == [25, *whole[1:], whole[0] - 25]


@pytest.mark.parametrize("variant, boundary, times", [
    ("", "auto", [5] * 4),
    ("submit2", "auto", [5] * 4),
    ("", "wait", [2, 3] * 4),
])
def test_the_frame_boundary_extension(exact, variant, boundary, times):
    # The old validation layer does not know this extension.
    taken = exact(f"steps frame-boundary {variant}", "--frame-boundary", boundary, validate=CURRENT_DRIVER,
                  extensions="VK_EXT_frame_boundary")
    assert frame_times(taken) == times
