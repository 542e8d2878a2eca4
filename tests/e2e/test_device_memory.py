"""wr-inspect memory and --measure memory, on allocations of known sizes."""

import pytest

from harness import CURRENT_DRIVER, ROOT, document, run, validated

MODEL = 3 << 20
PEAK = MODEL + 5_000_001


@pytest.fixture(scope="module")
def planted(capture):
    # The leak is on purpose, and validation would report it.
    return capture("allocations", validate=False)


def listed(allocations):
    return [(one["bytes"], one["name"], one["names"], one["frame"], one["freed"]) for one in allocations]


def test_the_peak_is_exact_and_names_what_is_bound(planted):
    found = planted.inspect("memory")
    assert (found["peak_bytes"], found["peak_frame"], found["live_bytes_at_end"]) == (PEAK, 2, 4096)
    assert listed(found["allocations"]) == [(5_000_001, None, ["scratch"], 2, True),
                                            (MODEL, "model", ["weights", "cache"], 0, True)]
    assert listed(found["never_freed"]) == [(4096, "leak", [], 4, False)]
    [heap] = found["heaps"]
    assert heap["peak_bytes"] == max(heap["course_bytes"]) == PEAK
    assert heap["layer_peak_bytes"] == found["layer_peak_bytes"] > 0
    assert (heap["budget_bytes"] is not None) == CURRENT_DRIVER
    table = run("wr-inspect", "memory", planted.path, "--format", "table").stdout
    assert table.startswith("The peak is 7.77 MiB in 2 allocations, in frame 2. 4.00 KiB in 1 allocation was never")


def test_frames_select_the_peak(planted):
    assert [planted.inspect("memory", "--frames", frames)["peak_bytes"] for frames in ("1", "3", "4..")] == [
        MODEL, PEAK, MODEL + 4096]
    assert len(planted.inspect("memory", "--top", 1)["allocations"]) == 1


def test_memory_is_followed_outside_the_recorded_frames(capture):
    assert capture("allocations", "--frames", "5", validate=False).inspect("memory")["peak_bytes"] == PEAK


def test_many_allocations_are_counted_or_reported_lost(capture):
    found = capture("allocations churn=5000", validate=False).inspect("memory")
    assert (found["peak_bytes"], found["allocations_made"]) == (PEAK, 5003)
    short = capture("allocations churn=20000 keep", "--budget", "1M", validate=False)
    found = short.inspect("memory", "--top", 1)
    assert found["peak_bytes"] is None and found["unavailable"]["peak_bytes"] == "budget"
    assert short.summary["losses"]["allocations"] > 0 and short.warns_of("allocation")
    run("wr-compare", short.path, short.path, "--measure", "memory", "--fail-over", 5, status=3)


def test_the_gate_judges_the_peak(capture, planted):
    larger = capture("allocations scratch=6000000", validate=False).path
    gate = ("--measure", "memory", "--fail-over")
    assert document("wr-compare", planted.path, larger, *gate, 10, status=1)["verdict"] == "regression"
    run("wr-compare", planted.path, larger, *gate, 15)
    run("wr-compare", planted.path, larger, *gate, 10, "--frames", "4..")
    run("wr-compare", "-", planted.path, *gate, 0.001, input=run("wr-range", planted.path).stdout)


def test_an_older_capture_has_no_memory_and_passes_no_gate():
    older = ROOT / "fixtures/format-1/frames.wrtrace"
    assert document("wr-inspect", "memory", older)["unavailable"]["peak_bytes"] == "older_capture"
    for form in ("table", "csv", "jsonl", "markdown"):
        run("wr-inspect", "memory", older, "--format", form)
    run("wr-compare", older, older, "--measure", "memory", "--fail-over", 5, status=3)


def test_a_capture_that_is_cut_before_its_allocations_has_no_peak(capture, tmp_path):
    whole = capture("frames frames=1").path.read_bytes()
    for size in range(len(whole) // 4, len(whole), 16):
        (tmp_path / "cut.wrtrace").write_bytes(whole[:size])
        result = run("wr-inspect", "memory", tmp_path / "cut.wrtrace", status=None)
        if result.returncode == 0:
            break
    assert validated(result.stdout)["unavailable"]["peak_bytes"] == "unfinished"
    top = validated(run("wr-top", tmp_path / "cut.wrtrace", "--count", 1).stdout)
    assert top["memory_bytes"] is None and top["warnings"]
