"""From a user's file to the files that are written for them."""

import json
from collections.abc import Callable
from itertools import chain
from pathlib import Path
from typing import Any

from ..formats.tables import write_csv
from . import Preset
from .documents import Documents, read_documents
from .run import Run, run
from .space import default_encoder

_PAGE = Path(__file__).with_name("report.html")
#: The report has this many characters of each document that it shows.
_SHOWN = 400


class Job:
    def __init__(
        self,
        source: Path,
        column: str,
        label_column: str | None,
        encoding: str | None,
        report: Callable[[str], object],
    ) -> None:
        self.source, self._report, self.notes = source, report, list[str]()
        self.table, texts = read_documents(source, column, encoding, report)
        self.labels = self.table.column(label_column) if label_column else None
        self.documents = Documents(texts)
        if empty := sorted(set(range(len(texts))) - set(self.documents.places)):
            listed = ", ".join(map(self._name, empty[:5])) + ", …" * (len(empty) > 5)
            self.note(f"{len(empty):,} without text, and so without a cluster: {listed}.")

    def note(self, message: str) -> None:
        self.notes.append(message)
        self._report(message)

    def _name(self, row: int) -> str:
        return self.table.rows[row][0] if self.source.is_dir() else f"row {row + self.table.first}"

    def run(self, encoder: str | None, count: int | None, *, preset: Preset, **options: Any) -> Run:
        if (have := len(self.documents)) < (count or 2):
            wanted = f"{count} clusters need at least as many" if count else "grouping needs two"
            raise ValueError(f"{wanted} documents with text, and {self.source} has {have}")
        encoder = encoder or default_encoder(self.documents, preset)
        options |= {"preset": preset, "labels": self.labels, "report": self._report}
        return run(self.documents, encoder, count, **options)

    def write(self, folder: Path, runs: dict[str, Run]) -> None:
        """`runs` are under the names of their columns in assignments.csv."""
        header = [f"{name} (input)" if name in runs else name for name in self.table.header]
        places = self.documents.places
        found = [dict(zip(places, one.groups.labels, strict=True)) for one in runs.values()]
        rows = ([*row, *(one.get(n, "") for one in found)] for n, row in enumerate(self.table.rows))
        with (folder / "assignments.csv").open("wb") as file:
            write_csv(file, chain([[*header, *runs]], rows))
        summaries = [one.summary() for one in runs.values()]
        summary = {"documents": len(places), "notes": self.notes, "runs": summaries}
        content = json.dumps(summary, indent=2, ensure_ascii=False)
        (folder / "summary.json").write_text(content + "\n", "utf-8", "replace")

        texts = {}
        for one, described in zip(runs.values(), summaries, strict=True):
            described["points"] = [
                [*point, int(one.groups.labels[point[0]])] for point in one.points
            ]
            for number, cluster in enumerate(described["clusters"]):
                cluster["typical"] = one.groups.members(number)[:3].tolist()
            for number, *_ in one.points:
                text = self.documents.texts[number]
                texts[number] = (
                    self._name(places[number]),
                    text[:_SHOWN] + "…" * (len(text) > _SHOWN),
                )
        data = json.dumps(summary | {"title": self.source.resolve().name, "texts": texts})
        # With no < in it, the data cannot end its script element.
        page = _PAGE.read_text("utf-8").replace("__DATA__", data.replace("<", r"\u003c"))
        (folder / "report.html").write_text(page, "utf-8")
