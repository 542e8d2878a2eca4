"""--timing clock: dispatches that time themselves."""

import pytest

import layers
from harness import DEMO, SCENARIO, reported, run


def timers(taken):
    """For each dispatch, "clock" or the reason why it has no span."""
    return [item["timed_by"] if item["span_ns"] is not None else item["unavailable"]["span_ns"]
            for item in taken.of_kind("dispatch")]


@pytest.mark.parametrize("launch", ["who=2", "who=2 groups=100", "who=1 groups=100"])
def test_a_span_holds_the_slowest_invocation_and_lies_within_the_interval(capture, launch):
    taken = capture(f"spin ticks=300000 {launch}")
    assert timers(taken) == ["clock"] * 5 and taken.instrumentation["timing"] == "clock"
    assert all(300000 <= item["span_ns"] <= item["duration_ns"] for item in taken.work)


def test_the_clock_leaves_the_picture_and_the_shaders_ids_as_they_are(capture):
    command = [DEMO, "--frames", 3, "--size", "32x18"]
    clocked, stamped = capture(command), capture(command, "--timing", "work")
    assert clocked.result.stdout == stamped.result.stdout == run(*command).stdout
    assert set(timers(clocked)) == {"clock"} and "clock" not in timers(stamped)
    assert [item["timed_by"] for item in clocked.of_kind("transfer")] == ["timestamp"] * 3
    assert [item["pipeline"] for item in clocked.work] == [item["pipeline"] for item in stamped.work]


@pytest.mark.parametrize("variant, wide", [
    ("", "clock"), ("full-push", "clock"), ("all-sets addresses", "clock"), ("all-sets", "no_free_binding"),
    ("all-sets full-push addresses", "no_free_binding")])
def test_what_the_program_bound_is_there_again_after_a_timed_dispatch(capture, variant, wide):
    taken = capture(f"crowded {variant}")
    assert reported(taken.result) == {"total": 3 * 2 * 21}
    assert timers(taken) == [wide, "clock", wide] * 3
    assert all(item["duration_ns"] > 0 for item in taken.work)


def test_indirect_and_empty_dispatches_are_clocked_and_one_with_a_base_is_not(capture):
    taken = capture("launches")
    assert reported(taken.result) == {"groups": 45}
    assert timers(taken) == ["clock", "clock", "dispatch_base", "clock"]
    assert [bool(item["span_ns"]) for item in taken.work] == [True, False, False, True]


@pytest.mark.parametrize("scenario", ["frames reuse", "resubmit times=4", "recorded-ahead", "overlap", "unlabelled"])
def test_every_run_of_a_command_buffer_has_spans_of_its_own(capture, scenario):
    taken = capture(scenario)
    assert taken.result.stdout == run(SCENARIO, *scenario.split()).stdout
    assert set(timers(taken)) == {"clock"}
    # Lavapipe runs one dispatch at a time, so a start that is left from an earlier run would reach outside.
    assert all(0 < item["span_ns"] <= item["duration_ns"] for item in taken.of_kind("dispatch"))


def test_only_selected_dispatches_run_their_timed_copies(capture):
    taken = capture("frames frames=1", "--pipeline", "blur")
    assert timers(taken) == ["not_selected", "clock", "clock", "not_selected"]


def test_a_clock_that_disagrees_with_the_timestamps_is_not_used(capture):
    taken = capture("frames frames=1", "--timing", "clock",
                    stage={**layers.KNOWN_CLOCK, "extensions": "VK_KHR_shader_clock"})
    assert (taken.times(), taken.instrumentation["timing"]) == ([5, 20, 30, 7], "work")
    assert taken.warns_of("disagrees with its timestamps")


def test_the_program_runs_its_own_shader_if_the_driver_refuses_the_copy(capture):
    # The layer's own two pipelines and the program's come before the copy.
    taken = capture("oldest", stage={"fail": "vkCreateComputePipelines", "fail_after": 3, "fail_count": 1})
    assert (reported(taken.result), timers(taken)) == ({"groups": 6}, ["rewrite_refused"])


def test_dispatches_beyond_the_budget_for_records_get_timestamps(capture):
    taken = capture("load frames=1 dispatches=1500", "--budget", "16MiB", validate=False)
    assert set(timers(taken)) == {"clock", "budget"}
    assert taken.counts("timed", "dropped") == (1500, 0)


@pytest.mark.parametrize("end", ["fence", "empty", "idle"])
@pytest.mark.parametrize("mode", ["work", "submit"])
def test_postponed_readback_gives_each_submission_its_own_time(exact, end, mode):
    taken = exact(f"submit-runs end={end}", "--timing", mode)
    assert taken.times() == [1, 2, 3, 4] * 40
    assert taken.counts("settled_frames") == (40,)
    assert taken.account["calls"]["vkQueueSubmit"] > 40 * (4 + (end == "empty")), "no readback was submitted by itself"


def test_a_program_for_vulkan_1_0_is_clocked_too(capture):
    taken = capture("oldest")
    assert timers(taken) == ["clock"]
