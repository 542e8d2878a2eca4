"""wr-view's command line. tests/viewer drives its widgets."""

import struct

import pytest

from harness import BIN, ROOT, run

needs_viewer = pytest.mark.skipif(not (BIN / "wr-view").exists(), reason="this build has no Qt")
NO_DISPLAY = {"DISPLAY": "", "WAYLAND_DISPLAY": "", "QT_QPA_PLATFORM": ""}


@pytest.fixture(scope="module")
def demo(capture):
    return capture(["wr-demo", "--frames", "3", "--size", "32x16"], "--dump", "fractal").path


def screenshot(path, *args, env=None):
    assert run("wr-view", *args, "--screenshot", path, "--force", env={**NO_DISPLAY, **(env or {})}).stdout == ""
    return path.read_bytes()


def size_of(png):
    assert png.startswith(b"\x89PNG")
    return struct.unpack(">II", png[16:24])


def test_no_other_tool_needs_qt():
    for main in (ROOT / "tools").glob("wr-*.cpp"):
        libraries = run("ldd", BIN / main.stem).stdout
        assert "libc.so" in libraries and "Qt" not in libraries


@needs_viewer
def test_a_screenshot_needs_no_display_and_follows_size_and_scale(demo, tmp_path):
    path = tmp_path / "shot.png"
    assert size_of(screenshot(path, demo, "--size", "1200x700")) == (1200, 700)
    assert size_of(screenshot(path, demo, "--size", "1200x700", env={"QT_SCALE_FACTOR": "2"})) == (2400, 1400)


@needs_viewer
def test_each_option_changes_the_picture_and_nothing_else_does(demo, tmp_path):
    panels = ["comparison", "findings", "messages", "summary", "shader", "work-messages", "work-findings", "dumps"]
    variants = [[], [demo], ["--frames", "1"], ["--work", "2"], ["--theme", "dark"], *(["--panel", p] for p in panels)]
    pictures = [screenshot(tmp_path / "shot.png", demo, *variant) for variant in variants]
    assert len(set(pictures)) == len(variants)
    assert screenshot(tmp_path / "shot.png", demo) == pictures[0]


@needs_viewer
def test_what_cannot_be_done_is_refused_with_its_cause(demo, tmp_path):
    shot, text = tmp_path / "shot.png", tmp_path / "notes.txt"
    text.write_text("kept")
    for args, cause in [([demo], "there is no display"),
                        (["--screenshot", shot], "needs a FILE"),
                        ([text, "--screenshot", shot], "notes.txt"),
                        ([demo, text, "--screenshot", shot], "notes.txt"),
                        ([demo, text, "--panel", "summary", "--screenshot", shot], "notes.txt"),
                        ([demo, "--frames", "7..", "--screenshot", shot], "0..2"),
                        ([demo, "--frame-boundary", "pipeline:blurr", "--screenshot", shot], "nearest: 'blur'"),
                        ([demo, "--work", "999", "--screenshot", shot], "999"),
                        ([demo, "--size", "wide", "--screenshot", shot], "WxH"),
                        ([demo, "--screenshot", text], "--force")]:
        assert cause in run("wr-view", *args, status=2, env=NO_DISPLAY).stderr
    assert (shot.exists(), text.read_text()) == (False, "kept")
