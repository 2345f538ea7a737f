"""Place documents in a space where distance means a difference of topic."""

from collections.abc import Callable
from enum import StrEnum
from typing import Any

import numpy as np

from ..cleaning import clean_for_grouping
from .documents import Documents
from .encoders import ENGLISH, MULTILINGUAL, QUICK, STUDY, HubEncoder, Vectors, word2vec

#: Past this many characters, English gets the quicker encoder.
_LARGE = 2_000_000
_WORDS_WIDTH, _WORDS_WEIGHT = 100, 0.7


class Preset(StrEnum):
    #: The encoder's vectors, centred, and joined with TF-IDF.
    DEFAULT = "default"
    #: The SEMIC study: cleaned text, and the encoder's vectors as they are.
    STUDY = "study"


def default_encoder(documents: Documents, preset: Preset) -> str:
    if preset == Preset.STUDY:
        return STUDY
    if documents.language == "en":
        return QUICK if sum(map(len, documents.texts)) > _LARGE else ENGLISH
    return "guji" if documents.language == "lzh" else MULTILINGUAL


def place(
    documents: Documents, encoder: str, preset: Preset, seed: int, report: Callable[[str], object]
) -> Vectors:
    report(f"Reading {len(documents):,} documents with {encoder}")
    if encoder in ("tfidf", "word2vec") and not any(documents.words):
        raise ValueError(f"the documents have no words for {encoder} to go by")
    if encoder == "tfidf":
        return _centred(_tfidf(documents, seed))
    if encoder == "word2vec":
        vectors = word2vec(documents.words, seed)
    elif encoder == "guji":
        vectors = documents.embedded_vectors
    else:
        cleaned = preset == Preset.STUDY
        texts = list(map(clean_for_grouping, documents.texts)) if cleaned else documents.texts
        vectors = HubEncoder(encoder)(texts)
    if preset == Preset.STUDY:
        return vectors
    parts = [_centred(vectors)]
    if any(documents.words):
        parts.append(_WORDS_WEIGHT * _centred(_tfidf(documents, seed)))
    return np.hstack(parts)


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
