"""Every command that does work is timed, so that none is charged to its neighbour."""

import re

from harness import CURRENT_DRIVER, ROOT, VULKAN_PREFIX, reported, run
from state import state, value

HOOKS = ROOT / "src" / "layer" / "hooks"
REGISTRY = VULKAN_PREFIX / "share" / "vulkan" / "registry" / "vk.xml"


def commands(text):
    return set(re.findall(r"^WR_OTHER\((\w+)", text, re.MULTILINE))


KEPT = commands((HOOKS / "other_commands.inc").read_text())


def test_every_action_command_of_the_installed_registry_is_hooked():
    unnamed = commands(run(HOOKS / "generate-other-commands", REGISTRY).stdout)
    assert "CmdCuLaunchKernelNVX" in unnamed
    assert unnamed <= KEPT, "run generate-other-commands"


def test_no_command_is_hooked_as_work_twice():
    sources = "".join(path.read_text() for path in HOOKS.glob("*.cpp"))
    assert [name for name in KEPT if re.search(rf"\b{name}\b", sources)] == []


def test_a_command_that_the_layer_knows_only_by_name_has_its_own_time(exact):
    taken = exact("foreign-launch", validate=False, extensions="VK_NVX_binary_import")
    assert [(item["kind"], item["command"]) for item in taken.work][1] == ("other", "vkCmdCuLaunchKernelNVX")
    assert (taken.times(), taken.counts("dispatches", "others")) == ([2, 7, 3], (2, 1))
    assert taken.inspect("detail", 1)["work"]["duration_ns"] == 7000
    assert taken.range()["total"]["total_ns"] == 12000


def test_commands_that_take_addresses_are_work_with_arguments(capture):
    # The validation layer is older than the extension.
    taken = capture("address-commands", "--indirect", validate=False)
    assert reported(taken.result) == {"groups": 5, "filled": 4}
    assert [item["kind"] for item in taken.work] == ["transfer", "dispatch", "pass", "draw", "draw", "pass"]
    assert all(item["duration_ns"] is not None for item in taken.work)
    assert taken.work[1]["groups"] == [5, 1, 1]
    assert [item["vertices"] for item in taken.of_kind("draw")] == [6, 9]
    assert taken.summary["devices"][0]["untracked_extensions"] == []


def test_a_dispatch_by_address_times_itself(capture):
    taken = capture("address-commands", validate=False)
    assert (reported(taken.result)["groups"], taken.work[1]["timed_by"]) == (5, "clock")


def test_generated_commands_keep_the_bound_pipeline_and_sets(capture):
    # The scenario's scratch buffer lacks a usage that the oldest headers can't name.
    taken = capture("generated-commands", validate=False)
    assert (reported(taken.result), taken.pipelines()) == ({"groups": 4}, ["kernel"] * 2)
    for label in ("generated", "plain"):
        assert state(taken, label)["bindings"][0]["buffer"]["name"] == "total"
        assert state(taken, label)["push_constants"]["hex"] == "07000000"


def test_constants_that_generated_commands_push_are_unavailable(capture):
    taken = capture("generated-commands push", validate=False)
    assert value(state(taken, "generated"), "push_constants") == "(indirect)"
    assert state(taken, "generated")["bindings"][0]["buffer"]["name"] == "total"


def test_a_conditional_clear_is_marked_and_a_fill_is_not(capture):
    taken = capture("conditional-clear")
    assert [item["command"] for item in taken.work if item.get("conditional")] == ["vkCmdClearAttachments"]


def test_arguments_that_a_later_subpass_could_rewrite_are_unavailable(capture):
    taken = capture("indirect-subpasses", "--indirect")
    assert [value(item, "vertices") for item in taken.of_kind("draw")] == ["(may_be_rewritten)", 9]


def test_the_layer_offers_frame_boundaries_on_any_driver(capture):
    # The old validation layer does not know this extension.
    taken = capture("steps frame-boundary", validate=CURRENT_DRIVER)
    assert (taken.counts("frames"), taken.instrumentation["frame_boundary"]) == ((4,), "extension")


def test_each_mark_in_one_submit_call_ends_a_frame(capture):
    taken = capture("steps frame-boundary in-one-call", validate=CURRENT_DRIVER)
    assert [item["frame"] for item in taken.work] == [0, 1, 2, 3] and "groups 20" in taken.result.stdout


def test_marks_on_sparse_binds_end_frames(capture):
    taken = capture("steps frame-boundary on-binds", validate=CURRENT_DRIVER)
    # Until the first mark, a wait ends a frame.
    assert [item["frame"] for item in taken.work] == [0, 1, 2, 2, 3, 3, 4, 4]


def test_marks_on_presents_end_frames(capture):
    taken = capture("marked-presents", validate=False)
    assert [item["frame"] for item in taken.work] == [0, 0, 0, 1, 1, 1]
    assert capture("marked-presents", "--frame-boundary", "present", validate=False).counts("frames") == (6,)
