"""The readers' costs on captures with very many or very long names, at the usual size and at ten times that."""

import subprocess
from pathlib import Path

import pytest

from harness import BIN, BUILD, Result, Word, command_line, run, validated

FOLD = ("--rename", r"\d+=N")
SCALES = [1, 10]


def synthesized(path: Path, shape: str, count: int) -> Path:
    with open(path, "wb") as file:
        subprocess.run(command_line("wr-synthesize", BUILD / "bench/shaders/load.comp.spv", shape, count), stdout=file,
                       check=True)
    return path


def within(mib: int, tool: str, *args: Word, status: int = 0) -> Result:
    """A cost that runs away ends in the harness's limit for hangs, so time is printed and not judged."""
    result = run("time", "--quiet", "--format", "%M %U", BIN / tool, *args, status=status)
    kib, seconds = result.stderr.splitlines()[-1].split()
    print(f"\n{tool} {' '.join(Path(str(word)).name for word in args)}: {int(kib) / 1024:.0f} MiB, {seconds} s")
    assert int(kib) / 1024 < mib
    return result


@pytest.mark.parametrize("scale", SCALES)
def test_a_pipeline_name_takes_under_a_kilobyte(tmp_path, scale):
    names = 20_000 * scale
    path = synthesized(tmp_path / f"{names}-names.wrtrace", "names", names)
    limit = 32 + names // 1000
    [row] = validated(within(limit, "wr-range", path, *FOLD).stdout)["groups"]
    assert (row["name"], row["frames"]) == ("step N", names)
    assert validated(within(limit, "wr-inspect", "summary", path).stdout)["counts"]["dispatches"] == names
    assert within(limit, "wr-inspect", "work", path, "--format", "csv").stdout.count("\n") == names + 1


@pytest.mark.parametrize("scale", SCALES)
def test_deep_labels_that_are_new_in_each_frame(tmp_path, scale):
    frames = 500 * scale
    path = synthesized(tmp_path / f"{frames}-frames-of-labels.wrtrace", "labels", frames)
    assert validated(within(64, "wr-inspect", "summary", path).stdout)["counts"]["frames"] == frames
    assert validated(within(64, "wr-range", path).stdout)["total"]["frames"] == frames
    assert len(validated(within(256, "wr-range", path, "--by", "scope", *FOLD).stdout)["groups"]) == 128
    assert "--rename" in within(256, "wr-range", path, "--by", "scope", status=2).stderr
    divided = within(64, "wr-inspect", "summary", path, "--frame-boundary", "scope:* 000 *")
    assert validated(divided.stdout)["counts"]["frames"] == frames


@pytest.mark.parametrize("scale", SCALES)
@pytest.mark.parametrize("rename", [r".*.*\d+ ms=N", "(x+)+y=z"])
def test_a_rename_that_would_backtrack(tmp_path, scale, rename):
    path = synthesized(tmp_path / f"{scale}-frames-of-labels.wrtrace", "labels", scale)
    assert validated(within(64, "wr-range", path, "--rename", rename).stdout)["total"]["frames"] == scale
