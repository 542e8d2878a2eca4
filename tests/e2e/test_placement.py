"""Places where the layer's commands may not go. Validation and the strict layer watch every capture here."""

import pytest

import layers
from harness import reported, time_of

MODES = ["work", "batch", "submit", "isolated"]
SEVERAL = {"queues": "several"}


def total(taken):
    return sum(item["duration_ns"] or 0 for item in taken.work) / 1000


@pytest.mark.parametrize("mask", [0, 0b111])
def test_a_pass_may_outgrow_any_chunk_of_slots(exact, mask):
    taken = exact(f"long-pass draws=1500 mask={mask}")
    assert [time_of(item) for item in taken.long_work if item["kind"] == "draw"] == [1] * 1499 + [3]


@pytest.mark.parametrize("variant", ["", "secondary", "classic", "classic secondary"])
def test_multiview_takes_a_slot_for_each_view(exact, variant):
    taken = exact(f"multiview {variant}")
    assert taken.times("draw") == [3, 6]
    assert total(taken) == 12


@pytest.mark.parametrize("variant", ["", "classic"])
def test_secondaries_are_timed_inside_their_primary(exact, variant):
    taken = exact(f"secondaries {variant}")
    assert taken.times("draw", "dispatch") == [3, 6, 2, 4, 8]
    assert taken.scopes("draw", "dispatch") == ["outer/part", "outer/part", "outer", "outer/inner", "outer"]
    assert total(taken) == 26


@pytest.mark.parametrize("variant", ["", "classic"])
def test_simultaneous_secondaries_share_an_interval(exact, variant):
    taken = exact(f"secondaries simultaneous {variant}")
    assert taken.times("draw", "dispatch") == ["simultaneous_use", "simultaneous_use", 2, 4, 8]
    assert total(taken) == 26


def test_a_secondary_that_runs_twice_is_counted_twice(exact):
    taken = exact("secondary-twice")
    assert taken.times("dispatch") == [2, "simultaneous_use", "simultaneous_use", 16]
    assert sum(taken.times("batch")) == 8
    assert taken.warns_of("simultaneous_use")


def test_a_primary_on_two_queues_at_once_gets_no_stamps(exact):
    taken = exact("two-queues-at-once", **SEVERAL)
    assert taken.times() == [5, "simultaneous_use", "simultaneous_use"] * 2
    assert [item["queue"] for item in taken.of_kind("batch")] == [0, 1]
    assert all("stamp" not in steps for steps in layers.program_sequences(taken.account))


@pytest.mark.parametrize("variant", ["", "one-buffer", "secondary"])
def test_nothing_goes_between_the_parts_of_a_suspended_pass(exact, variant):
    assert exact(f"suspended {variant}").times() == [2, 1, 3, 6, 9, 1, 4, 1]


def test_a_simultaneous_part_of_a_suspended_pass_is_enclosed(exact):
    assert exact("suspended simultaneous").times() == [2, 1, 3, 20, *["suspended_pass"] * 4, 1]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("scenario, stage, dispatches, draws, total_us", [
    ("suspended", {}, 2, 3, 27),
    ("suspended simultaneous", SEVERAL, 2, 3, 27),
    ("suspended secondary simultaneous", {}, 2, 3, 27),
    ("secondaries classic", {}, 3, 2, 26),
    ("multiview classic secondary", {}, 0, 2, 12),
    ("queues", SEVERAL, 9, 0, 33),
])
def test_every_mode_keeps_the_rules_and_counts_no_time_twice(exact, mode, scenario, stage, dispatches, draws, total_us):
    taken = exact(scenario, "--timing", mode, **stage)
    assert (*taken.counts("dispatches", "draws", "dropped"), total(taken)) == (dispatches, draws, 0, total_us)


@pytest.mark.parametrize("scenario", ["suspended", "secondaries classic", "multiview secondary", "secondary-twice"])
@pytest.mark.parametrize("options", ["--statistics", "--pipeline paint", "--scope auto:*", "--breadcrumbs"])
def test_every_instrument_keeps_the_rules(exact, scenario, options):
    assert exact(scenario, *options.split()).counts("dropped") == (0,)


def test_the_programs_own_queries_are_left_alone(exact):
    taken = exact("own-queries")
    assert taken.times("dispatch") == [2, 3, 5]
    assert reported(taken.result) == {"ticks": 3000, "invocations": 12}


def test_each_queue_is_timed(exact):
    taken = exact("queues", **SEVERAL)
    assert taken.times() == [5, 3, 2, 1] * 3
    queues = [taken.summary["queues"][item["queue"]] for item in taken.work[:4]]
    assert [(queue["family"], queue["index"]) for queue in queues] == [(0, 0), (0, 1), (1, 0), (2, 0)]
    assert queues[2]["name"] == "async"
    assert [(frame["gpu_ns"], frame["settled"], frame["incomplete"]) for frame in taken.frames] == [
        (11000, True, False)] * 3


def test_a_device_without_timestamps_is_still_counted(exact):
    taken = exact("frames frames=2", valid_bits=0)
    assert taken.times() == ["queue_cannot_time"] * 8
    assert taken.counts("frames", "settled_frames", "timed", "dropped") == (2, 2, 0, 0)
    assert [frame["gpu_ns"] for frame in taken.frames] == [None, None]


def test_protected_work_passes_through(exact):
    # Validation knows that lavapipe has no protected memory.
    assert exact("protected", validate=False).times() == [2, "protected_work", 5]


def test_a_submission_with_device_masks_keeps_its_command_buffer_count(exact):
    assert exact("device-group").times() == [2, 3, 5]


def test_device_masks_behind_an_unknown_structure_cost_only_their_submission(exact):
    taken = exact("device-group unknown", validate=False)
    assert taken.times() == [2, "unwrappable_submit", 5]
    assert taken.warns_of("lost", "unwrappable_submit")


def test_a_group_of_devices_passes_through(exact):
    # Validation knows that lavapipe is a group of one.
    taken = exact("device-group pair", validate=False)
    assert (taken.times(), taken.instrumentation["timestamps_written"]) == (["device_group"] * 3, 0)


def test_secondaries_may_be_nested(exact):
    taken = exact("nested")
    assert (taken.times(), taken.scopes()) == ([2, 3, 5], ["outer", "outer/inner", "outer"])


def test_conditional_work_is_marked(exact):
    taken = exact("conditional")
    assert [item.get("conditional", False) for item in taken.work] == [False, True, False]
    assert taken.counts("timed") == (3,)
