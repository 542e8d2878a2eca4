"""Valid programs that destroy or change something later than the layer might expect."""

import pytest

from harness import CURRENT_DRIVER, reported
from replays import refusal, replay
from state import state, value


@pytest.mark.parametrize("options, timed_by", [([], "clock"), (["--count"], "timestamp")])
def test_a_layout_may_be_destroyed_while_its_sets_are_bound(capture, options, timed_by):
    taken = capture("layout-destroyed rounds=6", *options)
    assert reported(taken.result) == {"groups": 6}
    assert [item["timed_by"] for item in taken.of_kind("dispatch")] == [timed_by] * 6


def buffer_of(taken, label):
    found = value(state(taken, label)["bindings"][0], "buffer")
    return found if isinstance(found, str) else found["name"]


def test_a_descriptor_that_the_host_may_write_after_the_submit_is_unknown_until_then(capture):
    taken = capture("late-descriptor")
    assert (buffer_of(taken, "changed"), buffer_of(taken, "afterwards")) == ("(descriptor_buffer)", "late")


def test_a_descriptor_that_a_transfer_writes_through_an_alias_is_unknown(capture):
    assert buffer_of(capture("late-descriptor alias"), "changed") == "(descriptor_buffer)"


def changes(taken):
    return sorted(str(dump["unavailable"].get("changed", dump["changed"])) for dump in taken.inspect("dump")["dumps"])


def test_an_address_in_two_words_is_followed_and_no_allocator_is_called_late(capture):
    taken = capture("address-table", "--extract", "follow")
    assert reported(taken.result) == {"word": 7} and changes(taken)[-1] == "1"
    assert replay(taken.path)["original"]["output"]["match"] == "exact"


def test_a_buffer_that_is_made_after_recording_is_not_called_unchanged(capture):
    taken = capture("address-table late", "--extract", "follow")
    assert reported(taken.result) == {"word": 7} and changes(taken)[-1] == "untracked"
    assert "made after recording" in refusal(taken.path)


def test_a_copy_of_arguments_comes_before_what_the_pass_orders_after_their_use(capture):
    # The old validation layer takes the program's own fill for a hazard.
    taken = capture("arguments-refilled", "--indirect", validate=CURRENT_DRIVER)
    assert [item["vertices"] for item in taken.of_kind("draw")] == [6]
