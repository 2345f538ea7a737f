"""Write one annotated line of input in each output format."""

import io
import re
from bisect import bisect_left
from collections.abc import Callable, Iterator
from itertools import islice, pairwise

import orjson
from spacy.attrs import ENT_IOB, ENT_TYPE, IDX, LENGTH, POS, SENT_START, TAG
from spacy.parts_of_speech import NAMES
from spacy.tokens import Doc

from guji_components.batch import IOB_BEGIN, IOB_INSIDE, read_columns
from guji_components.extensions import ENTITIES, TAGS, WORDS, confidences, insert_marks, marks

from .text import Line

_WORDS_AT_ONCE = 1000
_ESCAPES = {" ": r"\s", "\t": r"\t"}


class _Words:
    """The words of a Doc as columns, whitespace left out. Token objects would cost more."""

    def __init__(self, doc: Doc, text: str) -> None:
        table = read_columns(doc, [IDX, LENGTH, TAG, POS, ENT_IOB, ENT_TYPE, SENT_START])
        table[:, 1] += table[:, 0]
        self.sentence_starts: list[int] = table[table[:, -1] == 1, 0].tolist()
        forms = [text[start:end] for start, end in zip(*table.T[:2].tolist(), strict=True)]
        if any(blank := list(map(str.isspace, forms))):
            table = table[[not one for one in blank]]
            forms = [form for form in forms if not form.isspace()]
        self.forms = forms
        self.starts, self.ends, tags, pos, self.iob, types, _ = table.T.tolist()
        names = {key: doc.vocab.strings[key] for key in {*tags, *types}}
        self.tags, self.types = [names[key] for key in tags], [names[key] for key in types]
        self.pos = [NAMES[key] for key in pos]

    def entities(self) -> list[list]:
        """[start, end, label] of each entity."""
        found: list[list] = []
        for i, iob in enumerate(self.iob):
            if iob == IOB_BEGIN:
                found.append([self.starts[i], self.ends[i], self.types[i]])
            elif iob == IOB_INSIDE and found:
                found[-1][1] = self.ends[i]
        return found


def punctuated(doc: Doc, line: Line) -> bytes:
    return (insert_marks(line.text, marks(doc)) + line.ending).encode()


def evahan(doc: Doc, line: Line) -> bytes:
    words = _Words(doc, line.text)
    pairs = zip(words.forms, words.tags, strict=True)
    return (" ".join([f"{form}/{tag or 'x'}" for form, tag in pairs]) + "\n").encode()


def _word_records(doc: Doc, words: _Words) -> Iterator[dict]:
    sure = [confidences(doc, key, words.starts) for key in (WORDS, TAGS)]
    columns = words.forms, words.starts, words.ends, words.tags, words.pos, *sure
    for text, start, end, tag, pos, confidence, tag_confidence in zip(*columns, strict=True):
        yield {
            "text": text,
            "start": start,
            "end": end,
            "tag": tag,
            "pos": pos,
            "confidence": confidence,
            "tag_confidence": tag_confidence,
        }


def _record(doc: Doc, line: Line, words: _Words) -> dict:
    """All of a line's record but its words."""
    text, restored, entities = line.text, marks(doc), words.entities()
    sure = confidences(doc, ENTITIES, [start for start, _, _ in entities])
    clause_starts = [span.start_char for span in doc.spans.get("clauses", ())]
    return ({"file": line.file} if line.file else {}) | {
        "line": line.number,
        "text": text,
        "punctuated": insert_marks(text, restored),
        "sentences": list(pairwise([*words.sentence_starts, len(text)] if words.forms else [])),
        "clauses": list(pairwise([*clause_starts, len(text)])),
        "marks": [
            {"text": m.text, "offset": m.offset, "confidence": round(m.confidence, 3)}
            for m in restored
        ],
        "entities": [
            {"text": text[a:b], "start": a, "end": b, "label": label, "confidence": confidence}
            for (a, b, label), confidence in zip(entities, sure, strict=True)
        ],
    }


def jsonl(doc: Doc, line: Line) -> bytes:
    words, output = _Words(doc, line.text), io.BytesIO()
    head = orjson.dumps(_record(doc, line, words))
    # Some readers of JSON Lines split at these too.
    for separator in "\x85\u2028\u2029":
        if separator in line.text:
            head = head.replace(separator.encode(), b"\\u%04x" % ord(separator))
    output.write(head[:-1] + b',"words":[')
    # The records of all the words of a long line would fill the memory.
    records = _word_records(doc, words)
    for start in range(0, len(words.forms), _WORDS_AT_ONCE):
        output.write(b"," * (start > 0) + orjson.dumps(list(islice(records, _WORDS_AT_ONCE)))[1:-1])
    output.write(b"]}\n")
    return output.getvalue()


def _escape(spaces: str) -> str:
    return "".join(_ESCAPES.get(space) or f"\\u{ord(space):04X}" for space in spaces)


def conllu(doc: Doc, line: Line) -> bytes:
    text, words = line.text, _Words(doc, line.text)
    if not words.forms:
        return b""
    mark_at = {mark.offset: mark.text for mark in marks(doc)}
    following = [*words.starts[1:], len(text)]
    firsts = {0, len(words.forms), *(bisect_left(words.starts, at) for at in words.sentence_starts)}
    output = io.BytesIO()
    output.write(b"# newpar\n")
    for sentence, (first, stop) in enumerate(pairwise(sorted(firsts)), 1):
        shown = re.sub(
            r"[\v\f\x1c-\x1e\x85\u2028\u2029]",
            " ",
            text[words.starts[first] : words.ends[stop - 1]],
        )
        rows = [f"# sent_id = {line.file_number}-{line.number}-{sentence}", f"# text = {shown}"]
        for i in range(first, stop):
            start, end = words.starts[i], words.ends[i]
            misc = f"MarkAfter={mark_at[end]}|" if end in mark_at else ""
            if words.types[i]:
                misc += f"NER={'B' if words.iob[i] == IOB_BEGIN else 'I'}-{words.types[i]}|"
            if end == following[i]:
                misc += "SpaceAfter=No|"
            elif (spaces := text[end : following[i]]) != " ":
                misc += f"SpacesAfter={_escape(spaces)}|"
            if i == 0 and start:
                misc += f"SpacesBefore={_escape(text[:start])}|"
            rows.append(
                f"{i - first + 1}\t{words.forms[i]}\t_\t{words.pos[i] or '_'}"
                f"\t{words.tags[i] or '_'}\t_\t_\t_\t_\t{misc}TokenRange={start}:{end}"
            )
        output.write("\n".join([*rows, "\n"]).encode())
    return output.getvalue()


WRITERS: dict[str, Callable[[Doc, Line], bytes]] = {
    "jsonl": jsonl,
    "conllu": conllu,
    "evahan": evahan,
    "punctuated": punctuated,
}
