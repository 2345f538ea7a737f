"""Time the small translator beside transformers' `generate`, with the same weights and beam.

Both get the sources of a file of pairs, in batches sorted by length, on one thread.
"""

import argparse
import json
import time
from pathlib import Path

import torch
from sacrebleu import corpus_bleu

from guji_pipelines.task import Task, Translating
from guji_pipelines.translation.engines import BEAM, EMBEDDED, RECORD, load_engine
from guji_pipelines.translation.pairs import read_pairs
from guji_pipelines.translation.small.network import Network
from guji_pipelines.translation.symbols import END, Symbols, bigrams_of
from guji_pipelines.translation.translator import longest_answer


def padded(rows):
    return torch.nn.utils.rnn.pad_sequence(list(map(torch.tensor, rows)), batch_first=True)


def on_transformers(trained, fullness, beam, size=32):
    network, symbols = Network.load(trained), Symbols.load(trained)
    ids, bigrams = ({x: n for n, x in enumerate(some)} for some in (symbols.all, symbols.bigrams))

    @torch.no_grad()
    def generate(sources):
        ordered, made = sorted(set(sources), key=len), {}
        for start in range(0, len(ordered), size):
            batch = ordered[start : start + size]
            own = padded([ids[x] for x in [*one, END]] for one in batch)
            added = padded([bigrams.get(x, 0) for x in bigrams_of(one)] for one in batch)
            output = network.t5.generate(
                inputs_embeds=network(own, added, torch.tensor([fullness])),
                attention_mask=own > 0,
                suppress_tokens=[0, 2],
                num_beams=beam,
                max_new_tokens=longest_answer(len(batch[-1])),
            )
            for source, row in zip(batch, output.tolist(), strict=True):
                made[source] = "".join(symbols.all[id_] for id_ in row if id_ > 2)
        return [made[source] for source in sources]

    return generate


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
    fullness = json.loads(Path(arguments.model or EMBEDDED, RECORD).read_bytes())["fullness"]
    nlp = Task("guji_pipelines", translating=Translating(arguments.model, beam)).load()
    pairs = [one for one in read_pairs(arguments.pairs) if all(map(engine.knows, one.source))]
    sources, wanted = zip(*pairs[:: len(pairs) // arguments.count], strict=True)

    def whole(texts):
        return ["".join(one._.translation for one in doc.sents) for doc in nlp.pipe(texts)]

    systems = {
        "the int8 model alone": lambda texts: [one[0] for one in engine(texts)],
        "with the pipeline and the checks": whole,
        "transformers": on_transformers(arguments.trained, fullness, beam),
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
