"""dsre's own models: one bag per pair, one sigmoid per relation, and the max over the bag."""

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
from dsre.nn.ops import segment_max

_RARE_LOGIT = -4.0  # most pairs lack most relations


class MultiLabelSettings(ModelSettings, frozen=True):
    implicit_relation: Literal["none"] = "none"
    entity_names: bool = False  # the mean word vectors of the names, their product and difference
    entity_roles: bool = False  # the relations that each entity has in other training facts
    entity_size: int = Field(600, ge=1, le=8192)  # the layer that both pass through

    @property
    def pair_vectors(self) -> str:
        return "out_of_fold" if self.entity_roles else "none"


class MultiLabel(Extractor):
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
        inputs = self.pair_size + 4 * vocabulary.vectors.shape[1] * settings.entity_names
        self.entity_layer = nn.Linear(inputs, settings.entity_size) if inputs else None
        size = self.encoder.size + (settings.entity_size if inputs else 0)
        self.classifier = nn.Linear(size, len(labels))
        nn.init.constant_(self.classifier.bias, _RARE_LOGIT)
        self.platt = nn.Buffer(torch.tensor([1.0, 0.0]))

    @classmethod
    def choose_graph(
        cls, settings: MultiLabelSettings, train: Corpus, transe: Graph | None
    ) -> Graph | None:
        return role_graph(train) if settings.entity_roles else transe

    def load_training(self, train: Corpus) -> tuple[Inputs, Bags]:
        inputs, bags = super().load_training(train)
        return replace(inputs, facts=send(train.facts()[0], self.device)), bags

    def read(self, batch: Batch) -> Tensor:
        vectors, features = self.encoder(batch), []
        if self.settings.entity_names and isinstance(self.encoder, WordEncoder):
            head, tail = self.encoder.names(batch)
            features += [head, tail, head * tail, head - tail]
        if self.settings.entity_roles:
            features.append(batch.pair_vectors[batch.owner].float())
        if self.entity_layer:
            vectors = torch.cat([vectors, self.entity_layer(torch.cat(features, 1)).relu()], 1)
        return self.classifier(self.drop(vectors))

    def score(self, features: Tensor, batch: Batch) -> Tensor:
        return segment_max(features, batch.owner, len(batch))

    def loss(self, batch: Batch) -> Tensor:
        logits, targets = self.score(self.read(batch), batch), with_na(batch.facts).float()
        return F.binary_cross_entropy_with_logits(logits, targets, reduction="sum") / len(batch)

    def calibrate(self, outputs: Tensor, facts: Tensor) -> None:
        """Platt scaling by Newton's method, with a weak pull towards leaving the logits alone."""
        logits, targets = outputs[:, 1:].flatten().double(), facts[:, 1:].flatten().double()
        inputs = torch.stack([logits, torch.ones_like(logits)])
        identity = torch.eye(2, dtype=torch.float64, device=inputs.device)
        platt = identity[0]
        for _ in range(15):
            chance = (platt @ inputs).sigmoid()
            slope = inputs @ (chance - targets) + platt - identity[0]
            step = torch.linalg.solve(inputs * (chance * (1 - chance)) @ inputs.T + identity, slope)
            platt = platt - step / (2 * step.abs().max()).clamp(min=1)  # a whole step may overshoot
        self.platt.copy_(platt if platt[0] > 0 else identity[0])

    def probabilities(self, outputs: Tensor) -> Tensor:
        return (outputs * self.platt[0] + self.platt[1]).sigmoid()
