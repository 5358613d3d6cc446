"""dsre's own models: one bag per pair and one sigmoid per relation, from text and entities."""

from dataclasses import replace
from typing import Literal

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor, nn

from dsre.base.errors import DsreError
from dsre.corpus.corpus import Bags, Corpus
from dsre.corpus.vocabulary import Vocabulary
from dsre.models.extractor import Extractor, with_na
from dsre.models.graph import Graph, role_graph
from dsre.models.settings import ModelSettings
from dsre.nn.batch import Batch, Inputs
from dsre.nn.device import send
from dsre.nn.encoders import WordEncoder
from dsre.nn.ops import segment_max, segment_mean

_RARE_LOGIT = -4.0  # most pairs lack most relations


class MultiLabelSettings(ModelSettings, frozen=True):
    implicit_relation: Literal["none"] = "none"
    entity_names: bool = False  # the word vectors of both names
    entity_roles: bool = False  # the relations that each entity has in other training facts
    entity_size: int = Field(600, ge=1, le=8192)  # the layer that both pass through
    # The text must also predict alone, and validation says how far to trust the entities.
    separate_text: bool = False
    soft_bag: bool = False  # log-mean-exp over the rows, in place of their maximum

    @property
    def pair_vectors(self) -> str:
        return "out_of_fold" if self.entity_roles else "none"


class MultiLabel(Extractor):
    """A bag's logits are a sum of P parts: the text's and, if kept apart, the entities'."""

    method, Settings = "multilabel", MultiLabelSettings
    bags_by_label = False
    settings: MultiLabelSettings

    def __init__(
        self,
        settings: MultiLabelSettings,
        labels: list[str],
        vocabulary: Vocabulary,
        graph: Graph | None,
    ) -> None:
        super().__init__(settings, labels, vocabulary, graph)
        if settings.entity_names and not isinstance(self.encoder, WordEncoder):
            raise DsreError("`entity_names` needs an encoder with word vectors. Set it to false.")
        self.classifier = nn.Linear(self.encoder.size, len(labels))
        nn.init.constant_(self.classifier.bias, _RARE_LOGIT)
        inputs = self.pair_size + 6 * vocabulary.vectors.shape[1] * settings.entity_names
        self.entity_layer = nn.Linear(inputs, settings.entity_size) if inputs else None
        self.entity_classifier = nn.Linear(settings.entity_size, len(labels)) if inputs else None
        parts = 2 if inputs and settings.separate_text else 1
        self.platt = nn.Buffer(_plain_sum(parts))

    @classmethod
    def choose_graph(
        cls, settings: MultiLabelSettings, train: Corpus, transe: Graph | None
    ) -> Graph | None:
        return role_graph(train) if settings.entity_roles else transe

    def load_training(self, train: Corpus) -> tuple[Inputs, Bags]:
        inputs, bags = super().load_training(train)
        return replace(inputs, facts=send(train.facts()[0], self.device)), bags

    def read(self, batch: Batch) -> Tensor:
        return self.classifier(self.drop(self.encoder(batch)))

    def score(self, features: Tensor, batch: Batch) -> Tensor:
        """(B, L, P)."""
        text = segment_max(features, batch.owner, len(batch))
        if self.settings.soft_bag:  # a mean, so the number of rows says nothing
            below = features - text.detach().index_select(0, batch.owner)
            text = text.detach() + segment_mean(below.exp(), batch.owner, len(batch)).log()
        if not (self.entity_layer and self.entity_classifier):
            return text[..., None]
        hidden = self.entity_layer(self._entity_features(batch)).relu()
        parts = torch.stack([text, self.entity_classifier(self.drop(hidden))], dim=2)
        return parts if self.settings.separate_text else parts.sum(2, keepdim=True)

    def _entity_features(self, batch: Batch) -> Tensor:
        features = [batch.pair_vectors.float()] if self.settings.entity_roles else []
        if self.settings.entity_names and isinstance(self.encoder, WordEncoder):
            names = segment_mean(self.encoder.names(batch), batch.owner, len(batch))
            head, tail, _, _ = names.chunk(4, dim=1)
            features += [names, head * tail, head - tail]
        return torch.cat(features, dim=1)

    def loss(self, batch: Batch) -> Tensor:
        logits = self.score(self.read(batch), batch).cumsum(2)  # the text alone, then with the rest
        targets = with_na(batch.facts).float()[..., None].expand_as(logits)
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(batch)

    def calibrate(self, outputs: Tensor, facts: Tensor) -> None:
        """Platt scaling with a weight per part, by Newton's method, pulled weakly to their sum."""
        inputs = F.pad(outputs[:, 1:].flatten(0, 1), (0, 1), value=1).double().T
        targets = facts[:, 1:].flatten().double()
        identity = torch.eye(len(inputs)).to(inputs)
        platt = plain = _plain_sum(outputs.shape[2]).to(inputs)
        for _ in range(15):
            chance = (platt @ inputs).sigmoid()
            slope = inputs @ (chance - targets) + platt - plain
            step = torch.linalg.solve(inputs * (chance * (1 - chance)) @ inputs.T + identity, slope)
            platt = platt - step / (2 * step.abs().max()).clamp(min=1)  # a whole step may overshoot
        self.platt.copy_(platt if platt[0] > 0 else plain)

    def probabilities(self, outputs: Tensor) -> Tensor:
        return ((outputs * self.platt[:-1]).sum(2) + self.platt[-1]).sigmoid()


def _plain_sum(parts: int) -> Tensor:
    """A weight for each part, and a bias."""
    return torch.tensor([1.0] * parts + [0.0])
