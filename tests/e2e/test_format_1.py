"""Files of format 1 give, for ever, the documents that they gave at its release. Never regenerate them."""

import json
import math
import struct

import pytest

from harness import ROOT, run

FROZEN = ROOT / "fixtures" / "format-1"
QUESTIONS = [json.loads(line) for path in sorted(FROZEN.glob("*.expected.jsonl"))
             for line in path.read_text().splitlines()]
REWORDED_FREELY = {"warnings", "notes", "gaps"}


def differences(then, now, path=""):
    """A later release may add fields, and nothing else."""
    if isinstance(then, dict) and isinstance(now, dict):
        return [found for key, value in then.items() if key not in REWORDED_FREELY
                for found in differences(value, now.get(key, "no such field"), f"{path}.{key}")]
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return [found for at, pair in enumerate(zip(then, now)) for found in differences(*pair, f"{path}[{at}]")]
    # The maths library may round the last digit otherwise.
    same = now == (pytest.approx(then) if isinstance(then, float) else then)
    return [] if same else [f"{path} was {then!r}, and is {now!r}"]


def assume_noise_between_runs(row):
    """One run a side is assumed to vary by 10%, so equal times have the intervals of that noise alone."""
    def bound(quantile):
        return pytest.approx(100 * math.expm1(quantile * 0.1 * math.sqrt(2)), rel=0.02)

    # Student's quantiles, at 200 degrees of freedom, of 2.5%, of 5%, and of a fifth of nine tenths of 0.2%.
    row.update(interval_pct=[bound(-1.972), bound(1.972)], upper_bound_pct=bound(1.653),
               corrected_interval_pct=[bound(-3.435), bound(3.435)], verdict="undecided", reason="noise")


def corrected(question):
    """The status and the document, with the corrections that CHANGELOG.md names."""
    status, document = question["status"], question["document"]
    if document["schema"] == "wayrender.range/1":
        document["program"]["arguments"] = None
    if document["schema"] == "wayrender.compare/1" and "measure" not in (document["total"] or ["measure"]):  # Of 0.1.0.
        for row in (document["total"], document["total_mean"], *document["rows"]):
            assume_noise_between_runs(row)
        document["reasons"] = [{"reason": "noise"}]
        if document["verdict"] == "pass":
            status, document["verdict"] = 3, "inconclusive"
    return status, document


@pytest.mark.parametrize("question", QUESTIONS, ids=lambda question: question["command"])
def test_the_answer_stands(question):
    status, document = corrected(question)
    result = run(*question["command"].split(), status=status, cwd=FROZEN)
    assert differences(document, json.loads(result.stdout)) == []


def test_a_frozen_extract_replays_to_its_output():
    replayed = json.loads(run("wr-replay", FROZEN / "extract.wrtrace", "--runs", 2).stdout)
    assert replayed["original"]["output"]["match"] == "exact"


def test_only_an_added_field_is_no_difference():
    then = {"counts": [{"draws": 1}]}
    assert differences(then, {"counts": [{"draws": 1, "new": 2}], "new": 3}) == []
    for now in ({}, {"counts": []}, {"counts": [{"draws": 2}]}, {"counts": [{"draws": None}]}):
        assert len(differences(then, now)) == 1


def chunk_kinds(data):
    """By schemas/container.md alone."""
    at = 56
    while at + 64 <= len(data):
        kind, _, stored = struct.unpack_from("<4sII", data, at)
        yield kind.decode()
        at += 64 + stored


def test_the_files_hold_every_kind_of_chunk_and_are_all_asked_about():
    captures = list(FROZEN.glob("*.wrtrace"))
    assert {kind for path in captures for kind in chunk_kinds(path.read_bytes())} >= set(
        "defs work time stat blob spir back dump data mesg host cnts xtrc cmpl memo ckpt indx".split())
    asked = {question["command"] for question in QUESTIONS}
    assert [path.name for path in captures if f"wr-inspect summary {path.name}" not in asked] == []
