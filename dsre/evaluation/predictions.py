"""Read another system's predictions into the score matrix that the evaluator takes."""

import math
from array import array
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

import numpy as np

from dsre.base.errors import DsreError, near_matches
from dsre.base.files import read_lines
from dsre.base.tables import find_header, opening_lines, sound_rows, unescape
from dsre.corpus.corpus import NA, Corpus
from dsre.corpus.labels import LabelIndex, label_key, label_numbers
from dsre.corpus.tokens import fold

_TITLES = {
    "head_id": "headid hid subjectid",
    "tail_id": "tailid tid objectid",
    "head": "head h subject",
    "tail": "tail t object",
    "relation": "relation label predicate",
    "score": "score probability confidence",
}


@dataclass(frozen=True, eq=False)
class Predictions:
    scores: np.ndarray  # (gold pairs, labels); -inf where there is no prediction
    gold: Corpus  # with any relation that only the predictions have
    notes: list[str]


def read_predictions(path: Path, gold: Corpus) -> Predictions:
    """Of repeated predictions the highest counts. Pairs that the gold file lacks are left out."""
    head, tail, label, score, names = _read_columns(path, gold)
    numbers = label_numbers(gold.labels)
    new = [name for name in names if label_key(name) not in numbers]
    if new and len(new) == len(names) - 1:
        raise DsreError(
            f"{path}: none of its relations is in the gold file, such as {new[0]!r}"
            f"{near_matches(new[0], gold.labels)}. Spell them as the gold file does."
        )
    gold = replace(gold, labels=gold.labels + new)
    numbers = label_numbers(gold.labels)
    label = np.array([numbers[label_key(name)] for name in names])[label]
    pair = gold.find_pairs(head, tail)
    if not (is_known := pair >= 0).any():
        raise DsreError(
            f"{path}: none of its pairs is in the gold file, whose ids look like "
            f"{gold.entities[0]!r}. Use the same ids."
        )
    scores = np.full((len(gold.pairs), len(gold.labels)), -np.inf)
    np.maximum.at(scores, (pair[is_known], label[is_known]), score[is_known])
    repeats = is_known.sum() - np.isfinite(scores).sum()
    counts = {
        "are for pairs that the gold file lacks, and are left out": (~is_known).sum(),
        "repeat another, and the highest score counts": repeats,
        "are NA, which is not ranked": (label == NA).sum(),
        f"have a relation that the gold file lacks ({', '.join(new[:3])}), and count as wrong": (
            label >= len(gold.labels) - len(new)
        ).sum(),
    }
    notes = [f"{path.name}: {n:,} prediction(s) {what}" for what, n in counts.items() if n]
    return Predictions(scores, gold, notes)


def _read_columns(
    path: Path, gold: Corpus
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, list[str]]:
    rest = read_lines(path)
    opening = opening_lines(rest)
    for ends in (("head_id", "tail_id"), ("head", "tail")):
        if header := find_header(opening, _TITLES, {*ends, "relation", "score"}):
            break
    else:
        raise DsreError(
            f"{path}: no header names the columns head_id, tail_id, relation and score. Add one."
        )
    entities, labels = _Entities(gold), LabelIndex(path)
    numbers, scores = array("i"), array("d")
    for line, cells in sound_rows(path, header.rows(chain(opening, rest))):
        head, tail, relation = cells[ends[0]], cells[ends[1]], cells["relation"].strip()
        try:
            score = float(
                cells["score"].replace(",", ".") if header.delimiter != "," else cells["score"]
            )
        except ValueError:
            score = math.nan
        if not (math.isfinite(score) and head and tail and relation):
            raise DsreError(
                f"{path}:{line}: expected two ids, a relation and a finite score, found "
                f"{[cell[:40] for cell in (head, tail, relation, cells['score'])]}. Mend the row."
            )
        numbers.extend((entities[head], entities[tail], labels[unescape(relation)]))
        scores.append(score)
    if not scores:
        raise DsreError(f"{path}: the file holds no predictions.")
    heads, tails, label = np.array(numbers).reshape(-1, 3).T
    return heads, tails, label, np.array(scores), labels.names


class _Entities(dict[str, int]):
    """A cell's entity in the gold file, or -1. An entity without an id goes by its name."""

    def __init__(self, gold: Corpus) -> None:
        self.numbers = {entity: number for number, entity in enumerate(gold.entities)}

    def __missing__(self, cell: str) -> int:
        key = unescape(cell.strip())
        self[cell] = number = self.numbers.get(key, self.numbers.get(fold(key), -1))
        return number
