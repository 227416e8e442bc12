"""Exporting the soft-copy student, with its rule for the target's length."""

from dataclasses import replace

from ikki.export.layers import FILE
from ikki.students.kind import ExportJob, Summary
from ikki.students.soft_copy.graph import student_graph


def export(job: ExportJob) -> Summary:
    # Fitted to the teacher's output, since that is what the student imitates.
    (source, target), rule = job.distilled.pieces().values(), job.decoding.length_rule
    options = {
        "ratio": target / source if rule == "ratio" else 1.0,
        "offset": (target - source) / len(job.distilled) if rule == "offset" else 0.0,
        **job.decoding.model_dump(exclude={"length_rule"}),
    }
    system = replace(
        job.system, kind="soft-copy", engine="onnxruntime", path=FILE, files=[FILE], options=options
    )
    scores = {}
    for precision in "float32", "int8":
        (job.folder / FILE).write_bytes(student_graph(job.model, int8=precision == "int8"))
        scores[precision] = job.score(system).bleu
    return {"dev_bleu": scores}
