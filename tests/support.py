"""Small corpora and models for the tests."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import torch
import yaml

from dsre.corpus.formats import given_records
from dsre.corpus.reader import build_corpus
from dsre.models.folder import METHODS
from dsre.nn.batch import Inputs, batches
from dsre.nn.text import Text
from dsre.training.variant import Variant

ROOT = Path(__file__).parents[1]
PARAMS = yaml.safe_load((ROOT / "params.yaml").read_text("utf-8"))
SMALL = {"filters": 6, "epochs": 1, "batch_size": 32, "frozen_layers": 0}
_METHODS = {"encoder": "sentence", "detector": "sentence", "ees": "attention"}
FAMILIES = {
    name: family
    for group in ("run", "study")
    for family, names in PARAMS[group].items()
    for name in names
} | {"transformer": "multilabel", "transformer_base": "multilabel"}


def variant(name, graph, **changes):
    """A variant of params.yaml, made small."""
    family = FAMILIES[name]
    values = PARAMS["defaults"] | PARAMS.get(family, {}) | PARAMS["variants"][name]
    values |= SMALL | changes
    method = values.pop("method", _METHODS.get(family, family))
    settings = METHODS[method].Settings.parse(values, name)
    return Variant(name, method, settings, graph=graph, detector_only=family == "detector")


def corpus_of(*rows):
    """From (sentence, head, tail, relation) tuples."""
    keys = ("sentence", "head", "tail", "relation")
    records = given_records(dict(zip(keys, row, strict=True)) for row in rows)
    return build_corpus("rows", records, True, False).checked()


def whole_batch(inputs, bags):
    return next(batches(inputs, bags, np.array([0, len(bags)])))


def batch_of(sizes, labels=None, pair_vectors=None):
    """A batch of bags whose text does not matter."""
    from dsre.corpus.corpus import Bags

    rows, count = sum(sizes), len(sizes)
    text = Text.of(
        np.zeros(rows, "i4"), np.ones(rows, int), np.zeros((rows, 4)), torch.device("cpu")
    )
    bags = Bags(np.arange(rows), np.array(sizes), np.arange(count), np.array(labels or [1] * count))
    return whole_batch(Inputs(text, pair_vectors), bags)


def command(*arguments, cwd=ROOT, fails=False, **options):
    """Run a program as a user would. No failure may end in a traceback."""
    arguments = list(map(str, arguments))
    if arguments[0] == "dsre":
        arguments = [sys.executable, "-m", *arguments]
    done = subprocess.run(arguments, cwd=cwd, capture_output=True, text=True, **options)
    assert "Traceback" not in done.stderr, done.stderr
    assert bool(done.returncode) == fails, done.stdout + done.stderr
    return done
