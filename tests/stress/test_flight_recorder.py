"""The flight recorder's memory and disk stay flat over ten million dispatches. Only ./dev stress runs this."""

import contextlib
import os
import statistics
import subprocess
from pathlib import Path

import harness
from running import frames_of, left_behind, server

MIB = 1 << 20
FRAMES = 10_000
DISPATCHES_IN_FRAME = 1000
STEP = 50


def resident_mib(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / MIB


def disk_mib(folder):
    blocks = 0
    for path in [*folder.rglob("*")]:
        with contextlib.suppress(FileNotFoundError):  # The ring has moved on.
            blocks += path.stat().st_blocks
    return blocks * 512 / MIB


def processor_seconds(pid):
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def early_and_late(series):
    fifth = len(series) // 5
    return series[:fifth], series[-fifth:]


def steady_growth(series):
    """Over the whole run. A leak shows in every tenth, and a bounded table that a burst enlarges only in a few."""
    tenth = len(series) // 10
    peaks = [max(series[:end]) for end in range(tenth, len(series) + 1, tenth)]
    return 10 * statistics.median(after - before for before, after in zip(peaks, peaks[1:]))


def test_the_ring_stays_flat_while_pipelines_and_labels_come_and_go(tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "TIMEOUT_S", 1800)
    # With a condition, wr-capture also reads every frame.
    with server(tmp_path, "--keep-last", 200, "--save-when", "gpu>1h", stage=None) as program:
        sizes, top_seconds = [], []
        with subprocess.Popen(harness.command_line("wr-top"), env=harness.environment(program.env),
                              stdout=subprocess.DEVNULL) as top:
            try:
                for _ in range(FRAMES // STEP):
                    program.do(f"churn {STEP} {DISPATCHES_IN_FRAME}")
                    sizes.append([*map(resident_mib, (program.pid, program.process.pid, top.pid)), disk_mib(tmp_path)])
                    top_seconds.append(processor_seconds(top.pid))
                assert top.poll() is None
            finally:
                top.terminate()
        taken = program.save()
        assert program.end().returncode == 0

    # Lavapipe itself keeps about 300 bytes of each pipeline, which is 3 MiB here.
    limits = {"The program's memory": 6, "wr-capture's memory": 3, "wr-top's memory": 3, "The disk": 3}
    for (name, limit), series in zip(limits.items(), zip(*sizes)):
        early, late = map(max, early_and_late(series))
        print(f"\n{name} peaks at {early:.1f} MiB in the first fifth and {late:.1f} MiB in the last, "
              f"with a steady growth of {steady_growth(series):.1f} MiB.")
        assert steady_growth(series) < limit and late - early < 32
    early, late = (part[-1] - part[0] for part in early_and_late(top_seconds))
    print(f"\nwr-top computes for {early:.2f} s in the first fifth, and {late:.2f} s in the last.")
    assert late < 2 * early

    frames = range(FRAMES - 200, FRAMES)
    assert frames_of(taken) == list(frames)
    assert taken.counts("dispatches", "timed") == (200 * DISPATCHES_IN_FRAME,) * 2
    assert not any(taken.summary["losses"].values())
    assert {row["name"] for row in taken.inspect("pipelines")["pipelines"]} == {f"kernel {frame}" for frame in frames}
    assert left_behind(tmp_path) == []
