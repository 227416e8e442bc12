"""The presets, as one table over facts of the data and the languages. Each kind of student adds rows.

Later rows replace earlier ones, and the recipe replaces all. A value may be a function of the `Facts`.
A `budget` is in target pieces, never in minutes, so that a recipe gives the same quality on any processor.
"""

from math import sqrt
from typing import Any

from ikki.settings import Preset

FEW_PAIRS = 20_000
LITTLE_PARALLEL = 600_000  # pieces
MUCH_MONOLINGUAL = 1_000_000  # pieces
CPU_SHAPE = {"width": 256, "feed_forward_width": 512, "heads": 4, "encoder_layers": 3, "decoder_layers": 3}

_DEMO_SHAPE = {"width": 96, "feed_forward_width": 192, "heads": 4, "encoder_layers": 2, "decoder_layers": 2}
_MUON = {"optimiser": "muon", "schedule": "linear", "weight_decay": 0.1, "batch_tokens": 1_024, "average": 2}
_DEMO = _MUON | {"learning_rate": 0.008, "accumulate": 1, "dropout": 0.0}
_CPU = _MUON | {"learning_rate": 0.004, "accumulate": 2}
# Transformer-big as the JASS paper pre-trains it: a batch of 2,048 on each of 8 devices, and no averaging.
_BIG = {"dropout": 0.3, "learning_rate": 1e-4, "batch_tokens": 2_048, "accumulate": 8, "average": 1}


def _top_up(facts: Any) -> float:
    """All that a student knows comes through its text, so a short one is topped up to 120,000 lines."""
    return round(min(max(120_000 / facts.sources - 1, 0), 3), 1)


PRESETS: Preset = {
    "own teacher": {"backtranslation": {"rounds": 3}},
    "fine-tuned teacher": {"real_pairs": {"share": 0.5}},
    "few pairs, monolingual text in both": {"pretrain": {"mix": "mass"}},
    "few pairs, monolingual text in both, Japanese": {"pretrain": {"mix": "mass+jass"}},
    "demo": {
        "tokenizer": {"vocabulary_size": 1_000},
        "pretrain": _DEMO | {"average": 1, "budget": 300_000},
        "teacher": _DEMO | _DEMO_SHAPE | {"budget": 500_000},
        "student": _DEMO | {"decoder_layers": 2, "budget": 700_000},
    },
    "cpu": {
        "tokenizer": {"vocabulary_size": lambda facts: min(int(round(35 * sqrt(facts.pairs), -3)), 16_000)},
        "pretrain": _CPU | {"average": 1, "budget": 15_000_000},
        # About ten epochs of Multi30k, and more of a smaller corpus.
        "teacher": _CPU | CPU_SHAPE | {"budget": lambda facts: max(7_000 * facts.root, 3 * facts.pieces)},
        "student": _CPU
        | {"decoder_layers": 2, "budget": lambda facts: max(8_750 * facts.root, 2 * facts.distilled)},
    },
    # A pre-trained model must serve any number of pairs.
    "cpu, pre-training": {
        "tokenizer": {"vocabulary_size": lambda facts: max(6_000, facts.characters + 3_000)}
    },
    # A few thousand pairs give few updates, so make them small. BLEU still rises after the dev loss turns.
    "cpu, few pairs": {
        "teacher": {"width": 128, "feed_forward_width": 256, "accumulate": 1, "dropout": 0.2}
        | {"learning_rate": 0.008, "budget": lambda facts: 28_000 * facts.root, "most_epochs": 150}
    },
    # Here the monolingual text is most of what there is to learn from, so it sets a round's length.
    "cpu, few pairs, own teacher": {
        "backtranslation": {"rounds": 6, "real_share": 0.45, "substituted_share": 0.45, "dropout": 0.1}
        | {"max_steps": lambda facts: min(max(facts.monolingual // 1_000, 50), 2_400)}
    },
    "cpu, few pairs, much monolingual text": {"backtranslation": {"feed_forward_width": 1_024}},
    # The rate that suits random weights wipes out what pre-training taught.
    "cpu, few pairs, fine-tuning": {
        "teacher": {"learning_rate": 0.004, "budget": lambda facts: 14_000 * facts.root, "most_epochs": 40}
    },
    # With no monolingual text to translate, the time goes to the teacher, which is still gaining.
    "cpu, many pairs, own teacher, no monolingual source": {
        "teacher": {"budget": lambda facts: max(10_500 * facts.root, 3 * facts.pieces)}
    },
    # A new word order is slow to learn.
    "cpu, many pairs, word orders differ": {
        "teacher": {"rotary": True, "weight_decay": 0.3, "dropout": 0.2, "piece_dropout": 0.1}
        | {"budget": lambda facts: max(15_750 * facts.root, 3 * facts.pieces)}
    },
    # At the usual rate, old text in every batch does not save the old domain.
    "cpu, adapting": {"teacher": {"learning_rate": 0.001, "dropout": 0.1, "most_epochs": 10}},
    # A borrowed one is slow enough without a beam.
    "cpu, own teacher": {"distil": {"beam": 4, "recombine": _top_up}},
    "cpu, own teacher, no monolingual source": {"distil": {"recombine": 3.0}},
    "cpu, fine-tuned teacher": {"distil": {"recombine": _top_up}},
    # It learns more slowly, and needs dropout later.
    "cpu, half-width student": {"student": {"stretch": 4}},
    "big": {
        "pretrain": _BIG,
        # It fine-tunes on one.
        "teacher": _BIG | {"accumulate": 1, "width": 1_024, "feed_forward_width": 4_096, "heads": 16},
        "student": _BIG,
    },
}
