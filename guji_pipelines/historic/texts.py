"""Turn the archives of German text into files for language models and word vectors."""

import re
import tarfile
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from guji_flair.words import AS_WRITTEN, as_read

from ..corpora.sources import Sources
from ..formats.ocr import parse_page
from ..formats.xml import parse_xml

#: The Wiener Diarium's editors kept each line-end hyphen as =, but not the line's end.
_BROKEN = re.compile(r"(?<=\w)=(?=[a-zäöüß])")


def _documents(sources: Sources, name: str, folder: str = "") -> list[str]:
    """Read the plain text, TEI or PAGE files under `folder` in an archive, once for each name."""
    found = {}
    with tarfile.open(sources.find_archive(f"german-text/{name}"), encoding="utf-8") as archive:
        for member in archive:
            path = PurePosixPath(member.name)
            wanted = path.suffix in (".txt", ".xml") and re.search(folder, member.name)
            if wanted and path.name not in found and (file := archive.extractfile(member)):
                content = file.read()
                found[path.name] = (
                    _text(content, member.name) if path.suffix == ".xml" else content.decode()
                )
    if not any(found.values()):
        raise ValueError(f"{archive.name!r} has none of the expected texts")
    return [found[name] for name in sorted(found)]


def _text(content: bytes, name: str) -> str:
    root = parse_xml(content, name)
    if root.tag.endswith("PcGts"):
        return parse_page(content, name).text
    leaves = (
        one for body in root.iter("{*}text") for one in body.iter("{*}p", "{*}head", "{*}item")
    )
    return "\n".join(" ".join("".join(one.itertext()).split()) for one in leaves)


def _paragraphs(documents: list[str]) -> Iterator[str]:
    lines = (line for text in documents for line in text.splitlines() if line.strip())
    for number, line in enumerate(lines):
        yield as_read(line) if number % AS_WRITTEN else line


def write_texts(sources: Sources, output: Path) -> None:
    pages = _documents(sources, "reichsanzeiger", "^reichsanzeiger/|/GT-PAGE/")
    diarium = [
        _BROKEN.sub("", text) for text in _documents(sources, "wiener-diarium", r"\d{4}-\d\d-\d\d")
    ]
    texts = {
        "wikipedia": _paragraphs(_documents(sources, "wikipedia", "splits/train/wiki/")),
        "diarium": _paragraphs([text.replace("=", "-") for text in diarium]),
        "reichsanzeiger": map(as_read, pages),
        "reichsanzeiger-as-printed": iter(pages),
    }
    for name, lines in texts.items():
        with (output / f"{name}.txt").open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(f"{line}\n" for line in lines)
