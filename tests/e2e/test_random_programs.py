"""Seeded programs that mix every way of recording and submitting, held against their own account of their work."""

import collections
import os

import pytest

from harness import time_of

SEEDS = range(1, 1 + int(os.environ.get("WAYRENDER_SEEDS", 2)))
SHARING = {"shared_interval", "simultaneous_use", "suspended_pass", "secondary_contents", "scope_known_late"}

Expected = collections.namedtuple("Expected", "kind cost pipeline labels")


def listed(taken):
    """Pairs each item with what the program said of it, once no time in the capture has proved wrong."""
    lines = (line.split(" ") for line in taken.result.stdout.splitlines())
    expected = [Expected(kind, int(cost), name, path.split("/")[:-1]) for kind, cost, name, path in lines]
    pairs = list(zip((item for item in taken.long_work if item["kind"] != "batch"), expected, strict=True))
    assert len(pairs) > 50
    shared = collections.Counter()
    for item, wanted in pairs:
        labels = [name for name in item["scope"] if not name.startswith("auto:")]
        assert (item["kind"], (item["pipeline"] or {"name": "-"})["name"], labels) == (wanted[0], *wanted[2:])
        assert item["duration_ns"] in (None, 1000 * wanted.cost), item
        if "batch" in item:
            assert time_of(item) in SHARING
            shared[item["batch"]] += wanted.cost
    assert {item["id"]: time_of(item) for item in taken.long_work if item["kind"] == "batch"} == shared
    return pairs


def has_interval(item):
    return item["duration_ns"] is not None or "batch" in item


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("options", [
    "", "--timing batch", "--timing submit", "--timing isolated", "--statistics", "--frame-boundary scope:red"])
def test_all_work_is_timed_exactly_once(exact, seed, options):
    taken = exact(f"random seed={seed}", *options.split())
    pairs = listed(taken)
    assert [item for item, _ in pairs if not has_interval(item)] == []
    assert sum(frame["gpu_ns"] for frame in taken.frames) == 1000 * sum(wanted.cost for _, wanted in pairs)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", ["work", "batch"])
@pytest.mark.parametrize("option, name", [
    ("--pipeline", "left"), ("--pipeline", "paint"), ("--scope", "red"), ("--scope", "queue")])
def test_no_interval_holds_unselected_work(exact, seed, mode, option, name):
    taken = exact(f"random seed={seed}", "--timing", mode, option, name)
    matched = 0
    for item, wanted in listed(taken):
        selected = name in (wanted.pipeline, *wanted.labels)
        matched += selected
        assert selected == (time_of(item) != "not_selected")
        assert has_interval(item) or time_of(item) in SHARING - {"shared_interval"} | {
            "not_selected", "overlaps_unselected"}
    assert taken.instrumentation["selectors"][0]["matched"] == matched


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("mode", ["work", "batch", "submit"])
def test_sampled_frames_are_whole(exact, seed, mode):
    taken = exact(f"random seed={seed}", "--timing", mode, "--sample", 3)
    assert all(has_interval(item) for item, _ in listed(taken) if item["frame"] in (0, 4, 6, 11, 13, 15))
