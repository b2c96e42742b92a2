"""The words that most favour each class."""

from dataclasses import dataclass

from tallybayes.data.schema import Label, Schema
from tallybayes.data.source import Source
from tallybayes.errors import DataError
from tallybayes.studies.result import Result, name_of
from tallybayes.studies.sample import StudySample, check_count
from tallybayes.training.executor import Threads
from tallybayes.training.model import Model, Spec


@dataclass(frozen=True)
class TopWords(Result):
    model: str
    classes: tuple[Label, ...]
    words: dict[str, list[list[tuple[str, float]]]]
    """For each text column and class: words, with the log odds that they add against the other classes."""


def has_words(schema: Schema) -> bool:
    """Whether there are texts, or count or binary columns, which are scored as words are."""
    return any(schema.width(block) for block in ("text", "count", "binary"))


def top_words(sample: StudySample, spec: Spec, threads: Threads, n: int = 10) -> TopWords:
    """The `n` most telling words of each class, in a model of all the rows."""
    check_count("n", n)
    if not has_words(sample.schema):
        raise DataError(
            "{data} has no text, count or binary column, so there are no words to rank.", data=sample.name
        )
    return words_of(spec.fit(Source.of(sample.batch), threads), n)


def words_of(model: Model, n: int = 10) -> TopWords:
    """Words rank by log odds times the logarithm of their count, so that rare ones do not fill the list."""
    found = model.scorer.telling_words(n, by_count=True)
    return TopWords(name_of(model.spec), model.classes, found)
