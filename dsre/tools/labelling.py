"""`dsre label`: distant supervision. A sentence that names both entities of a fact states it."""

from collections import defaultdict
from collections.abc import Iterator
from hashlib import blake2b
from itertools import chain, permutations
from pathlib import Path
from typing import Any

from dsre.base.errors import DsreError
from dsre.base.files import NumberedLines, PathLike, read_lines
from dsre.base.tables import find_header, opening_lines, sound_rows
from dsre.corpus.formats import token_row
from dsre.corpus.labels import LabelIndex
from dsre.corpus.mentions import MAX_SENTENCE_CHARACTERS, Span, closest
from dsre.corpus.tokens import fold, tokenize
from dsre.corpus.triples import read_triples

MAX_ENTITIES = 100  # in one sentence, whose rows grow with their square
_END = ""  # the key of a trie node's entity; no token is empty


class _Names:
    """A trie of the entities' tokens, in lower case."""

    def __init__(self) -> None:
        self.root: dict[str, Any] = {}

    def add(self, name: str) -> str:
        """The entity's name as it was first spelt."""
        node = self.root
        for token in tokenize(name):
            node = node.setdefault(token.lower(), {})
        return node.setdefault(_END, name)

    def find(self, tokens: list[str]) -> dict[str, list[Span]]:
        """Each entity's mentions. From the left, the longest name wins."""
        words, start, found = [token.lower() for token in tokens], 0, defaultdict(list)
        while start < len(words):
            node, end, match = self.root, start, None
            while end < len(words) and words[end] in node:
                node, end = node[words[end]], end + 1
                match = (node[_END], end) if _END in node else match
            if match:
                found[match[0]].append((start, match[1]))
            start = match[1] if match else start + 1
        return found


def label(
    text: PathLike, triples: PathLike, na_rate: float = 0.5, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Rows for every pair with a fact, and NA rows for a seeded share of the other pairs."""
    if not 0 <= na_rate <= 1:
        raise DsreError(f"the NA rate is {na_rate}. Give a share from 0 to 1.")
    names, labels = _Names(), LabelIndex(triples)
    facts: dict[tuple[str, str], dict[str, None]] = defaultdict(dict)
    for head, relation, tail in read_triples(Path(triples)):
        facts[names.add(head), names.add(tail)][labels.names[labels[relation]]] = None
    has_facts = False
    for line, sentence in _sentences(Path(text)):
        tokens = tokenize(sentence)
        mentions = names.find(tokens)
        if len(sentence) > MAX_SENTENCE_CHARACTERS or len(mentions) > MAX_ENTITIES:
            raise DsreError(
                f"{text}:{line}: over the limit of {MAX_SENTENCE_CHARACTERS:,} characters or "
                f"{MAX_ENTITIES} entities. Put one sentence on each line."
            )
        for head, tail in permutations(mentions, 2):
            relations = facts.get((head, tail))
            if relations or _draw(head, tail, seed) < na_rate:
                has_facts = has_facts or bool(relations)
                spans = [*chain(*closest(mentions[head], mentions[tail]))]
                row = token_row(tokens, spans, [fold(head), fold(tail)], [head, tail])
                yield from (row | {"relation": relation} for relation in relations or ["NA"])
    if not has_facts:
        raise DsreError(
            f"no sentence of {text} names both entities of a fact in {triples}. Are the columns "
            "head, relation and tail, with names spelt as in the text?"
        )


def _draw(head: str, tail: str, seed: int) -> float:
    """By pair, so that a bag is taken whole or not at all."""
    key = f"{seed}\t{fold(head)}\t{fold(tail)}".encode()
    return int.from_bytes(blake2b(key, digest_size=4).digest()) / 2**32


def _sentences(path: Path) -> NumberedLines:
    """Each line, or the `sentence` column of a CSV or TSV file."""
    rest = read_lines(path)
    if not {".csv", ".tsv"} & {suffix.lower() for suffix in path.suffixes}:
        yield from rest
        return
    opening = opening_lines(rest)
    if not (header := find_header(opening, {"text": "sentence text"}, {"text"})):
        raise DsreError(f"{path}: no header names a column `sentence`. Add one.")
    for line, cells in sound_rows(path, header.rows(chain(opening, rest))):
        yield line, cells["text"]
