"""Translating a long text in shards, so that ranks share it and an interruption loses little."""

import json
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from ikki.files import read_json, write_text
from ikki.progress import progress_bar
from ikki.teachers.kind import Translate, Translation
from ikki.training.ranks import Ranks

SHARD_SENTENCES = 10_000


def translate_in_shards(
    lines: Iterable[str], total: int, translate: Translate, stem: Path, ranks: Ranks
) -> Iterator[tuple[str, Translation]]:
    """Every rank calls this. Once all are done, it returns each line and its translation, read from disk."""
    paths = [Path(f"{stem}-{start}.json") for start in range(0, total, SHARD_SENTENCES)]
    missing = [path for path in paths if not path.exists()]
    own, unread = set(missing[ranks.rank :: ranks.size]), iter(lines)
    ranks.wait()  # so that all see the same shards missing
    done = min((len(paths) - len(missing)) * SHARD_SENTENCES, total)
    with progress_bar("translating", total, done) as show:
        for number, path in enumerate(paths):
            shard = list(islice(unread, SHARD_SENTENCES))
            if path in own:
                write_text(
                    path, json.dumps(list(zip(shard, translate(shard), strict=True)), ensure_ascii=False)
                )
                show(number * SHARD_SENTENCES + len(shard))
    ranks.wait()
    return ((line, Translation(*written)) for path in paths for line, written in read_json(path))
