"""wr-compare on real captures and their documents. A staged clock makes every verdict certain."""

import csv
import io
import json
import re
import xml.etree.ElementTree as ElementTree
import shlex

import pytest

import layers
from harness import DEMO, ROOT, document, run, validated

GATE = ("--fail-over", "3%")


@pytest.fixture(scope="module")
def runs(capture, tmp_path_factory):
    """A folder with three runs of a scenario."""
    def take(*options, scenario="frames frames=12", **stage):
        folder = tmp_path_factory.mktemp("side")
        for number in range(3):
            taken = capture(scenario, *options, stage={**layers.KNOWN_CLOCK, **stage}, validate=False)
            taken.path.rename(folder / f"{number}.wrtrace")
        return folder

    return take


@pytest.fixture(scope="module")
def base(runs):
    return runs()


@pytest.fixture(scope="module")
def slower(runs):
    return runs(period=1.125)


@pytest.fixture(scope="module")
def baseline(base):
    return run("wr-range", base).stdout


def by_name(comparison, field):
    return {row["name"]: row[field] for row in comparison["rows"]}


def test_equal_programs_pass(base):
    found = document("wr-compare", base, base, *GATE)
    assert (found["verdict"], found["reasons"], found["total"]["delta_ns"]) == ("pass", [], 0)
    assert set(by_name(found, "match").values()) == {"same"}


def reasons(comparison):
    return [reason["reason"] for reason in comparison["reasons"]]


def test_one_run_a_side_fails_a_doubling_and_claims_no_fine_verdict(base, slower, capture):
    one = base / "0.wrtrace"
    found = document("wr-compare", one, base / "1.wrtrace", *GATE, status=3)
    assert reasons(found) == ["noise"] and "assumed to be 10%" in found["notes"][0]
    run("wr-compare", one, slower / "0.wrtrace", *GATE, status=3)
    run("wr-compare", one, capture("frames frames=12", stage={**layers.KNOWN_CLOCK, "period": 2}).path, *GATE, status=1)


def test_inferred_frames_that_differ_in_number_are_judged_both_ways(base, baseline, runs):
    lighter = runs(scenario="frames frames=36", period=0.5)
    result = run("wr-compare", "-", lighter, *GATE, "--allow-changed", status=3, input=baseline)
    found = validated(result.stdout)
    assert reasons(found) == ["frames_differ"] and "--per run" in result.stderr and "--per frame" in result.stderr
    assert (found["total"]["delta_pct"], found["per_run"]["total"]["delta_pct"]) == (-50, 50)
    per_run = document("wr-compare", base, lighter, *GATE, "--allow-changed", "--per", "run", status=1)
    assert per_run["rows"] == found["per_run"]["rows"]
    assert per_run["findings"][0].startswith("blur is slower: 600 µs → 900 µs per run, +50.0% (24 → 72 calls per run")
    run("wr-compare", base, lighter, *GATE, "--per", "frame")
    run("wr-compare", lighter, base, *GATE, "--allow-changed", "--per", "run")
    run("wr-compare", lighter, base, *GATE, "--allow-changed", status=3)
    assert "GPU time per run" in run("wr-compare", base, lighter, "--format", "table").stdout
    window = document("wr-compare", base, lighter, *GATE, "--frames", "0..9", status=3)
    assert "--frames selects a different part" in window["reasons"][0]["message"]


def test_a_first_release_baseline_is_judged_both_ways(runs):
    old = ROOT / "fixtures/format-1/baseline.json"
    gate = (*GATE, "--allow-changed", "--allow-environment")
    lighter = runs(scenario="frames frames=48", period=0.5)
    assert reasons(document("wr-compare", old, lighter, *gate, status=3))[0] == "frames_differ"
    assert document("wr-compare", old, lighter, *gate, "--per", "run", status=1)["total"]["delta_ns"] == 744000
    assert "frames=12" in old.read_text() and "frames=12" not in run("wr-compare", old, lighter, *gate, status=3).stdout


def test_one_long_frame_is_gated_per_run(capture):
    def one_frame(frames):
        return capture(f"frames frames={frames}", "--frame-boundary", "present", stage=layers.KNOWN_CLOCK).path

    sides = (one_frame(12), one_frame(24), *GATE, "--allow-changed")
    assert "--per run" in run("wr-compare", *sides, status=3).stderr
    assert document("wr-compare", *sides, "--per", "run", status=1)["total"]["delta_pct"] == 100


