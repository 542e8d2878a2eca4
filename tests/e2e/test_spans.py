"""Spans in the readers' documents, on kernels of known length and on a stored capture with overlap."""

import json

from harness import ROOT, document, run

OVERLAP = ROOT / "fixtures" / "format-1" / "overlap.wrtrace"


def test_a_range_sums_the_spans_that_work_lists(capture):
    taken = capture("spin ticks=300000")
    by_frame = {}
    for item in taken.of_kind("dispatch"):
        by_frame[item["frame"]] = by_frame.get(item["frame"], 0) + item["span_ns"]
    sums = sorted(by_frame.values())
    median = (sums[len(sums) // 2] + sums[(len(sums) - 1) // 2]) // 2
    assert taken.range()["total"]["span_median_ns"] == median >= 300000


def test_a_baseline_by_timestamps_names_the_option_that_matches_it(capture, tmp_path):
    stamped = capture("frames frames=12", "--timing", "work")
    baseline = tmp_path / "baseline.json"
    baseline.write_text(run("wr-range", stamped.path).stdout)
    result = run("wr-compare", baseline, capture("frames frames=12").path, "--fail-over", "3%", status=3)
    assert sum("capture head with --timing work" in line for line in result.stderr.splitlines()) == 1


def test_documents_with_overlap_keep_to_their_schemas():
    hidden = document("wr-inspect", "work", OVERLAP, "--pipeline", "hidden")["work"]
    assert [(item["duration_ns"], item["span_ns"]) for item in hidden] == [(0, 30000), (0, 31000), (0, 32000)]
    assert document("wr-inspect", "detail", OVERLAP, 2)["work"]["gap_ns"] == 10000
    assert document("wr-inspect", OVERLAP)["instrumentation"]["unclocked"] == {"shader_not_rewritten": 3}
    group = document("wr-range", OVERLAP, OVERLAP, "--pipeline", "hidden")["groups"][0]
    assert (group["median_ns"], group["per_frame_ns"], group["span_median_ns"]) == (0, 0, 31000)
    assert group["unavailable"]["share"] == "undefined_result"
    rows = document("wr-compare", OVERLAP, OVERLAP)["rows"]
    assert {row["name"] for row in rows if row["measure"] == "span"} == {"cover", "hidden", "late"}
    events = json.loads(run("wr-inspect", "timeline", OVERLAP, "--frames", 0).stdout)["traceEvents"]
    tracks = {event["name"]: event["tid"] for event in events}
    assert tracks["cover"] == tracks["late"] != tracks["hidden"]
