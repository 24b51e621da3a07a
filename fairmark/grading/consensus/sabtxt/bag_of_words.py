"""`sabtxt-bow`: a logistic model of a review's rating, from the words that it uses."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array
from scipy.special import expit

from fairmark.grading.consensus.sabtxt.ratings import Examples, estimate_by_ratings
from fairmark.grading.consensus.types import Consensus, Course, Floats, Options

PENALTY = 1.0  # on squared word weights; a course has more words than rated reviews
WORD = re.compile(r"[\u3040-\u30ff\u4e00-\u9fff]|[^\W\u3040-\u30ff\u4e00-\u9fff]+")  # Chinese and Japanese by character


def sabtxt_bow(course: Course, options: Options, /) -> Iterator[Consensus]:
    return estimate_by_ratings(course, options, predict_ratings)


def predict_ratings(examples: Examples, texts: Sequence[str], options: Options) -> Floats:
    known_words = sorted({word for text, _ in examples for word in _words(text)})
    vocabulary = {word: column for column, word in enumerate(known_words)}
    bags = _bags([text for text, _ in examples], vocabulary)
    rating = np.array([rating for _, rating in examples])

    def loss(parameters: Floats) -> tuple[float, Floats]:
        intercept, weights = parameters[0], parameters[1:]
        logit = intercept + bags @ weights
        residual = expit(logit) - rating
        cross_entropy = np.sum(np.logaddexp(0, logit) - rating * logit)
        gradient = np.concatenate([[residual.sum()], bags.T @ residual + PENALTY * weights])
        return cross_entropy + PENALTY * (weights @ weights) / 2, gradient

    fit = minimize(loss, np.zeros(len(vocabulary) + 1), jac=True, method="L-BFGS-B").x
    predicted: Floats = expit(fit[0] + _bags(texts, vocabulary) @ fit[1:])
    return predicted


def _words(text: str) -> set[str]:
    """A set, so that repeating a word earns nothing."""
    return set(WORD.findall(text.casefold()))


def _bags(texts: Sequence[str], vocabulary: dict[str, int]) -> csr_array:
    rows = [sorted(vocabulary[word] for word in _words(text) if word in vocabulary) for text in texts]
    columns = np.array([column for row in rows for column in row], dtype=np.int64)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(columns)), columns, starts), shape=(len(texts), len(vocabulary)))
