"""Plain text, line for line."""

from ikki.formats.job import Job
from ikki.text.spans import as_text


def translate(job: Job) -> bytes:
    return "".join(f"{as_text(line)}\n" for line in job.translate([[line] for line in job.lines()])).encode()
