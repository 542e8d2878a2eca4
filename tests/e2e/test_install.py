"""The installed tree, after it has been moved to a path with a space."""

import os
import re

import pytest

import layers
from harness import BIN, BUILD, DEMO, ROOT, needs_plain_layer, run, validated
from manual import code_blocks

TOOLS = {path.stem for path in (ROOT / "tools").glob("wr-*.cpp")} | {path.name for path in BIN.glob("wr-view")}
C_LIBRARY = re.compile(r"lib(c|m|dl|pthread)\.so\.\d+|ld-linux.*")


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", BUILD, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved here")


@pytest.fixture(scope="module")
def captured(prefix):
    """Twelve frames of the demo, whose dispatches each take 2 µs."""
    path = prefix.parent / "run.wrtrace"
    run(prefix / "bin/wr-capture", "-o", path, "--", DEMO, "--frames", 12, "--size", "16x8",
        env=layers.strict(layers.KNOWN_CLOCK, prefix.parent / "account.json", validate=False))
    return path


def names_in(folder):
    return {path.name for path in folder.iterdir()}


def test_every_tool_comes_with_its_manual_page_and_completions(prefix):
    assert names_in(prefix / "bin") == names_in(prefix / "share/bash-completion/completions") == TOOLS
    assert names_in(prefix / "share/man/man1") == {f"{tool}.1" for tool in TOOLS}
    assert names_in(prefix / "share/zsh/site-functions") == {f"_{tool}" for tool in TOOLS}
    assert names_in(prefix / "share/wayrender/schemas") == names_in(ROOT / "schemas")
    assert (prefix / "share/doc/wayrender/LICENSE").read_text().startswith("MIT License")


def test_nothing_points_back_to_the_checkout_or_registers_the_layer(prefix):
    texts = [*prefix.glob("lib*/**/*.cmake"), *prefix.glob("lib*/**/*.json")]
    assert len(texts) > 3
    assert [path for path in texts if re.search(f"{re.escape(str(ROOT))}|/first", path.read_text())] == []
    assert not (prefix / "share/vulkan").exists()


def test_the_moved_tools_use_the_moved_layer(prefix):
    [layer] = prefix.glob("lib*/**/wayrender.json")
    result = run(prefix / "bin/wr-capture", "--quiet", "-o", prefix.parent / "unused.wrtrace", "--", "env", status=125)
    assert f"LAYER_PATH={layer.parent}" in result.stdout


def test_the_moved_tools_gate_a_program(prefix, captured):
    assert validated(run(prefix / "bin/wr-inspect", captured).stdout)["counts"]["dispatches"] == 60
    baseline = run(prefix / "bin/wr-range", captured).stdout
    result = run(prefix / "bin/wr-compare", "-", captured, "--fail-over", "30%", input=baseline)
    assert validated(result.stdout)["verdict"] == "pass"


@needs_plain_layer
def test_the_layer_needs_only_the_c_library_and_exports_only_the_loaders_entry_point(prefix):
    [layer] = prefix.glob("lib*/**/libVkLayer_wayrender.so")
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", layer).stdout)
    assert "libc.so.6" in needed
    assert [name for name in needed if not C_LIBRARY.fullmatch(name)] == []
    exported = run("nm", "--dynamic", "--defined-only", "--format=just-symbols", layer).stdout.split()
    assert exported == ["vkNegotiateLoaderLayerInterfaceVersion"]


@needs_plain_layer
def test_the_manuals_outside_project_reads_a_capture(prefix, captured, tmp_path):
    (tmp_path / "CMakeLists.txt").write_text(code_blocks("docs/library.md", "cmake")[0])
    (tmp_path / "main.cpp").write_text(code_blocks("docs/library.md", "cpp")[0])
    # CMake would also search the prefixes of PATH, which may hold another distribution's libraries.
    env = {"PATH": os.defpath}
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-G", "Ninja", f"-DCMAKE_PREFIX_PATH={prefix}", env=env)
    run("cmake", "--build", tmp_path / "build")
    lines = run(tmp_path / "build/times", captured).stdout.splitlines()
    assert (lines[0], len(lines)) == ("0 scene fractal 2000", 72)


def test_a_build_without_tests_needs_and_has_none(tmp_path):
    run("cmake", "-S", ROOT, "-B", tmp_path, "-G", "Ninja", "-DBUILD_TESTING=OFF",
        "-DCMAKE_DISABLE_FIND_PACKAGE_Catch2=ON", "-DCMAKE_DISABLE_FIND_PACKAGE_Qt6=ON", env={"PATH": os.defpath})
    commands = (tmp_path / "compile_commands.json").read_text()
    commands += "".join(batch.read_text() for batch in tmp_path.rglob("unity_*.cxx"))
    assert "tools/wr-capture.cpp" in commands
    assert f"{ROOT}/tests/" not in commands and "fixtures/scenarios" not in commands
