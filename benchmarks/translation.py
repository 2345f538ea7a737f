"""Time the small translator beside transformers' `generate`, with the same weights and beam.

Both get the sources of a file of pairs, in batches sorted by length, on one thread.
"""

import argparse
import time
from pathlib import Path

import torch
from sacrebleu import corpus_bleu
from transformers import T5ForConditionalGeneration

from guji_pipelines.task import Task, Translating
from guji_pipelines.translation.engines import BEAM, load_engine
from guji_pipelines.translation.pairs import read_pairs
from guji_pipelines.translation.small.export import output_bias
from guji_pipelines.translation.symbols import END, Symbols
from guji_pipelines.translation.translator import longest_answer


def generate(model, symbols, sources, beam, size):
    ids, made = {symbol: id_ for id_, symbol in enumerate(symbols)}, {}
    ordered = sorted(set(sources), key=len)
    for start in range(0, len(ordered), size):
        batch = ordered[start : start + size]
        rows = [torch.tensor([ids[symbol] for symbol in [*one, END]]) for one in batch]
        padded = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True)
        options = {"num_beams": beam, "max_new_tokens": longest_answer(len(batch[-1]))}
        output = model.generate(
            padded, attention_mask=padded > 0, suppress_tokens=[0, 2], **options
        )
        for source, row in zip(batch, output.tolist(), strict=True):
            made[source] = "".join(symbols[id_] for id_ in row if id_ > 2)
    return [made[source] for source in sources]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("trained", type=Path, help="from `guji translation train-small`")
    parser.add_argument("--model", help="its export; by default the package's")
    parser.add_argument("--beam", type=int, default=BEAM)
    parser.add_argument("--count", type=int, default=400)
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    engine, beam = load_engine(arguments.model, arguments.beam), arguments.beam
    symbols = Symbols.load(arguments.trained).all
    model = T5ForConditionalGeneration.from_pretrained(arguments.trained)
    model.lm_head.bias = torch.nn.Parameter(
        torch.tensor(output_bias(Symbols.load(arguments.trained)))
    )
    nlp = Task("guji_pipelines", translating=Translating(arguments.model, beam)).load()
    pairs = [one for one in read_pairs(arguments.pairs) if all(map(engine.knows, one.source))]
    sources, wanted = zip(*pairs[:: len(pairs) // arguments.count], strict=True)

    def whole(texts):
        return ["".join(one._.translation for one in doc.sents) for doc in nlp.pipe(texts)]

    systems = {
        "the int8 model alone": lambda texts: [one[0] for one in engine(texts)],
        "with the pipeline and the checks": whole,
        "transformers": lambda texts: generate(model, symbols, texts, beam, 32),
    }
    print("| System | Characters a second | One sentence, ms | sacreBLEU |\n|---|---|---|---|")
    for name, system in systems.items():
        system(sources[:2])
        start = time.process_time()
        made = system(sources)
        middle = time.process_time()
        for source in sources[:30]:
            system([source])
        speed, alone = sum(map(len, sources)) / (middle - start), time.process_time() - middle
        bleu = corpus_bleu(made, [wanted], tokenize="zh").score
        print(f"| {name} | {speed:,.0f} | {1000 * alone / 30:.0f} | {bleu:.1f} |")


if __name__ == "__main__":
    main()
