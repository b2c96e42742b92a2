"""Make the font that ships with the report: the GB2312 characters of Noto Sans CJK SC, and some signs.

    python scripts/subset_font.py /usr/share/fonts/opentype/noto/NotoSansCJK-Regular.ttc

That collection is in Debian's fonts-noto-cjk. The subset gets a name of its own, so that it is never
mistaken for the whole font.
"""

import sys
from itertools import product
from pathlib import Path

from fontTools import subset
from fontTools.ttLib import TTCollection

SOURCE, FAMILY = "Noto Sans CJK SC", "Tallybayes Sans SC"
TARGET = Path(__file__).parents[1] / "src/tallybayes/report/fonts/TallybayesSansSC.otf"
SIGNS = "−–€≤≥≈∞"
TOO_WIDE = "“”‘’…·"
"""These are as wide as a Chinese character here, which looks wrong among Latin letters."""


def characters() -> set[int]:
    pairs = product(range(0xA1, 0xF8), range(0xA1, 0xFF))
    gb2312 = "".join(bytes(pair).decode("gb2312", "ignore") for pair in pairs)
    return {*map(ord, gb2312 + SIGNS), *range(0x20, 0x7F), *range(0xA0, 0x100)} - {*map(ord, TOO_WIDE)}


def main(collection: str) -> None:
    fonts = TTCollection(collection, recalcTimestamp=False).fonts
    font = next(font for font in fonts if font["name"].getDebugName(1) == SOURCE)
    options = subset.Options(layout_features=[], hinting=False, name_IDs=[0, 1, 2, 4, 5, 6, 13, 14])
    options.drop_tables += ["BASE", "GPOS", "GSUB", "VORG", "vhea", "vmtx"]
    subsetter = subset.Subsetter(options)
    subsetter.populate(unicodes=characters())
    subsetter.subset(font)
    compact = FAMILY.replace(" ", "")
    for record in font["name"].names:
        record.string = {1: FAMILY, 4: FAMILY, 6: compact}.get(record.nameID, record.string)
    outlines = font["CFF "].cff
    outlines.fontNames[0] = compact
    outlines[0].FamilyName = outlines[0].FullName = FAMILY
    font.save(TARGET)
    print(f"{TARGET.name}: {len(font.getBestCmap()):,} characters, {TARGET.stat().st_size:,} bytes")


if __name__ == "__main__":
    main(*sys.argv[1:])
