"""--dump keeps what a dispatch read and wrote. Synchronization validation runs beneath every capture here."""

import struct

import pytest

from harness import SCENARIO, run

BLUE, RED = bytes([0, 0, 255, 255]), bytes([255, 0, 0, 255])
PAINTED = BLUE * 12 + RED * 4
FIRST_WORDS = {"0.0": 64, "0.2": 192, "0.3": 256}


def written(taken, path, binding, *options):
    [work] = {dump["work"] for dump in taken.inspect("dump")["dumps"]}
    run("wr-inspect", "dump", taken.path, work, "--binding", binding, *options, "--force", "-o", path)
    return path.read_bytes()


def words_after(frames, first):
    return struct.pack("8I", *(first + at + (1000 * frames if at < 4 else 0) for at in range(8)))


def output_of(capture, fault):
    taken = capture(f"chain {fault}", "--dump", "consume")
    given, output = taken.inspect("dump")["dumps"]
    assert (given["written"], given["min"], given["max"]) == (False, 0.5, 8)
    assert (output["pipeline"]["name"], output["scope"], output["work"]) == ("consume", ["use"], 1)
    table = run("wr-inspect", "dump", taken.path, "--format", "table").stdout
    return [output[key] for key in ("zero", "nan", "infinite", "changed")], table


@pytest.mark.parametrize("how", ["", "secondary", "split", "reuse", "secondary reuse"])
def test_right_output_draws_no_remark(capture, how):
    counts, table = output_of(capture, how)
    assert counts == [0, 0, 0, 16]
    assert not any(words in table for words in ("all zero", "has NaN", "changed none"))


def test_a_dispatch_that_wrote_nothing_is_plain_to_see(capture):
    counts, table = output_of(capture, "zero")
    assert counts == [16, 0, 0, 0] and "all zero" in table and "Work 1 changed none" in table


def test_nan_and_infinity_are_counted(capture):
    counts, table = output_of(capture, "nan")
    assert counts == [0, 1, 15, 16] and "has NaN" in table


@pytest.mark.parametrize("how, frames, earlier", [("", "0..", 0), ("push", "0..", 0), ("reuse", "0..", 0),
                                                  ("", "2", 2), ("reuse", "2..", 2), ("push reuse", "3", 3)])
def test_every_kind_of_storage_is_kept_exactly(capture, tmp_path, how, frames, earlier):
    taken = capture(f"stores {how}", "--dump", "keep", "--frames", frames)
    assert taken.result.stdout == run(SCENARIO, "stores").stdout
    out = tmp_path / "out.bin"
    for binding, first in FIRST_WORDS.items():
        assert written(taken, out, binding, "--when", "before") == words_after(earlier, first)
        assert written(taken, out, binding) == words_after(earlier + 1, first)
    assert written(taken, out, "0.4", "--when", "before") == (PAINTED if earlier else BLUE * 16)
    assert written(taken, out, "0.4") == PAINTED
    assert "dump" in taken.instrumentation["disturbed_by"]


def test_a_picture_stacks_the_layers_of_the_views_mip(capture, tmp_path):
    taken = capture("stores", "--dump", "store")
    image = taken.inspect("dump")["dumps"][-1]
    assert (image["extent"], image["format"]) == ([4, 2, 2], "VK_FORMAT_R8G8B8A8_UNORM")
    (tmp_path / "in.png").write_bytes(png := written(taken, tmp_path / "out.png", "0.4"))
    assert struct.unpack(">2I", png[16:24]) == (4, 4)
    run("ffmpeg", "-i", tmp_path / "in.png", "-f", "rawvideo", "-pix_fmt", "rgba", tmp_path / "out.raw")
    assert (tmp_path / "out.raw").read_bytes() == PAINTED


def test_what_is_past_the_limit_is_listed_with_its_reason(capture, tmp_path):
    taken = capture("stores", "--dump", "store", "--dump-limit", "32")
    *buffers, image = taken.inspect("dump")["dumps"]
    assert [dump["changed"] for dump in buffers] == [4, 4, 4]
    assert (image["size"], image["zero"], image["unavailable"]["zero"]) == (64, None, "too_large")
    refused = run("wr-inspect", "dump", taken.path, image["work"], "--binding", "0.4", "-o", tmp_path / "x", status=2)
    assert "--dump-limit" in refused.stderr


