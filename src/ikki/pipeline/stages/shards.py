"""Translating a long text in shards, so that ranks share it and an interruption loses little."""

import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from ikki.corpus.sentences import Sentences, writing_sentences
from ikki.errors import IkkiError
from ikki.progress import progress_bar
from ikki.runtime.engine import Engine, Ids, translate_ids
from ikki.training.hardware import Hardware
from ikki.training.ranks import Ranks

SHARD_SENTENCES = 10_000

Translate = Callable[[list[Ids]], list[Ids]]

logger = logging.getLogger(__name__)


def teacher_on(hardware: Hardware, open_engine: Callable[..., Engine]) -> Translate:
    """torch and CTranslate2 may be built for different CUDAs, which is no reason to end a run."""
    if hardware.device.type == "cuda":
        try:  # each thread is a copy of the model at work, and one keeps a GPU busy
            return partial(translate_ids, open_engine(threads=1, device=str(hardware.device)), threads=1)
        except IkkiError as error:
            logger.warning("distil: %s. The teacher translates on the CPU instead; see docs/scale.md", error)
    return partial(translate_ids, open_engine(threads=hardware.threads), threads=hardware.threads)


def translate_in_shards(
    sources: Iterable[Ids], total: int, translate: Translate, work: Path, ranks: Ranks
) -> Iterator[Ids]:
    """Every rank calls this. Once all are done, it returns every translation, to be read from disk."""
    stems = [work / f"from-{start}" for start in range(0, total, SHARD_SENTENCES)]
    missing = [stem for stem in stems if not Sentences.exist(stem)]
    own, unread = set(missing[ranks.rank :: ranks.size]), iter(sources)
    ranks.wait()  # so that all see the same shards missing
    with progress_bar("distil", total, min((len(stems) - len(missing)) * SHARD_SENTENCES, total)) as show:
        for number, stem in enumerate(stems):
            shard = list(islice(unread, SHARD_SENTENCES))
            if stem in own:
                with writing_sentences(stem) as write:
                    for translation in translate(shard):
                        write(translation)
                show(number * SHARD_SENTENCES + len(shard))
    ranks.wait()
    return (translation for stem in stems for translation in Sentences(stem))
