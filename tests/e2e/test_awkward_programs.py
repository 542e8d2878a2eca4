"""Programs that are legal, but that a careless layer would break, block or miscount."""

import collections
import re
import shlex
from pathlib import Path

import pytest

import layers
from harness import BUILD, CURRENT_DRIVER, SCENARIO, VULKAN_PREFIX, Capture, needs_plain_layer, reported, run, time_of

WAYRENDER = ("VK_LAYER_WAYRENDER_capture", next(BUILD.glob("lib*/wayrender/wayrender.json"), Path()))
LIBRARY = WAYRENDER[1].parent / "libVkLayer_wayrender.so"


@pytest.mark.parametrize("variant, executions", [("", 300), ("gated", 300), ("times=4 per-batch=3", 12)])
def test_one_command_buffer_submitted_again_and_again(exact, variant, executions):
    assert [time_of(item) for item in exact(f"resubmit {variant}").long_work] == [2, 3] * executions


def test_fences_that_the_program_never_looks_at_do_not_fill_the_budget(exact):
    taken = exact("resubmit fences times=6000", "--budget", "16MiB", validate=False)
    assert taken.counts("timed", "dropped") == (12000, 0)
    assert taken.account["calls"]["vkAllocateCommandBuffers"] < 6000, "the layer's own were never reused"


def test_waiting_before_signalling(exact):
    taken = exact("wait-before-signal")
    assert (taken.times(), reported(taken.result)) == ([2, 3], {"timed_out": 1, "groups": 5})


def test_handles_that_are_freed_at_once_and_reused(exact):
    taken = exact("reused-handles")
    assert taken.times() == list(range(1, 9))
    assert taken.pipelines()[::2] == ["kernel 1", "kernel 3", "kernel 5", "kernel 7"]
    assert all(name.startswith("main@") for name in taken.pipelines()[1::2]), "a name must die with its object"
    assert len({item["pipeline"]["id"] for item in taken.work}) == 8


def test_empty_submissions_and_several_batches(exact):
    taken = exact("odd-submits")
    assert (taken.times(), [item["submission"] for item in taken.work]) == ([2, 3, 5], [3, 3, 3])
    assert taken.summary["unfinished"] == []


def test_garbage_in_ignored_fields(exact):
    # The old validation layer follows these pointers itself.
    taken = exact("garbage", validate=CURRENT_DRIVER)
    assert (taken.times(), taken.pipelines("dispatch", "draw")) == ([2, 1, 3, 1], ["kernel", "discard"])


def test_the_programs_structures_are_never_written(exact):
    assert exact("frozen-structures", "--statistics").work[0]["statistics"]["compute_shader_invocations"] == 8


def test_a_feature_behind_an_unknown_structure_is_given_up(exact):
    taken = exact("frozen-structures unknown", "--statistics", validate=False)
    assert (taken.times(), taken.work[0]["statistics"]) == ([2], None)
    assert taken.warns_of("--statistics is unavailable")


@pytest.mark.parametrize("variant, queues", [("", "one"), ("", "several"), ("unlocked", "one")])
def test_eight_threads(exact, variant, queues):
    # The strict layer synchronizes its queues, as VK_KHR_internally_synchronized_queues would, but does not say so.
    # The old validation layer crashes in one run of some hundred of this program, with or without Wayrender.
    taken = exact(f"threads {variant}", validate=CURRENT_DRIVER and not variant, queues=queues)
    seen = collections.Counter((item["scope"][0], item["pipeline"]["name"], time_of(item)) for item in taken.long_work)
    assert seen == {(f"thread {number}", f"thread {number}", number): 40 for number in range(1, 9)}


@pytest.mark.parametrize("variant", ["", "two-instances"])
def test_two_devices(exact, variant):
    taken = exact(f"two-devices {variant}")
    assert (taken.times(), taken.pipelines()) == ([2, 3, 5], ["stays", "goes", "stays"])
    assert [taken.summary["queues"][item["queue"]]["device"] for item in taken.work] == [0, 1, 0]


def test_instances_that_come_and_go_share_one_capture(exact):
    assert exact("instance-again").times() == [1, 2, 3]


def beside(taken):
    return [Capture(path) for path in sorted(taken.path.parent.glob(taken.path.stem + ".pid*.wrtrace"))]


def test_a_forked_child_leaves_its_parents_capture_alone(exact):
    # The current validation layer hangs in the exit handlers of a forked child.
    taken = exact("fork", validate=False)
    assert (taken.times(), reported(taken.result), beside(taken)) == ([2, 2, 2, 5, 5, 5], {"child_status": 0}, [])


def test_a_forked_child_with_a_device_of_its_own_gets_its_own_file(capture):
    taken = capture("fork device", stage=layers.KNOWN_CLOCK, validate=False)
    assert [(one.summary["state"], one.times()) for one in (taken, *beside(taken))] == [
        ("complete", [2, 2, 2, 5, 5, 5]), ("complete", [7])]


def test_every_command_that_does_work_is_hooked_or_its_extension_is_reported():
    header = (VULKAN_PREFIX / "include/vulkan/vulkan_core.h").read_text()
    known = {word.decode() for word in re.findall(rb"\w+", LIBRARY.read_bytes())}
    _, *sections = re.split(r"^#define (VK_(?:VERSION_\w+|[A-Z]+_[a-z0-9]\w+)) 1$", header, flags=re.MULTILINE)
    verbs = "Dispatch|Draw|Trace|Execute|Copy|Blit|Resolve|Clear|Fill|UpdateBuffer|Build|Decompress|Decode|Convert"
    work = [(extension, name) for extension, text in zip(sections[::2], sections[1::2])
            for name in re.findall(rf"VKAPI_CALL (vkCmd(?:{verbs}|\w*Launch|(?:Begin|End)Render)\w*)", text)]
    assert len(work) > 70
    assert [pair for pair in work if known.isdisjoint(pair)] == []


