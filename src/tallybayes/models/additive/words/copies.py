"""Finding copies and near copies among texts. One would leak its label into the others' held-out scores."""

import numpy as np

from tallybayes.compiled import kernel
from tallybayes.models.additive.words.counts import Documents

SIMILARITY = 0.5
"""Near copies share this much of each one's words, where a word counts as its inverse document frequency."""
MOST_COPIES, COMMON_SHARE = 20, 0.01
"""A text that passes both this many rows and this share of them is a common value, and its rows are no copies."""


def fingerprints(documents: Documents) -> np.ndarray:
    """A number for each row that depends on its words alone. Sorting by it gives an order that no shuffle changes."""
    mixed = documents.keys.view(np.uint64) + np.uint64(1)
    for _ in range(2):
        mixed = mixed * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    # Whole numbers add up exactly, in whatever order the words come.
    terms = mixed[documents.words] * (documents.frequencies.astype(np.float32).view(np.uint32) | np.uint32(1))
    return np.diff(np.append(np.uint64(0), np.cumsum(terms))[documents.offsets])


def near_copies(documents: Documents, prints: np.ndarray) -> np.ndarray:
    """For each row, the first of its group of near copies in the order of the fingerprints. Most are alone."""
    n_rows = len(prints)
    frequencies = np.bincount(documents.words, minlength=len(documents.keys))
    rarities = np.log((n_rows + 1) / frequencies.clip(1))
    groups = _link(documents, np.argsort(prints), prints, 1 / frequencies.clip(1), rarities)
    is_common = np.bincount(groups, minlength=n_rows)[groups] > max(MOST_COPIES, COMMON_SHARE * n_rows)
    return np.where(is_common, np.arange(n_rows), groups)


@kernel
def _link(
    documents: Documents, order: np.ndarray, prints: np.ndarray, votes: np.ndarray, rarities: np.ndarray
) -> np.ndarray:
    """Each word votes for the first row that had it, a rare word loudest. A row joins the winner if they are alike."""
    offsets, words = documents.offsets, documents.words
    groups, tallies, sizes = np.arange(len(order)), np.zeros(len(order)), np.zeros(len(order))
    first_row, last_row = np.full(len(votes), -1, np.int32), np.full(len(votes), -1, np.int32)
    for place in range(len(order)):
        row, winner, most = order[place], -1, 0.0
        present = words[offsets[row] : offsets[row + 1]]
        if place and len(present) and prints[row] == prints[order[place - 1]]:
            groups[row] = groups[order[place - 1]]
            continue
        for word in present:
            sizes[row] += rarities[word]
            last_row[word] = row
            if first_row[word] < 0:
                first_row[word] = row
            else:
                tallies[first_row[word]] += votes[word]
        for word in present:
            other = int(first_row[word])
            score = np.rint(tallies[other] * 2**24)  # So that the order of the sum cannot break a tie.
            if score > most or (score == most > 0 and prints[other] < prints[winner]):
                winner, most = other, score
            tallies[other] = 0
        if winner >= 0:
            shared = 1e-9
            for word in words[offsets[winner] : offsets[winner + 1]]:
                shared += rarities[word] * (last_row[word] == row)
            if shared >= SIMILARITY * max(sizes[row], sizes[winner]):
                groups[row] = groups[winner]
    return groups
