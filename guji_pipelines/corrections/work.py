"""A text and its corrections, in one SQLite file. Each edit is one transaction."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import Any

import orjson
from spacy.tokens import Doc
from spacy.vocab import Vocab

from guji_components.extensions import ENTITY_LABELS

from ..files import whole_file
from ..formats.annotated import Annotated, Passage
from ..formats.paragraphs import Paragraph
from . import edits
from .sections import Section, doc_of, sections_of

SUFFIX, FORMAT = ".guji", 1
#: SQLite's application_id: "guji" in ASCII.
_APPLICATION = 0x67756A69
_TABLES = f"""
PRAGMA application_id = {_APPLICATION}; PRAGMA user_version = {FORMAT};
CREATE TABLE source (name TEXT, content BLOB, labels TEXT);
CREATE TABLE paragraphs (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE sections (id INTEGER PRIMARY KEY, json TEXT);
CREATE TABLE history (id INTEGER PRIMARY KEY, json TEXT);
"""


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


class Work:
    def __init__(self, path: Path) -> None:
        self.path = path

    @classmethod
    def create(
        cls,
        path: Path,
        name: str,
        content: bytes,
        labels: list[str],
        paragraphs: Iterable[Annotated],
    ) -> Work:
        """`content` is the user's file, which is kept whole. `labels` are those of the pipeline."""
        with whole_file(path) as partial, closing(sqlite3.connect(partial)) as store, store:
            store.executescript(_TABLES)
            store.execute("INSERT INTO source VALUES (?, ?, ?)", [name, content, _json(labels)])
            count = 0
            for number, annotated in enumerate(paragraphs):
                own = _json(asdict(annotated[0].origin))
                store.execute("INSERT INTO paragraphs VALUES (?, ?)", [number, own])
                for section in sections_of(annotated, number):
                    section.id, count = count, count + 1
                    store.execute(
                        "INSERT INTO sections VALUES (?, ?)", [section.id, _json(section)]
                    )
            if not count:
                raise ValueError(f"{name} has no text")
        return cls(path)

    @contextmanager
    def _open(self, *, write: bool = False) -> Iterator[sqlite3.Connection]:
        self.path.stat()
        try:
            with (
                closing(sqlite3.connect(self.path, isolation_level=None, timeout=30)) as store,
                store,
            ):
                store.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                if store.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION:
                    raise ValueError(f"{self.path} was not saved by `guji serve`")
                if (found := store.execute("PRAGMA user_version").fetchone()[0]) != FORMAT:
                    raise ValueError(f"{self.path} has format {found}; upgrade guji-pipelines")
                yield store
        except sqlite3.Error as error:
            raise OSError(
                f"{self.path} cannot be {'saved' if write else 'read'}: {error}"
            ) from None

    @staticmethod
    def _sections(store: sqlite3.Connection, where: str = "", *values: object) -> list[Section]:
        rows = store.execute(f"SELECT json FROM sections {where} ORDER BY id", values)
        return [Section(**orjson.loads(row)) for (row,) in rows]

    def sections(self, first: int = 0, last: int = 2**62) -> list[Section]:
        with self._open() as store:
            return self._sections(store, "WHERE id BETWEEN ? AND ?", first, last)

    def source(self) -> tuple[str, bytes]:
        with self._open() as store:
            return store.execute("SELECT name, content FROM source").fetchone()

    def labels(self) -> list[str]:
        with self._open() as store:
            return orjson.loads(store.execute("SELECT labels FROM source").fetchone()[0])

    def edits(self) -> int:
        with self._open() as store:
            return store.execute("SELECT count(*) FROM history").fetchone()[0]

    @staticmethod
    def _save(store: sqlite3.Connection, sections: list[Section]) -> None:
        rows = ((_json(one), one.id) for one in sections)
        store.executemany("UPDATE sections SET json = ? WHERE id = ?", rows)

    def edit(self, edit: dict[str, Any]) -> list[Section]:
        """Return the sections that changed."""
        number = edit.get("section")
        with self._open(write=True) as store:
            valid = type(number) is int and 0 <= number < 2**62
            if not (changed := self._sections(store, "WHERE id = ?", number) if valid else []):
                raise ValueError("`section` is not the id of a section")
            edits.apply(changed[0], edit)
            if edit["kind"] == "entity" and edit.get("everywhere"):
                name = changed[0].text[edit["start"] : edit["end"]]
                every = [*changed, *self._sections(store, "WHERE id != ?", number)]
                more = edits.apply_everywhere(every, name, edit["label"])
                changed += [one for one in more if one.id != number]
            before = [self._sections(store, "WHERE id = ?", one.id)[0] for one in changed]
            if before != changed:
                store.execute("INSERT INTO history (json) VALUES (?)", [_json(before)])
                self._save(store, changed)
            return changed

    def undo(self) -> list[Section]:
        with self._open(write=True) as store:
            last = store.execute("SELECT id, json FROM history ORDER BY id DESC LIMIT 1").fetchone()
            if not last:
                return []
            store.execute("DELETE FROM history WHERE id = ?", last[:1])
            self._save(store, restored := [Section(**one) for one in orjson.loads(last[1])])
            return restored

    def _passages(self) -> dict[tuple[int, int], list[Section]]:
        passages: dict[tuple[int, int], list[Section]] = {}
        for section in self.sections():
            passages.setdefault((section.paragraph, section.note), []).append(section)
        return passages

    def annotated(self, vocab: Vocab) -> Iterator[Annotated]:
        """Yield each paragraph as it now stands, for the writers."""
        with self._open() as store:
            rows = store.execute("SELECT id, json FROM paragraphs ORDER BY id").fetchall()
        passages = self._passages()
        for number, row in rows:
            paragraph = Paragraph.from_dict(orjson.loads(row))
            yield [Passage(doc_of(vocab, passages.get((number, x.note), [])), x) for x in paragraph]

    def gold(self, vocab: Vocab) -> list[Doc]:
        """Return a Doc for each reviewed section, or run of short ones."""
        docs, passages = [], self._passages().values()
        used = {entity[2] for own in passages for one in own for entity in one.entities}
        labels = sorted({*self.labels(), *used})
        for own in passages:
            for (reviewed, _), run in groupby(own, lambda one: (one.reviewed, one.start // 400)):
                if reviewed:
                    docs.append(doc_of(vocab, list(run)))
                    docs[-1].user_data[ENTITY_LABELS] = labels
        if not docs:
            raise ValueError(
                f"{self.path} has no reviewed passage; tick ✓ beside some in `guji serve`"
            )
        return docs
