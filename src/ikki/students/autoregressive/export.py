"""Exporting the autoregressive student for the native engine, with a copy in CTranslate2 for CUDA."""

from dataclasses import replace
from pathlib import Path

from ikki.export import native
from ikki.export.autoregressive import ctranslate2_system, export_autoregressive
from ikki.nn.transformer import Transformer
from ikki.runtime.weights import NativeShape
from ikki.students.kind import ExportJob, Summary


def export(job: ExportJob) -> Summary:
    folder = job.folder / "student"
    export_autoregressive(job.model, job.tokenizer, folder, int8=False)
    float32 = job.score(ctranslate2_system(job.system, folder)).bleu
    export_autoregressive(job.model, job.tokenizer, folder, int8=True)
    system = native.native_system(
        job.system, "autoregressive", write_native(job.model, job.folder / native.FILE)
    )
    portable = ctranslate2_system(job.system, folder)
    int8 = job.score(replace(system, abilities=[*system.abilities, "beam"], portable=portable)).bleu
    return {"dev_bleu": {"float32": float32, "int8": int8}}


def write_native(model: Transformer, path: Path) -> NativeShape:
    return native.write_native(path, model, model.decoder, [model.projection()], model.output_pieces)
