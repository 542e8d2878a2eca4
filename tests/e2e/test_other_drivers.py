"""What differs on drivers and under layers other than plain lavapipe."""

import json
from pathlib import Path

import pytest

import layers
from harness import BUILD, document, run

SEVERAL = {"queues": "several"}
TURNIP = 18
SWIFTSHADER = Path("/usr/lib/chromium/libvk_swiftshader.so")
WAYRENDER = ("VK_LAYER_WAYRENDER_capture", BUILD / "lib" / "wayrender" / "wayrender.json")


@pytest.mark.parametrize("usage", ["once", "reusable"])
def test_the_host_reads_the_times_of_a_transfer_queue(exact, usage):
    assert exact(f"uploads {usage}", **SEVERAL).times() == [1, 1, 2] * 3


def test_transfers_that_could_run_twice_at_once_share_an_interval(exact):
    assert exact("uploads simultaneous", **SEVERAL).times() == [2, "simultaneous_use", "simultaneous_use", 2] * 3


def test_a_transfer_queue_is_timed_by_submission_too(exact):
    assert exact("uploads reusable", "--timing", "submit", **SEVERAL).times("batch") == [2] * 3


def test_a_signal_waits_for_the_readback_if_the_commands_could_move_to_another_queue(exact):
    taken = exact("early-signals", **SEVERAL)
    assert (taken.times(), taken.account["totals"].get("early_signals")) == ([3] * 4, None)
    assert exact("early-signals", "--frames", "9..", valid_bits=0, **SEVERAL).account["totals"]["early_signals"] == 4


@pytest.mark.parametrize("seed", [1, 2])
def test_a_tiled_pass_has_one_interval_and_no_timestamp_inside(exact, seed):
    taken = exact(f"random seed={seed}", driver_id=TURNIP)
    costs = [int(line.split()[1]) for line in taken.result.stdout.splitlines()]
    assert sum(frame["gpu_ns"] for frame in taken.frames) == 1000 * sum(costs)
    draws = [item for item in taken.long_work if item["kind"] == "draw"]
    assert all("batch" in item for item in draws)
    assert "tiled_pass" in {item["unavailable"]["duration_ns"] for item in draws}
    for steps in taken.account["sequences"]:
        depth = 0
        for step in steps:
            depth += step.startswith("vkCmdBeginRender") - step.startswith("vkCmdEndRender")
            assert step != "stamp" or depth == 0, steps


def test_breadcrumbs_go_to_memory_that_no_cache_holds_back(exact):
    extensions = "VK_AMD_buffer_marker VK_AMD_device_coherent_memory"
    taken = exact("frames frames=2", "--breadcrumbs", validate=False, extensions=extensions)
    assert taken.account["totals"]["coherent_allocations"] == 1


def test_a_layer_above_is_named_and_makes_the_environment_differ(capture):
    above = capture("frames", validate=False, env=layers.stack(layers.STRICT, WAYRENDER))
    beneath = capture("frames", validate=False, env=layers.stack(WAYRENDER, layers.STRICT))
    assert above.summary["devices"][0]["layers_above"] == ["libwr-strict-layer.so"]
    assert above.warns_of("libwr-strict-layer.so", "counts as the program's")
    assert beneath.summary["devices"][0]["layers_above"] == []
    gate = document("wr-compare", beneath.path, above.path, "--fail-over", "5%", status=3)
    assert "environment" in [reason["reason"] for reason in gate["reasons"]]


@pytest.mark.parametrize("disabled", ["~explicit~", "~all~"])
def test_the_layer_loads_although_explicit_layers_are_disabled(capture, disabled):
    taken = capture("frames frames=2", validate=False, env={"VK_LOADER_LAYERS_DISABLE": disabled})
    assert taken.counts("frames") == (2,)


@pytest.fixture(scope="module")
def swiftshader(tmp_path_factory):
    assert SWIFTSHADER.exists(), "install chromium-common"
    manifest = tmp_path_factory.mktemp("driver") / "swiftshader.json"
    manifest.write_text(json.dumps({"file_format_version": "1.0.0",
                                    "ICD": {"library_path": str(SWIFTSHADER), "api_version": "1.3.0"}}))
    return {"VK_DRIVER_FILES": str(manifest), "VK_LOADER_DRIVERS_SELECT": "*"}


@pytest.mark.parametrize("options", ["", "--timing batch", "--timing submit"])
def test_all_work_is_timed_on_swiftshader(capture, swiftshader, options):
    taken = capture("random seed=3 frames=3", *options.split(), env=swiftshader)
    assert "SwiftShader" in taken.summary["devices"][0]["name"]
    work = [item for item in taken.long_work if item["kind"] != "batch"]
    assert [item["kind"] for item in work] == [line.split()[0] for line in taken.result.stdout.splitlines()]
    assert all(item["duration_ns"] is not None or "batch" in item for item in work)


def test_the_demo_gives_the_same_picture_on_swiftshader(capture, swiftshader):
    demo = ["wr-demo", "--frames", 2, "--size", "64x64"]
    taken = capture(demo, "--dump", "blur", env=swiftshader)
    assert taken.result.stdout == run(*demo, env=swiftshader).stdout
    assert taken.inspect("dump")["dumps"]
