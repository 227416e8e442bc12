"""Exporting the soft-copy student, with its rule for the target's length."""

from dataclasses import replace

from ikki.export.quantising import calibrate_on
from ikki.students.kind import ExportJob, Summary
from ikki.students.soft_copy.graph import student_graph

_GRAPH = "student.onnx"


def export(job: ExportJob) -> Summary:
    # Fitted to the teacher's output, since that is what the student imitates.
    (source, target), rule = job.distilled.pieces().values(), job.decoding.length_rule
    options = {
        "ratio": target / source if rule == "ratio" else 1.0,
        "offset": (target - source) / len(job.distilled) if rule == "offset" else 0.0,
        **job.decoding.model_dump(exclude={"length_rule"}),
    }
    system = replace(
        job.system, kind="soft-copy", engine="onnxruntime", path=_GRAPH, files=[_GRAPH], options=options
    )
    scores = {}
    for precision, ranges in ("float32", None), ("int8", calibrate_on(job.model, job.distilled, job.seed)):
        (job.folder / _GRAPH).write_bytes(student_graph(job.model, ranges))
        scores[precision], _ = job.score(system)
    return {"dev_bleu": scores}
