"""Every way to fill and bind a descriptor set. fixtures/scenarios/state_binding.cpp says which slice goes where."""

import json

import pytest

from harness import needs_plain_layer, reported, run
from state import place, slices, state, states, value, values

UNSET = "(not_set)"
DISTURBED = "(disturbed)"


@pytest.fixture(scope="module")
def written(capture):
    return capture("state-writes")


@pytest.fixture(scope="module")
def disturbed(capture):
    return capture("state-disturbed")


@pytest.mark.parametrize("label, held", [
    ("plain", {"0.0[0..1]": UNSET, "0.1[0]": 1, "0.1[1]": 4, "0.2[0]": UNSET, "0.3[0]": 3}),
    ("rolled over", {"0.0[0]": UNSET, "0.0[1]": 1, "0.1[0]": 2, "0.1[1]": 3, "0.2[0]": 4, "0.3[0]": 5}),
    ("copied", {"0.0[0]": 32, "0.0[1]": UNSET, "0.1[0]": 31, "0.1[1]": 32, "0.2[0]": 33, "0.3[0]": UNSET}),
    ("template", {"0.0[0]": UNSET, "0.0[1]": 10, "0.1[0]": 12, "0.1[1]": 14, "0.2[0]": UNSET, "0.3[0]": 20}),
    ("dynamic offsets", {"0.1[0]": 11, "0.1[1]": 22, "0.2[0]": 3, "0.7[0]": 34, "1.0[0]": 45}),
    ("other offsets", {"0.1[0]": 1, "0.1[1]": 2, "0.2[0]": 3, "0.7[0]": 14, "1.0[0]": 45}),
])
def test_writes_copies_templates_and_dynamic_offsets(written, label, held):
    assert slices(state(written, label)) == held


@pytest.mark.parametrize("commands", ["", "maintenance6", "1.4"])
def test_pushed_descriptors_add_up(capture, commands):
    # Validation 1.4.341 rejects the handles in 1.4's own spelling of a pushed template, with or without Wayrender.
    taken = capture(f"state-pushes {commands}", validate=commands != "1.4")
    pushed = state(taken, "pushed")
    assert slices(pushed) == {"0.0[0]": 9, "1.0[0]": 1, "1.0[1]": 2, "1.0[2..3]": UNSET, "1.3[0]": UNSET}
    assert [row["pushed"] for row in pushed["sets"]] == [False, True]
    assert pushed["push_constants"]["hex"] == "????????01020304"
    assert [list(slices(state(taken, label)).values()) for label in ("added", "template", "last")] == [
        [9, 1, 5, 6, UNSET, UNSET], [9, 1, 10, 12, 14, 20], [9, 1, 10, 12, 14, 21]]


@pytest.mark.parametrize("label, held, pushed", [
    ("nothing bound", [UNSET] * 3, UNSET),
    ("undisturbed", [1, 2, 3], "01000000"),
    ("above", [1, 5, DISTURBED], "01000000"),
    ("below", [1, DISTURBED, 7], "01000000"),
    ("other ranges", [DISTURBED], DISTURBED),
    ("partly pushed over", [], "????????0500000003000000"),
    ("in a secondary", [UNSET] * 3, UNSET),
    ("after a secondary", [UNSET] * 3, UNSET),
])
def test_what_disturbs_sets_and_push_constants(disturbed, label, held, pushed):
    compute = state(disturbed, label)
    assert list(slices(compute).values()) == held
    assert (value(compute["push_constants"], "hex") if compute["push_constants"]
            else value(compute, "push_constants")) == pushed


def test_objects_that_are_renamed_destroyed_and_replaced(capture):
    # Validation would give every object a handle of its own.
    taken = capture("state-lifetimes", validate=False)

    def held(label):
        return [values(row["buffer"], "name", "size") if row["buffer"] else value(row, "buffer")
                for row in state(taken, label)["bindings"]]

    young = ["(unnamed)", 200]
    assert [held(label) for label in ("alive", "renamed", "destroyed", "successor", "freed", "reset")] == [
        [["old", 100], UNSET], [["renamed", 100], UNSET], ["(destroyed)", UNSET], ["(destroyed)", young],
        [young, UNSET], [UNSET]]


def test_bindings_that_change_between_two_submissions_of_one_command_buffer(capture):
    taken = capture("state-after-bind")
    assert reported(taken.result) == {"first": 7, "second": 7}, "the GPU wrote to slice 1, and then to slice 2"
    assert [slices(each) for each in states(taken, "twice")] == [
        {"0.0[0]": 1, "0.1[0..99]": UNSET, "0.1[100]": 10, "0.1[101..298]": UNSET, "0.1[299]": "(null_descriptor)"},
        {"0.0[0]": 2, "0.1[0..99]": UNSET, "0.1[100]": 10, "0.1[101..199]": UNSET, "0.1[200]": 20,
         "0.1[201..298]": UNSET, "0.1[299]": 1}]


