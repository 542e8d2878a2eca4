"""The commands that the README and the recipes show, run as they stand. The demo is the reader's program."""

import os
import re
import shlex

import pytest

import layers
from harness import BIN, DEMO, ROOT, SCENARIO, run
from manual import code_blocks

PROGRAMS = ["app", "old/app", "new/app", "base/build/app", "head/build/app"]

# These fetch, build and install, which a test of the build can't do again, or open a window.
SET_UP = re.compile(r"^(?:git clone|cd|sudo|cmake|export PATH=|\./dev|wr-view)\b.*\n", re.MULTILINE)


def write_script(path, line):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o755)


@pytest.fixture
def shell(tmp_path):
    """Runs commands in a project's checkout. On the strict layer's clock, equal programs take equal times."""
    for program in PROGRAMS:
        write_script(tmp_path / program, f'exec {shlex.quote(str(DEMO))} --size 8x8 "$@"')
    (tmp_path / "build").mkdir()
    (tmp_path / "build/bin").symlink_to(BIN)
    env = {**layers.strict(layers.KNOWN_CLOCK, tmp_path / "account.json", validate=False),
           "PATH": f"{BIN}:{os.environ['PATH']}"}

    def call(commands, status=0, **more):
        return run("bash", "-euo", "pipefail", "-c", commands, status=status, env={**env, **more}, cwd=tmp_path)

    call("git init -q && git -c user.name=A -c user.email=a@example.invalid commit -q --allow-empty -m Begin")
    return call


@pytest.mark.parametrize("page, before", [
    ("docs/ranges.md", "wr-capture -o run.wrtrace -- ./app; wr-bench --runs 2 -o runs ./app"),
    ("README.md", ""),
    ("docs/capturing.md", ""),
    ("docs/inspecting.md", "wr-capture -o run.wrtrace --dump blur -- ./app"),
    ("docs/ci-gate.md", ""),
    ("docs/breakdown.md", "wr-capture -o run.wrtrace -- ./app"),
    ("docs/memory.md", "wr-capture -o run.wrtrace -- ./app"),
])
def test_every_shell_example_works(shell, page, before):
    shell(before)
    blocks = [SET_UP.sub("", block) for block in code_blocks(page, "sh")]
    assert any("wr-" in block for block in blocks)
    for block in blocks:
        assert "undecided" not in shell(block).stdout


def test_the_examples_of_sharing_work(shell, tmp_path):
    # The last is the recipe for git bisect, which test_sharing.py runs.
    for block in code_blocks("docs/sharing.md", "sh")[:-1]:
        shell(block)
    assert all((tmp_path / name).stat().st_size for name in ("run.html", "gate.html", "again.html", "bencher.json"))


def test_every_step_of_diagnosing_works(shell):
    # The strict layer would lie above validation, which would then judge its staging.
    for block in code_blocks("docs/diagnosing.md", "sh"):
        shell(block, VK_INSTANCE_LAYERS="", VK_LAYER_PATH=str(layers.validation_layer()[1].parent))


def github_step():
    [step] = re.findall(r"run: >\n((?: {10}.*\n)+)", code_blocks("docs/ci-gate.md", "yaml")[0])
    return " ".join(step.split())


def test_the_github_job_writes_its_summary_and_keeps_its_captures(shell, tmp_path):
    shell(github_step(), RUNNER_TEMP=str(tmp_path / "temp"), GITHUB_STEP_SUMMARY=str(tmp_path / "summary.md"))
    assert (tmp_path / "summary.md").read_text().startswith("Pass: ")
    assert len(list(tmp_path.glob("temp/runs/*/*.wrtrace"))) == 20


# Lavapipe has its vector width in its name, so another width is another device.
SLOWER = "WAYRENDER_STRICT_PERIOD=1.2"
OTHER_DRIVER = "LP_NATIVE_VECTOR_WIDTH=128"
NOISY = "WAYRENDER_STRICT_PERIOD=$(rmdir odd 2>/dev/null && echo 1.2 || { mkdir odd; echo 0.85; })"
CHANGES = [(SLOWER, 1, "Regression: "), (f"{OTHER_DRIVER} WAYRENDER_STRICT_PERIOD=8", 3, "differ in device")]


def change_program(path, variables=""):
    """The recipes ask for 200 frames, of which twelve are enough here."""
    write_script(path, f"{variables} exec {shlex.quote(str(SCENARIO))} frames frames=12")


@pytest.mark.parametrize("change, status, told", CHANGES)
def test_the_recipes_for_two_builds_fail(shell, tmp_path, change, status, told):
    for base, head in (("base/build/app", "head/build/app"), ("old/app", "new/app")):
        change_program(tmp_path / base)
        change_program(tmp_path / head, change)
    for recipe in (github_step(), code_blocks("docs/ci-gate.md", "sh")[0]):
        assert told in shell(recipe, status=status, RUNNER_TEMP="temp", GITHUB_STEP_SUMMARY="summary.md").stderr


@pytest.mark.parametrize("change, status, told", [
    *CHANGES, (NOISY, 0, "too much noise"), (f"{NOISY} {OTHER_DRIVER}", 3, "differ in device")])
def test_the_baseline_recipe_tolerates_noise_and_nothing_else(shell, tmp_path, change, status, told):
    [recipe] = [block for block in code_blocks("docs/ci-gate.md", "sh") if "# In each job:" in block]
    accept, job = recipe.split("# In each job:")
    change_program(tmp_path / "app")
    shell(accept)
    change_program(tmp_path / "app", change)
    result = shell(job, status=status)
    assert told in result.stderr and ("undecided" in result.stdout) == (status == 0)


def pages():
    return [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("schemas/*.md")]


def test_every_dev_command_that_is_named_exists():
    named = {command for page in pages() for command in re.findall(r"\./dev ([a-z]+)", page.read_text())}
    assert named == set(re.findall(r"^  ([a-z]+) ", run(ROOT / "dev", "--help").stdout, re.MULTILINE))


def test_every_link_leads_to_a_file():
    links = [(page, link) for page in pages() for link in re.findall(r"\]\(([^):#]+)[)#]", page.read_text())]
    assert links
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
