"""Only what the user asks for is timed, and the capture says what was done."""

import signal

import pytest

import layers

NO = "not_selected"
SHARED = "shared_interval"


def stamped(taken):
    """The work that a stamp follows directly, in the first execution."""
    steps = layers.program_sequences(taken.account)[0]
    work = [step for step in steps if step != "barrier"]
    return [middle for before, middle, after in zip(work, work[1:], work[2:])
            if before == after == "stamp" and middle.startswith("vkCmd")]


@pytest.fixture(scope="module")
def five(exact):
    """Five captures of one program that executes a command buffer six times."""
    return {"full": exact("unlabelled"),
            "pipeline": exact("unlabelled", "--pipeline", "first"),
            "scope": exact("unlabelled", "--scope", "auto:pass-0"),
            "unmatched": exact("unlabelled", "--pipeline", "frist"),
            "indirect": exact("unlabelled", "--pipeline", "second", "--indirect")}


@pytest.mark.parametrize("name, times, stamps, matched", [
    ("full", [5, 20, 1, 3, 1, 1, 7, 1], 9, []),
    ("pipeline", [5, NO, NO, NO, NO, NO, 7, NO], 4, [12]),
    ("scope", [NO, NO, 1, 3, 1, NO, NO, NO], 4, [18]),
    ("unmatched", [NO] * 8, 0, [0]),
    ("indirect", [NO, 20, NO, NO, NO, NO, NO, 1], 4, [12]),
])
def test_only_selected_work_gets_queries(five, name, times, stamps, matched):
    taken = five[name]
    assert taken.times() == times * 6
    assert taken.instrumentation["timestamps_written"] == stamps * 6
    assert [selector["matched"] for selector in taken.instrumentation["selectors"]] == matched
    assert taken.instrumentation["untimed"].get(NO, 0) == times.count(NO) * 6
    assert "statistics_pools" not in taken.account["totals"]


def test_stamps_enclose_the_selected_work(five):
    assert stamped(five["pipeline"]) == ["vkCmdDispatch:5", "vkCmdDispatch:7"]
    assert stamped(five["scope"]) == ["vkCmdBeginRendering:1", "vkCmdDraw:3", "vkCmdEndRendering:1"]


def test_work_keeps_its_identity_whatever_is_selected(five):
    identities = [[(item["id"], item["scope"], item["pipeline"]) for item in taken.work] for taken in five.values()]
    assert all(identity == identities[0] for identity in identities)


def test_indirect_arguments_are_read_back_on_request(five):
    assert [item["groups"] for item in five["indirect"].work[7::8]] == [[3, 3, 1]] * 6
    assert [item["groups"] for item in five["full"].work[7::8]] == [None] * 6


def test_an_unmatched_selector_is_reported_with_the_nearest_name(five):
    assert five["unmatched"].warns_of("'frist'", "'first'")
    assert "'first'" in five["unmatched"].result.stderr


def test_an_unmatched_selector_survives_a_crash(capture):
    taken = capture("death abort", "--scope", "nowhere", validate=False, status=128 + signal.SIGABRT)
    assert taken.warns_of("'nowhere' matched no work")


def test_unnamed_pipelines_are_selected_by_content(exact):
    second = exact("unlabelled unnamed").work[1]["pipeline"]
    assert second["name"] == "main@" + second["id"][:8]
    for pattern in second["id"], second["name"]:
        assert exact("unlabelled unnamed", "--pipeline", pattern).times("dispatch") == [NO, 20, NO, 1] * 6


@pytest.mark.parametrize("options, times, matched", [
    ("--scope blur", [NO, 20, 30, NO], [2]),
    ("--scope post/blur", [NO, 20, 30, NO], [2]),
    ("--scope post", [NO, 20, 30, 7], [3]),
    ("--scope s*e", [5, NO, NO, NO], [1]),
    ("--scope Blur", [NO] * 4, [0]),
    ("--scope scene --pipeline t?ne", [5, NO, NO, 7], [1, 1]),
    ("--scope post --pipeline blur", [NO, 20, 30, 7], [3, 2]),
])
def test_patterns(exact, options, times, matched):
    taken = exact("frames frames=1", *options.split())
    assert taken.times() == times
    assert [selector["matched"] for selector in taken.instrumentation["selectors"]] == matched


