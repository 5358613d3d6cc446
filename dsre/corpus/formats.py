"""Tell the corpus formats apart, and turn each into the same records."""

import ast
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec

from dsre.base.errors import DsreError
from dsre.base.files import MAX_UNPACKED_BYTES, NumberedLines, read_blocks, read_lines
from dsre.base.tables import Header, find_header, opening_lines


class Entity(msgspec.Struct, gc=False):
    name: str = ""
    id: str | int | None = None
    pos: tuple[int, int] | None = None  # [start, end) in characters of `text`, or in `token`


class Record(msgspec.Struct, gc=False):
    """One row, in the shape of OpenNRE's JSON lines."""

    h: Entity
    t: Entity
    text: str | None = None
    token: list[str] | None = None
    relation: str | int | None = None
    anno_relation_list: list[str] | None = None
    correct: bool | None = None  # whether the sentence states its label, where that is known


class _OldEntity(msgspec.Struct, gc=False):
    word: str
    id: str | int | None = None


class _OldRecord(msgspec.Struct, gc=False):
    sentence: str
    head: _OldEntity
    tail: _OldEntity
    relation: str | None = None


# A line number with its record, or with what is wrong there.
Records = Iterator[tuple[int, Record | str]]

_TITLES = {
    "sentence": "sentence text",
    "head": "head headname headentity subject entity1 e1 1stentity",
    "tail": "tail tailname tailentity object entity2 e2 2ndentity",
    "relation": "relation label",
    "head_id": "headid subjectid",
    "tail_id": "tailid objectid",
    "head_start": "headstart",
    "head_end": "headend",
    "tail_start": "tailstart",
    "tail_end": "tailend",
    "correct": "correct",
    "wrong": "falsepositivexcheckedby3annotators",  # the judgements of Phi et al.
}
_TRUTH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": None}
_LIN_END = re.compile(r"###END###\s*$", re.IGNORECASE)
_REQUIRED = {"sentence", "head", "tail"}
_LITERAL_ERRORS = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)


def read_records(path: Path) -> Records:
    with closing(read_blocks(path)) as blocks:  # type: ignore[type-var]
        is_array = re.match(rb"(\xef\xbb\xbf)?\s*\[\s*[{\]]", next(blocks, b""))
    if is_array:
        return _array(path)
    rest = read_lines(path)
    opening = opening_lines(rest)
    lines = chain(opening, rest)
    if not opening:
        raise DsreError(f"{path}: the file is empty.")
    if any(re.match(r"""\s*\{\s*["']""", line) for _, line in opening):
        return _json_lines(lines)
    if header := find_header(opening, _TITLES, _REQUIRED):
        return _table(path, header, lines)
    if any(_LIN_END.search(line) or _is_lin(line) for _, line in opening):
        return _lin(lines)
    for column in sorted(_REQUIRED):
        if header := find_header(opening, _TITLES, _REQUIRED - {column}):
            raise DsreError(
                f"{path}:{header.line}: no column is named `{column}`. Add or rename one."
            )
    raise DsreError(
        f"{path}:{opening[0][0]}: not a corpus in a known format. Use OpenNRE's JSON, Lin's "
        "columns, or a table whose header names the columns sentence, head, tail and relation."
    )


def given_records(rows: Iterable[Mapping[str, Any]]) -> Records:
    """Rows from Python, shaped like OpenNRE's objects or like the rows of a table."""
    for number, row in enumerate(rows, 1):
        if isinstance(row, Mapping) and row.keys() >= _REQUIRED:
            cells = {key: "" if v is None or v != v else str(v) for key, v in row.items()}
            yield number, _table_row(cells)
        else:
            yield number, _converted(row)


def _converted(row: object) -> Record | str:
    try:
        return msgspec.convert(row, Record, strict=False)
    except msgspec.ValidationError as error:
        return _wrong_shape(error)


def token_row(
    tokens: list[str], spans: list[int], ids: list[str], names: list[str]
) -> dict[str, Any]:
    """A row of OpenNRE's JSON lines, with `token` and token spans."""
    h, t = ({"id": ids[n], "name": names[n], "pos": spans[2 * n : 2 * n + 2]} for n in (0, 1))
    return {"token": tokens, "h": h, "t": t}


