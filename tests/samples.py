"""Small texts, with labels written for these tests."""

import random

RAW = "項籍者下相人也字羽初起時年二十四"
PUNCTUATED = [
    "項籍者，下相人也，字羽。初起時，年二十四。其季父項梁，梁父即楚將項燕。",
    "子曰：「學而時習之，不亦說乎？有朋自遠方來，不亦樂乎？」",
    "晉太元中，武陵人捕魚為業。緣溪行，忘路之遠近。忽逢桃花林，夾岸數百步。",
    "葛洪，字稚川，丹陽句容人也。洪少好學，家貧，躬自伐薪以貿紙筆。著《抱朴子》。",
]
EVAHAN = [
    "三月/t ，/w 張良/nr 至/v 咸陽/ns 。/w",
    "韓信/nr 不/d 見/v 將軍/n 。/w",
    "五月/t ，/w 百姓/n 皆/d 歸/v 洛陽/ns 。/w",
    "蕭何/nr 守/v 關中/ns ，/w 百姓/n 安/v 之/r 。/w",
]
BIO = [
    ("司馬遷為太史令。", "B-PER I-PER E-PER O B-OFI I-OFI E-OFI O"),
    ("班固至洛陽，作漢書。", "B-PER E-PER O B-LOC E-LOC O O B-BOOK E-BOOK O"),
]
BIO_TEXT = "\n".join(
    "".join(f"{character}\t{tag}\n" for character, tag in zip(text, tags.split(), strict=True))
    for text, tags in BIO
)

PIECES = [
    *"項籍者下相人也字羽初起時年二十四曰之□〇𠀀𰀀\U00031350\ue000広爲卽",
    *"，。、：；？！,.:;?!｡「」『』《》（）〈〉\"'·—…○①",
    *" \t\n\r\u3000\u2028\x85\0\ufeff\u200b\u0301\U000e0100",
    *["\r\n", "  ", "P.2005", "３５００", "abc", "なり", "😀", "葛\U000e0100洪", "司馬遷", "NOUN"],
    *["[1]", "&KR0001;"],
]


def messy_texts(count, seed=0, longest=40):
    rng = random.Random(seed)
    return ["".join(rng.choices(PIECES, k=rng.randrange(longest))) for _ in range(count)]


def annotation(doc):
    """Everything that the pipeline says about a Doc."""
    return (
        doc.text,
        [(t.text, t.tag_, t.pos_, t._.confidence, t._.tag_confidence) for t in doc],
        [(e.start_char, e.end_char, e.label_, e._.confidence) for e in doc.ents],
        [s.text for s in doc.sents],
        [s.text for s in doc.spans["clauses"]],
        doc._.marks,
    )
