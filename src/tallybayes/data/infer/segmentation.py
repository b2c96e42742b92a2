"""Whether Chinese or Japanese texts are already cut into words, with spaces between them."""

import re

from tallybayes.data import arrow

SAMPLE_TEXTS, SAMPLE_CHARACTERS = 200, 400
LONGEST_MEAN_WORD = 3
"""Chinese words average under two characters. Phrases that spaces merely punctuate are longer."""

_RUN = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]+")
_SPACE_BETWEEN_RUNS = re.compile(r"[\u3040-\u30ff\u3400-\u9fff][ \t\u3000]+(?=[\u3040-\u30ff\u3400-\u9fff])")


def is_segmented(cells: arrow.Cells) -> bool:
    """Whether the runs of such characters are as short as words, and a third or more end at a space."""
    step = max(1, len(cells) // SAMPLE_TEXTS)
    texts = [cells[row].as_py() for row in range(0, len(cells), step)]
    sample = "\n".join(text[:SAMPLE_CHARACTERS] for text in texts if isinstance(text, str))
    runs = [] if sample.isascii() else _RUN.findall(sample)
    return (
        bool(runs)
        and sum(map(len, runs)) <= LONGEST_MEAN_WORD * len(runs)
        and 3 * len(_SPACE_BETWEEN_RUNS.findall(sample)) >= len(runs)
    )
