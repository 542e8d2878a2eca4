"""What all tools share: help, wrong usage, manual pages and completions."""

import os
import pty
import re
import select
import shutil
import subprocess

import pytest

from harness import BIN, BUILD, ROOT, run

TOOLS = sorted(path.stem for path in (ROOT / "tools").glob("wr-*.cpp"))
SHARE = BUILD / "share"
COMMANDS = {"wr-inspect": ["summary", "frames", "breakdown", "memory", "work", "detail", "pipelines", "lines", "shader",
                           "messages", "dump", "timeline"],
            "wr-control": ["status", "start", "stop", "save"]}


def options_in_help(*words):
    listed = run(*words, "--help").stdout.partition("\nOptions:\n")[2].partition("\nExamples:\n")[0]
    return set(re.findall(r"^  (?:-\w, )?(--[\w-]+)", listed, re.MULTILINE))


def bash_offers(*words, cwd=None):
    script = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
                "_${1//-/_}"; printf '%s\\n' "${COMPREPLY[@]}" """
    completions = SHARE / "bash-completion" / "completions" / words[0]
    return set(run("bash", "-c", script, "bash", completions, *words, cwd=cwd).stdout.splitlines())


@pytest.mark.parametrize("tool", TOOLS)
def test_help_has_examples_and_statuses_and_version_has_formats(tool):
    text = run(tool, "--help").stdout
    assert tool in text.partition("\nExamples:\n")[2].partition("\nExit status:\n")[0]
    assert re.search(r"\nExit status:\n  \S+ +\w", text)
    assert "container version 1, event version 1" in run(tool, "--version").stdout


@pytest.mark.parametrize("words", [[tool] for tool in TOOLS if tool not in COMMANDS] +
                         [[tool, command] for tool in COMMANDS for command in COMMANDS[tool]], ids=" ".join)
def test_manual_and_completions_have_every_option_of_the_help(words):
    options = options_in_help(*words)
    assert len(options) > 2
    assert bash_offers(*words, "--") == options
    page = (SHARE / "man" / "man1" / f"{words[0]}.1").read_text().replace("\\-", "-")
    zsh = (SHARE / "zsh" / "site-functions" / f"_{words[0]}").read_text()
    assert all(option in page and f"{option}[" in zsh for option in options - {"--help", "--version"})


@pytest.mark.parametrize("tool", TOOLS)
def test_manual_page_is_valid(tool):
    if not shutil.which("groff"):
        pytest.skip("groff is not installed")
    page = run("groff", "-man", "-Tascii", "-P-cbou", "-ww", SHARE / "man" / "man1" / f"{tool}.1")
    assert page.stderr == ""
    assert "EXIT STATUS" in page.stdout


def test_bash_completes_commands_choices_and_files(tmp_path):
    (tmp_path / "my run.wrtrace").touch()
    assert bash_offers("wr-inspect", "d", cwd=tmp_path) == {"detail", "dump"}
    assert bash_offers("wr-inspect", "work", "--kind", "d", cwd=tmp_path) == {"dispatch", "draw"}
    assert bash_offers("wr-inspect", "work", "m", cwd=tmp_path) == {"my run.wrtrace"}


@pytest.mark.parametrize("typed, completed", [("wr-inspect pipe", "wr-inspect pipelines"),
                                              ("wr-inspect work x --kind di", "wr-inspect work x --kind dispatch"),
                                              ("wr-capture --timing iso", "wr-capture --timing isolated")])
def test_zsh_completes(typed, completed, tmp_path):
    if not shutil.which("zsh"):
        pytest.skip("zsh is not installed")
    (tmp_path / ".zshrc").write_text("""fpath=("$FUNCTIONS" $fpath); autoload compinit; compinit -u -D
        tell() { print -r -- "<${BUFFER% }>done" }; zle -N tell; bindkey -e; bindkey '^T' tell; PROMPT=ready""")
    ours, theirs = pty.openpty()
    env = {**os.environ, "ZDOTDIR": str(tmp_path), "TERM": "vt100", "FUNCTIONS": str(SHARE / "zsh" / "site-functions")}

    def read_until(text):
        seen = ""
        while text not in seen:
            assert select.select([ours], [], [], 60)[0], seen
            seen += os.read(ours, 4096).decode()
        return seen

    with subprocess.Popen(["zsh", "-d", "-i"], stdin=theirs, stdout=theirs, stderr=theirs, env=env, cwd=tmp_path,
                          start_new_session=True) as shell:
        try:
            read_until("\x1b[?2004h")  # The line editor has started.
            os.write(ours, typed.encode() + b"\t\x14")
            assert f"<{completed}>" in read_until(">done")
        finally:
            shell.kill()
            os.close(ours)
            os.close(theirs)


@pytest.mark.parametrize("words, message", [
    ("", "FILE is required; see 'wr-inspect --help'"),
    ("wrok x.wrtrace", "did you mean 'work'?"),
    ("banana x.wrtrace", "the commands are summary, frames"),
    ("work x.wrtrace --scoep a", "unknown option '--scoep'; did you mean '--scope'?"),
    ("work x.wrtrace --fromat=csv", "did you mean '--format'?"),
    ("x.wrtrace --top 3", "unknown option '--top'"),
    ("work x.wrtrace y", "'y' is one argument too many"),
    ("work x.wrtrace --top", "--top"),
    ("work x.wrtrace --top 0", "--top: it must be at least 1"),
    ("work x.wrtrace --top 1 --top 2", "--top is given twice"),
    ("work x.wrtrace --frames 5..2", "--frames: '5..2' is no frame range"),
    ("work x.wrtrace --kind blit", "--kind: blit not in {dispatch,draw"),
    ("summary x.wrtrace --format jsonl", "--format: jsonl not in {json,table"),
    ("detail x.wrtrace", "ID is required"),
    ("detail x.wrtrace 99999999999999999999", "is no whole number"),
    ("dump x.wrtrace 1 --binding 3", "write SET.BINDING"),
    ("x.wrtrace", "No such file"),
    ("work --scoep", "unknown option '--scoep'"),
    ("--top 3 work x.wrtrace", "cannot read x.wrtrace"),
    ("--format json x.wrtrace", "cannot read x.wrtrace"),
    ("shader x.wrtrace dump", "cannot read x.wrtrace"),
    ("work -- -x.wrtrace", "cannot read -x.wrtrace"),
    ("-- -x.wrtrace", "cannot read -x.wrtrace"),
    ("work x.wrtrace --frame-boundary wait", "only when capturing"),
])
def test_wrong_usage_gets_one_message_and_status_2(words, message, tmp_path):
    result = run("wr-inspect", *words.split(), status=2, cwd=tmp_path)
    assert result.stdout == ""
    assert result.stderr.count("\n") == 1
    assert message in result.stderr


@pytest.mark.parametrize("mark", [["--"], []])
def test_the_words_of_a_captured_program_reach_it_unchanged(mark, tmp_path):
    words = ["--help", "-o", "", "--", "[0:v]a,b[out]", "++", "--quiet", "--version", "--"]
    result = run("wr-capture", "--quiet", *mark, "printf", "<%s>", *words, status=125, cwd=tmp_path)
    assert result.stdout == "".join(f"<{word}>" for word in words)


@pytest.mark.parametrize("words, message", [("", "name the program"), ("--", "name the program"),
                                            ("-o -- true", "--output: it needs a value"),
                                            ("--quite true", "did you mean '--quiet'?")])
def test_wrong_usage_of_wr_capture(words, message, tmp_path):
    assert message in run("wr-capture", *words.split(), status=125, cwd=tmp_path).stderr


def test_a_message_can_not_move_the_cursor():
    assert "\x1b" not in run("wr-inspect", "./\x1b[2J", status=2).stderr


def test_output_that_can_not_be_written_is_an_error():
    with open("/dev/full", "w") as full:
        result = subprocess.run([BIN / "wr-inspect", "--help"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert result.returncode == 2
    assert "No space left" in result.stderr