def test_sums_are_right_under_sampling(base, runs):
    found = document("wr-compare", base, runs("--sample", 3), *GATE, "--per", "run", "--allow-untracked")
    assert (found["total"]["head"]["estimate_ns"], set(by_name(found, "match").values())) == (744000, {"same"})


def test_a_first_release_sample_never_passes(runs):
    sampled = runs("--sample", 2, scenario="frames frames=40")
    old = document("wr-range", sampled)
    del old["frames"]["fixed_period"]
    found = document("wr-compare", "-", sampled, *GATE, status=3, input=json.dumps(old))
    assert reasons(found) == ["untracked_work"] and "capture base again" in found["reasons"][0]["cure"]


def test_an_extension_that_is_not_followed_never_passes(base, slower):
    def with_extension(side):
        found = document("wr-range", side)
        found["devices"][0]["untracked_extensions"] = ["VK_NV_cuda_kernel_launch"]
        return json.dumps(found)

    found = document("wr-compare", base, "-", *GATE, status=3, input=with_extension(base))
    assert reasons(found) == ["untracked_work"] and "VK_NV_cuda_kernel_launch" in found["reasons"][0]["message"]
    run("wr-compare", base, "-", *GATE, "--allow-untracked", input=with_extension(base))
    run("wr-compare", base, "-", *GATE, status=1, input=with_extension(slower))


def test_a_capture_takes_the_documents_frame_boundary(base, slower):
    divided = run("wr-range", base, "--frame-boundary", "pipeline:blur").stdout
    assert validated(divided)["selection"]["frame_boundary"] == "pipeline:blur"
    found = document("wr-compare", "-", slower, input=divided)
    assert found == document("wr-compare", base, slower, "--frame-boundary", "pipeline:blur")
    assert found["head"]["frames"] == found["base"]["frames"] == 3 * 24
    conflict = run("wr-compare", "-", slower, "--frame-boundary", "scope:scene", status=2, input=divided)
    assert "--frame-boundary conflicts" in conflict.stderr


def test_a_regression_is_named_and_fails_only_a_gate(base, slower):
    result = run("wr-compare", base, slower, *GATE, status=1)
    found = validated(result.stdout)
    assert found["verdict"] == "regression"
    assert by_name(found, "delta_ns") == {"blur": 6250, "tone": 875, "shade": 625}
    assert by_name(found, "verdict") == {"blur": "slower", "tone": "unchanged", "shade": "unchanged"}
    low, high = found["rows"][0]["interval_pct"]
    assert 12 < low < found["rows"][0]["delta_pct"] == 12.5 < high < 13
    assert "blur is slower: 50.0 µs → 56.2 µs" in result.stderr

    assert run("wr-compare", base, slower, "--fail-over", "3", status=1).stdout == result.stdout
    assert document("wr-compare", base, slower)["verdict"] is None
    run("wr-compare", slower, base, *GATE)
    run("wr-compare", base, slower, "--fail-over", "15%")
    run("wr-compare", base, slower, *GATE, "--min-delta", "0.01ms")
    assert document("wr-compare", base, slower, *GATE, "--metric", "p95", status=1)["total"]["metric"] == "p95"


def test_too_few_samples_are_inconclusive(base, slower):
    found = document("wr-compare", base / "0.wrtrace", slower, *GATE, "--frames", "0..8", status=3)
    assert [reason["reason"] for reason in found["reasons"]] == ["too_few_samples"]


@pytest.mark.parametrize("options", [["--timing", "isolated"], ["--statistics"], ["--frame-boundary", "submit"]])
def test_other_instrumentation_is_inconclusive(base, capture, options):
    other = capture("frames frames=12", *options, stage=layers.KNOWN_CLOCK).path
    found = document("wr-compare", base, other, *GATE, "--allow-environment", status=3)
    assert options[0][2:].replace("-", "_") in found["reasons"][0]["message"]


def test_another_driver_is_inconclusive_unless_allowed(base, baseline):
    elsewhere = json.loads(baseline)
    elsewhere["devices"][0]["driver_version"] += 1
    found = document("wr-compare", "-", base, *GATE, status=3, input=json.dumps(elsewhere))
    assert "--allow-environment" in found["reasons"][0]["cure"]
    run("wr-compare", "-", base, *GATE, "--allow-environment", input=json.dumps(elsewhere))


