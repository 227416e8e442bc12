"""From a system in the manifest to its engine. Each engine is imported only when a model needs it."""

from pathlib import Path

from ikki.errors import IkkiError
from ikki.runtime.autoregressive import open_autoregressive
from ikki.runtime.engine import Engine
from ikki.runtime.lexicon import Lexicon
from ikki.runtime.manifest import MANIFEST, Manifest, System
from ikki.runtime.native import NativeEngine
from ikki.runtime.search import NgramSearch, read_ngrams
from ikki.runtime.weights import NativeShape


def open_engine(
    folder: Path,
    manifest: Manifest,
    system: System,
    threads: int,
    beam: int,
    device: str,
    lexicon: Lexicon | None = None,
) -> Engine:
    if device != "cpu":
        system = system.portable or system
    manifest.check_files(folder, system)
    path = folder / system.path
    match system.engine, system.kind:
        case "native", "ctc" | "ctc-ngrams" | "autoregressive":
            return _open_native(folder, system, beam, lexicon)
        case "ctranslate2", "autoregressive":
            return open_autoregressive(folder, system, threads, beam, device)
        case "onnxruntime", "ctc":
            from ikki.runtime.onnx_engines import CtcEngine, open_session

            return CtcEngine(open_session(path, device))
        case "onnxruntime", "ctc-candidates" | "ctc-ngrams":
            from ikki.runtime.onnx_engines import CandidatesEngine, open_session

            return CandidatesEngine(open_session(path, device), _open_search(folder, system, lexicon))
        case "onnxruntime", "soft-copy":
            from ikki.runtime.onnx_engines import LengthSearch, SoftCopyEngine, open_session

            search, teacher = LengthSearch(**system.options), None
            if search.half_width:
                manifest.check_files(folder, manifest.systems["teacher"])
                teacher = open_autoregressive(folder, manifest.systems["teacher"], threads, beam, device)
            return SoftCopyEngine(open_session(path, device), search, teacher)
    raise IkkiError(
        f"{folder} needs a newer ikki: this one cannot run a {system.kind} model in {system.engine}"
    )


def _open_native(folder: Path, system: System, beam: int, lexicon: Lexicon | None) -> NativeEngine:
    try:
        shape, penalty = NativeShape(**system.options["shape"]), system.options.get("blank_penalty", 0.0)
        return NativeEngine(folder / system.path, shape, beam, penalty, _open_search(folder, system, lexicon))
    except (KeyError, TypeError, OverflowError) as error:
        raise IkkiError(f"{folder / MANIFEST} is damaged: {error!r}") from None


def _open_search(folder: Path, system: System, lexicon: Lexicon | None) -> NgramSearch | None:
    if system.kind != "ctc-ngrams":
        return None
    ngrams = read_ngrams(folder / system.files[-1])  # they are listed after the network
    beam = 8 if lexicon else 4  # with a lexicon, the search drops the paths that fall far behind
    return NgramSearch(ngrams, system.options["ngram_weight"], system.options["piece_bonus"], beam, lexicon)
