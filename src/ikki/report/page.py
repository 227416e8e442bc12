"""A page of sections, each with charts and a table."""

from dataclasses import dataclass, field
from typing import Any

import jinja2

from ikki.report.charts import Chart


@dataclass(frozen=True)
class Section:
    title: str
    note: str
    charts: list[Chart] = field(default_factory=list)
    rows: list[dict[str, Any]] = field(default_factory=list)
    prose: bool = False  # its cells are sentences, not figures

    @property
    def headings(self) -> list[str]:
        return list(dict.fromkeys(heading for row in self.rows for heading in row))


def render(title: str, sections: list[Section]) -> str:
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader("ikki.report", "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    filled = [section for section in sections if section.charts or section.rows]
    return templates.get_template("page.html").render(title=title, sections=filled)