def _is_lin(line: str) -> bool:
    """Lin's six columns without the end mark: the last is the sentence, with both names."""
    cells = line.lower().strip().split("\t")
    return len(cells) == 6 and cells[2] in cells[5] and cells[3] in cells[5]


def _json_lines(lines: NumberedLines) -> Records:
    decode = msgspec.json.Decoder(Record, strict=False).decode
    for number, line in lines:
        try:
            yield number, decode(line)
        except msgspec.ValidationError as error:
            yield number, _wrong_shape(error)
        except (msgspec.DecodeError, RecursionError) as error:
            if line.strip():
                yield number, _dict_literal(line, error)


def _dict_literal(line: str, json_error: Exception) -> Record | str:
    try:
        return _converted(ast.literal_eval(line.strip()))
    except _LITERAL_ERRORS:
        return f"not a JSON object ({json_error}). Put one whole object on each line."


def _wrong_shape(error: Exception) -> str:
    return f"{error}. A row needs `text` or `token`, and `h` and `t` with a `name` or a `pos`."


def _array(path: Path) -> Records:
    content = "".join(line for _, line in read_lines(path, MAX_UNPACKED_BYTES)).encode()
    try:
        items = msgspec.json.decode(content, type=list[msgspec.Raw])
    except (msgspec.DecodeError, RecursionError) as error:
        raise DsreError(f"{path}: not a whole JSON array ({error}). Is it cut short?") from None
    number, start, end = 1, 0, 0
    for item in items:
        found = content.index(item, end)
        number += content.count(b"\n", start, found)
        start, end = found, found + len(item)
        yield number, _array_item(content[start:end])


def _array_item(item: bytes) -> Record | str:
    try:
        if b'"sentence"' not in item:
            return msgspec.json.decode(item, type=Record, strict=False)
        old = msgspec.json.decode(item, type=_OldRecord)
    except msgspec.DecodeError as error:
        return f"{error}. An item needs `sentence`, and `head` and `tail` with a `word`."
    head, tail = Entity(old.head.word, old.head.id), Entity(old.tail.word, old.tail.id)
    return Record(head, tail, old.sentence, relation=old.relation)


def _lin(lines: NumberedLines) -> Records:
    for number, line in lines:
        content = _LIN_END.sub("", line).strip()
        cells = content.split("\t", 5)
        if len(cells) < 6 and "\t" not in content:
            cells = content.split(None, 5)
        if len(cells) == 6:
            head_id, tail_id, head, tail, relation, text = cells
            yield number, Record(Entity(head, head_id), Entity(tail, tail_id), text, None, relation)
        elif content:
            yield (
                number,
                (
                    f"{len(cells)} columns. Lin's format has head id, tail id, head, tail, "
                    "relation and sentence."
                ),
            )


def _table(path: Path, header: Header, lines: NumberedLines) -> Records:
    for column in filter(None, header.columns):
        if header.columns.count(column) > 1:
            raise DsreError(f"{path}:{header.line}: two columns give the {column}. Rename one.")
    for number, cells in header.rows(lines):
        yield number, cells if isinstance(cells, str) else _table_row(cells)


def _table_row(cells: dict[str, str]) -> Record | str:
    entities = []
    for role in ("head", "tail"):
        bounds = [cells.get(f"{role}_{side}", "").strip() for side in ("start", "end")]
        try:
            span = msgspec.convert(bounds, tuple[int, int], strict=False) if any(bounds) else None
        except msgspec.ValidationError:
            return f"the {role}'s offsets {bounds} are not two whole numbers. Mend or clear them."
        entities.append(Entity(cells[role], cells.get(f"{role}_id"), span))
    judgement = cells.get("correct", "").strip().lower()
    if judgement not in _TRUTH:
        return f"`correct` is {judgement!r}. Write true or false."
    correct = not cells["wrong"].strip() if "wrong" in cells else _TRUTH[judgement]
    head, tail = entities
    return Record(head, tail, cells["sentence"], relation=cells.get("relation"), correct=correct)