def test_a_child_that_runs_another_program_gets_its_own_file(capture):
    taken = capture("fork exec")
    assert [(one.summary["state"], *one.counts("dispatches")) for one in (taken, *beside(taken))] == [
        ("complete", 6), ("complete", 8)]


def test_a_program_that_replaces_itself_keeps_both_captures(capture):
    taken = capture("death exec", validate=False)
    assert taken.summary["state"] == "recovered"
    assert [(one.summary["state"], *one.counts("dispatches")) for one in beside(taken)] == [("complete", 8)]


def test_a_launcher_with_several_children(capture):
    script = "{0} no-submission; cd /; {0} frames frames=1; {0} frames frames=2 & {0} frames frames=3; wait"
    taken = capture(["sh", "-c", script.format(shlex.quote(str(SCENARIO)))])
    assert taken.counts("frames") == (1,), "the first process that submits gets the file"
    assert sorted(one.counts("frames") for one in beside(taken)) == [(2,), (3,)]
    assert all(one.path.name in taken.result.stderr for one in beside(taken))


def test_validation_above_wayrender_sees_only_the_program(capture, tmp_path):
    env = {**layers.strict(layers.KNOWN_CLOCK, tmp_path / "account.json", True),
           **layers.stack(layers.validation_layer(), WAYRENDER, layers.STRICT)}
    assert capture("frames frames=1", env=env).times() == [5, 20, 30, 7]
    assert layers.validation_errors(capture("hazard", env=env, validate=False).result)


@pytest.mark.parametrize("stage", [None, {}])
def test_validation_beneath_wayrender_reports_a_planted_hazard(tmp_path, stage):
    env = layers.validation() if stage is None else layers.strict(stage, tmp_path / "account.json", True)
    result = run("wr-capture", "-o", tmp_path / "hazard.wrtrace", "--", SCENARIO, "hazard", env=env)
    assert layers.validation_errors(result) == {"SYNC-HAZARD-WRITE-AFTER-WRITE"}


def test_validation_lies_beneath_wayrender(capture):
    result = capture("frames frames=1", env={"VK_LOADER_DEBUG": "layer"}).result
    chain = result.stderr.partition("vkCreateDevice layer callstack")[2]
    assert 0 < chain.index(WAYRENDER[0]) < chain.index(layers.validation_layer()[0])


@pytest.mark.parametrize("variant, timing", [
    ("minor=0 bare", "work"), ("minor=0 bare", "auto"), ("minor=1", "auto"), ("minor=3", "auto")])
def test_every_proc_address_is_null_exactly_when_it_is_without_the_layer(tmp_path, variant, timing):
    # The layer's own strings add the commands that are newer than the registry.
    sources = Path("/usr/include/vulkan/vulkan_core.h"), LIBRARY
    names = {name.decode() for path in sources for name in re.findall(rb"\bvk[A-Z]\w+", path.read_bytes())}
    question = "\n".join([*sorted(names), "vkNoSuchCommand"])
    command = [SCENARIO, "proc-addresses", *variant.split()]
    alone = run(*command, input=question).stdout.splitlines()
    within = run("wr-capture", "--timing", timing, "-o", tmp_path / "none", "--", *command, input=question,
                 status=125).stdout.splitlines()
    assert "vkCmdDispatch 1 1" in alone and len(alone) > 500
    # Under Vulkan 1.0 the clock needs an instance extension, and the loader gives out its commands by itself.
    needed = ["Features", "Properties", "FormatProperties", "ImageFormatProperties", "QueueFamilyProperties",
              "MemoryProperties", "SparseImageFormatProperties"] * ((variant, timing) == ("minor=0 bare", "auto"))
    assert set(within) - set(alone) <= {f"vkGetPhysicalDevice{name}2KHR 1 0" for name in needed}
    assert len(within) == len(alone)


def test_the_layer_is_inert_unless_wr_capture_turns_it_on(tmp_path):
    accounts = []
    for stack in [layers.STRICT], [WAYRENDER, layers.STRICT]:
        env = {**layers.strict({}, tmp_path / "account.json", False), **layers.stack(*stack)}
        result = run(SCENARIO, "frames", env={**env, "VK_LOADER_DEBUG": "layer"}, cwd=tmp_path)
        accounts.append((result.stdout, (tmp_path / "account.json").read_text()))
    assert WAYRENDER[0] in result.stderr.partition("vkCreateDevice layer callstack")[2]
    assert accounts[0] == accounts[1]
    assert [path.name for path in tmp_path.iterdir()] == ["account.json"]


def test_signal_handlers_and_masks_are_the_programs_own(exact):
    assert set(reported(exact("host", validate=False).result)) == {"handled", "blocked"}


@needs_plain_layer
def test_the_layer_brings_no_symbols_or_libraries_into_the_program():
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", LIBRARY).stdout.split()
    assert exported and all(name.startswith("vk") for name in exported)
    dynamic = run("readelf", "--dynamic", LIBRARY).stdout
    assert set(re.findall(r"NEEDED.*\[(lib\w+)", dynamic)) <= {"libc", "libm"}
    assert "NODELETE" in dynamic
