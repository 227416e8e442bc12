"""An analyser's boundary F1 against gold annotation, and its speed on one core.

python benchmarks/bunsetsu.py sudachi $IKKI_DATA/ud_ja_gsd/dev.conllu.gz $IKKI_DATA/wac_knp/dev.knp.gz
"""

import sys
import time
from pathlib import Path

from ikki.japanese.analysis import boundary_f1
from ikki.japanese.sources import analyse, annotation_format
from ikki.text.lines import read_lines

_SECONDS = 5  # one pass can take a tenth of a second, which is too short to time


def main(analyser: str, gold_files: list[Path]) -> None:
    for path in gold_files:
        gold = list(analyse(read_lines(path), annotation_format(path) or "conllu", str(path)))
        texts = [sentence.text for sentence in gold]
        found = list(analyse(texts, analyser))  # untimed: it loads the dictionary and pages it in
        started, done = time.perf_counter(), 0
        while (seconds := time.perf_counter() - started) < _SECONDS:
            done += len(list(analyse(texts, analyser)))
        rate = done / seconds
        print(f"{path}: {len(gold)} sentences, F1 {boundary_f1(found, gold):.4f}, {rate:.0f} a second")


if __name__ == "__main__":
    main(sys.argv[1], [Path(name) for name in sys.argv[2:]])
