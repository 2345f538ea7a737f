"""What the server does: keep a folder of works, and annotate, translate and export them."""

import re
import tempfile
import threading
from collections.abc import Iterable, Sequence
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from guji_components.extensions import to_judou
from guji_components.units import MAX_LENGTH

from ..corrections.sections import doc_of
from ..corrections.work import SUFFIX, Work
from ..formats.editions import Reading, open_edition
from ..formats.output import WRITERS, piece_format, whole
from ..formats.paragraphs import Paragraph
from ..formats.tei import Tei
from ..task import Task
from ..translation.component import TranslatorPipe
from ..translation.engines import BEAM

EXPORTS = "punctuated", "tei", "html", "csv", "jsonl", "conllu", "evahan", "spacy", "side-by-side"


class Desk:
    def __init__(self, folder: Path, task: Task, translator: str | None = None) -> None:
        self.folder, self._task, self.nlp = folder, task, task.load()
        self._translator = TranslatorPipe(translator, BEAM, None)
        self._translator.load()
        #: A pipeline is not safe to share between threads.
        self._lock = threading.RLock()

    def labels(self, factory: str) -> list[str]:
        own = (x for x in self.nlp.pipe_names if self.nlp.get_pipe_meta(x).factory == factory)
        return [label for name in own for label in self.nlp.pipe_labels.get(name, ())]

    def names(self) -> list[str]:
        """The works in the folder, the latest changed first."""
        paths = sorted(self.folder.glob(f"[!.]*{SUFFIX}"), key=lambda path: -path.stat().st_mtime)
        return [path.stem for path in paths]

    def work(self, name: str) -> Work | None:
        return Work(self.folder / f"{name}{SUFFIX}") if name in self.names() else None

    def add(self, name: str, content: bytes, reading: Reading) -> str:
        """Annotate a file's content, and return the name that it is saved under."""
        given = PurePosixPath(name.replace("\\", "/"))
        stem = re.sub(r"[^\w-]+", "_", given.stem).strip("_")[:50] or "text"
        with tempfile.TemporaryDirectory() as scratch:
            path = Path(scratch, "text" + re.sub(r"[^\w.]", "", given.suffix)[:10])
            path.write_bytes(content)
            try:
                paragraphs = _limited(open_edition(path, reading).paragraphs)
            except ValueError as error:
                raise ValueError(str(error).replace(str(path), given.name)) from None
        with self._lock:
            taken = {one.casefold() for one in self.names()}
            names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
            free = next(one for one in names if one.casefold() not in taken)
            annotated = self._task.annotate(self.nlp, [x.named(given.name) for x in paragraphs])
            path = self.folder / f"{free}{SUFFIX}"
            Work.create(path, given.name, content, self.labels("guji_ner"), annotated)
        return free

    def annotate(self, text: str, format_: str) -> bytes:
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        paragraphs = _limited(Paragraph(line, number) for number, line in lines)
        with self._lock:
            return self._write(list(self._task.annotate(self.nlp, paragraphs)), format_)

    def _write(self, paragraphs: Sequence, format_: str) -> bytes:
        if format_ in ("side-by-side", "translated"):
            list(self._translator.pipe(one.doc for annotated in paragraphs for one in annotated))
        return WRITERS[format_](paragraphs)

    def translate(self, work: Work, first: int, last: int) -> list[str]:
        """Sections that a note parts are translated together, and given at the first."""
        sections = work.sections(first, last)
        passages: dict[Any, list] = {}
        for section in sections:
            passages.setdefault((section.paragraph, section.note), []).append(section)
        with self._lock:
            docs = self._translator.pipe(doc_of(self.nlp.vocab, own) for own in passages.values())
            made = ("".join(one._.translation for one in doc.sents) for doc in docs)
            by_id = dict(zip((own[0].id for own in passages.values()), made, strict=True))
        return [by_id.get(section.id, "") for section in sections]

    def export(self, work: Work, format_: str, judou: bool) -> bytes:
        name, content = work.source()
        is_tei = format_ == "tei" and name.lower().endswith((".xml", ".tei"))
        tei = Tei(content, name) if is_tei else None
        with self._lock:
            paragraphs = list(work.annotated(self.nlp.vocab))
            passages = [one for annotated in paragraphs for one in annotated]
            if tei and [x.text for x in passages] != [x.text for y in tei.paragraphs for x in y]:
                # The offsets were taken by a release that read the document otherwise.
                tei = None
            for passage in passages if judou else ():
                to_judou(passage.doc)
            piece = self._write(paragraphs, piece_format(format_, tei))
        return b"".join(whole(format_, [piece], work.path.stem, tei))


def _limited(paragraphs: Iterable[Paragraph]) -> list[Paragraph]:
    kept, size = [], 0
    for paragraph in paragraphs:
        kept.append(paragraph)
        if (size := size + paragraph.size) > MAX_LENGTH + 1:
            raise ValueError(
                f"the text has over {MAX_LENGTH:,} characters; split it, or use `guji annotate`"
            )
    return kept
