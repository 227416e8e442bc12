"""Today's student and an earlier release's, each over its own teacher in bare CTranslate2, in one run.

    python benchmarks/earlier_release.py SOURCE MODEL OLD_PYTHON OLD_MODEL

OLD_PYTHON has the earlier release installed. Both teachers run as `ikki bench` runs one today. The four
systems take turns on one thread, so that drift in the machine's speed falls on all alike.
"""

import json
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from statistics import median, quantiles

from ikki.evaluation.contestants import Contestant
from ikki.evaluation.race import at_best_batch_size
from ikki.text.lines import read_lines

_ROUNDS = 60  # a virtual machine drifts by a fifth from one to the next
_TURN_SENTENCES = 25
# Every release has these names.
_WORKER = """
import json, sys
from pathlib import Path
from ikki.evaluation import contestants as worker
model, *rest = json.loads(sys.argv[1])
worker.load(worker.Contestant("", Path(model), *rest))
for line in sys.stdin:
    print(json.dumps([worker.time_together(batch)[0] for batch in json.loads(line)]), flush=True)
"""

Timer = Callable[[list[list[str]]], list[float]]  # the seconds that each batch takes


@contextmanager
def _timer(python: str, system: Contestant) -> Iterator[Timer]:
    fields = json.dumps([str(system.model), system.mode, 1, system.bare_beam, system.batch_size])
    command, pipe = [python, "-c", _WORKER, fields], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as process:

        def seconds(batches: list[list[str]]) -> list[float]:
            assert process.stdin and process.stdout
            print(json.dumps(batches), file=process.stdin, flush=True)
            return list(json.loads(process.stdout.readline()))

        yield seconds


def main(source: str, model: str, old_python: str, old_model: str) -> None:
    lines = list(filter(str.strip, read_lines(Path(source))))
    with ExitStack() as stack:
        timers = []
        for python, folder in (sys.executable, Path(model)), (old_python, Path(old_model)):
            teacher = at_best_batch_size(Contestant("", folder, "teacher", 1, bare_beam=1), lines)
            timers.append(stack.enter_context(_timer(python, Contestant("", folder, "student", 1))))
            timers.append(stack.enter_context(_timer(sys.executable, teacher)))
        for timer in timers:
            timer([[line] for line in lines[:10]])
        alone: list[list[float]] = [[] for _ in timers]
        for start in range(0, len(lines), _TURN_SENTENCES):
            for timer, seconds in zip(timers, alone, strict=True):
                seconds += timer([[line] for line in lines[start : start + _TURN_SENTENCES]])
        rounds = [[timer([lines])[0] for timer in timers] for _ in range(_ROUNDS)]
    one, bulk = list(map(median, alone)), list(map(median, zip(*rounds, strict=True)))
    for name, student, teacher in ("today", 0, 1), ("earlier", 2, 3):
        print(
            f"{name}: one sentence {1000 * one[student]:.3f} ms, {one[teacher] / one[student]:.1f} times; "
            f"bulk {len(lines) / bulk[student]:,.0f} a second, {bulk[teacher] / bulk[student]:.1f} times"
        )
    low, _, high = quantiles(map(_gain, rounds))
    print(
        f"today's speed-ups over the earlier: {_gain(one):.2f} on one sentence; "
        f"{_gain(bulk):.2f} in bulk, with half the rounds from {low:.2f} to {high:.2f}"
    )


def _gain(seconds: list[float]) -> float:
    student, teacher, old_student, old_teacher = seconds
    return (teacher / student) / (old_teacher / old_student)


if __name__ == "__main__":
    main(*sys.argv[1:])
