"""Visit each source once, and keep its text, so that a stopped run can go on."""

import json
import re
from collections.abc import Callable, Iterator
from email.message import Message
from hashlib import sha256
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from tqdm import tqdm

from ..files import fingerprint, replace_whole, text_files
from ..formats.documents import (
    SUFFIXES,
    file_text,
    html_text,
    is_pdf,
    pdf_links,
    pdf_text,
)
from ..formats.tables import write_csv
from ..formats.text import decode
from .corpus import write_corpus
from .fetch import Fetched, Fetcher

_TEXTS = "extracted"
Source = str | Path


def find_sources(seed: Path, output: Path) -> list[Source]:
    """A folder gives its documents, and a PDF or a list its links."""
    if seed.is_dir():
        files = text_files([seed], SUFFIXES)
        return [path for path in files if not path.resolve().is_relative_to(output.resolve())]
    content = seed.read_bytes()
    try:
        if is_pdf(content):
            links = [link for link in pdf_links(content) if not link.lower().startswith("mailto:")]
        else:
            lines = map(str.strip, decode(content).splitlines())
            links = [line.strip('"') for line in lines if line and not line.startswith("#")]
    except ValueError as error:
        raise ValueError(f"{seed}: {error}") from None
    if not links:
        raise ValueError(f"{seed} has no links. To collect a document itself, name its folder.")
    return [re.sub(r"^(?=www\.)", "https://", re.sub("#(?![/!]).*", "", link)) for link in links]


class Collector:
    def __init__(
        self,
        output: Path,
        fetcher: Fetcher,
        *,
        allow_files: bool = False,
        render: Callable[[Fetched], str] | None = None,
    ) -> None:
        if output.exists() and any(output.iterdir()) and not (output / _TEXTS).is_dir():
            raise ValueError(f"{output} already exists; move it away, or choose another folder")
        self._output, self._fetcher = output, fetcher
        self._allow_files, self._render = allow_files, render

    def collect(self, sources: list[Source], as_study: bool = True) -> dict[str, Any]:
        """Write the corpus and sources.csv. A source that failed before is tried again."""
        (self._output / _TEXTS).mkdir(parents=True, exist_ok=True)
        sources = list(dict.fromkeys(sources))
        kept, failures = {}, {}
        for source in tqdm(sources, delay=1, leave=False, disable=None):
            try:
                kept[str(source)] = self._keep(source)
            except (ValueError, OSError) as error:
                failures[str(source)] = str(error)

        def texts() -> Iterator[tuple[str, str]]:
            return ((source, path.read_bytes().decode()) for source, path in kept.items())

        figures, repeats = write_corpus(texts, self._output, as_study)
        rows = [["source", "status", "detail"]]
        for name in map(str, sources):
            status = "failed" if name in failures else "duplicate" if name in repeats else "kept"
            rows.append(
                [
                    name,
                    status,
                    failures.get(name) or repeats.get(name) or f"{_TEXTS}/{kept[name].name}",
                ]
            )
        with replace_whole(self._output / "sources.csv") as file:
            write_csv(file, rows)
        figures |= {"duplicates": len(repeats), "failures": len(failures)}
        with replace_whole(self._output / "statistics.json") as file:
            file.write(json.dumps(figures, indent=2).encode())
        return figures

    def _keep(self, source: Source) -> Path:
        if isinstance(source, str) and source.lower().startswith("file:"):
            if not self._allow_files:
                raise ValueError("it is a local file; --allow-files would allow it")
            source = Path(url2pathname(urlsplit(source).path))
        if isinstance(source, Path) and source.stat().st_size > (most := self._fetcher.limits.size):
            raise ValueError(f"larger than {most / 1e6:g} MB")
        if isinstance(source, Path) and not source.is_file():
            raise ValueError("it is not a file")
        # A file is known by its contents, so one that has changed is read again.
        key = fingerprint(source) if isinstance(source, Path) else source
        key += " rendered" if self._render and isinstance(source, str) else ""
        path = self._output / _TEXTS / f"{sha256(key.encode()).hexdigest()[:20]}.txt"
        if not path.exists():
            text = file_text(source) if isinstance(source, Path) else self._download(source)
            if not any(map(str.isalnum, text)):
                raise ValueError("it has no text")
            with replace_whole(path) as file:
                file.write(text.encode(errors="replace"))
        return path

    def _download(self, url: str) -> str:
        fetched, described = self._fetcher.get(url), Message()
        if is_pdf(fetched.content):
            return pdf_text(fetched.content)
        described["content-type"] = fetched.headers.get("content-type", "text/html")
        kind, charset = described.get_content_type(), described.get_content_charset()
        if kind == "text/plain":
            return decode(fetched.content, charset)
        if "html" not in kind:
            raise ValueError(f"it is {kind}, not a web page or a PDF")
        if self._render:
            return html_text(self._render(fetched))
        return html_text(decode(fetched.content, charset) if charset else fetched.content)
