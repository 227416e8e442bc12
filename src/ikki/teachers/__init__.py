"""The kinds of teacher. A new kind is one module, and one line here."""

from ikki.teachers.borrowed import Borrowed
from ikki.teachers.endpoint import Endpoint
from ikki.teachers.fine_tuned import FineTuned
from ikki.teachers.kind import Teacher

# By the `[teacher]` key that asks for each; the first match wins. With none, the teacher is `Trained`.
TEACHERS: dict[str, type[Teacher]] = {
    "fine_tune": FineTuned,
    "model": Borrowed,
    "endpoint": Endpoint,
}
