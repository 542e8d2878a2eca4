"""No output is lost or mixed with another, whatever else happens to its name while it is written."""

import contextlib
import os
import resource
import shutil
import signal
import stat
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from subprocess import Popen

import pytest

from harness import BIN, SCENARIO, TIMEOUT_S, Capture, Env, Word, run, started

OLD = b"precious" * 1000
# Each prints a line, and then waits for its standard input to end. The first has by then run its five dispatches.
WAITS_AFTER_WORK: list[Word] = [SCENARIO, "death", "pause", "exit"]
WAITS_BEFORE_WORK: list[Word] = ["sh", "-c", 'echo; cat; exec "$0" death exit', SCENARIO]
EIGHT_DISPATCHES: list[Word] = [SCENARIO, "frames", "frames=2"]
EITHER_WAIT = pytest.mark.parametrize("program", [WAITS_BEFORE_WORK, WAITS_AFTER_WORK], ids=["before", "after"])


def names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.iterdir())


def contents(path: Path) -> tuple[str, int]:
    taken = Capture(path)
    return taken.summary["state"], taken.counts("dispatches")[0]


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + TIMEOUT_S
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def wait_for_work(path: Path) -> None:
    wait_until(lambda: run("wr-inspect", path, status=None).returncode == 0 and contents(path)[1] == 5)


@contextlib.contextmanager
def waiting(folder: Path, program: list[Word], *options: Word, env: Env | None = None) -> Iterator[Popen[str]]:
    with started("wr-capture", *options, "--", *program, cwd=folder, env=env) as process:
        assert process.stdout and process.stdout.readline()
        yield process


def finish(process: Popen[str], status: int = 0) -> str:
    """Lets the program go on, and waits for all that hold its streams."""
    _, messages = process.communicate()
    assert process.returncode == status, messages
    return messages


def limit_files_to(size: int) -> Callable[[], None]:
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


def test_an_old_capture_stays_until_the_new_one_ends_and_both_can_be_read(tmp_path: Path) -> None:
    path = tmp_path / "run.wrtrace"
    run("wr-capture", "-o", path, "--", *EIGHT_DISPATCHES)
    path.chmod(0o600)
    with waiting(tmp_path, WAITS_AFTER_WORK, "-o", path, "--force") as process:
        wait_for_work(tmp_path / "run.wrtrace.wr-partial")
        assert contents(path) == ("complete", 8)
        finish(process)
    assert (contents(path), names(tmp_path)) == (("complete", 5), ["run.wrtrace"])
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


@EITHER_WAIT
@pytest.mark.parametrize("old", [False, True])
def test_a_name_in_use_is_refused_even_with_force(tmp_path: Path, program: list[Word], old: bool) -> None:
    path = tmp_path / "run.wrtrace"
    (tmp_path / "link").symlink_to(path.name)
    if old:
        path.write_bytes(OLD)
    with waiting(tmp_path, program, "-o", path, "--force") as process:
        if program is WAITS_AFTER_WORK and not old:
            wait_for_work(path)
        for name in path.name, "link":
            second = run("wr-capture", "-o", name, "--force", "--", "touch", "started", status=125, cwd=tmp_path)
            assert f"{name} is being written" in second.stderr
        finish(process)
    assert (contents(path), names(tmp_path)) == (("complete", 5), ["link", "run.wrtrace"])


@pytest.mark.parametrize("options", [[], ["--force"]])
def test_captures_side_by_side_get_their_own_default_names(tmp_path: Path, options: list[str]) -> None:
    with waiting(tmp_path, WAITS_BEFORE_WORK, *options) as first:
        second = run("wr-capture", *options, "--", "sh", "-c", '"$0" frames frames=2', SCENARIO, cwd=tmp_path)
        assert "sh.wrtrace" in finish(first) and "sh.1.wrtrace" in second.stderr
    assert [contents(tmp_path / name) for name in names(tmp_path)] == [("complete", 8), ("complete", 5)]


