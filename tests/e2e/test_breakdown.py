"""wr-inspect breakdown on programs that are slow in one known way. Load can only lengthen the other causes."""

import json

import pytest

import layers
from harness import ROOT, Capture, document, reported, run
from running import server


def parts(found):
    assert sum(part["total_ns"] or 0 for part in found["parts"]) == found["wall_ns"]
    return {part["cause"]: part["total_ns"] for part in found["parts"]}


def planted(taken):
    time = reported(taken.result)["planted_ns"]
    assert time > 0
    return time


@pytest.mark.parametrize("place, cause", [("sleep", "host"), ("record", "recording"), ("allocate", "allocating"),
                                          ("signal", "host")])
def test_planted_time_goes_to_its_cause(capture, place, cause):
    taken = capture(f"slow-host in={place}", validate=False)
    found = taken.inspect("breakdown", "--frames", "1..")
    assert parts(found)[cause] >= 0.95 * planted(taken)
    assert found["wall_ns"] == sum(frame["wall_ns"] for frame in taken.frames[1:])
    assert (found["frames"], found["startup"]) == (11, None)


def test_a_loop_of_polls_is_one_wait(capture):
    taken = capture("slow-host in=poll", validate=False)
    times = parts(taken.inspect("breakdown", "--frames", "1.."))
    assert times["waking"] + times["submitting"] + times["gpu_work"] + times["gpu_gaps"] >= 0.95 * planted(taken)
    polls = [event for event in json.loads(run("wr-inspect", "timeline", taken.path).stdout)["traceEvents"]
             if event["name"] == "poll"]
    assert len(polls) == 11 and all(poll["args"]["calls"] > 1000 for poll in polls)


def test_a_pause_after_two_polls_is_no_wait(capture):
    taken = capture("slow-host in=between-polls us=30000 frames=6", validate=False)
    times = parts(taken.inspect("breakdown", "--frames", "1.."))
    assert times["host"] > times["waking"]


def test_the_verdict_names_a_start_up_that_is_longer_than_the_frames(tmp_path):
    with server(tmp_path, stage=None) as program:
        program.do("sleep 1500", "frames 3")
        program.end()
    verdict = Capture(program.output).inspect("breakdown")["verdict"]
    assert "But start-up takes longer than the frames" in verdict and verdict.endswith("runs its own code.")
    assert "start-up" not in Capture(program.output).inspect("breakdown", "--frames", "1..")["verdict"]


@pytest.fixture(scope="module")
def late_compile(capture):
    return capture("slow-host in=compile frames=60", validate=False)


def test_a_compile_in_frame_50_is_named(late_compile):
    found = late_compile.inspect("breakdown", "--top", 500)
    [stall] = [stall for stall in found["stalls"] if stall["cause"] == "compiling"]
    assert (stall["frame"], stall["name"], stall["pipelines"], stall["next_work"]) == (50, "late", 20, "step")
    assert stall["duration_ns"] == parts(found)["compiling"] >= planted(late_compile)
    assert parts(found["startup"])["compiling"] > 0 and found["startup"]["last_frame"] == 0
    assert parts(late_compile.inspect("breakdown", "--frames", "1..49"))["compiling"] == 0

    step, late = sorted(late_compile.inspect("pipelines")["pipelines"], key=lambda row: row["created_in_frame"])
    assert (step["created_in_frame"], late["created_in_frame"], late["name"]) == (0, 50, "late")
    assert (late["compile_ns"], late["creations"], late["cache_hit"]) == (planted(late_compile), 20, False)


def test_the_closing_report_and_the_table_open_with_the_verdict(late_compile):
    verdict = late_compile.inspect("breakdown")["verdict"]
    assert verdict in " ".join(late_compile.result.stderr.split())
    assert run("wr-inspect", "breakdown", late_compile.path, "--format", "table").stdout.startswith(verdict)
    assert run("wr-inspect", "breakdown", late_compile.path, "--format", "csv").stdout.startswith("cause,total_ns,")
    assert "has frames 0..59" in run("wr-inspect", "breakdown", late_compile.path, "--frames", 60, status=2).stderr


def test_the_timeline_has_the_hosts_side(late_compile):
    events = json.loads(run("wr-inspect", "timeline", late_compile.path, "--frames", "49..51").stdout)["traceEvents"]
    [compiled] = [event for event in events if event["name"] == "compile late and 19 more"]
    stall = max((event for event in events if event["name"] == "compiling"), key=lambda event: event["dur"])
    assert compiled["ts"] <= stall["ts"] and planted(late_compile) / 1000 <= stall["dur"] <= compiled["dur"]
    assert [event["args"] for event in events if event["ph"] == "C"] == [{"bytes": 256}]
    assert f"wr-scenario ({compiled['tid']})" in [event["args"]["name"] for event in events if event["ph"] == "M"]


