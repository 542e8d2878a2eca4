"""Rows that people can read: shapes, the names of unnamed pipelines, and the sizes of transfers."""

import json
import re

import pytest

from harness import document, run


@pytest.fixture(scope="module")
def shapes(exact):
    return exact("shapes")


def rows(found, *fields):
    return {group["name"]: tuple(group[field] for field in fields) for group in found["groups"]}


def test_each_launch_size_has_a_row_with_its_time_per_call(shapes):
    found = shapes.range("--by", "shape")
    assert rows(found, "median_ns", "calls_per_frame", "per_call_median_ns") == {
        "product 100×1×1": (100_000, 1, 100_000), "product 2×1×1": (8000, 4, 2000),
        "vkCmdFillBuffer 1024 bytes": (1000, 1, 1000)}
    assert found["total"]["median_ns"] == shapes.range()["total"]["median_ns"]
    assert found["groups"][-1]["gbps"] == 1.024


def test_push_constants_split_a_shape(shapes):
    assert rows(shapes.range("--by", "shape:depth,@4", "--pipeline", "product"), "median_ns", "shape") == {
        "product 100×1×1 depth=7 @4=100": (100_000, "100×1×1 depth=7 @4=100"),
        "product 2×1×1 depth=7 @4=2": (4000, "2×1×1 depth=7 @4=2"),
        "product 2×1×1 depth=9 @4=2": (4000, "2×1×1 depth=9 @4=2")}


@pytest.mark.parametrize("by, told", [("shape:dept", "depth"), ("shape:@64", "'@64'"), ("shape:@3", "multiple of 4"),
                                      ("shape:", "no push constant"), ("size", "shape:MEMBER")])
def test_a_shape_that_names_nothing_is_refused(shapes, by, told):
    assert told in run("wr-range", shapes.path, "--by", by, status=2).stderr


def test_the_gate_sees_one_size_get_slower(shapes, exact):
    # Barriers come only before the small dispatches and the fill.
    slower = exact("shapes", barrier_ticks=3000).path
    gate = ("--fail-over", 25, "--min-delta", "2us", "--pipeline", "product")
    assert run("wr-compare", shapes.path, slower, *gate, "--by", "pipeline", status=None).returncode != 1
    baseline = run("wr-range", shapes.path, "--by", "shape", *gate[-2:]).stdout
    found = document("wr-compare", "-", slower, *gate, status=1, input=baseline)
    assert [row["name"] for row in found["rows"] if row["verdict"] == "slower"] == ["product 2×1×1"]
    assert "--by" in run("wr-compare", "-", slower, "--by", "shape:depth", status=2, input=baseline).stderr


@pytest.fixture(scope="module")
def named(exact):
    return exact("shader-names")


def test_an_unnamed_pipeline_takes_its_shaders_name(named):
    assert [re.sub("@[0-9a-f]{8}$", "@", name) for name in named.pipelines()] == [
        "bloom.comp", "named late", "twin@", "twin@", "tone.comp", "reduce", "main@", "main@"]
    table = run("wr-range", named.path, "--format", "table").stdout
    assert "4×1×1 variant=4" in table and "4×1×1 variant=5" in table


def test_old_and_new_selectors_match(named, exact):
    def selected(pattern):
        return [item["id"] for item in named.inspect("work", "--pipeline", pattern)["work"]]

    old_name = "main@" + named.work[0]["pipeline"]["id"][:8]
    assert selected(old_name) == selected("bloom.comp") == [0] and selected("twin") == [2, 3]
    assert rows(named.range("--pipeline", old_name), "median_ns") == {"bloom.comp": (1000,)}
    timed = exact("shader-names", "--pipeline", "tone.comp", "--pipeline", old_name).work
    assert [item["id"] for item in timed if item["duration_ns"] is not None] == [0, 4]


def test_a_baseline_with_hashes_for_names_still_pairs(named):
    baseline = named.range()
    for group in baseline["groups"]:
        group["name"] = "main@" + group["id"][:8]
    found = document("wr-compare", "-", named.path, input=json.dumps(baseline))
    assert [row["match"] for row in found["rows"]] == ["same"] * 8


def test_transfers_have_bytes_and_a_rate(exact):
    transfers = exact("transfers").of_kind("transfer")
    # Images have 16×16 texels of 4 bytes, and the first has 4 samples. Each copy moves one word or texel.
    assert [item["bytes"] for item in transfers] == [4096, 1024, 256, 4, *[1024, 4, 4, 4, 4, 4] * 2]
    assert [item["gbps"] for item in transfers] == [item["bytes"] / 1000 for item in transfers]


def test_pipelines_from_identifiers_and_binaries_keep_their_own_ids(capture):
    def ids(scenario):
        taken = capture(scenario, validate=False, stage={"extensions": "VK_KHR_pipeline_binary"})
        return [item["pipeline"]["id"] for item in taken.work], taken.pipelines()

    cold, names = ids("shader-origins")
    assert cold == [cold[0]] * 3 + [cold[3]] * 3 and cold[0] != cold[3] and names[3:] == ["tone.comp"] * 3
    assert len(set(ids("shader-origins warm")[0])) == 6
