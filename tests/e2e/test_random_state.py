"""Seeded programs that mix binding models and lifetimes, checked against their own account, with the instruments on."""

import collections
import json
import os

import pytest

from harness import CURRENT_DRIVER, run
from state import SLICE_STRIDE

SEEDS = range(1, 1 + int(os.environ.get("WAYRENDER_SEEDS", 1)))
OPTIONS = ["", "--timing work --indirect --statistics", "--count", "--dump kernel*"]

Launch = collections.namedtuple("Launch", "pipeline groups amount element buffer slice")


def check_state(taken, item, launch):
    compute = json.loads(run("wr-inspect", "detail", taken.path, item["id"]).stdout)["compute"]
    row = next(row for row in compute["bindings"] if (row["binding"], row["element"]) == (0, launch.element))
    assert row["buffer"], row
    assert (row["buffer"]["name"], row["buffer"]["offset"]) == (launch.buffer, launch.slice * SLICE_STRIDE)
    assert sorted([row["name"], *row["aliases"]]) == ["marks", "sums"]
    assert compute["push_constants"]["members"][0]["value"] == launch.amount


@pytest.mark.parametrize("options", OPTIONS)
@pytest.mark.parametrize("seed", SEEDS)
def test_each_dispatch_has_the_state_that_it_ran_with(capture, seed, options):
    # Each set of options gets programs of its own. The program fails if its sums are wrong.
    seed = seed * len(OPTIONS) + OPTIONS.index(options)
    taken = capture(f"random-state seed={seed}{' current' * CURRENT_DRIVER}", *options.split(),
                    stage={"queues": "several"} if seed % 3 == 0 else None)
    launches = [Launch(*(int(word) if word.isdigit() else word for word in line.split()))
                for line in taken.result.stdout.splitlines()]
    assert len(launches) >= 12
    for item, launch in zip(taken.of_kind("dispatch"), launches, strict=True):
        assert item["pipeline"]["name"] == launch.pipeline
        assert item["duration_ns"] is not None or "batch" in item
        if item["groups"] is not None:
            assert item["groups"] == [launch.groups, 1, 1]
        elif "--indirect" in options:
            assert item["unavailable"]["groups"] == "simultaneous_use"
        check_state(taken, item, launch)
    assert not any(taken.summary["losses"].values())


@pytest.mark.parametrize("seed", SEEDS)
def test_extracts_are_of_the_right_dispatches_and_replay(capture, seed):
    taken = capture(f"random-state seed={seed}{' current' * CURRENT_DRIVER}",
                    *(f"--extract=kernel*#{ordinal}" for ordinal in range(0, 12, 2)))
    dispatches = taken.of_kind("dispatch")
    launches = [Launch(*line.split()) for line in taken.result.stdout.splitlines()]
    replayed = 0
    for ordinal in range(0, 12, 2):
        result = run("wr-replay", taken.path, f"--extract=kernel*#{ordinal}", "--runs", 2, status=None)
        if result.returncode == 2:
            assert result.stderr.partition("error: ")[2] in taken.result.stderr
            assert "after recording" in result.stderr or "simultaneous_use" in result.stderr
            continue
        document = json.loads(result.stdout)
        at = [item["id"] for item in dispatches].index(document["kernel"]["work"])
        assert at == ordinal or f"kept dispatch #{at} in place of #{ordinal}" in taken.result.stderr
        assert (result.returncode, document["original"]["groups"][0]) == (0, int(launches[at].groups))
        replayed += 1
    assert replayed > 0
