"""The kinds of student. A new kind is one module or package, and one line here."""

from ikki.students.autoregressive import Autoregressive
from ikki.students.ctc import Ctc
from ikki.students.kind import Student
from ikki.students.soft_copy import SoftCopy

# A kind imports its network only when it is built, so that reading a recipe need not wait for torch.
STUDENTS: dict[str, type[Student]] = {
    "ctc": Ctc,
    "soft-copy": SoftCopy,
    "autoregressive": Autoregressive,
}
