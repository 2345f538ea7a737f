"""Write an annotated paragraph in the formats that are plain text."""

import io
import re
from bisect import bisect_left
from collections.abc import Iterator
from itertools import chain, islice, pairwise

import orjson
from spacy.tokens import Doc

from guji_components.batch import IOB_BEGIN
from guji_components.extensions import TAGS, WORDS, confidences, insert_marks

from .annotated import Annotated, Passage, Words

_WORDS_AT_ONCE = 1000
_ESCAPES = {" ": r"\s", "\t": r"\t"}


def punctuated(annotated: Annotated) -> bytes:
    """Put the marks into the paragraph as the file has it, with its line breaks and markup."""
    main = annotated[0].origin
    if main.source is None:
        return (insert_marks(main.text, annotated[0].marks) + main.ending).encode()
    moved = (
        mark._replace(offset=passage.origin.in_source(mark.offset - 1) + 1)
        for passage in annotated
        for mark in passage.marks
    )
    return (insert_marks(main.source, sorted(moved)) + main.ending).encode()


def evahan(passage: Passage) -> bytes:
    pairs = zip(passage.words.forms, passage.words.tags, strict=True)
    return (" ".join([f"{form}/{tag or 'x'}" for form, tag in pairs]) + "\n").encode()


def spans(passage: Passage) -> bytes:
    """Only what goes into a TEI document."""
    found = [[list(one) for one in kind] for kind in (passage.marks, passage.entities)]
    return orjson.dumps(found) + b"\n"


def origin(passage: Passage) -> dict:
    own = passage.origin
    found = ({"file": own.file} if own.file else {}) | {"line": own.number}
    found |= {"note": own.note, "at": own.at} if own.note else {}
    return found | (
        {"pages": [{"offset": x, "name": y} for x, y in own.pages]} if own.pages else {}
    )


def _word_records(doc: Doc, words: Words) -> Iterator[dict]:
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


def _record(passage: Passage) -> dict:
    """All of a passage's record but its words."""
    doc, text, restored, words = passage.doc, passage.text, passage.marks, passage.words
    clause_starts = [span.start_char for span in doc.spans.get("clauses", ())]
    return origin(passage) | {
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
            for a, b, label, confidence in passage.entities
        ],
    }


def jsonl(passage: Passage) -> bytes:
    doc, words, output = passage.doc, passage.words, io.BytesIO()
    head = orjson.dumps(_record(passage))
    # Some readers of JSON Lines split at these too.
    for separator in "\x85\u2028\u2029":
        if separator in passage.text:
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


def conllu(passage: Passage) -> bytes:
    text, words, own = passage.text, passage.words, passage.origin
    name = f"{own.file_number}-{own.number}" + (f"n{own.note}" if own.note else "")
    if not words.forms:
        return b""
    mark_at = {mark.offset: mark.text for mark in passage.marks}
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
        rows = [f"# sent_id = {name}-{sentence}", f"# text = {shown}"]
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


def _translations(passage: Passage) -> list[str]:
    """Latin text keeps the space after a sentence."""
    sentences = passage.doc.sents if len(passage.doc) else ()
    return [
        one._.translation + " " * (one.text.isascii() and one.text_with_ws[-1].isspace())
        for one in sentences
    ]


def translated(annotated: Annotated) -> bytes:
    """A note's translation follows that of the sentence that it interrupts, in brackets.

    A paragraph of several lines is given on the first, and the rest stay blank.
    """
    main, *notes = annotated
    starts = main.words.sentence_starts[1:]
    after: list[list[str]] = [[text] for text in _translations(main)] or [[]]
    for note in notes:
        after[bisect_left(starts, note.origin.at)].append(f"（{''.join(_translations(note))}）")
    text = re.sub(r"[\r\n]+", " ", "".join(chain(*after)))
    blank = "".join(re.findall(r"\r\n?|\n", main.origin.source or ""))
    return (text + blank + (main.origin.ending or "\n")).encode()


def side_by_side(passage: Passage) -> bytes:
    """A blank line ends each paragraph."""
    sentences = [one._.punctuated for one in passage.doc.sents] if len(passage.doc) else []
    pairs = (
        pair for pair in zip(sentences, _translations(passage), strict=True) if pair[1].strip()
    )
    rows = ["\t".join(" ".join(side.split()) for side in pair) + "\n" for pair in pairs]
    return ("".join(rows) + "\n" * bool(rows)).encode()
