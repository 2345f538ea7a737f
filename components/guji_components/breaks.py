"""Rules about punctuation that the punctuator and the sentence splitter share."""

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import ENT_IOB

from . import units
from .batch import IOB_INSIDE, Batch
from .view import View

#: A stretch of more units than this without a mark is raw, whatever surrounds it.
LONGEST_CLAUSE = 50
#: Marks that come at least this often, in units, make a paragraph a punctuated one.
USUAL_CLAUSE = 8


def admitted(batch: Batch, proposed: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Keep those proposed marks that fall in raw Chinese text, and inside no entity.

    A paragraph is raw if it has no marks, or if its marks are sparse and the model finds more
    than it has. In any other paragraph only a stretch too long to be a clause is raw.
    """
    view = batch.view
    written = view.marks > 0
    chinese = view.codes > units.NUMBER
    last = view.last
    proposed = proposed & ~written & (chinese | last | np.roll(chinese, -1))
    proposed &= np.roll(batch.read([ENT_IOB])[view.index, 0], -1) != IOB_INSIDE
    # The mark after a list number, as in 一、 or 1., says nothing about the paragraph.
    counted = written & ~(view.first & ((view.marks == units.PAUSE) | ~chinese))

    starts = np.flatnonzero(view.first)
    lengths = np.diff(starts, append=len(view))
    has, found, han = (
        np.add.reduceat(x, starts, dtype=np.int64) for x in (counted, proposed, chinese)
    )
    raw = (lengths > USUAL_CLAUSE * has) & (found > has)

    stretches = np.diff(np.flatnonzero(written | last), prepend=-1)
    too_long = np.repeat(stretches > LONGEST_CLAUSE, stretches)
    return proposed & (np.repeat(raw, lengths) | too_long) & np.repeat(han > 0, lengths)


def starts_after(view: View, ends: NDArray[np.bool_]) -> NDArray[np.int64]:
    """Return the tokens that start a stretch, given the rows that end one.

    Each text and each paragraph starts one. Marks, closing quotes and whitespace stay with the
    stretch before; opening quotes go with the stretch after.
    """
    symbols = view.symbols
    starts = np.roll(ends, 1) | view.first
    # The first row of a text is covered by the text's first token.
    openings = view.index.searchsorted(view.bounds[:-1])
    starts[openings[openings < len(view)]] = False

    leads = (symbols >= units.OPEN_QUOTE) & (symbols <= units.OPEN_BRACKET) | (
        symbols == units.SIGN
    )
    blank = (symbols == units.SPACE) | (symbols == units.CONTROL)
    solid, visible = np.flatnonzero(~leads & ~blank), np.flatnonzero(~blank)
    previous = solid[solid.searchsorted(view.index[starts]) - 1]
    found = visible[visible.searchsorted(previous, "right")]
    return np.union1d(found, view.bounds[:-1][np.diff(view.bounds) > 0])
