"""What the tests of wr-lint's compilers share."""

from pathlib import Path

import pytest
from harness import BUILD, Document

HAS_SHIPPED_TOOLS = any(BUILD.glob("lib*/**/wayrender/wr-wgsl"))
needs_shipped_tools = pytest.mark.skipif(not HAS_SHIPPED_TOOLS, reason="the build lacks conda-forge's shader tools")


def written(folder: Path, name: str, text: str) -> Path:
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def rules_of(lint: Document) -> list[str]:
    return [finding["rule"] for finding in lint["findings"]]


def lines_of(lint: Document) -> dict[str, int]:
    return {finding["rule"]: finding["location"]["line"] for finding in lint["findings"]}


def marked_lines(text: str) -> dict[str, int]:
    """The rules that a source expects, each in a comment that begins with `!` on its line."""
    return {rule: number for number, line in enumerate(text.splitlines(), 1)
            for rule in line.partition("// !")[2].split()}
