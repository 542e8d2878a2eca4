"""The formats of history tools, the GitHub Action and the recipe for git bisect."""

import json
import os

import pytest
import yaml

from harness import BIN, DEMO, ROOT, Capture, needs_plain_layer, run
from manual import code_blocks

pytestmark = needs_plain_layer

TOOLS = {"PATH": f"{BIN}:{os.environ['PATH']}"}


def demo(slower=0):
    return f"{DEMO} --frames 2 --size 32x32 --slower {slower}"


def history(taken, name):
    return json.loads(run("wr-range", taken.path, "--format", name).stdout)


def test_histories_have_each_rows_median(exact):
    taken = exact("named-kernel name=total kernels=2 groups=3")
    times = {"total": 6000, "total (pipeline)": 3000, "1total": 3000}
    assert history(taken, "bencher") == {
        name: {"latency": {"value": ns, "lower_value": ns, "upper_value": ns}} for name, ns in times.items()}
    results = history(taken, "gha-benchmark")
    assert {result["name"]: (result["value"], result["unit"]) for result in results} == {
        name: (ns, "ns") for name, ns in times.items()}
    assert all(result.keys() == {"name", "value", "unit", "range", "extra"} for result in results)


def test_a_history_has_the_span_of_a_kernel_that_runs_under_another():
    hidden = history(Capture(ROOT / "fixtures" / "format-1" / "overlap.wrtrace"), "bencher")["hidden"]
    assert (hidden["latency"]["value"], hidden["span"]) == (0, {"value": 31000})


def test_one_command_prints_the_measures_that_were_asked_for():
    def printed(name):
        return run("wr-bench", "--runs", 1, "--measure", "memory,compile", "--format", name, demo()).stdout
    peak = json.loads(printed("json"))["measures"]["memory"]["total"]["per_run"]
    total = json.loads(printed("bencher"))["total"]
    assert (sorted(total), total["memory"]) == (["compile", "memory"], {"value": peak})
    assert f"memory,bytes,total,{peak}," in printed("csv")
    assert "compile" in printed("table") and "fractal" not in printed("table")


def test_a_history_leaves_out_what_is_not_known(exact, capture):
    assert history(exact("named-kernel name=k kernels=2", "--pipeline", "k"), "bencher").keys() == {"total", "k"}
    assert history(capture("named-kernel name=k", "--count"), "bencher")["k"].keys() == {"instructions", "traffic"}
    untimed = exact("named-kernel", valid_bits=0)
    assert "no row has a time" in run("wr-range", untimed.path, "--format", "gha-benchmark", status=2).stderr
    assert "one command" in run("wr-bench", "--format", "bencher", "true", "true", status=2).stderr


@pytest.mark.parametrize("head, status, verdict, said", [
    (demo(), 0, "pass", "Pass"), (demo(20), 1, "regression", "fractal"), ("false", 2, "", "could not run")])
def test_the_action_runs_the_gate_writes_the_summary_and_keeps_the_page(tmp_path, head, status, verdict, said):
    action = yaml.safe_load((ROOT / "action.yml").read_text())
    [example] = yaml.safe_load(code_blocks("docs/sharing.md", "yaml")[0])
    assert example["with"].keys() <= action["inputs"].keys()
    inputs = {name: entry.get("default") for name, entry in action["inputs"].items()} | example["with"] | {
        "base": demo(), "head": head, "options": "--quiet\r\n\n --tag=note=two words\n"}
    step = action["runs"]["steps"][0]
    given = {name: inputs[value.strip("${} ").removeprefix("inputs.")] for name, value in step["env"].items()}
    summary, outputs = tmp_path / "summary.md", tmp_path / "outputs"
    run("bash", "-c", step["run"], status=status,
        env={**TOOLS, **given, "GITHUB_ACTION_PATH": str(ROOT), "RUNNER_TEMP": str(tmp_path),
             "GITHUB_STEP_SUMMARY": str(summary), "GITHUB_OUTPUT": str(outputs)})
    told = dict(line.split("=", 1) for line in outputs.read_text().splitlines())
    assert said in summary.read_text()
    assert (told["verdict"], "page" in told) == (verdict, status != 2)
    assert status == 2 or said in (tmp_path / told["page"]).read_text()


def test_bisect_finds_the_slow_commit_and_skips_one_that_it_cannot_judge(tmp_path):
    def write_app(folder, line):
        folder.mkdir(exist_ok=True)
        (folder / "app").write_text(f"#!/bin/sh\n{line}\n")
        (folder / "app").chmod(0o755)

    def git(*args):
        return run("git", "-c", "user.name=test", "-c", "user.email=test@example.invalid", *args, cwd=project).stdout

    project = tmp_path / "project"
    write_app(tmp_path / "good", demo())
    write_app(project, "")
    (project / "Makefile").write_text("all:\n")
    git("init")
    # The third uses no GPU, so the gate has nothing to judge.
    for number, line in enumerate([demo(), demo(), "exit 0", demo(), demo(20), demo(20)]):
        write_app(project, f"{line} # {number}")
        git("add", ".")
        git("commit", "-m", f"commit number {number}")
    git("tag", "good", "HEAD~5")
    recipe = code_blocks("docs/sharing.md", "sh")[-1].replace("git bisect reset", "git bisect log")
    log = run("bash", "-ec", recipe, cwd=project, env=TOOLS).stdout
    assert [line.split()[-1] for line in log.splitlines() if line.startswith(("# skip", "# first bad"))] == ["2", "4"]
