"""Bring the report's Chinese catalogue up to date with the source, and compile it.

    python scripts/compile_messages.py

A new message gets an empty translation in report.po. Fill it in, and run this again.
"""

from pathlib import Path

from babel.messages.catalog import Catalog
from babel.messages.extract import extract_from_dir
from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po, write_po

PACKAGE = Path(__file__).parents[1] / "src/tallybayes/report"
SOURCE = PACKAGE / "locale/zh/LC_MESSAGES/report.po"


def main() -> None:
    with SOURCE.open("rb") as file:
        catalogue = read_po(file)
    wanted = Catalog(creation_date=catalogue.creation_date)
    for _, _, message, _, _ in extract_from_dir(PACKAGE):
        wanted.add(message)
    catalogue.update(wanted, no_fuzzy_matching=True)
    with SOURCE.open("wb") as file:
        write_po(file, catalogue, width=110, ignore_obsolete=True)
    with SOURCE.with_suffix(".mo").open("wb") as file:
        write_mo(file, catalogue)
    for entry in catalogue:
        if not entry.string:
            print(f"No Chinese yet: {entry.id}")


if __name__ == "__main__":
    main()
