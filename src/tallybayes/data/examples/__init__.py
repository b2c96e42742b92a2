"""Example data sets: small ones that come with the package, and larger ones that are downloaded once."""

import os
from dataclasses import dataclass
from pathlib import Path

from tallybayes.errors import OptionError
from tallybayes.messages import Message

PREFIX = "example:"


@dataclass(frozen=True)
class Example:
    """A data set that `example:NAME` reads."""

    name: str
    rows: int
    columns: int
    """Without the target."""
    classes: int | None
    """None for a continuous target."""
    about: str
    credit: str
    bundled: bool = True


_EXAMPLES = (
    Example(
        "watermelon", 17, 9, 2,
        Message("Is a melon ripe? Small enough to check by hand"),
        "Zhou Zhihua, Machine Learning, data set 3.0",
    ),
    Example(
        "iris", 150, 4, 3,
        Message("Three species of iris, from the sizes of their flowers"),
        "R. A. Fisher (1936); the copy in scikit-learn",
    ),
    Example(
        "pima", 768, 8, 2,
        Message("Onset of diabetes in Pima women; some zeros stand for missing values"),
        "National Institute of Diabetes and Digestive and Kidney Diseases and Vincent Sigillito, via Weka",
    ),
    Example(
        "lihang", 15, 2, 2,
        Message("The table of Li Hang's examples 4.1 and 4.2, where X1 is a category"),
        "Li Hang, Statistical Learning Methods, table 4.1",
    ),
    Example(
        "playtennis", 14, 4, 2,
        Message("Is it a day for tennis? Four categories of weather"),
        "Tom Mitchell, Machine Learning, table 3.2, after J. R. Quinlan (1986)",
    ),
    Example(
        "manning", 4, 1, 2,
        Message("Four tiny texts: are they about China?"),
        "C. Manning, P. Raghavan and H. Schütze, Introduction to Information Retrieval, table 13.1",
    ),
    Example(
        "diabetes", 442, 10, None,
        Message("Progress of diabetes after a year: a continuous target, for inspect"),
        "B. Efron, T. Hastie, I. Johnstone and R. Tibshirani (2004); the copy in scikit-learn",
    ),
    Example(
        "synthetic", 2000, 4, 2,
        Message("Independent Gaussian columns, as naive Bayes assumes; the Bayes error is 6.68%"),
        "Generated: unit variances, and class means that differ by 2, 2, 1 and 0",
    ),
    Example(
        "sms", 5574, 1, 2,
        Message("Text messages: spam or not"),
        "Tiago A. Almeida and José María Gómez Hidalgo, SMS Spam Collection",
        bundled=False,
    ),
    Example(
        "mnist", 60000, 784, 10,
        Message("Handwritten digits, with 10,000 more as the official test rows"),
        "Yann LeCun, Corinna Cortes and Christopher Burges",
        bundled=False,
    ),
    Example(
        "lung", 73, 325, 7,
        Message("Kinds of lung cancer from gene expression: more columns than rows"),
        "The scikit-feature collection, Jundong Li and others",
        bundled=False,
    ),
)  # fmt: skip


def list_examples() -> list[Example]:
    """Every example, the bundled ones first."""
    return list(_EXAMPLES)


def example_file(name: str, folder: str | os.PathLike[str] | None = None) -> Path:
    """The file of an example's training rows. One that is not bundled is found in `folder`, or put there."""
    example = next((example for example in _EXAMPLES if example.name == name.lower()), None)
    if example is None:
        names = ", ".join(example.name for example in _EXAMPLES)
        raise OptionError("There is no example {name!r}. The examples are {names}.", name=name, names=names)
    if example.bundled:
        return Path(__file__).with_name(f"{example.name}.csv")
    from tallybayes.data.examples.downloads import downloaded

    return downloaded(example.name, folder)
