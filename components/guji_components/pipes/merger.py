"""Turn a Doc of characters into a Doc of words.

`Doc.retokenize` takes quadratic time and misplaces `doc.spans`, so this builds a new Doc and
carries over entities, sentences, tags, spans, categories and user data.
"""

from itertools import compress, pairwise

import numpy as np
from spacy.attrs import ENT_ID, ENT_IOB, ENT_KB_ID, ENT_TYPE, IDX, POS, SENT_START, TAG
from spacy.tokens import Doc, Span, SpanGroup

from ..batch import read_columns, write_columns
from ..language import SYMBOLS, text_and_symbols
from ..steering import MATCHES
from .words import WORD_STARTS, fixed_boundaries, word_starts

_CARRIED = [ENT_IOB, SENT_START, ENT_TYPE, ENT_ID, ENT_KB_ID, TAG, POS]


def merge_words(doc: Doc) -> Doc:
    """Return the Doc with a token for each word. A word has its first character's annotation."""
    text, _ = text_and_symbols(doc)
    doc.tensor = np.zeros(0, np.float32)
    values = read_columns(doc, [IDX, *_CARRIED])
    starts = word_starts(doc) | fixed_boundaries(values[:, 1], values[:, 2])
    offsets = values[:, 0].astype(np.int64)
    firsts = np.flatnonzero(starts)
    edges = [*offsets[firsts].tolist(), len(text)]
    words = [text[start:end] for start, end in pairwise(edges)]
    spaces = [False] * len(words)

    if " " in text:
        # As in any spaCy Doc, a single space after a word is part of that word's token.
        single = np.array([word == " " for word in words])
        single &= (firsts > 0) & (values[firsts, 2] != 1)
        spaces = np.roll(single, -1)[~single].tolist()
        words = list(compress(words, (~single).tolist()))
        starts[firsts[single]] = False
        firsts = firsts[~single]

    user_data = {
        key: value
        for key, value in doc.user_data.items()
        if key not in (SYMBOLS, WORD_STARTS, MATCHES)
    }
    merged = Doc(doc.vocab, words, spaces, user_data=user_data)
    write_columns(merged, _CARRIED, values[firsts, 1:])
    word_of = [*(starts.cumsum() - 1).tolist(), len(words)] if doc.spans else []
    for name, group in doc.spans.items():
        spans = [
            Span(
                merged,
                word_of[s.start],
                word_of[s.end - 1] + 1,
                s.label,
                kb_id=s.kb_id,
                span_id=s.id,
            )
            if len(s)
            else Span(merged, word_of[s.start], word_of[s.start], s.label)
            for s in group
        ]
        merged.spans[name] = SpanGroup(merged, name=group.name, attrs=group.attrs, spans=spans)
    merged.cats, merged._context = doc.cats, doc._context
    merged.user_hooks = doc.user_hooks
    merged.user_token_hooks, merged.user_span_hooks = doc.user_token_hooks, doc.user_span_hooks
    return merged
