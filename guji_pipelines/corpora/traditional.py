"""The public corpora's text in real traditional script."""

from collections import defaultdict

from .punctuated import read_chinesenotes
from .sources import Sources
from .splits import read_labelled

#: The works that only score script conversion.
HELD_OUT = ("guoyu", "huainanzi", "sanguozhi")


def read_traditional(sources: Sources) -> dict[str, list[str]]:
    """Return the chapters of each work, with a paragraph to a line."""
    works = defaultdict(list)
    for chapter in read_chinesenotes(sources.archive("chinesenotes/corpus")):
        works[chapter.name.split("/")[0]].append("\n".join(chapter.paragraphs))
    works["zuozhuan"].append("\n".join(one.text for one in read_labelled(sources)["evahan-train"]))
    return works
