"""wr-inspect lines, and lint on measured counts."""

import csv
import io

import pytest

from counting import LOOP, compiled, line_of
from harness import document, run
from test_real_programs import SMALL_DEMO

HOT = line_of(LOOP, "sum * 0.5")


@pytest.fixture
def kernel(capture, tmp_path):
    def take(source, *options, arguments="a=100", count=True):
        scenario = f"own-kernel spv={compiled(tmp_path / 'k.comp', source, *options)} {arguments}"
        return capture(scenario, *["--count"] * count, validate=False)

    return take


@pytest.mark.parametrize("option", ["-g", "-gVS"])
def test_the_hot_line_has_its_share_and_its_bytes(kernel, option):
    taken = kernel(LOOP, option, arguments="a=100 frames=3")
    report = taken.inspect("lines", "--pipeline", "kernel")
    hot = max(report["lines"], key=lambda line: line["instructions"])
    assert (hot["line"], hot["text"], hot["file"].endswith("/k.comp")) == (HOT, LOOP.splitlines()[HOT - 1], True)
    assert (hot["executions"], hot["bytes_read"], hot["bytes_written"], hot["active_lanes"]) == (19200, 76800, 0, 1)
    assert sum(line["instructions"] for line in report["lines"]) == report["executed"]["instructions"]
    assert sum(line["share"] for line in report["lines"]) == pytest.approx(1, abs=1e-5)
    assert report["executed"]["instructions"] == sum(item["executed"]["instructions"]
                                                     for item in taken.of_kind("dispatch"))
    for selection in (("--frames", "1"), ("--work", taken.of_kind("dispatch")[1]["id"])):
        assert [(line["line"], line["bytes_read"])
                for line in taken.inspect("lines", *selection, "--top", 1)["lines"]] == [(HOT, 25600)]


def test_without_the_source_text_it_still_has_the_lines(kernel):
    (hot,) = kernel(LOOP, "-gV").inspect("lines", "--top", 1)["lines"]
    assert (hot["line"], hot["text"], hot["unavailable"]["text"]) == (HOT, None, "no_source")


def test_without_debug_information_it_shows_blocks_and_says_how_to_compile(kernel):
    taken = kernel(LOOP)
    report = taken.inspect("lines")
    hot = max(report["lines"], key=lambda line: line["instructions"])
    assert (hot["line"], hot["unavailable"]["line"], hot["bytes_read"]) == (None, "no_debug_information", 25600)
    assert hot["text"].startswith(f"%{hot['block']} = OpLabel") and "OpFMul" in hot["text"]
    table = run("wr-inspect", "lines", taken.path, "--format", "table").stdout
    assert "OpFMul" in table and "glslangValidator -g" in table


def test_source_as_windows_saves_it_gives_the_same_lines(kernel):
    windows, unix = (kernel(text, "-g").inspect("lines")["lines"] for text in (LOOP.replace("\n", "\r\n"), LOOP))
    assert windows == unix


def test_source_stays_text_in_every_format(kernel):
    taken = kernel(LOOP.replace("sum = sum * 0.5", "sum =\n+sum /* \x1b[31m | <b> */ * 0.5"), "-g")

    def shown(form):
        return run("wr-inspect", "lines", taken.path, "--format", form).stdout
    assert "\x1b" not in shown("table") and "\\x1b[31m" in shown("table") and "void main() {" in shown("table")
    assert "<b>" not in shown("markdown")
    rows = list(csv.DictReader(io.StringIO(shown("csv"))))
    assert any(row["text"].startswith("'+sum") for row in rows) and len(rows) == len(shown("jsonl").splitlines())


def test_pipelines_are_chosen_by_pattern_or_by_their_instructions(capture):
    taken = capture(SMALL_DEMO, "--count")
    assert {line["pipeline"] for line in taken.inspect("lines")["lines"]} == {"fractal"}
    assert {line["pipeline"] for line in taken.inspect("lines", "--pipeline", "b*", "--pipeline",
                                                       "tonemap:compute")["lines"]} == {"blur", "tonemap"}
    assert "blur" in run("wr-inspect", "lines", taken.path, "--pipeline", "blut", status=2).stderr
    assert "no pipeline" in run("wr-inspect", "lines", taken.path, "--work", 5, status=2).stderr


def test_without_counts_it_says_why(kernel):
    assert "--count" in run("wr-inspect", "lines", kernel(LOOP, count=False).path, status=2).stderr
    report = kernel(LOOP, arguments="all-sets").inspect("lines")
    assert (report["lines"], report["executed"]["unavailable"]["instructions"]) == ([], "no_free_binding")


UNEVEN = LOOP.replace("i < a;", "i < (data[id] % 4 == 0 ? a : 1);")


def test_lint_measures_what_it_could_not_follow(kernel):
    plain, counted = kernel(UNEVEN, "-g", count=False), kernel(UNEVEN, "-g")
    assert document("wr-lint", plain.path)["shaders"][0]["unavailable"]["operations"] == "loop_not_fixed"
    for paths in ([counted.path], [plain.path, counted.path], [counted.path, plain.path]):
        report = document("wr-lint", *paths)
        (shader,) = report["shaders"]
        assert (shader["operations"]["measured"], shader["operations"]["flops"]) == (True, 2 * 103 / 4)
        assert report["inputs"][0]["counts_from"] == str(counted.path)
    (work,) = plain.of_kind("dispatch")
    assert shader["roofline"]["gflops"] == pytest.approx(32 * 103 / (work["span_ns"] or work["duration_ns"]))
    assert "disturbed" not in run("wr-lint", *paths).stderr


def test_lint_takes_no_counts_from_a_call_that_differs(kernel):
    counted = kernel(UNEVEN)
    for arguments in ("a=100 groups=2", "a=200"):
        (shader,) = document("wr-lint", kernel(UNEVEN, arguments=arguments, count=False).path, counted.path)["shaders"]
        assert (shader["unavailable"]["executed"], shader["operations"]) == ("untracked", None)


def test_divergence_is_found_at_its_line_and_a_small_workgroup_is_none(kernel):
    def findings(source, *options):
        return [one for one in document("wr-lint", kernel(source, "-g").path, *options)["findings"]
                if one["rule"] == "divergence"]
    (finding,) = findings(UNEVEN)
    assert finding["location"]["line"] in (HOT - 1, HOT) and "2" in finding["message"]
    assert findings(UNEVEN, "--min-active-percent", 20) == findings(LOOP) == []
    assert findings(LOOP.replace("local_size_x = 64", "local_size_x = 1")) == []


def test_a_brief_shows_the_lines(kernel):
    brief = run("wr-lint", kernel(LOOP, "-g").path, "--pipeline", "kernel", "--format", "markdown").stdout
    assert any("25.0 KiB" in line and f"| {HOT} |" in " ".join(line.split()) for line in brief.splitlines())
