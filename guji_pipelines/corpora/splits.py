"""Cut the public corpora into training, dev and test text that do not overlap."""

import io
import zipfile
from dataclasses import dataclass
from itertools import compress, filterfalse

from .labelled import Passage, read_bio, read_evahan, tagged_passage
from .overlap import Passages
from .punctuated import HISTORIES, read_chinesenotes, read_classical_modern
from .sources import Sources

#: Test A is the end of the Zuozhuan, so the dev set is the end of the training file.
_EVAHAN_DEV_SHARE = 0.1


@dataclass
class Splits:
    #: Passages by `corpus-split`.
    labelled: dict[str, list[Passage]]
    #: Punctuated paragraphs to train on.
    histories: list[str]
    other_works: list[str]
    #: Paragraphs of the held-out chapters of the histories, by split.
    held_out: dict[str, list[str]]


def _lines(content: bytes) -> list[str]:
    return content.decode("utf-8-sig").splitlines()


def _read_c_clue(sources: Sources, text: str, labels: str) -> list[Passage]:
    columns = (map(str.split, _lines(sources.file(f"c-clue/{name}"))) for name in (text, labels))
    rows = zip(*columns, strict=True)
    # A few lines have more characters than labels.
    return [tagged_passage(row, tags) for row, tags in rows if row and len(row) == len(tags)]


def read_labelled(sources: Sources) -> dict[str, list[Passage]]:
    archive = zipfile.ZipFile(io.BytesIO(sources.file("evahan2022/zuozhuan_train_utf8.zip")))
    evahan = list(read_evahan(_lines(archive.read("zuozhuan_train_utf8.txt")), lenient=True))
    cut = round(len(evahan) * (1 - _EVAHAN_DEV_SHARE))
    corpora = {
        "evahan-train": evahan[:cut],
        "evahan-dev": evahan[cut:],
        "evahan-test": list(read_evahan(_lines(sources.file("evahan2022/EvaHan_testa_gold.txt")))),
        "c-clue-train": _read_c_clue(sources, "source.txt", "target.txt")
        + _read_c_clue(sources, "dev.txt", "dev-label.txt"),
    }
    for split in ("train", "dev", "test"):
        corpora[f"chisiec-{split}"] = list(read_bio(_lines(sources.file(f"chisiec/{split}.txt"))))
    return corpora


def make_splits(sources: Sources) -> Splits:
    labelled = read_labelled(sources)
    chapters = [
        *read_classical_modern(sources.archive("classical-modern/texts")),
        *read_chinesenotes(sources.archive("chinesenotes/corpus")),
    ]

    def texts(*splits: str) -> list[str]:
        return [one.text for name in labelled if name.endswith(splits) for one in labelled[name]]

    # The raw corpora hold the books that the labelled dev and test sets come from.
    reserved = Passages(texts("dev", "test"))
    c_clue = labelled["c-clue-train"]
    clean = ~Passages([one.text for one in c_clue]).found_in(reserved)
    labelled["c-clue-train"] = list(compress(c_clue, clean))
    paragraphs = {
        paragraph: chapter.name.split("/")[0] in HISTORIES
        for chapter in chapters
        if chapter.split == "train"
        for paragraph in chapter.paragraphs
    }
    train = list(compress(paragraphs, ~Passages(list(paragraphs)).found_in(reserved)))

    seen = Passages(train + texts("train"))
    held_out = {}
    for split in ("dev", "test"):
        own = [one for chapter in chapters if chapter.split == split for one in chapter.paragraphs]
        own = [paragraph for paragraph in own if paragraph not in paragraphs]
        held_out[split] = list(compress(own, ~Passages(own).found_in(seen)))
    histories, others = filter(paragraphs.get, train), filterfalse(paragraphs.get, train)
    return Splits(labelled, list(histories), list(others), held_out)
