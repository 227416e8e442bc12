"""Exporting the autoregressive student to CTranslate2."""

from ikki.export.autoregressive import ctranslate2_system, export_autoregressive
from ikki.students.kind import ExportJob, Summary


def export(job: ExportJob) -> Summary:
    folder, scores = job.folder / "student", {}
    for precision in "float32", "int8":
        export_autoregressive(job.model, job.tokenizer, folder, int8=precision == "int8")
        scores[precision], _ = job.score(ctranslate2_system(job.system, folder))
    return {"dev_bleu": scores}
