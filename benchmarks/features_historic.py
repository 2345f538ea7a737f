"""Time each interface of the historical tagger, as features.py does the others. Linux only."""

import subprocess
import sys
import tempfile
from pathlib import Path
from xml.sax.saxutils import escape, quoteattr

from features import GUJI, measure, print_table, read_arguments
from speed import write

SIZES = {"A sentence": 80, "A page": 10_000, "A hundred pages": 1_000_000}
HERE = Path(__file__).resolve().parent
SAVE_STOCK = f"""import sys; sys.path.insert(0, {str(HERE)!r})
from historic import read_corpus, stock_tagger
stock_tagger(read_corpus(sys.argv[1])).save(sys.argv[2])"""
SENTENCES = """from flair.data import Sentence
sentences = [Sentence(line.split()) for line in open("a.txt")]
"""
LOAD = SENTENCES + "from flair.models import SequenceTagger\n"
PYTHON = {
    "stock Flair, the peer": LOAD + "SequenceTagger.load('../stock.pt').predict(sentences)",
    "`SequenceTagger`, from `historic export`": LOAD
    + "SequenceTagger.load('../exported.pt').predict(sentences)",
    "`FastSequenceTagger`": SENTENCES
    + """from guji_flair.sequence import FastSequenceTagger
from guji_flair.sources import open_tagger
FastSequenceTagger.of(open_tagger()).predict(sentences)""",
    "`CharacterLMEmbeddings`": SENTENCES
    + """from guji_flair.embeddings import CharacterLMEmbeddings
CharacterLMEmbeddings("guji-de-forward").embed(sentences)""",
    "`FastTextEmbeddings`": SENTENCES
    + """from guji_flair.embeddings import FastTextEmbeddings
FastTextEmbeddings().embed(sentences)""",
    "`read_corpus`": "from guji_flair.corpus import read_corpus; read_corpus('a.tsv')",
    "`guji_historic_ner`": """import spacy
nlp = spacy.blank("de")
nlp.add_pipe("guji_historic_ner")
for doc in nlp.pipe(open("a.txt")): pass""",
}
COMMANDS = {
    "`historic tag`": "tag a.txt",
    "the same, on ALTO": "tag alto.xml",
    "the same, on PAGE": "tag page.xml",
    "`historic evaluate`": "evaluate guji-de a.tsv",
    "`historic perplexity`": "perplexity a.txt --lm guji-de-forward",
    "`historic noise`": "noise a.txt --like a.txt",
}


def write_inputs(folder, lines):
    def tagged(line):
        """Only time is measured, so any labels will do."""
        return "".join(f"{x} {'O' if n else 'B-PER'}\n" for n, x in enumerate(line.split()))

    strings = ("".join(f"<String CONTENT={quoteattr(x)}/>" for x in one.split()) for one in lines)
    blocks = "".join(f"<TextBlock><TextLine>{one}</TextLine></TextBlock>" for one in strings)
    own = (f"<TextEquiv><Unicode>{escape(line)}</Unicode></TextEquiv>" for line in lines)
    regions = "".join(f"<TextRegion><TextLine>{one}</TextLine></TextRegion>" for one in own)
    files = {
        "a.tsv": "\n".join(map(tagged, lines)),
        "alto.xml": f"<alto><Layout><Page>{blocks}</Page></Layout></alto>",
        "page.xml": f"<PcGts><Page>{regions}</Page></PcGts>",
    }
    for name, content in files.items():
        (folder / name).write_text(content, "utf-8")


def main():
    arguments = read_arguments(__doc__, "German UTF-8 text, a sentence to a line")
    lines = arguments.text.read_text("utf-8").splitlines()
    rows = {name: [sys.executable, "-c", code] for name, code in PYTHON.items()}
    rows |= {name: [*GUJI, "historic", *line.split()] for name, line in COMMANDS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in SIZES.values()]
        for folder, size in zip(folders, SIZES.values(), strict=True):
            folder.mkdir()
            text = write(folder / "a.txt", [line[:size] for line in lines if line.strip()], size)
            write_inputs(folder, text.read_text("utf-8").splitlines())
        for command in (
            [sys.executable, "-c", SAVE_STOCK, folders[1] / "a.tsv", "stock.pt"],
            [*GUJI, "historic", "export", "guji-de", "exported.pt"],
        ):
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL)
        print_table(
            SIZES, rows, arguments.only, lambda name: (measure(rows[name], x) for x in folders)
        )


if __name__ == "__main__":
    main()
