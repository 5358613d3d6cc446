"""CSV and TSV as spreadsheets read and write them."""

import csv
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

from dsre.base.errors import DsreError
from dsre.base.files import MAX_LINE_BYTES, NumberedLines, atomic

DELIMITERS = "\t,;|"
_HEADER_WITHIN_LINES = 50
_FORMULA = ("=", "+", "-", "@", "\t", "\r")
_QUOTED = re.compile(r'"((?:[^"]|"")*+)"')

# A line number with its cells by column, or with what is wrong there.
Rows = Iterator[tuple[int, dict[str, str] | str]]


@dataclass(frozen=True)
class Header:
    line: int
    delimiter: str
    columns: list[str]  # our name for each column; empty for one that we do not use

    def rows(self, lines: NumberedLines) -> Rows:
        width = len(self.columns)
        titles: list[str] = []
        for number, line in lines:
            if number < self.line:
                continue
            try:
                cells = split_cells(line, self.delimiter, lines, width)
            except csv.Error as error:
                yield number, f'broken quoting ({error}). Write a quote inside a cell as "".'
                continue
            if number == self.line:
                titles = cells
            elif any(cell.strip() for cell in cells[width:]):
                yield (
                    number,
                    (
                        f"{len(cells)} cells under {width} columns. "
                        f"Put quotes around a cell that holds {self.delimiter!r}."
                    ),
                )
            elif cells != titles and any(map(str.strip, cells)):
                yield number, dict(zip(self.columns, cells + [""] * width, strict=False))


def sound_rows(path: Path, rows: Rows) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a file in which a bad one is an error."""
    for number, cells in rows:
        if isinstance(cells, str):
            raise DsreError(f"{path}:{number}: {cells}")
        yield number, cells


def split_cells(line: str, delimiter: str, rest: NumberedLines, width: int = 0) -> list[str]:
    """One row's cells, reading on from `rest` where a quoted cell spans lines."""
    cells = line.rstrip("\r\n").split(delimiter)
    if '"' not in line:
        return cells
    if delimiter == "\t" and len(cells) == width:  # TSV from scripts leaves quotes unescaped
        return [m[1].replace('""', '"') if (m := _QUOTED.fullmatch(c)) else c for c in cells]
    csv.field_size_limit(MAX_LINE_BYTES)
    source = chain([line], (text for _, text in rest))
    return next(csv.reader(source, delimiter=delimiter, skipinitialspace=True, strict=True))


def opening_lines(lines: NumberedLines) -> list[tuple[int, str]]:
    """Take the first lines that are not blank: a header, if any, is among them."""
    return list(islice(((n, line) for n, line in lines if line.strip()), _HEADER_WITHIN_LINES))


def find_header(
    opening: Sequence[tuple[int, str]], titles: Mapping[str, str], required: set[str]
) -> Header | None:
    """The first line with every required column. `titles` lists each column's spellings."""
    names = {title: column for column, known in titles.items() for title in known.split()}
    for number, line in opening:
        for delimiter in DELIMITERS:
            found = [re.sub(r"[\W_]", "", cell.lower()) for cell in line.split(delimiter)]
            columns = [names.get(title, "") for title in found]
            if required <= set(columns):
                return Header(number, delimiter, columns)
    return None


def write_rows(stream: IO[str], rows: Iterable[Sequence[object]], delimiter: str = ",") -> None:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    csv.writer(stream, delimiter=delimiter, lineterminator="\n").writerows(
        [f"'{c}" if isinstance(c, str) and c.lstrip("'").startswith(_FORMULA) else c for c in row]
        for row in rows
    )


def unescape(cell: str) -> str:
    """Undo the apostrophe of `write_rows`."""
    return cell.removeprefix("'") if cell.lstrip("'").startswith(_FORMULA) else cell


def write_table(path: Path, rows: Iterable[Sequence[object]]) -> None:
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as stream:
        write_rows(stream, rows, "\t" if path.suffix == ".tsv" else ",")