@pytest.mark.parametrize("scenario, scope, inside, costs", [
    ("labels-across", "outer", [True, True, True, False], [2, 3, 5, 7]),
    ("queue-labels", "night", [False, True, False], [2, 2, 2]),
])
def test_a_scope_that_is_known_only_at_submit_is_timed_or_explained(exact, scenario, scope, inside, costs):
    taken = exact(scenario, "--scope", scope)
    for time, selected, cost in zip(taken.times("dispatch"), inside, costs, strict=True):
        assert time in ((cost, "scope_known_late") if selected else (NO,))
    assert taken.instrumentation["selectors"][0]["matched"] == sum(inside)
    assert ("scope_known_late" in taken.times()) == taken.warns_of("scope_known_late")


def test_batches_are_stamped_only_where_the_program_waits(exact):
    taken = exact("overlap", "--timing", "batch")
    assert taken.times() == [5, SHARED, SHARED, 10, SHARED, SHARED, 8] * 3
    twins, mixed = taken.of_kind("batch")[:2]
    assert (twins["pipeline"]["name"], twins["scope"], twins["members"]) == ("left", ["all", "twins"], 2)
    assert (mixed["pipeline"], mixed["scope"]) == (None, ["all"])
    assert [item.get("batch") for item in taken.work[:7]] == [None, 0, 0, None, 3, 3, None]
    assert layers.program_sequences(taken.account)[0] == [
        "stamp", "barrier", "vkCmdDispatch:2", "vkCmdDispatch:3", "stamp", "barrier", "vkCmdDispatch:4",
        "vkCmdDispatch:6", "stamp", "barrier", "vkCmdDispatch:8"]


def test_a_shared_interval_is_never_divided(exact):
    document = exact("overlap", "--timing", "batch").range()
    medians = {group["name"]: group["median_ns"] for group in document["groups"]}
    assert medians == {"left + right": 10000, "left (outside batches)": 5000, "right (outside batches)": 8000,
                       "left": None, "right": None}
    assert document["total"]["median_ns"] == 23000


def test_a_batch_never_holds_unselected_work(exact):
    taken = exact("overlap", "--timing", "batch", "--pipeline", "left")
    assert taken.times() == [5, SHARED, SHARED, "overlaps_unselected", NO, NO] * 3


def test_a_submission_gets_one_interval(exact):
    taken = exact("frames frames=2", "--timing", "submit")
    assert taken.times() == [62, *[SHARED] * 4] * 2
    assert taken.instrumentation["timestamps_written"] == 4
    assert exact("odd-submits", "--timing", "submit").times() == [10, SHARED, SHARED, SHARED]


def test_an_interval_holds_no_wait_for_a_semaphore(exact):
    assert exact("odd-submits waits", "--timing", "submit").times() == [5, SHARED, SHARED, 5]


def test_isolation_puts_a_barrier_between_dispatches(exact):
    taken = exact("overlap", "--timing", "isolated", barrier_ticks=100)
    steps = [step for step in layers.program_sequences(taken.account)[0] if step != "stamp"]
    assert all(before == "barrier" for before, step in zip(steps, steps[1:]) if step.startswith("vkCmdDispatch"))
    assert taken.instrumentation["barriers_added"] == 3 * (steps.count("barrier") - 3)
    assert [int(time) for time in taken.times()] == [2, 3, 4, 6, 8] * 3


def test_isolation_is_only_for_selected_work(exact):
    taken = exact("overlap", "--timing", "isolated", "--scope", "a", barrier_ticks=100)
    assert (taken.times(), taken.instrumentation["barriers_added"]) == ([NO, NO, 4, NO, NO] * 3, 2 * 3)


