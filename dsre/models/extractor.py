"""What all extractors share: the interface, and scoring a corpus through it."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
import torch
from torch import Tensor, nn

from dsre.corpus.corpus import Bags, Corpus
from dsre.corpus.vocabulary import Vocabulary
from dsre.models.graph import Graph
from dsre.models.settings import ModelSettings
from dsre.nn.batch import Batch, Inputs, batches, cut
from dsre.nn.device import send
from dsre.nn.encoders import build_encoder
from dsre.nn.ops import dropout

_READ_ROWS = 1024
_SCORE_FLOATS = 1 << 22  # attention holds labels² floats per bag


def with_na(facts: Tensor) -> Tensor:
    """(B, L) facts, with NA set for the pairs that have none."""
    return torch.cat([~facts.any(1, keepdim=True), facts[:, 1:]], dim=1)


class Extractor(nn.Module):
    """Rows are read once; any grouping of them into bags can then be scored."""

    method: ClassVar[str]
    Settings: ClassVar[type[ModelSettings]]
    bags_by_label: ClassVar[bool] = True  # in training

    def __init__(
        self,
        settings: ModelSettings,
        labels: list[str],
        vocabulary: Vocabulary,
        graph: Graph | None,
    ) -> None:
        super().__init__()
        self.settings, self.labels, self.vocabulary, self.graph = (
            settings,
            labels,
            vocabulary,
            graph,
        )
        self.encoder = build_encoder(settings, vocabulary)
        self.pair_size = 0 if settings.pair_vectors == "none" else Graph.needed(graph).size

    @classmethod
    def choose_graph(cls, settings: Any, train: Corpus, transe: Graph | None) -> Graph | None:
        return transe

    def loss(self, batch: Batch) -> Tensor:
        raise NotImplementedError

    def read(self, batch: Batch) -> Tensor:
        """(R, features): all that `score` needs of each row."""
        raise NotImplementedError

    def score(self, features: Tensor, batch: Batch) -> Tensor:
        """(B, outputs), which `probabilities` turns into (B, L)."""
        raise NotImplementedError

    def calibrate(self, outputs: Tensor, facts: Tensor) -> None:
        """Fit `probabilities` to the validation pairs' facts, (B, L), if the method needs it."""

    def probabilities(self, outputs: Tensor) -> Tensor:
        return outputs

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    def drop(self, vectors: Tensor) -> Tensor:
        return dropout(vectors, self.settings.dropout, self.training)

    def load(self, corpus: Corpus) -> Inputs:
        text = self.encoder.load(corpus)
        if not self.pair_size:
            return Inputs(text)
        return Inputs(text, send(Graph.needed(self.graph).pair_vectors(corpus), self.device))

    def load_training(self, train: Corpus) -> tuple[Inputs, Bags]:
        inputs = self.load(train)
        if self.settings.pair_vectors == "out_of_fold":
            vectors = send(Graph.needed(self.graph).out_of_fold, self.device)
            inputs = replace(inputs, pair_vectors=vectors)
        return inputs, train.bags(by_label=self.bags_by_label)


class Reader:
    """A model's features of the rows of some bags, from which it scores any bags of those rows."""

    @torch.no_grad()
    def __init__(self, model: Extractor, inputs: Inputs, bags: Bags, raw: bool = False) -> None:
        """With `raw`, the features are the sentence vectors themselves."""
        self.model, self.inputs = model.eval(), inputs
        singles = bags.singles()
        if (sentence := inputs.text.sentence) is not None:
            singles = singles.take(np.argsort(sentence[singles.rows], kind="stable"))
        place = np.zeros(len(inputs.text.lengths), dtype=np.int64)
        place[singles.rows] = np.arange(len(singles))
        self._place, self._features = send(place, model.device), torch.empty(0)
        done = 0
        for batch in batches(inputs, singles, cut(singles, _READ_ROWS)):
            features = model.encoder(batch) if raw else model.read(batch)
            if not done:
                self._features = features.new_empty(len(singles), features.shape[1])
            self._features[done : done + len(batch)] = features
            done += len(batch)

    def features(self, batch: Batch) -> Tensor:
        return self._features.index_select(0, self._place[batch.rows])

    @torch.no_grad()
    def outputs(self, bags: Bags) -> Tensor:
        order = np.argsort(bags.sizes, kind="stable")  # equal sizes stack without padding
        by_size = bags.take(order)
        bounds = cut(by_size, max(1, _SCORE_FLOATS // len(self.model.labels) ** 2))
        parts = [
            self.model.score(self.features(b), b) for b in batches(self.inputs, by_size, bounds)
        ]
        return torch.cat(parts)[send(np.argsort(order), self.model.device)]

    @torch.no_grad()
    def scores(self, bags: Bags) -> np.ndarray:
        """(bags, L): the probability of each label."""
        if not len(bags):
            return np.empty((0, len(self.model.labels)), dtype=np.float32)
        parts = self.outputs(bags).split(8192)
        return torch.cat(list(map(self.model.probabilities, parts))).cpu().numpy()


def score_pairs(model: Extractor, corpus: Corpus) -> np.ndarray:
    """(pairs, L), in the order of `corpus.pairs`."""
    bags = corpus.bags(by_label=False)
    return Reader(model, model.load(corpus), bags).scores(bags)
