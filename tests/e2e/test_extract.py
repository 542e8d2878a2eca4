"""--extract keeps all that a dispatch needs, and wr-replay gets the program's output from it."""

import struct

import pytest

from harness import SCENARIO, needs_plain_layer, reported, run
from replays import read_npy, refusal, replay
from test_real_programs import FFMPEG


def assert_replays(path, *options):
    result = replay(path, *options)
    assert result["original"]["output"] == {"match": "exact", "varies": False, "with_inverted_outputs": False,
                                            "overruns": [],
                                            "resources": []}
    assert result["original"]["median_ns"] > 0 and "variant" not in result
    return result


@pytest.mark.parametrize("how, first", [("", 0), ("memory", 0), ("indirect", 0), ("base", 4)])
def test_every_kind_of_input_comes_along(capture, tmp_path, how, first):
    taken = capture(f"inputs {how}", "--extract", "gather")
    assert taken.result.stdout == run(SCENARIO, "inputs", how).stdout
    result = assert_replays(taken.path, "--save", tmp_path)
    assert (result["original"]["groups"], result["kernel"]["indirect"]) == ([2, 1, 1], how == "indirect")
    values = read_npy(tmp_path / "0.0.npy")[2]
    for at in range(first, first + 8):
        sampled = [10, 0, 0, 0] if at % 3 == 0 else [0, 0, 10, 0]
        assert values[4 * at:4 * at + 4] == [channel + 1 + 100 + at + 0.5 for channel in sampled]


def test_only_bound_ranges_are_stored_and_the_user_is_told(capture):
    taken = capture("inputs", "--extract", "gather", "--quiet")
    # 512 bytes of results, three levels, a depth image, a table and a scale, although the first buffer has 1 MiB.
    assert f"{(512 + 84 + 1024 + 64 + 16) / 1024:.2f} KiB" in taken.result.stderr
    assert "holds the program's own data" in taken.result.stderr


@pytest.mark.parametrize("how", ["", "push", "reuse"])
def test_storage_of_every_kind_is_restored_before_each_run(capture, how):
    taken = capture(f"stores {how}", "--extract", "keep#2")
    assert_replays(taken.path)
    assert [dump["changed"] for dump in taken.inspect("dump")["dumps"]] == [4, 4, 4, 0]
    assert "extract" in taken.instrumentation["disturbed_by"] and len(taken.of_kind("dispatch")) == 4


@pytest.mark.parametrize("how", ["", "reuse", "ahead", "secondary", "secondary reuse", "secondary ahead"])
def test_the_nth_dispatch_is_counted_as_it_is_submitted(capture, how):
    taken = capture(f"ordinals {how}", *(f"--extract=count#{ordinal}" for ordinal in (0, 4, 8, 9)))
    assert [dump["max"] for dump in taken.inspect("dump", "--when", "before")["dumps"]] == [0, 4, 8, 9]
    assert "warning: --extract" not in taken.result.stderr and reported(taken.result) == {"groups": 12}
    assert assert_replays(taken.path, "--extract", "count#8")["kernel"]["work"] == 8
    assert "0 (count), 1 (count)" in refusal(taken.path)


def test_another_order_of_submission_is_followed_or_named(capture):
    taken = capture("ordinals reversed", "--extract", "count#1", "--extract", "count#5")
    assert [dump["max"] for dump in taken.inspect("dump", "--when", "before")["dumps"]] == [1, 8]
    assert "kept dispatch #8 in place of #5" in taken.result.stderr


def test_counting_starts_with_the_recorded_frames(capture):
    taken = capture("ordinals", "--extract", "count#1", "--frames", "2..")
    assert [dump["max"] for dump in taken.inspect("dump", "--when", "before")["dumps"]] == [7]


@pytest.mark.parametrize("how, word", [("", 14), ("linked", 10)])
def test_buffers_are_followed_by_address_and_no_others_are_stored(capture, tmp_path, how, word):
    taken = capture(f"addresses {how}", "--extract", "follow")
    assert reported(taken.result) == {"word": word}
    assert sorted(dump["size"] for dump in taken.inspect("dump")["dumps"] if dump["set"] is None) == [16, 32]
    assert_replays(taken.path, "--save", tmp_path)
    [written] = [path for path in tmp_path.glob("address.*") if path.stat().st_size % 32 == 16]
    assert struct.unpack("4I", written.read_bytes()[-16:])[2] == word


@pytest.mark.parametrize("scenario", ["elements shader=far-element", "elements shader=element partial",
                                      "elements shader=any-element partial", "elements shader=element after-bind",
                                      "other-layout", "mutable-output", "block-view"])
def test_what_the_shader_can_reach_is_enough(capture, scenario):
    assert_replays(capture(scenario, "--extract", "reach").path)


@pytest.mark.parametrize("scenario, options, named", [
    ("unextractable multisampled", "", "binding 0.1 is a multisampled image"),
    ("unextractable sparse", "", "binding 0.0 is a sparse buffer"),
    ("unextractable structure", "", "binding 0.1 is an acceleration structure"),
    ("other-layout partial", "", "binding 0.1 is a partially bound image"),
    ("elements shader=element after-bind replace", "", "changed its descriptors after recording"),
    ("tunable", "--extract-limit 3071", "more than --extract-limit allows"),
    ("addresses", "--extract-limit 20", "--extract-limit has no room"),
    ("tunable points=65536", "--budget 4MiB", "--budget"),
])
def test_what_cannot_be_extracted_is_named_and_never_replayed(capture, scenario, options, named):
    taken = capture(scenario, "--extract", "*", "--quiet", *options.split())
    assert named in taken.result.stderr and "own data" not in taken.result.stderr
    assert named in refusal(taken.path)


@pytest.mark.parametrize("scenario, pattern, told", [("tunable", "wiegh", "nearest: 'weigh'"),
                                                     ("tunable", "weigh#3", "no finished dispatch #3"),
                                                     ("imageless-storage", "paint", "only dispatches")])
def test_a_pattern_without_a_dispatch_is_explained(capture, scenario, pattern, told):
    taken = capture(scenario, "--extract", pattern)
    assert told in taken.result.stderr and "holds no extract" in refusal(taken.path)


@pytest.mark.parametrize("options", ["--extract #1", "--extract a --timing batch", "--count --timing clock",
                                     "--count --validate core", "--count --printf"])
def test_options_that_cannot_work_are_refused_before_the_program_starts(options):
    assert run("wr-capture", *options.split(), "--", "echo", "ran", status=125).stdout == ""


@needs_plain_layer
def test_every_pipeline_of_ffmpeg_replays(capture):
    small = [word.replace("320x240", "64x48").replace("d=1", "d=0.1") for word in FFMPEG]
    taken = capture(small, *(f"--extract=*#{ordinal}" for ordinal in range(3)), validate=False)
    assert len({assert_replays(taken.path, "--extract", index)["kernel"]["name"] for index in range(3)}) == 3
