"""Bring the Chinese catalogues up to date with the source, and list what has no translation yet.

    python scripts/update_messages.py [AREA...]

An area is a folder of the source, such as `data.read`, and has the file `locale/zh/AREA.po`. Fill in its
empty translations; nothing needs compiling. Naming areas, or their beginnings, leaves the other files alone.
"""

import ast
import sys
from collections.abc import Iterator
from pathlib import Path

import jinja2
import polib

PACKAGE = Path(__file__).parents[1] / "src/tallybayes"
CATALOGUES = PACKAGE / "locale/zh"
TEMPLATES = {
    "_": 1,
    "Message": 1,
    "plural": 2,
    "CellError": 1,
    "DataError": 1,
    "ModelError": 1,
    "OptionError": 1,
}
"""The calls whose first arguments are templates, and how many."""


def templates_in(path: Path) -> Iterator[str]:
    if path.suffix == ".html":
        for call in jinja2.Environment().parse(path.read_text("utf-8")).find_all(jinja2.nodes.Call):
            if getattr(call.node, "name", "") == "_":
                yield call.args[0].value
        return
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name):
            for argument in node.args[: TEMPLATES.get(node.func.id, 0)]:
                if isinstance(argument, ast.Constant):
                    yield argument.value


def templates_by_area() -> dict[str, set[str]]:
    """Each template belongs to the first area that uses it."""
    areas: dict[str, set[str]] = {}
    seen: set[str] = set()
    for path in sorted(
        [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.html")], key=lambda path: path.parent.parts
    ):
        if found := set(templates_in(path)) - seen:
            area = ".".join(path.parent.relative_to(PACKAGE).parts).removesuffix(".templates")
            areas.setdefault(area or "package", set()).update(found)
            seen |= found
    return areas


def main(chosen: tuple[str, ...]) -> None:
    files = {path.stem: polib.pofile(str(path)) for path in CATALOGUES.glob("*.po")}
    known = {entry.msgid: entry.msgstr for file in files.values() for entry in file if entry.msgstr}
    areas = templates_by_area()
    for area in sorted({*areas, *files}):
        if chosen and not area.startswith(chosen):
            continue
        # A translation that now belongs to an area that was not named stays here until that one is updated.
        elsewhere = {
            text
            for other, texts in areas.items()
            if chosen and not other.startswith(chosen)
            for text in texts
        }
        stray = {entry.msgid for entry in files.get(area, ()) if entry.msgstr} & elsewhere
        file, path = polib.POFile(wrapwidth=0), CATALOGUES / f"{area}.po"
        file.metadata = {"Language": "zh", "Content-Type": "text/plain; charset=utf-8"}
        file.extend(
            polib.POEntry(msgid=text, msgstr=known.get(text, ""))
            for text in sorted({*areas.get(area, ()), *stray})
        )
        if file:
            file.save(str(path), newline="\n")
        else:
            path.unlink()
        for entry in file.untranslated_entries():
            print(f"{path.name}: {entry.msgid}")


if __name__ == "__main__":
    main(tuple(sys.argv[1:]))