def test_a_targeted_capture_compares_on_what_it_timed(base, runs):
    targeted = runs("--pipeline", "blur")
    whole = document("wr-compare", base, targeted, *GATE, status=3)
    assert by_name(whole, "match") == {"blur": "same", "tone": "incomplete", "shade": "incomplete"}
    run("wr-compare", base, targeted, *GATE, "--pipeline", "blur")
    run("wr-compare", targeted, targeted, *GATE)
    run("wr-compare", targeted, targeted, *GATE, "--pipeline", "tone", status=3)
    assert "base has no timed work" in run("wr-compare", targeted, targeted, "--pipeline", "tone", status=3).stderr


@pytest.fixture(scope="module")
def demo_runs(tmp_path_factory):
    """Three real runs of the demo, and three with another local size."""
    folder = tmp_path_factory.mktemp("runs")
    demo = f"{shlex.quote(str(DEMO))} --frames 12 --size 32x16"
    run("wr-bench", "--runs", 3, "-o", folder, demo, demo + " --local-size 4x4")
    return folder / "base", folder / "head"


@pytest.mark.parametrize("selection", [[], ["--by", "scope", "--frames", "1.."], ["--group", "g=scope:post"]])
@pytest.mark.parametrize("run_name", ["", "run-0001.wrtrace"])
def test_documents_give_the_result_of_their_captures(demo_runs, tmp_path, selection, run_name):
    sides = [demo_runs[0], demo_runs[1] / run_name]
    documents = [tmp_path / "base.json", tmp_path / "head.json"]
    for side, path in zip(sides, documents):
        path.write_text(run("wr-range", side, *selection).stdout)
    gate = (*GATE, "--allow-changed")
    expected = run("wr-compare", *sides, *selection, *gate, status=None)
    validated(expected.stdout)
    for mix in (documents, [documents[0], sides[1]], [sides[0], documents[1]]):
        assert run("wr-compare", *mix, *gate, status=expected.returncode).stdout == expected.stdout


def test_an_edited_kernel_is_explained(demo_runs):
    found = document("wr-compare", *demo_runs)
    assert by_name(found, "match")["fractal"] == found["total"]["match"] == "changed"
    changes = by_name(found, "changes")["fractal"]
    assert "local size 8×8 → 4×4" in changes and "launch size 4×2×1 → 8×4×1 groups" in changes
    assert by_name(found, "delta_ns")["fractal"] is found["total"]["delta_ns"] is None
    assert by_name(document("wr-compare", *demo_runs, "--allow-changed"), "delta_ns")["fractal"] is not None


def test_push_constants_are_no_content(demo_runs, capture):
    more_steps = capture([DEMO, "--frames", 12, "--size", "32x16", "--slower", 50], validate=False).path
    assert set(by_name(document("wr-compare", demo_runs[0], more_steps), "match").values()) == {"same"}


def test_a_capture_takes_the_documents_selection(base, slower):
    selected = run("wr-range", base, "--scope", "blur", "--frames", "2..").stdout
    found = document("wr-compare", "-", slower, "--scope", "blur", input=selected)
    assert (by_name(found, "delta_ns"), found["head"]["frames"]) == ({"post/blur": 6250}, 30)
    for conflict in (["--frames", "3.."], ["--by", "pipeline"], ["--scope", "post"], ["--rename", "a=b"]):
        assert conflict[0] in run("wr-compare", "-", slower, *conflict, status=2, input=selected).stderr


def with_extra_fields(value):
    if isinstance(value, list):
        return [with_extra_fields(item) for item in value]
    if isinstance(value, dict) and {"name", "schema"} & set(value):
        return {"comment": [1], **{key: with_extra_fields(item) for key, item in value.items()}}
    return value


SAVED_AGAIN = {
    "sorted and indented": lambda text: json.dumps(json.loads(text), sort_keys=True, indent="\t"),
    "on one line": lambda text: json.dumps(json.loads(text), separators=(",", ":")),
    "Windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "extra fields": lambda text: json.dumps(with_extra_fields(json.loads(text))),
    "exponents": lambda text: re.sub(r'(": ?\d+)000\b', r"\1e3", text),
    "decimals": lambda text: re.sub(r'(": ?\d+)([,}\n])', r"\1.0\2", text),
}


@pytest.mark.parametrize("how", SAVED_AGAIN)
def test_a_baseline_that_was_saved_again_gives_the_same_result(base, slower, baseline, tmp_path, how):
    saved = SAVED_AGAIN[how](baseline)
    assert saved != baseline
    (tmp_path / "baseline.json").write_bytes(saved.encode())
    assert run("wr-compare", tmp_path / "baseline.json", slower, *GATE, status=1).stdout == \
        run("wr-compare", base, slower, *GATE, status=1).stdout


