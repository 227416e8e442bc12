"""A Hugging Face encoder-decoder, as the trainer sees it."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from ikki.corpus.batches import Pairs
from ikki.errors import IkkiError
from ikki.nn.base import Trainable
from ikki.teachers.converting import quieten
from ikki.teachers.fine_tuned import LEARNING_RATES
from ikki.text.pieces import PAD
from ikki.training.validation import BATCH_TOKENS, Scores, to_device

_IGNORED = -100
_NEW_ROW_STEP = 0.02  # of the embeddings' standard deviation, at the usual learning rate


class BorrowedNetwork(Trainable):
    """Its layers and its new pieces' rows learn. Its own embeddings are frozen, which saves their memory.

    Sentences come with their language codes and end token. Ids are one above the model's, so `PAD` is free.
    """

    def __init__(self, given: Path, added: list[list[int]], dropout: float = 0.0) -> None:
        """`added` holds, for each new piece, the old ones that are most like it."""
        super().__init__()
        self.model = model = _load(given, dropout)
        first = _make_room(model, len(added))
        self._rows = slice(first, first + len(added))
        embeddings = dict.fromkeys([model.get_encoder().embed_tokens, model.get_decoder().embed_tokens])
        output = model.get_output_embeddings()
        for module in model.modules():
            if isinstance(module, nn.Embedding) or module is output:
                module.weight.requires_grad_(False)
        # One table, unless the output layer has its own. With no new pieces, there is nothing to learn here.
        self._tables = (
            list({id(each.weight): each for each in [*embeddings, output]}.values()) if added else []
        )
        self.added, self._scales = nn.ModuleList(), []
        for table in (module.weight for module in self._tables):
            # Adam's steps have one size. Scaling lets a new row be learnt in the time that others are tuned.
            spread = float(table[:first].std())
            self._scales.append(_NEW_ROW_STEP * spread / LEARNING_RATES[model.config.model_type])
            # Without the noise, a new piece could never outscore all of those that it is the mean of.
            rows = torch.stack([table[like or slice(first)].mean(0) for like in added])
            rows += torch.randn_like(rows) * spread / 2
            self.added.append(nn.Embedding.from_pretrained(rows / self._scales[-1], freeze=False))
            table[self._rows] = 0
            number = len(self.added) - 1
            for module in [*embeddings, output]:
                if module.weight is table:
                    module.register_forward_hook(
                        partial(self._score if module is output else self._embed, number)
                    )

    def _new_rows(self, number: int) -> Tensor:
        return self.added[number].get_parameter("weight") * self._scales[number]

    def _embed(self, number: int, module: nn.Module, inputs: tuple[Tensor], states: Tensor) -> Tensor:
        ids, rows = inputs[0] - self._rows.start, self._new_rows(number) * getattr(module, "embed_scale", 1.0)
        is_new = (ids >= 0) & (ids < len(rows))
        return states + F.embedding(ids * is_new, rows) * is_new[..., None]

    def _score(self, number: int, _: nn.Module, inputs: tuple[Tensor], logits: Tensor) -> Tensor:
        columns = torch.arange(self._rows.start, self._rows.stop, device=logits.device)
        return logits.index_add_(-1, columns, F.linear(inputs[0], self._new_rows(number)))

    def forward(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The logits [B * T, V] and the labels [B * T]."""
        config = self.model.config
        source_ids, target_ids = (
            torch.where(ids == PAD, config.pad_token_id, ids - 1) for ids in (source, target)
        )
        logits = self.model(
            input_ids=source_ids,
            attention_mask=(source != PAD).long(),
            decoder_input_ids=F.pad(target_ids[:, :-1], (1, 0), value=config.decoder_start_token_id),
            use_cache=False,
        ).logits
        return logits.flatten(0, 1), target_ids.masked_fill(target == PAD, _IGNORED).flatten()

    def loss(self, source: Tensor, target: Tensor, label_smoothing: float) -> Tensor:
        logits, labels = self(source, target)
        return F.cross_entropy(logits, labels, reduction="sum", label_smoothing=label_smoothing)

    def state_dict(self) -> dict[str, Tensor]:  # type: ignore[override]
        """Only what learns."""
        return {name: weight.detach() for name, weight in self.named_parameters() if weight.requires_grad}

    def load_state_dict(self, weights: Mapping[str, Tensor]) -> None:  # type: ignore[override]
        if weights.keys() != self.state_dict().keys():
            raise IkkiError(
                "the fine-tuned weights do not fit the model that this transformers makes of them"
            )
        super().load_state_dict(weights, strict=False)

    @torch.no_grad()
    def merged(self) -> Any:
        """The Hugging Face model with the new rows in its tables, to be converted."""
        for number, module in enumerate(self._tables):
            module.weight[self._rows] += self._new_rows(number)
            self.added[number].get_parameter("weight").zero_()
        return self.model.eval()


def _load(given: Path, dropout: float) -> Any:
    from transformers import AutoConfig, AutoModelForSeq2SeqLM

    quieten()
    try:
        config = AutoConfig.from_pretrained(given, trust_remote_code=False)
        # A skipped layer would have no gradient for the other ranks.
        off = dict.fromkeys(
            ["attention_dropout", "activation_dropout", "encoder_layerdrop", "decoder_layerdrop"], 0.0
        )
        for key, value in (off | {"dropout": dropout, "dropout_rate": dropout}).items():
            if hasattr(config, key):
                setattr(config, key, value)
        return AutoModelForSeq2SeqLM.from_pretrained(given, config=config, trust_remote_code=False).float()
    except (OSError, ValueError) as error:
        raise IkkiError(f"cannot load {given}: {error}") from None


@torch.no_grad()
def _make_room(model: Any, count: int) -> int:
    """Add rows to the embeddings, and return the first. Marian's padding must stay last, for CTranslate2."""
    config, size = model.config, model.config.vocab_size
    tables = [model.get_input_embeddings().weight, model.get_output_embeddings().weight]
    tied = tables[0].data_ptr() == tables[1].data_ptr()
    first = size - (config.model_type == "marian" and config.pad_token_id == size - 1)
    grown = [
        nn.Parameter(torch.cat([each[:first], each.new_zeros(count, each.shape[1]), each[first:]]))
        for each in tables[: 2 - tied]
    ]
    for module in (
        model.get_input_embeddings(),
        model.get_encoder().embed_tokens,
        model.get_decoder().embed_tokens,
    ):
        module.weight = grown[0]
    model.get_output_embeddings().weight = grown[-1]
    if (bias := getattr(model, "final_logits_bias", None)) is not None:
        model.final_logits_bias = torch.cat([bias[:, :first], bias.new_zeros(1, count), bias[:, first:]], 1)
    if first < size:
        config.pad_token_id = config.decoder_start_token_id = size + count - 1
    config.vocab_size += count
    return first


@dataclass(frozen=True)
class NextPiece:
    """Validation by teacher-forced accuracy, since decoding would take longer than the tuning."""

    pairs: Pairs

    def score(self, model: Trainable) -> Scores:
        right = loss = 0.0
        for indices in self.pairs.batches(np.arange(len(self.pairs)), BATCH_TOKENS // 4):
            logits, labels = model(*to_device(self.pairs.load(indices), next(model.parameters()).device))
            right += (logits.argmax(-1) == labels).sum().item()
            loss += F.cross_entropy(logits, labels, reduction="sum").item()
        pieces = self.pairs.pieces()["target"]
        return {"accuracy": 100 * right / pieces, "loss": loss / pieces}
