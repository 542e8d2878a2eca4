"""wr-inspect on real captures: its documents, formats and files."""

import csv
import io
import json
import os
import pty
import struct
import subprocess
import zlib

import pytest

import layers
from harness import BIN, DEMO, ROOT, SHADERS, document, run, validated

HOSTILE = "=a|b\x1b[2J<i>\"é,\udcff"


@pytest.fixture(scope="module")
def known(capture):
    return capture("frames frames=3", stage=layers.KNOWN_CLOCK)


@pytest.fixture(scope="module")
def mixed(capture):
    return capture("unlabelled", "--indirect", "--statistics", "--dump", "second", "--tag", "commit=abc")


def on_terminal(*words, env=None):
    ours, theirs = pty.openpty()
    subprocess.run([BIN / "wr-inspect", *words], stdout=theirs, env={"TERM": "xterm", **(env or {})}, check=True)
    os.close(theirs)
    with os.fdopen(ours, "rb", buffering=0) as screen:
        return screen.read(65536).decode()


def check_fields(value, schema, definitions):
    """Each field is in the schema, and null exactly when its object says why."""
    schema = schema.get("anyOf", [schema])[0]
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    if isinstance(value, list) and "items" in schema:
        for item in value:
            check_fields(item, schema["items"], definitions)
    if isinstance(value, dict) and "properties" in schema:
        assert {key for key in value if value[key] is None} == set(value.get("unavailable", {}))
        for key in value:
            check_fields(value[key], schema["properties"][key], definitions)


def test_every_command_prints_every_format_and_its_schema_has_every_field(mixed):
    dumped = mixed.inspect("dump")["dumps"][0]["work"]
    details = [["detail", item["id"]] for item in mixed.work if item["frame"] == 0]
    for command, *words in [["summary"], ["frames"], ["breakdown"], ["memory"], ["work"], ["pipelines"], ["messages"],
                            ["dump"], ["dump", dumped, "--binding", "0.0"], *details]:
        whole = mixed.inspect(command, *words)
        kind = whole["schema"].removeprefix("wayrender.").removesuffix("/1")
        schema = json.loads((ROOT / "schemas" / f"{kind}.schema.json").read_text())
        check_fields(whole, schema, schema.get("$defs"))
        printed = {name: run("wr-inspect", command, mixed.path, *words, "--format", name).stdout
                   for name in ("table", "markdown", "csv")}
        assert all(printed.values())
        assert len({len(row) for row in csv.reader(io.StringIO(printed["csv"]))}) == 1


def test_formats_agree(known):
    def printed(name):
        return run("wr-inspect", "--format", name, "work", known.path).stdout

    assert [json.loads(line) for line in printed("jsonl").splitlines()] == known.work
    rows = list(csv.DictReader(io.StringIO(printed("csv"))))
    assert [(row["scope"], row["pipeline.name"], row["duration_ns"], row["invocations"]) for row in rows[:2]] == [
        ("scene", "shade", "5000", "20"), ("post/blur", "blur", "20000", "80")]
    assert "20.0 µs" in printed("table").splitlines()[2]
    assert printed("markdown").count("\n") == 2 + len(rows)


def test_work_is_selected(known):
    def ids(*options):
        return [item["id"] for item in known.inspect("work", *options)["work"]]

    assert ids("--frames", "last:1", "--scope", "blur", "--pipeline", "sh*") == [8, 9, 10]
    assert ids("--top", 4) == [2, 6, 10, 1]
    assert ids("--kind", "draw") == []
    assert "nearest: 'blur'" in run("wr-inspect", "work", known.path, "--scope", "blru", status=2).stderr
    assert "0..11" in run("wr-inspect", "detail", known.path, 12, status=2).stderr


def test_a_terminal_gets_a_table_in_colour_unless_no_color(known):
    assert "\x1b[2m" in on_terminal("frames", known.path)
    plain = on_terminal("frames", known.path, env={"NO_COLOR": "1"})
    assert "\x1b" not in plain
    assert "62.0 µs" in plain


def test_the_locale_changes_nothing(known):
    outputs = {run("wr-inspect", "work", known.path, "--format", "table", env={"LC_ALL": name}).stdout
               for name in ("C", "C.UTF-8", "de_DE.UTF-8")}
    assert len(outputs) == 1


def test_a_closed_pipe_is_quiet_and_keeps_the_status(known):
    reader, writer = os.pipe()
    os.close(reader)
    for words, status in ((["work"], 0), (["messages", "--fail-on", "error"], 3)):
        result = subprocess.run([BIN / "wr-inspect", *words, known.path], stdout=writer, stderr=subprocess.PIPE)
        assert (result.returncode, result.stderr) == (status, b"")
    os.close(writer)