def test_of_many_captures_that_start_at_once_one_gets_the_name(tmp_path: Path) -> None:
    (tmp_path / "run.wrtrace.wr-partial").touch()  # They also race to clear a stale claim.
    with contextlib.ExitStack() as stack:
        racers = [stack.enter_context(started("wr-capture", "-o", "run.wrtrace", "--force", "--", *WAITS_BEFORE_WORK,
                                              cwd=tmp_path)) for _ in range(8)]
        [winner] = [racer for racer in racers if racer.stdout and racer.stdout.readline()]
        finish(winner)
    assert (contents(tmp_path / "run.wrtrace"), names(tmp_path)) == (("complete", 5), ["run.wrtrace"])


@EITHER_WAIT
def test_an_output_that_is_removed_is_put_back(tmp_path: Path, program: list[Word]) -> None:
    path = tmp_path / "run.wrtrace"
    with waiting(tmp_path, program, "-o", path) as process:
        if program is WAITS_AFTER_WORK:
            wait_for_work(path)
        [name] = names(tmp_path)
        (tmp_path / name).unlink()
        assert "has been put back" in finish(process)
    assert (contents(path), names(tmp_path)) == (("complete", 5), ["run.wrtrace"])


@EITHER_WAIT
def test_an_output_whose_folder_is_removed_is_a_failure(tmp_path: Path, program: list[Word]) -> None:
    (tmp_path / "out").mkdir()
    with waiting(tmp_path, program, "-o", "out/run.wrtrace") as process:
        if program is WAITS_AFTER_WORK:
            wait_for_work(tmp_path / "out/run.wrtrace")
        shutil.rmtree(tmp_path / "out")
        assert "was removed" in finish(process, 125)


@pytest.mark.parametrize("change, cause", [(": > run.wrtrace", "emptied"), ("rm run.pid*", "removed"),
                                           (": > $(ls run.pid*)", "emptied")])
def test_a_capture_that_cannot_be_put_back_is_never_replaced_by_a_blank_one(tmp_path: Path, change: str,
                                                                            cause: str) -> None:
    result = run("wr-capture", "-o", "run.wrtrace", "--", "sh", "-c", f'"$0" frames; "$0" frames; {change}', SCENARIO,
                 status=125, cwd=tmp_path)
    assert f"was {cause}" in result.stderr
    assert [contents(path) for path in tmp_path.iterdir() if path.stat().st_size] == [("complete", 24)]


def test_a_file_that_takes_the_name_meanwhile_is_left_alone(tmp_path: Path) -> None:
    with waiting(tmp_path, WAITS_BEFORE_WORK, "-o", "run.wrtrace") as process:
        (tmp_path / "run.wrtrace").write_bytes(OLD)
        assert "the capture is run.1.wrtrace" in finish(process, 125)
    assert ((tmp_path / "run.wrtrace").read_bytes(), contents(tmp_path / "run.1.wrtrace")) == (OLD, ("complete", 5))


def test_a_capture_whose_claim_was_removed_stays_apart_from_the_next(tmp_path: Path) -> None:
    with waiting(tmp_path, WAITS_BEFORE_WORK, "-o", "run.wrtrace", "--force") as first:
        (tmp_path / "run.wrtrace.wr-partial").unlink()
        run("wr-capture", "-o", "run.wrtrace", "--", *EIGHT_DISPATCHES, cwd=tmp_path)
        finish(first, 125)
    assert {name: contents(tmp_path / name) for name in names(tmp_path)} == {
        "run.wrtrace": ("complete", 8), "run.1.wrtrace": ("complete", 5)}


@pytest.mark.parametrize("script", ['rm -r "$TMPDIR"/*; "$0" frames; "$0" frames',
                                    '"$0" frames; rm -r "$TMPDIR"/*; "$0" frames',
                                    '"$0" frames; "$0" frames; rm -r "$TMPDIR"/*'])
def test_tmpdir_may_be_emptied_at_any_time(tmp_path: Path, script: str) -> None:
    (tmp_path / "t:mp").mkdir()
    result = run("wr-capture", "-o", "run.wrtrace", "--", "sh", "-c", script, SCENARIO, cwd=tmp_path,
                 env={"TMPDIR": str(tmp_path / "t:mp")})
    captures = list(tmp_path.glob("*.wrtrace"))
    assert [contents(path) for path in captures] == [("complete", 24)] * 2
    assert all(path.name in result.stderr for path in captures)


