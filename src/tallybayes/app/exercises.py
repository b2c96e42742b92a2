"""The textbooks' worked examples, each with its data, its settings and the sample that the book asks about."""

from dataclasses import dataclass, field

from tallybayes.data.schema import Kind
from tallybayes.messages import Message


@dataclass(frozen=True)
class Exercise:
    title: str
    about: str
    example: str
    options: dict[str, str]
    """Of naive Bayes, as the form holds them."""
    sample: dict[str, str] = field(default_factory=dict)
    """By default, the first row."""
    kinds: dict[str, Kind] = field(default_factory=dict)


_DOCUMENT = {"words": "Chinese Chinese Chinese Tokyo Japan"}

EXERCISES = {
    "zhou-7.3": Exercise(
        Message("Zhou Zhihua, section 7.3"),
        Message("Is this melon ripe? Categories and numbers together"),
        "watermelon",
        {"alpha": "0"},
    ),
    "lihang-4.1": Exercise(
        Message("Li Hang, example 4.1"),
        Message("Maximum likelihood estimates"),
        "lihang",
        {"alpha": "0"},
        {"X1": "2", "X2": "S"},
        {"X1": "category"},
    ),
    "lihang-4.2": Exercise(
        Message("Li Hang, example 4.2"),
        Message("The same table, with Laplace smoothing"),
        "lihang",
        {"prior": "smoothed"},
        {"X1": "2", "X2": "S"},
        {"X1": "category"},
    ),
    "mitchell": Exercise(
        Message("Mitchell, PlayTennis"),
        Message("Tennis on a sunny, cool, humid and windy day?"),
        "playtennis",
        {"alpha": "0"},
        {"Outlook": "Sunny", "Temperature": "Cool", "Humidity": "High", "Wind": "Strong"},
    ),
    "manning-13.1": Exercise(
        Message("Manning, example 13.1"),
        Message("Texts, by the counts of their words"),
        "manning",
        {},
        _DOCUMENT,
    ),
    "manning-13.2": Exercise(
        Message("Manning, example 13.2"),
        Message("Texts, by the presence of their words"),
        "manning",
        {"presence": "True"},
        _DOCUMENT,
    ),
}
