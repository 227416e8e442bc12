"""The teacher that ikki trains, which shares its pieces with the student."""

from pathlib import Path
from typing import Annotated

from pydantic import Field

from ikki.corpus.locations import file_of_run
from ikki.teachers.kind import Teacher
from ikki.training.settings import TrainingSettings

TEACHER_FILE = "teacher.safetensors"


class Trained(Teacher, TrainingSettings):
    """The `teacher` stage trains it, and `convert` writes it for CTranslate2."""

    piece_dropout: float = Field(default=0.0, ge=0, le=0.9)
    start_from: Annotated[Path, file_of_run(TEACHER_FILE)] | None = None
