"""The EvaHan 2022 tags, with the Universal POS of each."""

UNIVERSAL = {
    "a": "ADJ",
    "c": "CCONJ",
    "d": "ADV",
    "f": "NOUN",
    "j": "PRON",
    "m": "NUM",
    "n": "NOUN",
    "nr": "PROPN",
    "ns": "PROPN",
    "p": "ADP",
    "q": "NOUN",
    "r": "PRON",
    "s": "INTJ",
    "t": "NOUN",
    "u": "PART",
    "v": "VERB",
    "vs": "VERB",
    "vw": "VERB",
    "vy": "VERB",
    "w": "PUNCT",
    "x": "X",
    "y": "PART",
}
#: spaCy's tag for whitespace, which EvaHan does not have.
WHITESPACE = "_SP"