@EITHER_WAIT
def test_the_capture_outlives_wr_capture(tmp_path: Path, program: list[Word]) -> None:
    path = tmp_path / "run.wrtrace"
    with waiting(tmp_path, program, "-o", path, env={"TMPDIR": str(tmp_path)}) as process:
        process.kill()
        process.wait()
        if program is WAITS_AFTER_WORK:
            wait_for_work(path)
            assert "is being written" in run("wr-capture", "-o", path, "--force", "--", "true", status=125).stderr
        finish(process, -signal.SIGKILL)
    assert contents(path) == ("complete", 5)


def test_a_program_that_outlives_its_claim_does_not_write_into_the_next_capture(tmp_path: Path) -> None:
    path = tmp_path / "run.wrtrace"
    with waiting(tmp_path, WAITS_BEFORE_WORK, "-o", path, env={"TMPDIR": str(tmp_path)}) as first:
        first.kill()
        first.wait()
        with waiting(tmp_path, ["sh", "-c", 'echo; cat; "$0" frames frames=2', SCENARIO], "-o", path) as second:
            finish(first, -signal.SIGKILL)
            finish(second)
    [beside] = tmp_path.glob("run.pid*.wrtrace")
    assert (contents(path), contents(beside)) == (("complete", 8), ("complete", 5))


def test_an_interrupted_replacement_keeps_both_captures(tmp_path: Path) -> None:
    path, partial = tmp_path / "run.wrtrace", tmp_path / "run.wrtrace.wr-partial"
    path.write_bytes(OLD)
    with waiting(tmp_path, WAITS_AFTER_WORK, "-o", path, "--force", env={"TMPDIR": str(tmp_path)}) as process:
        wait_for_work(partial)
        os.killpg(process.pid, signal.SIGKILL)
        finish(process, -signal.SIGKILL)
    assert (path.read_bytes(), contents(partial)) == (OLD, ("recovered", 5))
    path.unlink()
    assert "interrupted capture" in run("wr-capture", "-o", path, "--", "true", status=125).stderr
    run("wr-capture", "-o", path, "--force", "--", *EIGHT_DISPATCHES)
    assert (contents(path), partial.exists()) == (("complete", 8), False)


def test_a_full_disk_does_not_cost_the_old_capture(tmp_path: Path) -> None:
    path = tmp_path / "run.wrtrace"
    path.write_bytes(OLD)
    result = run("wr-capture", "-o", path, "--force", "--", SCENARIO, "load", "frames=200", "dispatches=500", "varied",
                 status=125, preexec_fn=limit_files_to(1 << 18), env={"MESA_SHADER_CACHE_DISABLE": "true"})
    assert "File too large" in result.stderr and "run.wrtrace.wr-partial" in result.stderr
    assert (path.read_bytes(), contents(tmp_path / "run.wrtrace.wr-partial")[0]) == (OLD, "recovered")


def test_a_childs_file_never_replaces_one_of_an_earlier_run(tmp_path: Path) -> None:
    script = '"$0" frames; echo old > run.pid$$.wrtrace; exec "$0" frames frames=2'
    run("wr-capture", "-o", "run.wrtrace", "--force", "--", "sh", "-c", script, SCENARIO, cwd=tmp_path)
    new, old, _ = names(tmp_path)
    assert (contents(tmp_path / new), (tmp_path / old).read_text()) == (("complete", 8), "old\n")


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_stays_a_link(tmp_path: Path, dangling: bool) -> None:
    (tmp_path / "store").mkdir()
    link, target = tmp_path / "latest.wrtrace", tmp_path / "store/1.wrtrace"
    link.symlink_to("store/1.wrtrace")
    if not dangling:
        target.write_bytes(OLD)
    assert "--force" in run("wr-capture", "-o", link, "--", "true", status=125).stderr
    run("wr-capture", "-o", link, "--force", "--", *EIGHT_DISPATCHES)
    assert (link.is_symlink(), contents(target), names(target.parent)) == (True, ("complete", 8), ["1.wrtrace"])


def test_the_longest_name_can_be_claimed(tmp_path: Path) -> None:
    run("wr-capture", "-o", tmp_path / ("x" * 255), "--", *EIGHT_DISPATCHES)
    assert [contents(path) for path in tmp_path.iterdir()] == [("complete", 8)]


