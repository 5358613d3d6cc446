"""Read facts: a head, a relation and a tail on each line."""

import csv
from itertools import chain
from pathlib import Path

from dsre.base.errors import DsreError
from dsre.base.files import NumberedLines, read_lines
from dsre.base.tables import DELIMITERS, Rows, find_header, opening_lines, sound_rows, split_cells

_TITLES = {"head": "head subject", "relation": "relation predicate label", "tail": "tail object"}


def read_triples(path: Path) -> list[tuple[str, str, str]]:
    """A header is optional; with one, the columns may stand in any order."""
    rest = read_lines(path)
    opening = opening_lines(rest)
    lines = chain(opening, rest)
    if header := find_header(opening, _TITLES, set(_TITLES)):
        rows = header.rows(lines)
    else:
        sample = "".join(line for _, line in opening)
        fitting = (d for d in DELIMITERS if sample.count(d) >= 1.5 * len(opening))
        rows = _headless(lines, next(fitting, " "))
    triples = []
    for number, cells in sound_rows(path, rows):
        head, relation, tail = (cells[column].strip() for column in _TITLES)
        if not (head and relation and tail):
            raise DsreError(
                f"{path}:{number}: a cell is empty. Give a head, a relation and a tail."
            )
        triples.append((head, relation, tail))
    if not triples:
        raise DsreError(f"{path}: the file holds no facts.")
    return triples


def _headless(lines: NumberedLines, delimiter: str) -> Rows:
    for number, line in lines:
        try:
            cells = [cell for cell in split_cells(line, delimiter, lines, 3) if cell.strip()]
        except csv.Error:
            cells = [line]
        if len(cells) == 3:
            yield number, dict(zip(_TITLES, cells, strict=True))
        elif cells:
            yield number, "expected a head, a relation and a tail. Separate them by tabs or commas."