SPOILED = {
    "cut off": lambda text: text[:len(text) // 2],
    "it is empty": lambda text: "",
    "more than one document": lambda text: text + text,
    "does not begin as JSON": lambda text: "name,median_ns\n",
    "wayrender.summary/1": lambda text: text.replace("range/1", "summary/1"),
    "wayrender.range/2": lambda text: text.replace("range/1", "range/2"),
    'no "schema"': lambda text: "[]",
    "can't have the unit 'Groups'": lambda text: text.replace('"unit":"groups"', '"unit":"Groups"'),
    ".groups[0].median_ns is missing": lambda text: text.replace('"median_ns":50000,', ""),
    ".groups[0].median_ns must be a number": lambda text: text.replace('"median_ns":50000', '"median_ns":"50000"'),
    ".groups[0].median_ns must be a whole": lambda text: text.replace('"median_ns":50000', '"median_ns":0.05'),
    ".groups[0].median_ns is out of range": lambda text: text.replace('"median_ns":50000', '"median_ns":-1'),
    ".frames is not the sum of the runs": lambda text: text.replace('"selected": 36', '"selected": 37'),
    ".groups[0].median_ns is given twice": lambda text: text.replace('"p95_ns":50000', '"median_ns":1'),
}


@pytest.mark.parametrize("cause", SPOILED)
def test_a_wrong_baseline_is_refused_with_the_cause(base, baseline, cause):
    result = run("wr-compare", "-", base, *GATE, status=2, input=SPOILED[cause](baseline))
    assert (result.stdout, len(result.stderr.splitlines())) == ("", 1)
    assert cause in result.stderr


def test_wrong_usage_is_refused(base, baseline, tmp_path):
    assert "holds no capture" in run("wr-compare", base, tmp_path, *GATE, status=2).stderr
    assert "selects no frame" in run("wr-compare", base, base, *GATE, "--frames", "99..", status=2).stderr
    assert "only one side" in run("wr-compare", "-", "-", status=2).stderr
    for option, value in (("--fail-over", "3,5"), ("--fail-over", "-1"), ("--fail-over", "nan"), ("--min-delta", "5")):
        assert f"'{value}' is no" in run("wr-compare", base, base, f"{option}={value}", status=2).stderr
    (tmp_path / "scopes.json").write_text(run("wr-range", base, "--by", "scope").stdout)
    assert "differently" in run("wr-compare", "-", tmp_path / "scopes.json", status=2, input=baseline).stderr


def test_markdown_csv_and_junit(base, slower):
    def printed(name, *options, status=1):
        return run("wr-compare", base, slower, *GATE, "--format", name, *options, status=status).stdout

    assert printed("markdown").startswith("**Regression: blur is slower")
    assert "| blur | 50.0 µs | 56.2 µs | +6.25 µs | **+12.5%** |" in printed("markdown")
    rows = list(csv.DictReader(io.StringIO(printed("csv"))))
    assert [(row["name"], row["delta_ns"], row["gate_verdict"]) for row in rows if row["verdict"] == "slower"] == [
        ("blur", "6250", "regression"), ("total", "7750", "regression"),
        ("total (mean of all frames)", "7750", "regression")]
    assert 12 < float(rows[0]["interval_low_pct"]) < 12.5 < float(rows[0]["interval_high_pct"]) < 13
    assert [json.loads(line)["name"] for line in printed("jsonl").splitlines()] == [row["name"] for row in rows]
    suite = ElementTree.fromstring(printed("junit")).find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("errors")) == ("5", "3", "0")
    assert [case.get("name") for case in suite if case.find("failure") is not None] == ["total", "total mean", "blur"]
    undecided = run("wr-compare", base / "0.wrtrace", base / "1.wrtrace", *GATE, "--format", "junit", status=3).stdout
    assert ElementTree.fromstring(undecided).find("testsuite").get("errors") == "1"


def test_names_stay_text_in_junit(capture):
    named = capture(["wr-scenario", "named", "name=<a>&\"\x1b\uffff\udcff"]).path
    cases = ElementTree.fromstring(run("wr-compare", named, named, "--format", "junit").stdout).iter("testcase")
    assert [case.get("name") for case in cases][2] == '<a>&"\\x1b\ufffd\ufffd'
