"""The layer's table of the structures that may be in a pNext chain."""

import re

from harness import ROOT, VULKAN_PREFIX, run

BASE = ROOT / "src" / "layer" / "base"
REGISTRY = VULKAN_PREFIX / "share" / "vulkan" / "registry" / "vk.xml"
TABLE = (BASE / "structure_sizes.inc").read_text()


def entries(text):
    return {int(tag): int(size) for tag, size in re.findall(r"\{(\d+), (\d+)\}", text)}


def revision(text):
    return int(re.findall(r"revision (\d+)", text)[0])


def test_the_table_has_every_structure_of_the_installed_registry():
    installed = run(BASE / "generate-structure-sizes", REGISTRY).stdout
    missing = entries(installed).keys() - entries(TABLE).keys()
    assert len(entries(installed)) > 400
    # An older registry has a few provisional structures that were withdrawn since.
    assert len(missing) <= (20 if revision(installed) < revision(TABLE) else 0), "run generate-structure-sizes"


def test_the_sizes_are_the_compilers(tmp_path):
    header = (VULKAN_PREFIX / "include" / "vulkan" / "vulkan_core.h").read_text()
    declared = set(re.findall(r"typedef struct (\w+) \{", header))
    tags = re.findall(r'name="(\w+)"[^>]*structextends=[^>]*>\s*<member values="(\w+)"', REGISTRY.read_text())
    lines = [f'printf("{{%d, %zu}}", {tag}, sizeof({name}));' for name, tag in tags if name in declared]
    source = tmp_path / "sizes.cpp"
    source.write_text("\n".join(["#define VK_ENABLE_BETA_EXTENSIONS", "#include <stdio.h>", header, "int main() {",
                                 *lines, "}"]))
    run("c++", "-I", VULKAN_PREFIX / "include" / "vulkan", "-idirafter", VULKAN_PREFIX / "include", "-o",
        tmp_path / "sizes", source)
    compiled = entries(run(tmp_path / "sizes").stdout)
    generated = entries(run(BASE / "generate-structure-sizes", REGISTRY).stdout)
    assert len(compiled) > 400
    assert {tag: generated.get(tag) for tag in compiled} == compiled


def test_a_structure_newer_than_the_headers_does_not_hide_a_feature(capture):
    taken = capture("features-1.4-first", "--statistics", validate=False)
    assert [item["statistics"]["compute_shader_invocations"] for item in taken.work] == [20 * 4]