def test_every_process_may_write_to_dev_null(tmp_path: Path) -> None:
    (tmp_path / "null").symlink_to("/dev/null")
    result = run("wr-capture", "-o", tmp_path / "null", "--", "sh", "-c", '"$0" frames; "$0" frames', SCENARIO)
    assert (result.stderr, names(tmp_path)) == ("", ["null"])


def test_a_named_pipe_takes_one_capture_at_a_time(tmp_path: Path) -> None:
    os.mkfifo(tmp_path / "pipe")
    with started("sh", "-c", "cat pipe > copy", cwd=tmp_path) as reader:
        with waiting(tmp_path, WAITS_BEFORE_WORK, "-o", "pipe") as process:
            assert "is being written" in run("wr-capture", "-o", tmp_path / "pipe", "--", "true", status=125).stderr
            finish(process)
        finish(reader)
    assert (contents(tmp_path / "copy"), names(tmp_path)) == (("complete", 5), ["copy", "pipe"])


def test_a_capture_can_go_to_a_pipe_of_the_shell(tmp_path: Path) -> None:
    run("bash", "-c", '"$0" -o >(cat > copy) -- "$@"; wait $!', BIN / "wr-capture", *EIGHT_DISPATCHES, cwd=tmp_path)
    assert contents(tmp_path / "copy") == ("complete", 8)


@pytest.fixture(scope="module")
def long_capture(tmp_path_factory: pytest.TempPathFactory) -> Path:
    path = tmp_path_factory.mktemp("long") / "run.wrtrace"
    run("wr-capture", "-o", path, "--quiet", "--", SCENARIO, "load", "frames=100", "dispatches=500")
    return path


@pytest.mark.parametrize("old", [False, True])
def test_a_reader_at_the_file_size_limit_leaves_no_half_file(tmp_path: Path, long_capture: Path, old: bool) -> None:
    if old:
        (tmp_path / "out").write_bytes(OLD)
    result = run("wr-inspect", "timeline", long_capture, "-o", tmp_path / "out", "--force", status=2,
                 preexec_fn=limit_files_to(4096))
    assert "File too large" in result.stderr
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [OLD] * old


def test_standard_output_at_the_file_size_limit_is_an_error(tmp_path: Path, long_capture: Path) -> None:
    result = run("sh", "-c", '"$0" work "$1" > out', BIN / "wr-inspect", long_capture, status=2, cwd=tmp_path,
                 preexec_fn=limit_files_to(4096))
    assert "File too large" in result.stderr


def test_the_program_still_meets_the_file_size_limit_as_it_would_alone(tmp_path: Path) -> None:
    run("wr-capture", "--", "dd", "if=/dev/zero", "of=zeros", "count=100", cwd=tmp_path,
        preexec_fn=limit_files_to(4096), status=128 + signal.SIGXFSZ)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_a_reader_that_is_ended_leaves_no_half_file(tmp_path: Path, long_capture: Path, number: int) -> None:
    out, partial = tmp_path / "out.json", tmp_path / "out.json.wr-partial"
    with started("wr-inspect", "timeline", long_capture, "-o", out) as reader:
        while reader.poll() is None and not any(os.path.getsize(path) for path in tmp_path.glob(partial.name)):
            time.sleep(0.001)
        reader.send_signal(number)
        finish(reader, -number)
    assert names(tmp_path) == [partial.name] * (number == signal.SIGKILL)
    run("wr-inspect", "timeline", long_capture, "--frames", 0, "-o", out)
    assert names(tmp_path) == [out.name]


def test_a_reader_overwrites_neither_its_input_nor_a_running_capture(tmp_path: Path, long_capture: Path) -> None:
    refused = run("wr-inspect", "timeline", long_capture, "-o", long_capture, "--force", status=2)
    assert "is being read" in refused.stderr
    with waiting(tmp_path, WAITS_BEFORE_WORK, "-o", "run.wrtrace") as process:
        refused = run("wr-inspect", "timeline", long_capture, "-o", tmp_path / "run.wrtrace", "--force", status=2)
        assert "is being written" in refused.stderr
        finish(process)