@pytest.mark.parametrize("options, times", [
    ("--frames 4..5", [5, 6]),
    ("--frames 1..2", [2, 3]),
    ("--sample 4", [1, 2, *["sampled_out"] * 5, 8])])
def test_work_may_be_recorded_a_frame_before_it_runs(exact, options, times):
    assert exact("recorded-ahead", *options.split()).times() == times


def test_sampled_out_frames_get_no_stamps(exact):
    taken = exact("frames frames=7", "--sample", 3)
    assert [frame["gpu_ns"] for frame in taken.frames] == [62000, None, None, None, 62000, None, 62000]
    assert taken.times()[:8] == [5, 20, 30, 7, *["sampled_out"] * 4]
    assert (taken.instrumentation["timestamps_written"], taken.counts("dispatches", "dropped")) == (15, (28, 0))


def test_a_reusable_command_buffer_keeps_its_stamps(exact):
    taken = exact("frames reuse", "--sample", 3)
    assert [frame["gpu_ns"] for frame in taken.frames][::4] == [62000] * 2
    assert taken.instrumentation["reusable_stamped"] == 4 * 5
    assert taken.warns_of("keeps its stamps")


@pytest.mark.parametrize("frames, recorded", [("2..3", [2, 3]), ("4..", [4, 5]), ("..0", [0]), ("3", [3])])
def test_only_the_chosen_frames_are_recorded(exact, frames, recorded):
    taken = exact("frames", "--frames", frames)
    assert [(frame["index"], frame["gpu_ns"]) for frame in taken.frames] == [(index, 62000) for index in recorded]
    assert taken.instrumentation["timestamps_written"] == 5 * len(recorded)
    assert taken.instrumentation["work_outside_frames"] == 4 * (6 - len(recorded))


def test_frames_that_never_come_are_reported(exact):
    assert exact("frames", "--frames", "100..").warns_of("recorded nothing")


def invocations(taken, kind="dispatch", counter="compute_shader_invocations"):
    return [item["statistics"][counter] if item["statistics"] else item["unavailable"]["statistics"]
            for item in taken.of_kind(kind)]


def test_statistics_count_timed_work_only(exact):
    taken = exact("frames frames=2", "--statistics", "--pipeline", "blur")
    assert invocations(taken) == [NO, 80, 120, NO] * 2
    assert (taken.instrumentation["statistics"], taken.instrumentation["statistics_queries"]) == (True, 4)


def test_statistics_survive_push_constants_for_stages_that_have_no_pipeline(capture):
    taken = capture(["wr-demo", "--frames", 1, "--size", "16x8"], "--statistics")
    would_crash = taken.summary["devices"][0]["driver_info"] < "Mesa 23.1"
    assert invocations(taken) == ["unsupported" if would_crash else 128] * 5
    assert taken.warns_of("--statistics counted nothing") == would_crash


def test_statistics_of_draws(exact):
    assert invocations(exact("passes", "--statistics"), "draw", "input_assembly_primitives") == [1] * 7


def test_statistics_are_summed_over_views(exact):
    one, two = invocations(exact("multiview", "--statistics"), "draw", "fragment_shader_invocations")
    assert one >= 3 * 16 * 16 and two == 2 * one


def test_statistics_on_a_queue_without_graphics(exact):
    assert invocations(exact("queues", "--statistics", queues="several")) == [5, 3, 2] * 3


@pytest.mark.parametrize("variant", ["", "secondary"])
def test_statistics_give_way_to_the_programs_own(exact, variant):
    taken = exact(f"own-queries {variant}", "--statistics")
    assert invocations(taken) == [8, "program_query_active", 20]


def test_statistics_are_unavailable_where_the_device_lacks_them(exact):
    taken = exact("frames frames=1", "--statistics", statistics="none")
    assert (invocations(taken), taken.times()) == (["unsupported"] * 4, [5, 20, 30, 7])
    assert not taken.instrumentation["statistics"]
    assert taken.warns_of("--statistics is unavailable")
