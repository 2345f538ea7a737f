"""Score and time `guji cluster` beside BERTopic, on a CSV with the columns text and label.

`--peers` is a Python that has bertopic. BERTopic gets K-Means with the true number of clusters.
It keeps its own default encoder unless `--peer-encoder` names one.
"""

import argparse
import csv
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import mean, stdev


def read(path):
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding="utf-8-sig", newline="") as file:
        return zip(*((row["text"], row["label"]) for row in csv.DictReader(file)), strict=True)


def bertopic(arguments):
    """Go from the file to a map once, on the clock, and then score the other seeds."""
    import jieba
    from bertopic import BERTopic
    from sentence_transformers import SentenceTransformer
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.metrics import normalized_mutual_info_score
    from umap import UMAP

    texts, labels = map(list, read(arguments.table))
    words = jieba.lcut if arguments.chinese else None
    vectors = SentenceTransformer(arguments.peer_encoder).encode(texts)
    scores, done = [], None
    for seed in range(1, arguments.seeds + 1):
        model = BERTopic(
            language="multilingual" if arguments.chinese else "english",
            umap_model=UMAP(15, 5, metric="cosine", min_dist=0, random_state=seed),
            hdbscan_model=KMeans(len(set(labels)), n_init=10, random_state=seed),
            vectorizer_model=CountVectorizer(tokenizer=words) if words else None,
        )
        scores.append(normalized_mutual_info_score(labels, model.fit_transform(texts, vectors)[0]))
        if not done:
            model.visualize_documents(texts, embeddings=vectors).to_html()
            done = time.process_time()
    print(json.dumps([scores, done]))


def ours(arguments):
    """Time the command, and score the seeds in this process, which encodes only once."""
    import resource

    from sklearn.metrics import normalized_mutual_info_score

    from guji_pipelines.clustering import space
    from guji_pipelines.clustering.documents import Documents
    from guji_pipelines.clustering.groups import find_groups

    texts, labels = read(arguments.table)
    documents, preset = Documents(texts), space.Preset(arguments.preset)
    encoder, count = arguments.encoder or space.default_encoder(documents, preset), len(set(labels))
    encoded, scores = None, []
    for seed in range(1, arguments.seeds + 1):
        if encoded is None or encoder in ("word2vec", "tfidf"):
            encoded = space.encode(documents, encoder, preset, seed)
        plain = preset == "study" or encoder == "tfidf"
        groups = find_groups(
            encoded if plain else space.refine(encoded, documents, seed), count, seed
        )
        scores.append(normalized_mutual_info_score(labels, groups.labels))
    if not arguments.peers or encoder not in (arguments.peer_encoder, "guji"):
        return encoder, scores, None
    with tempfile.TemporaryDirectory() as folder:
        options = ["-k", str(count), "--encoder", encoder, "--preset", preset, "-o", folder]
        command = [sys.executable, "-m", "guji_pipelines", "cluster", arguments.table, *options]
        subprocess.run(command, check=True, capture_output=True)
    return encoder, scores, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def show(name, scores, seconds):
    spread = f" ± {stdev(scores):.3f}" if scores[1:] else ""
    print(f"| {name} | {mean(scores):.3f}{spread} | {f'{seconds:.0f}' if seconds else ''} |")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    parser.add_argument("--encoder")
    parser.add_argument("--preset", default="default")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peers")
    parser.add_argument("--peer-encoder", default="sentence-transformers/all-MiniLM-L6-v2")
    parser.add_argument("--chinese", action="store_true", help="give BERTopic a tokenizer")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.as_peer:
        return bertopic(arguments)
    print("| System | NMI | CPU seconds |\n|---|---|---|")
    show(*ours(arguments))
    if arguments.peers:
        command = [arguments.peers, __file__, *sys.argv[1:], "--as-peer"]
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        show(f"BERTopic, {arguments.peer_encoder}", *json.loads(printed.splitlines()[-1]))


if __name__ == "__main__":
    main()
