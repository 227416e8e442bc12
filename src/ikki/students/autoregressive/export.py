"""Exporting the autoregressive student for the native engine, with a copy in CTranslate2 for CUDA."""

from ikki.export import native
from ikki.export.autoregressive import ctranslate2_system, export_autoregressive
from ikki.students.kind import ExportJob, Summary


def export(job: ExportJob) -> Summary:
    folder = job.folder / "student"
    export_autoregressive(job.model, job.tokenizer, folder, int8=False)
    float32 = job.score(ctranslate2_system(job.system, folder)).bleu
    export_autoregressive(job.model, job.tokenizer, folder, int8=True)
    portable = ctranslate2_system(job.system, folder)
    int8 = job.score(native.native_autoregressive(job.model, job.folder / native.FILE, portable)).bleu
    return {"dev_bleu": {"float32": float32, "int8": int8}}
