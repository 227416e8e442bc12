"""The kinds of student. A new kind is one module or package, and one line here."""

from ikki.students.autoregressive import Autoregressive
from ikki.students.ctc import Ctc
from ikki.students.kind import Student
from ikki.students.soft_copy import SoftCopy

STUDENTS: dict[str, type[Student]] = {
    "ctc": Ctc,
    "soft-copy": SoftCopy,
    "autoregressive": Autoregressive,
}
