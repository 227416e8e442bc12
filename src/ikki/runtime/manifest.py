"""The model folder: `manifest.json`, and the files that it vouches for."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from ikki.errors import IkkiError
from ikki.files import files_under, read_json, sha256, write_json
from ikki.text import extended
from ikki.text.subwords import Tokenizer

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
STARTER = Path(__file__).parents[1] / "starter"  # the model that ships with ikki


@dataclass(frozen=True)
class System:
    """One translator in the folder. Each names its own engine and tokenizers, so they can differ."""

    kind: str  # ctc, ctc-ngrams, ctc-candidates, soft-copy or autoregressive
    engine: str  # native, onnxruntime or ctranslate2
    path: str  # what the engine opens
    files: list[str]
    tokenizers: dict[str, str]  # source and target
    abilities: list[str]
    max_source_pieces: int  # the longest sentence that it was trained on
    options: dict[str, Any]
    portable: "System | None" = None  # a native model's copy for CUDA and other runtimes

    def open_tokenizers(self, folder: Path) -> tuple[Tokenizer, Tokenizer]:
        kind = extended.ExtendedTokenizer if extended.ABILITY in self.abilities else Tokenizer
        opened = {name: kind(folder / name) for name in set(self.tokenizers.values())}
        return opened[self.tokenizers["source"]], opened[self.tokenizers["target"]]


@dataclass(frozen=True)
class Calibration:
    """What the cascade learnt from dev."""

    teacher_share: float  # the default
    confidence_percentiles: list[float]  # the student's, from the 0th to the 100th


@dataclass(frozen=True)
class Manifest:
    source: str
    target: str
    systems: dict[str, System]
    cascade: Calibration | None = None
    teacher_origin: dict[str, str | None] | None = None  # a borrowed one's name, revision and licence
    lexicon: str | None = None  # the file that checks the translations of each system with ikki's own pieces
    doubt_weights: dict[str, list[float]] = field(default_factory=dict)  # each system's, for `runtime.doubt`
    marks_copies: bool = False  # whether a line that comes back unchanged needs review
    phrases: str | None = None  # the file of the phrase table
    spelling: str | None = None  # the speller's file
    cooccurrence: str | None = None  # the file of the n-grams that each source word leads one to expect
    unchecked: dict[str, str] = field(default_factory=dict, compare=False)  # hashes left to `check_files`

    @property
    def modes(self) -> list[str]:
        return [*self.systems, *(["cascade"] if self.cascade else [])]

    @property
    def tables(self) -> list[str]:
        """The files that all its systems share."""
        return list(filter(None, [self.lexicon, self.phrases, self.spelling, self.cooccurrence]))

    def first_system(self, mode: str) -> System:
        return self.systems["student" if mode == "cascade" else mode]

    def check_files(self, folder: Path, system: System) -> None:
        """Call this before opening a system."""
        for name in system.files:
            if name in self.unchecked:
                _check_hash(folder / name, self.unchecked[name])


def write_manifest(folder: Path, manifest: Manifest) -> None:
    """Call this last: it hashes every file in the folder."""
    from ikki.installation import versions  # here, since it is slow to import

    names = [name for name in files_under(folder) if name != MANIFEST]
    # Format 2 adds only the native engine, so a folder that has no use for it opens in earlier releases too.
    is_native = any(system.engine == "native" for system in manifest.systems.values())
    written: dict[str, Any] = {
        "format_version": FORMAT_VERSION if is_native else 1,
        "written_by": versions(),
        **asdict(manifest),
    }
    del written["unchecked"]
    for system in written["systems"].values():
        if not system["portable"]:
            del system["portable"]
    written["files"] = {name: sha256(folder / name) for name in names}
    written["sizes"] = {name: (folder / name).stat().st_size for name in names}
    write_json(folder / MANIFEST, written)


def listed_files(folder: Path) -> set[str]:
    """The files that the manifest names; none, if it is damaged."""
    try:
        return set(read_json(folder / MANIFEST)["files"])
    except (ValueError, KeyError, TypeError):
        return set()


def read_manifest(folder: Path) -> Manifest:
    """Refuse a folder that is incomplete, altered, or newer than this ikki."""
    path = folder / MANIFEST
    if not path.is_file():
        hint = f"; did you mean {folder / 'model'}?" if (folder / "model" / MANIFEST).is_file() else ""
        cause = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
        raise IkkiError(f"{folder} is not a model folder: {cause}{hint}")
    try:
        written = read_json(path)
        if written["format_version"] > FORMAT_VERSION:
            raise IkkiError(
                f"{folder} has model format version {written['format_version']}, newer than the "
                f"{FORMAT_VERSION} that this ikki reads; upgrade ikki"
            )
        systems = {name: _system(**system) for name, system in written["systems"].items()}
        cascade = Calibration(**written["cascade"]) if written.get("cascade") else None
        unchecked = _check_folder(folder, list(systems.values()), written["files"], written.get("sizes", {}))
        tables = {key: written.get(key) for key in ("lexicon", "phrases", "spelling", "cooccurrence")}
        for name in filter(None, tables.values()):
            _check_hash(folder / name, written["files"][name])
        doubt = {
            name: list(map(float, weights)) for name, weights in written.get("doubt_weights", {}).items()
        }
        languages, origin = (written["source"], written["target"]), written.get("teacher_origin")
        manifest = Manifest(*languages, systems, cascade, origin, unchecked=unchecked, **tables)
        return replace(manifest, doubt_weights=doubt, marks_copies=written.get("marks_copies", False))
    except IkkiError:
        raise
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise IkkiError(f"{path} is damaged: {error!r}") from None


def _system(portable: dict[str, Any] | None = None, **fields: Any) -> System:
    return System(**fields, portable=_system(**portable) if portable else None)


def _check_folder(
    folder: Path, systems: list[System], hashes: dict[str, str], sizes: dict[str, int]
) -> dict[str, str]:
    """A file of the right size is hashed only when it is opened, so an unused teacher costs nothing."""
    systems = systems + [system.portable for system in systems if system.portable]
    unchecked = {}
    for name in dict.fromkeys(name for system in systems for name in system.files):
        if (folder / name).is_file() and (folder / name).stat().st_size == sizes.get(name):
            unchecked[name] = hashes[name]
        else:
            _check_hash(folder / name, hashes[name])
    for name in {name for system in systems for name in system.tokenizers.values()}:
        _check_hash(folder / name, hashes[name], "is not the tokenizer that the model was trained with")
    return unchecked


def _check_hash(path: Path, digest: str, fault: str = "is truncated or altered") -> None:
    if not path.is_file():
        raise IkkiError(f"{path} is missing; copy the model folder again")
    if sha256(path) != digest:
        raise IkkiError(f"{path} {fault}: its hash differs from the one in {MANIFEST}")
