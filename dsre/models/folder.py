"""A trained model as one folder: `model.json`, and safetensors files that it has checksums of."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from dsre.base import store
from dsre.base.errors import DsreError
from dsre.base.files import read_json, tree_digest, write_json
from dsre.base.settings import Settings
from dsre.corpus.vocabulary import Vocabulary
from dsre.models.attention import Attention
from dsre.models.extractor import Extractor
from dsre.models.graph import Graph
from dsre.models.hme import Hme
from dsre.models.multilabel import MultiLabel
from dsre.models.sentence import PositiveUnlabelled, SentenceModel
from dsre.nn.device import default_device

METHODS: dict[str, type[Extractor]] = {
    model.method: model for model in (SentenceModel, PositiveUnlabelled, Hme, Attention, MultiLabel)
}
_WEIGHTS, _VOCABULARY, _GRAPH = (
    f"{part}.safetensors" for part in ("weights", "vocabulary", "graph")
)
_ENCODER = "encoder"  # a transformer's configuration and tokenizer


class Description(Settings, frozen=True):
    """The content of `model.json`."""

    format_version: int = store.FORMAT_VERSION
    method: str
    settings: dict[str, Any]
    labels: list[str]
    threshold: float  # the score with the best F1 on validation
    checksums: dict[str, str]

    @classmethod
    def load(cls, folder: Path) -> "Description":
        path = folder / "model.json"
        if not path.is_file():
            raise DsreError(
                f"{folder}: not a model folder, as it has no model.json. The pipeline writes "
                "models to artifacts/DATASET/models/VARIANT-SEED."
            )
        content = read_json(path)
        store.check_version(path, content)
        description = cls.parse(content, path)
        if description.method not in METHODS:
            raise DsreError(f"{path}: unknown method {description.method!r}. Upgrade dsre.")
        for name in (_WEIGHTS, _VOCABULARY, _GRAPH, _ENCODER):
            found = tree_digest(folder / name) if (folder / name).exists() else None
            if found != description.checksums.get(name):
                raise DsreError(f"{folder / name}: missing or damaged. Copy the model again.")
        return description


def save_model(model: Extractor, threshold: float, folder: Path) -> None:
    """Fill a new folder; the caller makes that atomic."""
    store.save(folder / _WEIGHTS, {k: v.cpu().numpy() for k, v in model.state_dict().items()})
    model.vocabulary.save(folder / _VOCABULARY)
    if model.graph:
        replace(model.graph, out_of_fold=model.graph.out_of_fold[:0]).save(folder / _GRAPH)
    model.encoder.save_description(folder / _ENCODER)
    description = Description(
        method=model.method,
        settings=model.settings.model_dump(),
        labels=model.labels,
        threshold=threshold,
        checksums={path.name: tree_digest(path) for path in sorted(folder.iterdir())},
    )
    write_json(folder / "model.json", description.model_dump())


def read_weights(folder: Path) -> dict[str, Tensor]:
    return {key: torch.from_numpy(array) for key, array in store.load(folder / _WEIGHTS).items()}


def load_model(folder: Path) -> tuple[Extractor, float]:
    """The model and its threshold. Words that training never saw get their pretrained vectors."""
    description = Description.load(folder)
    kind, values = METHODS[description.method], description.settings
    if (folder / _ENCODER).exists():
        values = values | {"pretrained": str(folder / _ENCODER), "pretrained_weights": False}
    settings = kind.Settings.parse(values, folder / "model.json")
    weights, vocabulary = read_weights(folder), Vocabulary.load(folder / _VOCABULARY)
    unseen = vocabulary.vectors[vocabulary.used :]
    for key in [key for key in weights if key.endswith("encoder.words")]:
        vectors = np.concatenate([weights[key], unseen])
        vocabulary = Vocabulary(vocabulary.words, vectors, len(vectors))
        weights[key] = torch.from_numpy(vectors)
    graph = Graph.load(folder / _GRAPH) if (folder / _GRAPH).exists() else None
    try:
        model = kind(settings, description.labels, vocabulary, graph)
        model.load_state_dict(weights)
    except (RuntimeError, ValueError, IndexError):
        raise DsreError(f"{folder}: model.json does not fit the weights. Restore it.") from None
    return model.to(default_device()).eval(), description.threshold
