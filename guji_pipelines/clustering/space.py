"""Place documents in a space where distance means a difference of topic."""

from typing import Any

import numpy as np

from ..cleaning import clean_for_grouping
from . import Preset
from .documents import Documents
from .encoders import ENGLISH, MULTILINGUAL, QUICK, STUDY, HubEncoder, Vectors, word2vec
from .groups import sample

#: Past this many characters, English gets the quicker encoder.
_LARGE = 2_000_000
_WORDS_WIDTH, _WORDS_WEIGHT = 100, 0.7
#: In shorter documents, sharing a word is mostly chance, so TF-IDF weighs less.
_ENOUGH_WORDS = 50
#: Neighbours, and passes of smoothing. A short text has one topic, and its nearest share it.
_SMOOTHING_LONG, _SMOOTHING_SHORT = (25, 1), (7, 4)
_DOCUMENTS_TO_A_NEIGHBOUR, _ANCHORS = 15, 3000
#: The dimensions that are kept. The rest hold little but each document's own peculiarities.
_WIDTH = 40


def default_encoder(documents: Documents, preset: Preset) -> str:
    if preset == Preset.STUDY:
        return STUDY
    if documents.language == "en":
        return QUICK if sum(map(len, documents.texts)) > _LARGE else ENGLISH
    return "guji" if documents.language == "lzh" else MULTILINGUAL


def check_encoder(documents: Documents, encoder: str) -> None:
    """Refuse an encoder that cannot work, without the time that it takes to run one."""
    if encoder in ("tfidf", "word2vec"):
        if not any(documents.words):
            raise ValueError(f"the documents have no words for {encoder} to go by")
    elif encoder != "guji":
        HubEncoder.check(encoder)
    elif documents.language != "lzh":
        raise ValueError("the encoder guji reads only Classical Chinese, and this is not")


def encode(documents: Documents, encoder: str, preset: Preset, seed: int) -> Vectors:
    if encoder == "tfidf":
        return _centred(_tfidf(documents, seed))
    if encoder == "word2vec":
        return word2vec(documents.words, seed)
    if encoder == "guji":
        return documents.embedded_vectors
    cleaned = preset == Preset.STUDY
    texts = list(map(clean_for_grouping, documents.texts)) if cleaned else documents.texts
    return HubEncoder(encoder)(texts)


def refine(vectors: Vectors, documents: Documents, seed: int) -> Vectors:
    """Join an encoder's vectors with TF-IDF, smooth them, and keep their main directions."""
    from sklearn.decomposition import PCA
    from sklearn.preprocessing import normalize

    vectors, length = _centred(vectors), float(np.median(list(map(len, documents.words))))
    if any(documents.words):
        weight = _WORDS_WEIGHT * min(max(length, 1) / _ENOUGH_WORDS, 1)
        vectors = np.hstack([vectors, weight * _centred(_tfidf(documents, seed))])
    if min(vectors.shape) <= _WIDTH or not np.ptp(vectors, 0).any():
        return vectors
    smoothing = _SMOOTHING_SHORT if length < _ENOUGH_WORDS / 2 else _SMOOTHING_LONG
    vectors = _smoothed(normalize(vectors, copy=False), *smoothing, seed)
    return normalize(PCA(_WIDTH, svd_solver="covariance_eigh").fit_transform(vectors), copy=False)


def _smoothed(vectors: Vectors, neighbours: int, passes: int, seed: int) -> Vectors:
    """Give each document the mean of its neighbours, which are sought in a sample."""
    from scipy.sparse import csr_array
    from sklearn.preprocessing import normalize

    chosen = sample(len(vectors), _ANCHORS, seed)
    anchors, count = vectors[chosen], min(len(vectors) // _DOCUMENTS_TO_A_NEIGHBOUR, neighbours)
    blocks = np.array_split(vectors, len(vectors) // _ANCHORS + 1)
    nearest = np.concatenate(
        [np.argpartition(-block @ anchors.T, count, 1)[:, : count + 1].copy() for block in blocks]
    )
    rows = np.arange(0, nearest.size + 1, count + 1)
    shape = len(vectors), len(anchors)
    links = csr_array((np.ones(nearest.size, np.float32), nearest.ravel(), rows), shape)
    # A link counts both ways, or a few central documents would draw all the others together.
    mutual = normalize(links[chosen] + links[chosen].T, "l1")
    for _ in range(passes - 1):
        anchors = mutual @ anchors
    means = links @ anchors
    means[chosen] = mutual @ anchors
    return normalize(means, copy=False)


def place(documents: Documents, encoder: str, preset: Preset, seed: int) -> Vectors:
    check_encoder(documents, encoder)
    vectors = encode(documents, encoder, preset, seed)
    plain = preset == Preset.STUDY or encoder == "tfidf"
    return vectors if plain else refine(vectors, documents, seed)


def _centred(vectors: Vectors) -> Vectors:
    """Take out what all documents share, and give each the same length."""
    from sklearn.preprocessing import normalize

    vectors = normalize(vectors)
    return normalize(vectors - vectors.mean(0), copy=False)


def _tfidf(documents: Documents, seed: int) -> Vectors:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfTransformer

    counts = documents.counts[0]
    spread = counts.getnnz(0)
    # A word of one document, or of most, tells no group from another.
    useful = (spread > 1) & (spread <= len(documents) / 2)
    # But very short documents may have no others.
    if np.mean(counts[:, useful].getnnz(1) > 0) > 0.9:
        counts = counts[:, useful]
    weights: Any = TfidfTransformer(sublinear_tf=True).fit_transform(counts).astype(np.float32)
    if min(weights.shape) < 2 or weights.shape[1] <= _WORDS_WIDTH:
        return weights.toarray()
    return TruncatedSVD(min(_WORDS_WIDTH, len(documents)), random_state=seed).fit_transform(weights)
