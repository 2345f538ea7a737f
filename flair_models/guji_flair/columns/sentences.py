"""Cut a run of tokens that is too long for a tagger, never inside an entity."""

import re
from collections.abc import Iterator, Sequence

from .labels import Entity

_STOP = re.compile(r"(.*?)([.!?。！？]+)[\"'“”«»)」』]*")
_OPENING = "\"'„“«»(「『"
#: A shorter word before a full stop is taken for an abbreviation.
_SHORTEST_WORD = 4


def ends_sentence(tokens: Sequence[str], place: int) -> bool:
    """Whether a sentence ends before `place`. The stop may be a token, or the end of one."""
    stop, following = _STOP.fullmatch(tokens[place - 1][-50:]), tokens[place].lstrip(_OPENING)
    if not stop or not following[:1].isalnum() or following[0].islower():
        return False
    word = stop[1] or (tokens[place - 2] if place > 1 else "")
    return stop[2] != "." or (len(word) >= _SHORTEST_WORD and not word[-1].isdigit())


def find_cuts(tokens: Sequence[str], entities: Sequence[Entity], longest: int) -> Iterator[int]:
    """Cut a run of over `longest` tokens at each sentence's end, or else at that length."""
    if len(tokens) <= longest:
        return
    inside = {place for entity in entities for place in range(entity.start + 1, entity.end)}
    start = free = 0
    for place in range(1, len(tokens) + 1):
        if place in inside:
            continue
        if place - start > longest and free > start:
            yield (start := free)
        free = place
        if place < len(tokens) and ends_sentence(tokens, place):
            yield (start := place)
