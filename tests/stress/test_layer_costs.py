"""The layer's time and memory grow no faster than the program's work. Only ./dev stress runs these."""

import resource

import pytest

from harness import SCENARIO, capture, reported, run


def processor_seconds(action):
    def used():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime
    before = used()
    action()
    return used() - before


@pytest.mark.parametrize("elements, frames", [(100_000, 300), (1_000_000, 300), (1_000_000, 3000)])
def test_a_destroyed_buffer_costs_only_the_descriptors_that_name_it(tmp_path, elements, frames):
    def cost(places):
        scenario = f"state-bindless churn {elements=} dispatches=1 submissions={frames} changes={frames} {places=}"
        return processor_seconds(lambda: capture(tmp_path / f"{places}.wrtrace", [SCENARIO, *scenario.split()]))
    one, seven = cost(1), cost(7)
    print(f"\n{elements:,} descriptors, {frames} frames: {one:.2f} s with one place, {seven:.2f} s with seven")
    assert seven < 2 * one + 1


@pytest.mark.parametrize("draws", [200_000, 2_000_000])
def test_a_frame_of_many_draws_stays_within_the_budget(tmp_path, draws):
    command = [SCENARIO, "many-draws", f"{draws=}"]
    taken = capture(tmp_path / "draws.wrtrace", command)
    added = (reported(taken.result)["peak_kib"] - reported(run(*command))["peak_kib"]) / 1024
    print(f"\n{draws:,} draws: {added:.0f} MiB more than with no capture, {taken.counts('timed')[0]:,} timed")
    assert taken.counts("draws") == (draws,)
    assert added < 256