def test_a_mutable_descriptor_has_the_type_that_was_written_last(capture):
    compute = state(capture("state-mutable"), "mutable")
    assert slices(compute) == {"0.0[0]": 1, "0.0[1]": 3}
    assert [row["type"] for row in compute["bindings"]] == [
        "VK_DESCRIPTOR_TYPE_STORAGE_BUFFER", "VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER"]


def test_descriptor_buffers_give_their_places(capture):
    taken = capture("state-descriptor-buffers")
    address = reported(taken.result)

    def places(compute):
        return [(int(bound["address"], 16), bound["offset"], bound["buffer"]["name"]) if bound else None
                for bound in (row.get("descriptor_buffer") for row in compute["sets"])]

    first, rebound = state(taken, "offsets"), state(taken, "rebound")
    assert places(first) == [(address["heap"], 512, "heap"), (address["heap"], 1024, "heap")]
    assert list(slices(first).values()) == ["(not_set)"] * 2
    assert places(rebound) == [None, (address["other"], 512, "other")], "binding a buffer undoes the offsets into it"
    assert list(slices(rebound).values()) == [DISTURBED, "(not_set)"]


def test_a_descriptor_heap_is_untracked_and_shows_nothing_stale(capture):
    taken = capture("state-descriptor-heap")
    assert values(state(taken, "heap"), "bindings", "push_constants", "local_size") == [
        "(untracked)", "(untracked)", [1, 1, 1]]
    assert taken.warns_of("VK_EXT_descriptor_heap")
    assert not any(taken.summary["losses"].values())


def test_fields_that_vulkan_ignores_may_hold_garbage(capture):
    # The validation layer follows some of these pointers itself.
    taken = capture("state-garbage", validate=False)
    compute = state(taken, "garbage")
    assert slices(compute) == {"0.0[0]": 1, "0.0[1]": 10, "0.0[2]": 12, "0.0[3]": 14, "0.3[0]": 20, "1.0[0]": 1}
    (picture,) = (row for row in compute["bindings"] if "image" in row)
    assert (picture["image"]["name"], "sampler" in picture) == ("image", False)
    absent = "(not_applicable)"
    assert values(state(taken, "discards"), "rasterizer_discard", "viewports", "blend_enables") == [True, absent,
                                                                                                    absent]
    assert values(state(taken, "no depth"), "depth_test", "blend_enables") == [absent, [True]]


class TestBindless:
    """A set of 100,000 descriptors, used by 100 dispatches in each of 100 submissions."""

    CHANGED = (63 * 256, 16)

    @staticmethod
    def take(capture, settings):
        taken = capture(f"state-bindless {settings}", validate=False)
        assert not any(taken.summary["losses"].values())
        return taken

    @staticmethod
    def bindings(taken, work):
        """So many rows would take seconds to hold against the schema."""
        return json.loads(run("wr-inspect", "detail", taken.path, work, "--elements",
                              4000).stdout)["compute"]["bindings"]

    def test_each_submission_sees_the_changes_before_it(self, capture):
        taken = self.take(capture, "changes=100")
        assert taken.counts("dispatches") == (10000,)
        for submission in (0, 3):
            rows = self.bindings(taken, 100 * submission + 99)
            assert [(row["buffer"]["offset"], row["buffer"]["range"]) for row in rows[:-1]] == [
                self.CHANGED if at % 997 == 0 and at <= 997 * submission else (at % 64 * 256, 1 + at // 64 % 251)
                for at in range(4000)]
            assert (place(rows[-1]), value(rows[-1], "buffer")) == ("0.0[4000..99999]", "(not_listed)")

    def test_a_buffer_that_dies_deep_in_the_set_is_not_shown_again(self, capture):
        taken = self.take(capture, "elements=3000 submissions=4 dispatches=1 changes=3 churn")

        def passing(item):
            rows = self.bindings(taken, item["id"])
            return [rows[at]["buffer"]["size"] if rows[at]["buffer"] else value(rows[at], "buffer")
                    for at in (0, 997, 1994)]

        gone = "(destroyed)"
        assert [passing(item) for item in taken.work] == [
            [256, 16384, 16384], [gone, 256, 16384], [gone, gone, 256], [gone] * 3]

    @needs_plain_layer
    @pytest.mark.parametrize("changes", ["changes=100", "changes=100 churn"])
    def test_it_costs_in_proportion_to_its_changes(self, capture, changes):
        once, changing = self.take(capture, "submissions=1"), self.take(capture, changes)
        # A copy for each submission would take 99 times the first file, and 480 MB.
        assert changing.path.stat().st_size - once.path.stat().st_size < 100 * 1024
        assert reported(changing.result)["peak_kib"] - reported(once.result)["peak_kib"] < 16 * 1024