def test_names_stay_text(capture):
    taken = capture([BIN / "wr-scenario", "named", f"name={HOSTILE}"])
    assert taken.work[0]["scope"] == [HOSTILE.replace("\udcff", "\ufffd")]
    assert "\x1b" not in taken.result.stderr
    for command in (["work"], ["pipelines"], ["detail", 0]):
        for name in ("table", "markdown", "csv"):
            assert "\x1b" not in run("wr-inspect", command[0], taken.path, *command[1:], "--format", name).stdout
    rows = csv.DictReader(io.StringIO(run("wr-inspect", "work", taken.path, "--format", "csv").stdout))
    assert next(rows)["pipeline.name"].startswith("'=a|b")
    assert len(taken.inspect("work", "--scope", HOSTILE)["work"]) == 1


def test_a_shader_is_exported_exactly_and_nothing_is_overwritten(known, tmp_path):
    out = tmp_path / "blur.spv"
    supplied = next(SHADERS.glob("count*.spv")).read_bytes()
    assert known.inspect("shader", "blur", "-o", out)["bytes"] == len(supplied)
    assert "--force" in run("wr-inspect", "shader", known.path, "blur", "--as", "glsl", "-o", out, status=2).stderr
    run("wr-inspect", "shader", known.path, "nothing", "-o", out, "--force", status=2)
    assert out.read_bytes() == supplied
    link = tmp_path / "link"
    link.symlink_to(out)
    known.inspect("shader", "blur", "--as", "glsl", "-o", link, "--force")
    assert "atomicAdd" in out.read_text()
    assert set(tmp_path.iterdir()) == {out, link}
    assert "OpEntryPoint" in on_terminal("shader", known.path, "blur")


def test_a_timeline_has_each_work_item_inside_its_scopes(known, tmp_path):
    known.inspect("timeline", "--frames", "1..", "-o", tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())
    assert next(iter(trace)) == "traceEvents"
    validated(json.dumps({"schema": trace["schema"], **trace}))
    slices = [event for event in trace["traceEvents"] if event["ph"] == "X"]

    def span(event):
        return round(event["ts"] * 1000), round((event["ts"] + event["dur"]) * 1000)

    def scopes_around(event):
        start, end = span(event)
        around = [scope for scope in slices
                  if scope["cat"] == "scope" and span(scope)[0] <= start < end <= span(scope)[1]]
        return [scope["name"] for scope in sorted(around, key=lambda scope: -scope["dur"])]

    shown = [(event["name"], event["dur"] * 1000, event["args"]["groups"], scopes_around(event))
             for event in slices if event["cat"] == "dispatch"]
    assert shown == [(item["pipeline"]["name"], item["duration_ns"], item["groups"], item["scope"])
                     for item in known.work[4:]]
    assert {"Frame 1", "Frame 2", "submit", "wait"} <= {event["name"] for event in slices}


def test_a_dump_is_counted_and_written_raw(mixed, tmp_path):
    work = mixed.inspect("dump")["dumps"][0]["work"]
    for when, groups in (("before", 5), ("after", 25)):
        counts = mixed.inspect("dump", work, "--binding", "0.0", "--when", when, "--as", "u32", "-o", tmp_path / when)
        assert (counts["max"], counts["changed"], counts["written"]) == (groups, 2, True)
        assert struct.unpack_from("<I", (tmp_path / when).read_bytes()) == (groups,)


def test_a_dumped_image_becomes_a_png(capture, tmp_path):
    taken = capture([DEMO, "--frames", 1, "--size", "64x36"], "--dump", "tonemap")
    image = next(dump for dump in taken.inspect("dump")["dumps"] if dump["written"])
    taken.inspect("dump", image["work"], "--binding", f"{image['set']}.{image['binding']}", "-o", tmp_path / "a.PNG")
    png = (tmp_path / "a.PNG").read_bytes()
    assert png[:4] == b"\x89PNG"
    assert struct.unpack(">II", png[16:24]) == (64, 36)
    assert len(set(zlib.decompressobj().decompress(png[png.index(b"IDAT") + 4:][:2000]))) > 10


def test_the_closing_report_has_counts_and_the_costliest_pipelines(known):
    report = known.result.stderr
    assert str(known.path) in report
    assert "3 frames, 3 submissions, 12 dispatches" in report
    costliest = report.partition("GPU time per frame")[2]
    assert costliest.index("blur") < costliest.index("tone") < costliest.index("shade")
    assert "50.0 µs" in report


def test_the_closing_report_names_unfinished_work(capture):
    taken = capture("death exit in-flight", validate=False)
    assert "stuck/forever" in taken.result.stderr
    assert "last finished submission is 4" in taken.result.stderr
    assert document("wr-inspect", taken.path)["unfinished"][0]["scopes"] == ["stuck/forever"]
