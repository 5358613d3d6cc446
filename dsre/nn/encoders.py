"""Sentence encoders over word vectors: each gives one vector per row of a batch."""

from pathlib import Path
from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from dsre.base.settings import Settings
from dsre.corpus.corpus import Corpus
from dsre.corpus.vocabulary import Vocabulary
from dsre.nn import convolution
from dsre.nn.batch import Batch
from dsre.nn.device import send
from dsre.nn.ops import segment_log_softmax, segment_max, segment_sum
from dsre.nn.text import Packed, Text, crop

_NAME_WORDS = 4  # the first of a name make its mean
_LENGTH_GROUPS = (32, 48, 68)


class EncoderSettings(Settings, frozen=True):
    encoder: Literal["pcnn", "cnn", "bgwa", "transformer"] = "pcnn"
    max_length: int = Field(128, ge=8, le=4096)  # tokens kept around the two entities
    window: int = Field(3, ge=1, le=31)
    filters: int = Field(230, ge=2, le=8192)
    position_size: int = Field(5, ge=1, le=512)
    activation: Literal["tanh", "relu"] = "tanh"
    pretrained: str = ""  # for `transformer`: a model's name on the hub, or its folder
    pretrained_weights: bool = True  # off, it gives only the architecture and the tokenizer
    max_layers: int = Field(0, ge=0)  # its layers above this many are dropped; 0 keeps all
    frozen_layers: int = Field(0, ge=0)  # its lowest layers, with the embeddings, do not train


class Encoder(nn.Module):
    size: int

    def load(self, corpus: Corpus) -> Text:
        raise NotImplementedError

    def save_description(self, folder: Path) -> None:
        """Write whatever the encoder needs, beyond settings and weights, to be built again."""


class WordEncoder(Encoder):
    """Word vectors, and a vector for the distance to each entity (Zeng et al., 2014)."""

    def __init__(self, settings: EncoderSettings, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.settings, self.vocabulary = settings, vocabulary
        self.words = nn.Parameter(torch.tensor(vocabulary.vectors[: vocabulary.used]))
        distances = 2 * (settings.max_length + settings.window) + 1
        self.positions = nn.Parameter(torch.randn(2, distances, settings.position_size) * 0.5)
        self.token_size = self.words.shape[1] + 2 * settings.position_size

    def load(self, corpus: Corpus) -> Text:
        words = self.vocabulary.encode(corpus)
        cropped = crop(words, corpus.lengths, corpus.spans, self.settings.max_length)
        return Text.of(*cropped, self.words.device)

    def forward(self, batch: Batch) -> Tensor:
        pooled = self.pool(batch.pack()).flatten(1)
        return pooled.tanh() if self.settings.activation == "tanh" else pooled.relu()

    def pool(self, packed: Packed) -> Tensor:
        raise NotImplementedError

    @torch.no_grad()
    def names(self, batch: Batch) -> Tensor:
        """Four vectors a row, joined: the mean of head and of tail, then the last word of each."""
        text = batch.inputs.text
        start, end = text.spans[batch.rows].view(-1, 2, 2, 1).unbind(2)
        place = start + torch.arange(_NAME_WORDS, device=start.device)  # (R, 2, words)
        places = torch.cat([place.minimum(end - 1), end - 1], dim=2)
        words = text.words[text.starts[batch.rows, None, None] + places]
        vectors = nn.functional.embedding(words, self.words)
        weights = (place < end) / (place < end).sum(2, keepdim=True)
        means = (vectors[:, :, :-1] * weights[..., None]).sum(2)
        return torch.cat([means, vectors[:, :, -1]], dim=1).flatten(1)


class Convolutional(WordEncoder):
    """PCNN (Zeng et al., 2015; HME Eq. 1 and 2). CNN is the same with one piece."""

    def __init__(self, settings: EncoderSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        self.pieces = 3 if settings.encoder == "pcnn" else 1
        self.size = self.pieces * settings.filters
        bound = (settings.window * self.token_size) ** -0.5
        shape = settings.filters, settings.window, self.token_size
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(settings.filters))

    def pool(self, packed: Packed) -> Tensor:
        convolve = convolution.tuned if self.weight.is_cpu else convolution.portable
        return convolve(packed, self.words, self.positions, self.weight, self.pieces) + self.bias


class Recurrent(WordEncoder):
    """BGWA (Jat et al., 2018): a bidirectional GRU, word attention and piecewise pooling."""

    def __init__(self, settings: EncoderSettings, vocabulary: Vocabulary) -> None:
        super().__init__(settings, vocabulary)
        hidden = settings.filters // 2
        self.size = 3 * 2 * hidden
        self.directions = nn.ModuleList(nn.GRU(self.token_size, hidden) for _ in range(2))
        self.query = nn.Linear(2 * hidden, 1, bias=False)  # the paper's A r, as one vector

    def pool(self, packed: Packed) -> Tensor:
        rows, (row, place) = len(packed.lengths), packed.places()
        tokens = convolution.embed(packed, self.words, self.positions, row, place)
        states = torch.cat([self._run(tokens, packed, reverse) for reverse in (False, True)], dim=1)
        attention = segment_log_softmax(self.query(states), row, rows).exp()
        # Weights that average 1 keep a long sentence's vector as large as a short one's.
        weighted = states * (attention * packed.lengths[row, None])
        return segment_max(weighted, packed.pieces(row, place, 3), 3 * rows).view(rows, -1)

    def _run(self, tokens: Tensor, packed: Packed, reverse: bool) -> Tensor:
        """Rows of like length run together, padded. On a CPU, packing is far slower."""
        order, targets, states = np.argsort(packed.host_lengths, kind="stable"), [], []
        bounds = np.searchsorted(packed.host_lengths[order], _LENGTH_GROUPS, "right")
        for group in filter(len, np.split(order, bounds)):
            rows = send(group, tokens.device)
            step = torch.arange(int(packed.host_lengths[group[-1]]), device=rows.device)[:, None]
            last = packed.lengths[rows] - 1
            token = packed.starts[rows] + (
                last - step.minimum(last) if reverse else step.minimum(last)
            )
            states.append(self.directions[reverse](nn.functional.embedding(token, tokens))[0])
            targets.append(token.where(step <= last, len(tokens)).flatten())
        flat = torch.cat([state.flatten(0, 1) for state in states])
        return segment_sum(flat, torch.cat(targets), len(tokens) + 1)[:-1]


def build_encoder(settings: EncoderSettings, vocabulary: Vocabulary) -> Encoder:
    if settings.encoder == "transformer":
        from dsre.nn.transformer import Transformer  # an optional extra, slow to import

        return Transformer(settings)
    return (Recurrent if settings.encoder == "bgwa" else Convolutional)(settings, vocabulary)