def test_each_pattern_keeps_its_first_dispatch(capture):
    taken = capture("chain", "--dump", "*", "--dump", "use", "--dump", "prod*")
    assert [dump["work"] for dump in taken.inspect("dump")["dumps"]] == [0, 0, 1, 1]


@pytest.mark.parametrize("options", ["--pipeline produce", "--sample 2 --frames 1..2", "--timing isolated"])
def test_a_dump_does_not_depend_on_what_is_timed(capture, options):
    taken = capture("chain", "--dump", "consume", *options.split())
    assert [dump["max"] for dump in taken.inspect("dump")["dumps"]] == [8, 8]


def test_a_pattern_that_matches_nothing_is_reported(capture):
    taken = capture("chain", "--dump", "consumer")
    assert "--dump 'consumer' matched no dispatch" in taken.result.stderr and "'consume'" in taken.result.stderr
    assert "no dumps" in run("wr-inspect", "dump", taken.path, status=2).stderr


def reach(capture, scenario):
    """What changed in each dumped resource, or why that is unknown, and the table."""
    taken = capture(scenario, "--dump", "*")
    assert taken.result.stdout == run(SCENARIO, *scenario.split()).stdout
    rows = {(dump["set"], dump["binding"], dump["element"]): dump for dump in taken.inspect("dump")["dumps"]}
    assert "changed none" not in run("wr-inspect", "dump", taken.path, "--format", "table").stdout
    return {slot: dump["unavailable"].get("changed", dump["changed"]) for slot, dump in rows.items()}


@pytest.mark.parametrize("how", ["shader=far-element", "shader=element", "shader=far-element partial",
                                 "shader=element partial", "shader=element after-bind"])
def test_only_the_element_that_the_shader_names_is_touched(capture, how):
    assert reach(capture, f"elements {how}") == {(0, 0, 100): 1}


@pytest.mark.parametrize("how", ["", "partial"])
def test_a_computed_index_keeps_every_element_even_one_that_is_freed(capture, how):
    assert reach(capture, f"elements shader=any-element {how}") == {(0, 0, at): int(at == 100) for at in range(128)}


@pytest.mark.parametrize("scenario, expected", [
    ("elements shader=element after-bind replace", {(0, 0, 100): "update_after_bind"}),
    ("elements shader=element after-bind unwritten", {(0, 0, 0): "update_after_bind"}),
    ("other-layout", {(0, 0, 0): 1, (0, 1, 0): "not_used"}),
    ("other-layout partial", {(0, 0, 0): 1, (0, 1, 0): "may_be_unused"}),
    ("mutable-output", {(0, 0, 0): 1}),
])
def test_a_dump_says_what_it_did_not_look_at(capture, scenario, expected):
    assert reach(capture, scenario) == expected


def test_an_element_in_another_layout_is_left_alone(capture):
    # Validation blames the program itself, since it can't tell which element the shader uses.
    used, other = capture("other-element-layout", "--dump", "reach", validate=False).inspect("dump")["dumps"]
    assert used["changed"] > 0 and other["unavailable"]["changed"] == "may_be_unused"


@pytest.mark.parametrize("how, changed", [("", 4), ("linked", 1)])
def test_writes_through_addresses_are_seen(capture, how, changed):
    assert sorted(count for slot, count in reach(capture, f"addresses {how}").items()
                  if slot[0] is None) == [0, changed]


def test_a_buffer_with_an_address_that_is_too_large_is_not_called_unchanged(capture, tmp_path):
    taken = capture("addresses", "--dump", "follow", "--dump-limit", "16")
    rows = {dump["size"]: dump for dump in taken.inspect("dump")["dumps"] if dump["address"]}
    assert (rows[32]["unavailable"]["changed"], rows[16]["changed"]) == ("too_large", 4)
    assert written(taken, tmp_path / "out", f"address.{rows[16]['binding']}") == struct.pack("4I", 12, 13, 14, 15)


def test_a_view_of_blocks_has_its_own_size(capture):
    [dump] = capture("block-view", "--dump", "reach").inspect("dump")["dumps"]
    assert (dump["extent"], dump["size"], dump["min"], dump["max"]) == ([4, 4, 1], 128, 7, 7)


def test_an_imageless_framebuffer_stays_valid_and_its_draw_is_not_dumped(capture):
    taken = capture("imageless-storage", "--dump", "paint")
    assert "draws can't be dumped" in taken.result.stderr
    assert "draws can't be dumped" in run("wr-inspect", "dump", taken.path, status=2).stderr
