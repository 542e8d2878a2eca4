"""Runs wr-replay and wr-tune with validation beneath them, which must stay silent."""

import ast
import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import layers
from harness import ROOT, Document, Env, Word, run, validated

SOURCES = ROOT / "fixtures" / "shaders"
LETTERS = {"<f4": "f", "<f8": "d", "<f2": "e", "<u4": "I", "<i4": "i", "|u1": "B"}


def checked(tool: str, *args: Word, status: int = 0, env: Env | None = None, **options: Any) -> Document:
    result = run(tool, *args, status=status, env=layers.validation() if env is None else env, **options)
    assert not layers.validation_errors(result), result.stderr[:4000]
    return validated(result.stdout)


def replay(*args: Word, **options: Any) -> Document:
    return checked("wr-replay", *args, "--runs", 3, **options)


def refusal(*args: Word, tool: str = "wr-replay") -> str:
    result = run(tool, *args, status=2)
    assert result.stdout == ""
    return result.stderr


def on_known_clock(folder: Path) -> Env:
    """With --timing timestamp, a dispatch then takes 1000 ns for each of its groups."""
    return layers.strict(layers.KNOWN_CLOCK, folder / "account.json", validate=False)


def write_npy(path: Path, kind: str, shape: Sequence[int], values: Sequence[float], fortran: bool = False) -> Path:
    header = repr({"descr": kind, "fortran_order": fortran, "shape": tuple(shape)}).ljust(117).encode() + b"\n"
    data = struct.pack(f"<{len(values)}{LETTERS[kind]}", *values)
    path.write_bytes(b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + data)
    return path


def read_npy(path: Path) -> tuple[str, tuple[int, ...], list[float]]:
    data = path.read_bytes()
    assert data[:8] == b"\x93NUMPY\1\0"
    end = 10 + struct.unpack("<H", data[8:10])[0]
    header = ast.literal_eval(data[10:end].decode().strip())
    letter = LETTERS[header["descr"]]
    return header["descr"], header["shape"], [value for value, in struct.iter_unpack("<" + letter, data[end:])]
