"""When memory, the disk or the budget runs out, the program goes on and the capture says what it lost."""

import fcntl
import json
import os
import resource

import pytest

import layers
from harness import SCENARIO, Capture, needs_plain_layer, reported, run, started, time_of

COSTS = [5, 20, 30, 7] * 6
ALLOCATIONS = ["vkCreateQueryPool", "vkAllocateMemory", "vkCreateBuffer", "vkBindBufferMemory", "vkMapMemory",
               "vkCreateCommandPool", "vkAllocateCommandBuffers", "vkBeginCommandBuffer", "vkEndCommandBuffer",
               "vkCreateFence"]


@pytest.mark.parametrize("command, fail_after, fail_count", [
    *[(command, 0, count) for command in ALLOCATIONS for count in (1, 10**6)],
    ("vkAllocateCommandBuffers", 1, 10**6), ("vkBeginCommandBuffer", 3, 1), ("vkEndCommandBuffer", 4, 1)])
def test_the_layers_allocations_may_fail(exact, command, fail_after, fail_count):
    taken = exact("frames wait=queue", fail=command, fail_after=fail_after, fail_count=fail_count)
    times = taken.times("dispatch")
    assert taken.account["totals"].get("failures"), "the layer never made this call"
    assert all(time in (cost, "allocation_failed") for time, cost in zip(times, COSTS, strict=True))
    lost = times.count("allocation_failed")
    assert taken.counts("dropped", "settled_frames") == (lost, 6)
    assert all(frame["incomplete"] or frame["gpu_ns"] == 62000 for frame in taken.frames)
    assert (lost > 0) == taken.warns_of("allocation_failed")
    assert fail_count > 1 or times[-4:] == COSTS[-4:], "one failure must not end the timing"


def test_query_pools_may_run_out_inside_a_pass(exact):
    taken = exact("long-pass draws=20000", validate=False, fail="vkCreateQueryPool", fail_after=1)
    times = [time_of(item) for item in taken.long_work if item["kind"] == "draw"]
    assert len(times) == 20000 and set(times) == {1, "allocation_failed"}


def test_a_failed_submit_reaches_the_program_and_is_not_listed(exact):
    # The old validation layer takes a failed submission for a pending one.
    taken = exact("retry", validate=False, fail="vkQueueSubmit", fail_after=2, fail_count=2)
    assert reported(taken.result) == {"failures": 2, "groups": 21}
    assert taken.times() == [1, 2, 3, 4, 5, 6]
    assert (taken.summary["losses"]["failed_submissions"], taken.summary["unfinished"]) == (2, [])


def assert_losses_add_up(taken, dispatches, frame_ns=None):
    losses = taken.summary["losses"]
    listed = [item for item in taken.long_work if item["kind"] == "dispatch"]
    assert taken.counts("dispatches") == (dispatches,)
    assert len(listed) + losses["work"] == dispatches
    assert losses["work"] + losses["times"] + losses["details"] > 0
    assert taken.warns_of("lost")
    if frame_ns:
        assert all(frame["incomplete"] or frame["gpu_ns"] == frame_ns for frame in taken.frames)


@pytest.mark.parametrize("budget", ["64KiB", "1MiB"])
def test_a_recording_that_outgrows_the_budget(exact, budget):
    taken = exact("load frames=2 dispatches=20000 varied", "--budget", budget, validate=False)
    assert_losses_add_up(taken, 40000, 20000 * 1000)
    assert {time_of(item) for item in taken.long_work if item["kind"] == "dispatch"} <= {1, "budget"}


def last_state(taken):
    return taken.inspect("detail", taken.counts("dispatches")[0] - 1 - taken.summary["losses"]["work"])


def test_state_is_whole_again_once_a_burst_has_passed(capture):
    taken = capture("burst", "--budget", "4MiB", validate=False, stage=layers.KNOWN_CLOCK)
    losses = taken.summary["losses"]
    assert losses["details"] > 0 and (losses["objects"], losses["shaders"]) == (0, 0)
    detail = last_state(taken)
    assert (detail["work"]["pipeline"]["name"], detail["work"]["duration_ns"]) == ("late", 1000)
    assert "budget" not in json.dumps(detail)


def test_destroyed_layouts_take_no_memory(capture):
    taken = capture("layout-churn rounds=6000", "--budget", "2MiB", validate=False, stage=layers.KNOWN_CLOCK)
    assert taken.times() == [1] and "budget" not in json.dumps(last_state(taken))


def test_pending_submissions_that_outgrow_the_budget(exact):
    taken = exact("resubmit gated times=3000", "--budget", "128KiB", validate=False)
    assert_losses_add_up(taken, 6000)
    assert [frame["incomplete"] for frame in taken.frames] == [True]
    assert taken.range()["total"]["incomplete_frames"] == 1


@needs_plain_layer
def test_memory_stays_within_the_budget_however_long_the_run(capture):
    # Keeping these labels and constants would take well over the budget. The writer's tables are full by "early".
    taken = capture("load frames=1600 dispatches=500 varied memory", "--budget", "8MiB", "--quiet", validate=False)
    peaks = reported(taken.result)
    assert peaks["late_kib"] - peaks["early_kib"] < 2 * 8 * 1024  # The allocator does not pack it tightly.


def test_a_full_disk_does_not_stop_the_program(capture):
    # Writing past this limit also raises SIGXFSZ, which ends a program that does not expect it.
    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 18, 1 << 18))  # The driver keeps its memory in a file too.
    taken = capture("load frames=200 dispatches=500 varied", validate=False, preexec_fn=fill_disk, status=125,
                    env={"MESA_SHADER_CACHE_DISABLE": "true"})
    assert reported(taken.result) == {"groups": 100000}
    assert "File too large" in taken.result.stderr
    assert taken.summary["state"] == "recovered" and taken.counts("dispatches") < (100000,)


def test_a_device_with_no_space_does_not_stop_the_program():
    result = run("wr-capture", "--force", "-o", "/dev/full", "--", SCENARIO, "frames", status=125)
    assert reported(result) == {"groups": 372}
    assert "No space left" in result.stderr


def test_a_disk_that_stalls_does_not_block_the_program(tmp_path):
    pipe, copy = tmp_path / "slow", tmp_path / "copy.wrtrace"
    os.mkfifo(pipe)
    with open(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as disk:
        fcntl.fcntl(disk, fcntl.F_SETPIPE_SZ, 4096)
        with started("wr-capture", "--force", "-o", pipe, "--budget", "2MiB", "--", SCENARIO, "load", "frames=200",
                     "dispatches=500", "varied",
                     env=layers.strict(layers.KNOWN_CLOCK, tmp_path / "account.json", False)) as process:
            assert process.stdout.readline() == "groups 100000\n", "all its work is done before a byte is read"
            os.set_blocking(disk.fileno(), True)
            copy.write_bytes(disk.read())
            assert process.wait() == 0
    assert_losses_add_up(Capture(copy), 100000, 500 * 1000)


def test_a_reader_that_goes_away_does_not_stop_the_program(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with started("head", "-c", 1, tmp_path / "pipe"):
        result = run("wr-capture", "--force", "-o", tmp_path / "pipe", "--", SCENARIO, "load", "frames=100",
                     "dispatches=500", "varied", status=125)
    assert reported(result) == {"groups": 50000}
