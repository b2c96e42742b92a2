"""Fonts that can draw any label: the one in the package, matplotlib's own, and then whatever is installed."""

import io
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

FAMILY = "Tallybayes Sans SC"
FILE = Path(__file__).with_name("fonts") / "TallybayesSansSC.otf"

_families = [FAMILY, "DejaVu Sans"]
font_manager.fontManager.addfont(FILE)


def families() -> list[str]:
    """Those that the labels so far have needed."""
    return list(_families)


@cache
def _characters(family: str) -> frozenset[int]:
    try:
        wanted = font_manager.FontProperties(family=[family])
        font = FT2Font(font_manager.findfont(wanted, fallback_to_default=False))
    except (OSError, RuntimeError, ValueError):  # Such as a colour font, which matplotlib cannot draw.
        return frozenset()
    return frozenset(font.get_charmap() if font.scalable else ())


@cache
def _drawn(character: str) -> str:
    fonts = font_manager.fontManager.ttflist
    regular = {
        font.name for font in fonts if (font.weight, font.style, font.stretch) == (400, "normal", "normal")
    }
    installed = sorted(regular, key=lambda name: ("Sans" not in name, " SC" not in name, name))
    for family in (*_families, *installed):
        if not family.startswith(("Last Resort", "LastResort", ".")) and ord(character) in _characters(
            family
        ):
            if family not in _families:
                _families.append(family)
            return character
    return f"U+{ord(character):04X}"


def drawable(text: str) -> str:
    """The text, with the number of any character that no font has in the place of an empty box."""
    return text if text.isascii() else "".join(map(_drawn, text))


def web_font(text: str) -> bytes | None:
    """As WOFF, the package's glyphs for the Chinese in a page, so that it reads on a machine without them."""
    wanted = {point for point in map(ord, set(text)) if point >= 0x2E80} & _characters(FAMILY)
    if not wanted:
        return None
    from fontTools import subset
    from fontTools.ttLib import TTFont

    subsetter, file = subset.Subsetter(subset.Options(name_IDs=["*"])), io.BytesIO()
    with TTFont(FILE, recalcTimestamp=False, recalcBBoxes=False) as font:
        subsetter.populate(unicodes=wanted)
        subsetter.subset(font)
        font.flavor = "woff"
        font.save(file)
    return file.getvalue()
