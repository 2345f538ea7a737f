"""Score translations against a translator's, beside the score of copying the source."""

from collections.abc import Sequence

from sacrebleu.metrics import BLEU, CHRF
from spacy.language import Language

from guji_components.conversion.converter import convert

from .component import NAMES
from .pairs import Pair


def scores(made: Sequence[str], wanted: Sequence[str]) -> dict[str, float]:
    """BLEU-n is cumulative, over characters, and on the Guji paper's scale of 0 to 1."""
    bleu = BLEU(tokenize="zh").corpus_score(made, [wanted])
    parts = bleu.counts, bleu.totals, bleu.sys_len, bleu.ref_len
    cumulative = {f"BLEU-{n}": BLEU.compute_bleu(*parts, max_ngram_order=n) for n in range(1, 5)}
    found = {name: one.score / 100 for name, one in cumulative.items()}
    return found | {"sacreBLEU": bleu.score, "chrF": CHRF().corpus_score(made, [wanted]).score}


def evaluate(nlp: Language, pairs: Sequence[Pair]) -> dict[str, dict[str, float]]:
    """Translate as users do. Everything is scored in simplified script."""
    sources, wanted = (
        [convert(x, "simplified") for x in side] for side in zip(*pairs, strict=True)
    )
    made, kept, untranslated = [], [], []
    for doc in nlp.pipe(pair.source for pair in pairs):
        own = [sentence._.translation for sentence in doc.sents]
        kept += [one.text in "".join(own) for one in doc.ents if one.label_ in NAMES]
        untranslated += ["⟦" in one for one in own]
        made.append(convert("".join(own), "simplified"))
    shares = {"names kept": kept, "with a clause untranslated": untranslated}
    percents = {f"% {name}": 100 * sum(one) / len(one) for name, one in shares.items() if one}
    return {"model": scores(made, wanted) | percents, "copying": scores(sources, wanted)}
