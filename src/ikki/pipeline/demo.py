"""The demo's corpus and recipe, written into its run folder."""

from pathlib import Path

from ikki.corpus.synthetic import generate_pairs
from ikki.files import write_text
from ikki.pipeline.folders import claim_folder

_SIZES = {"test": 300, "dev": 200, "train": 6_000, "mono": 12_000}
_RECIPE = """\
# The demo's corpus is synthetic: ikki generated it from a small grammar. Its scores say nothing of real text.
source = "en"
target = "de"
preset = "demo"

[data]
train = [{ source = "train.en", target = "train.de" }]
dev = { source = "dev.en", target = "dev.de" }
test = { source = "test.en", target = "test.de" }
mono_source = ["mono.en"]
"""


def write_demo(run: Path) -> Path:
    """Return the recipe's path. The corpus lies beside it."""
    claim_folder(run, "run")
    folder = run / "synthetic-corpus"
    folder.mkdir(exist_ok=True)
    pairs = generate_pairs(sum(_SIZES.values()), seed=1)
    for split, size in _SIZES.items():
        chosen, pairs = pairs[:size], pairs[size:]
        for side, language in enumerate(["en"] if split == "mono" else ["en", "de"]):
            write_text(folder / f"{split}.{language}", "".join(f"{pair[side]}\n" for pair in chosen))
    write_text(folder / "recipe.toml", _RECIPE)
    return folder / "recipe.toml"
