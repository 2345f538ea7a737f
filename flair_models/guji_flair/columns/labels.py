"""Turn tags into entities, and catch mistyped labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from os.path import commonprefix
from typing import NamedTuple

from .rows import Row

#: A slip has at most this many rows (in case alone, any), and the right label this many times more.
_RARE, _RATIO = 3, 10


class Entity(NamedTuple):
    #: Its first token, and the one after its last.
    start: int
    end: int
    label: str


def find_entities(rows: Sequence[Row], relabel: Mapping[str, str]) -> list[Entity]:
    """Read BIO, IOB1, BIOES or BILOU. A tag that continues nothing starts an entity."""
    entities: list[Entity] = []
    open_label = None
    for place, row in enumerate(rows):
        position, label = row.tag[0], relabel.get(row.tag[2:], row.tag[2:])
        position = "O" if label == "O" else position
        if position in "IMEL" and label == open_label:
            entities[-1] = entities[-1]._replace(end=place + 1)
        elif position != "O":
            entities.append(Entity(place, place + 1, label))
        open_label = label if position in "BIM" else None
    return entities


def check_labels(rows: Sequence[Row], relabel: Mapping[str, str]) -> None:
    """Refuse a rare label that is one slip away from a common one, unless `relabel` has it."""
    counts = Counter(row.tag[2:] for row in rows if row.tag != "O")
    common = [label for label, count in counts.most_common() if count >= _RATIO]
    for label in filter(lambda label: label not in relabel, counts):
        for meant in common:
            rare = counts[label] <= _RARE or label.casefold() == meant.casefold()
            if rare and counts[meant] >= _RATIO * counts[label] and _one_slip(label, meant):
                number = next(row.number for row in rows if row.tag[2:] == label)
                raise ValueError(
                    f"line {number}: is the label {label} a slip for {meant}? Correct it, or "
                    f"relabel it (--relabel {label}={meant}); {label}={label} keeps it"
                )


def _one_slip(first: str, second: str) -> bool:
    """Whether they differ only in case, in one letter, or in the order of two."""
    first, second = first.casefold(), second.casefold()
    for _ in ("start", "end"):
        same = len(commonprefix([first, second]))  # noqa: RUF071
        first, second = first[same:][::-1], second[same:][::-1]
    return max(len(first), len(second)) <= 1 or (len(first) == 2 and first == second[::-1])