def test_the_layers_statistics_come_from_a_compile_of_its_own(capture):
    taken = capture("frames frames=1", stage={"extensions": "VK_KHR_pipeline_executable_properties"})
    assert all(row["driver_statistics"] and row["creations"] == 1 for row in taken.inspect("pipelines")["pipelines"])


def test_presents_and_acquires_are_the_displays(capture):
    taken = capture("two-windows", validate=False)
    assert parts(taken.inspect("breakdown"))["display"] > 0
    events = json.loads(run("wr-inspect", "timeline", taken.path).stdout)["traceEvents"]
    assert [sum(event["name"] == name for event in events) for name in ("acquire", "present")] == [24, 24]


@pytest.mark.parametrize("wait", ["fence", "any", "timeline", "queue", "device", "query"])
def test_every_blocking_wait_is_recorded(capture, wait):
    path = capture(f"frames frames=3 wait={wait}", validate=False).path
    events = json.loads(run("wr-inspect", "timeline", path).stdout)["traceEvents"]
    assert {event["args"]["frame"] for event in events if event["name"] == "wait"} >= {0, 1, 2}


def test_without_calibration_idle_time_has_no_cause(exact):
    found = exact("frames frames=4").inspect("breakdown")
    unknown = {part["cause"] for part in found["parts"] if part["total_ns"] is None}
    assert unknown == {"compiling", "allocating", "recording", "submitting", "waking", "display", "profiler"}
    assert found["parts"][-1]["unavailable"]["total_ns"] == "clocks_not_aligned" and parts(found)["gpu_work"] > 0


def test_work_stays_in_its_frame_on_a_clock_that_stops_when_the_device_is_idle(capture):
    taken = capture("slow-host in=sleep us=3000 frames=6", stage={"clock": "groups"})
    assert parts(taken.inspect("breakdown"))["gpu_work"] == 5 * taken.work[-1]["duration_ns"] > 0


def test_frames_that_are_sampled_out_are_left_out(capture):
    found = capture("slow-host in=sleep us=100 frames=41", "--sample", 4, validate=False).inspect("breakdown")
    assert found["frames"] + found["frames_left_out"] == 40 and parts(found)["gpu_work"] > 0


@pytest.mark.parametrize("path", sorted((ROOT / "fixtures/format-1").glob("*.wrtrace")), ids=lambda path: path.stem)
def test_every_stored_capture_adds_up(path):
    stored = Capture(path)
    found = stored.inspect("breakdown")
    if stored.inspect("memory")["peak_bytes"] is None:
        assert parts(found)["compiling"] is None
    assert parts(found)["host"] is not None


def test_wall_and_compile_gate(capture, tmp_path):
    def judge(measure, base, head, status):
        for name, side in (("base", base), ("head", head)):
            (tmp_path / name).write_text(json.dumps(side))
        return document("wr-compare", tmp_path / "base", tmp_path / "head", "--measure", measure, "--fail-over", 50,
                        status=status)

    def with_total(side, measure, factor):
        changed = json.loads(json.dumps(side))
        total = changed["measures"][measure]["total"]
        total["runs_ns"] = [value * factor for value in total["runs_ns"]]
        return changed

    taken = capture("slow-host in=compile at=2 frames=4 pipelines=1", stage=layers.KNOWN_CLOCK, validate=False)
    side = taken.range("--frames", "1..")
    assert side["measures"]["wall"]["total"]["runs_ns"] == [sum(frame["wall_ns"] for frame in taken.frames[1:])]
    late = next(row for row in taken.inspect("pipelines")["pipelines"] if row["name"] == "late")
    assert side["measures"]["compile"]["total"]["runs_ns"] == [late["compile_ns"]]
    for measure, other in (("wall", "compile"), ("compile", "wall")):
        judge(measure, side, with_total(side, measure, 100_000), 1)
        judge(measure, with_total(side, measure, 100_000), side, 0)
        judge(f"{measure},{other}", with_total(side, measure, 100_000), with_total(side, other, 100_000), 1)
        # One run may be held up by a few milliseconds by chance.
        short = with_total(side, measure, 0)
        short["measures"][measure]["total"]["runs_ns"] = [1_000_000]
        judge(measure, short, with_total(short, measure, 10), 3)
