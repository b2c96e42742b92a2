"""Documents as Word files, with numbered chapters, figures and tables."""

import io
import re
from collections import Counter
from datetime import UTC, datetime
from typing import Any

import docx
import numpy as np
from docx.enum.text import WD_ALIGN_PARAGRAPH as Align
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from docx.shared import Cm, Pt, RGBColor
from rich.cells import cell_len

from tallybayes.messages import _
from tallybayes.report import drawing
from tallybayes.report.blocks import Block, Chart, Code, Document, Formula, Lines, Table, Warnings
from tallybayes.report.wording import sentences, visible

TEXT_WIDTH, TEXT_HEIGHT = Cm(17), Cm(22)
"""The room for a table or a figure on A4."""
STYLES = {"Normal": 11, "Title": 22, "Subtitle": 11, "Heading 1": 15, "Heading 2": 12, "Caption": 9.5}
"""The size of each, in points."""
LONG_TABLE = 30
"""A table of more rows may run over pages."""


def word_file(document: Document) -> bytes:
    """A whole .docx file, in the current language."""
    writer = _Writer(document)
    add = writer.paragraph
    add(document.title, "Title")
    for line in filter(None, [document.author, document.subtitle]):
        add(line, "Subtitle")
    if document.verdict:
        add(_("Summary"), "Heading 1")
    for question, answer in document.verdict:
        paragraph = add("")
        paragraph.add_run(_("{heading}. ", heading=question)).bold = True
        paragraph.add_run(_breakable(answer))
    for n, chapter in enumerate(document.chapters, 1):
        add(f"{n}  {chapter.title}", "Heading 1")
        for m, section in enumerate(chapter.sections, 1):
            if section.title and len(chapter.sections) > 1:
                add(f"{n}.{m}  {section.title}", "Heading 2")
            for at, block in enumerate(section.blocks, 1):
                writer.block(block, section.title or chapter.title, at < len(section.blocks))
    content = io.BytesIO()
    writer.file.save(content)
    return content.getvalue()


def _breakable(text: str) -> str:
    """LibreOffice would take a Chinese list of Latin names for one word, and break it anywhere."""
    return re.sub("、(?=[A-Za-z])", "、\u200b", visible(text))


def _append(parent: Any, tag: str, **attributes: str) -> Any:
    """Add a WordprocessingML element for which python-docx has no method."""
    parent.append(child := OxmlElement(f"w:{tag}", {qn(f"w:{k}"): v for k, v in attributes.items()}))
    return child


def _field(paragraph: Any, instruction: str, value: int) -> None:
    """A number that Word keeps up to date."""
    run = paragraph.add_run(str(value))
    _append(paragraph._p, "fldSimple", instr=instruction).append(run._r)


class _Writer:
    """A file of A4 pages, and the count of its figures and tables so far."""

    def __init__(self, document: Document) -> None:
        self.file: Any = docx.Document()
        self.counts: Counter[str] = Counter()
        about, sheet = self.file.core_properties, self.file.sections[0]
        about.title, about.author = (visible(text)[:255] for text in (document.title, document.author))
        about.comments, about.created, about.modified = "", datetime.now(UTC), datetime.now(UTC)
        sheet.page_width, sheet.page_height = Cm(21), Cm(29.7)
        sheet.left_margin = sheet.right_margin = Cm(2)
        sheet.footer.paragraphs[0].alignment = Align.CENTER
        _field(sheet.footer.paragraphs[0], "PAGE", 1)
        self.file.styles.element.xpath("w:docDefaults//w:lang")[0].set(qn("w:eastAsia"), "zh-CN")
        for name, size in STYLES.items():
            style = self.file.styles[name]
            style.element.get_or_add_rPr().clear()  # The template's theme would overrule the fonts.
            style.font.name, style.font.size = "Times New Roman", Pt(size)
            style.font.bold, style.font.color.rgb = size > 11, RGBColor(0, 0, 0)
            style.element.rPr.rFonts.set(qn("w:eastAsia"), "黑体" if size > 11 else "宋体")
            style.paragraph_format.space_after = Pt(6)
            if name in ("Title", "Subtitle", "Caption"):
                style.paragraph_format.alignment = Align.CENTER
        self.cell_style = self.file.styles.add_style("Table Text", 1)
        self.cell_style.base_style, self.cell_style.font.size = self.file.styles["Normal"], Pt(8.5)
        spacing = self.cell_style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(1), Pt(1), 1

    def paragraph(self, text: str, style: str | None = None) -> Any:
        return self.file.add_paragraph(_breakable(text), style)

    def block(self, block: Block, title: str, is_followed: bool) -> None:
        """`title` captions a table or a chart that has no title itself. A paragraph stays with what follows it."""
        match block:
            case str():
                self.paragraph(block).paragraph_format.keep_with_next = is_followed
            case Lines(items) | Warnings(items):
                for item in items:
                    self.paragraph(str(item).strip(), "List Bullet")
            case Code(text):
                self.paragraph(text).runs[0].font.name = "Consolas"
            case Formula(tex):
                self._picture(drawing.formula(tex, "png"), tex, 0.9)
            case Table():
                self._table(block, block.title or title)
            case Chart() if block.panels:
                title = block.title or title
                picture = drawing.rendered(drawing.compose(block.panels), "png")
                self._picture(picture, title, 0.8).paragraph_format.keep_with_next = True
                text = sentences(_("{heading}. ", heading=title).strip(), block.caption)
                self._caption("Figure", _("Figure"), text if block.caption else title)

    def _picture(self, png: bytes, description: str, scale: float = 1) -> Any:
        paragraph = self.paragraph("")
        paragraph.alignment = Align.CENTER
        picture = paragraph.add_run().add_picture(io.BytesIO(png))
        scale = min(scale, TEXT_WIDTH / picture.width, TEXT_HEIGHT / picture.height)
        picture.width, picture.height = int(scale * picture.width), int(scale * picture.height)
        picture._inline.docPr.set("descr", visible(description))
        return paragraph

    def _caption(self, sequence: str, word: str, text: str) -> Any:
        self.counts[sequence] += 1
        paragraph = self.paragraph(f"{word} ", "Caption")
        _field(paragraph, f"SEQ {sequence} \\* ARABIC", self.counts[sequence])
        paragraph.add_run(f"  {visible(text)}")
        return paragraph

    def _table(self, block: Table, title: str) -> None:
        self._caption("Table", _("Table"), title).paragraph_format.keep_with_next = True
        lines = [list(map(visible, line)) for line in [block.header] * bool(block.header) + [*block.rows]]
        table = self.file.add_table(len(lines), len(lines[0]), "Table Grid")
        table.alignment, table.autofit = 1, False
        for column, width in zip(table.columns, widths := _widths(lines), strict=True):
            column.width = width
        for i, (row, line) in enumerate(zip(table.rows, lines, strict=True)):
            _append(row._tr.get_or_add_trPr(), "cantSplit")
            if is_header := i == 0 and bool(block.header):
                _append(row._tr.trPr, "tblHeader")
            for j, (cell, text) in enumerate(zip(row.cells, line, strict=True)):
                cell.width, paragraph = widths[j], cell.paragraphs[0]
                paragraph._p.style = self.cell_style.style_id  # By name, each cell would search the styles.
                paragraph.add_run(text).bold = is_header or i >= len(lines) - block.totals or None
                paragraph.paragraph_format.keep_with_next = i + 1 < len(lines) <= LONG_TABLE
                if j >= block.left and not (block.remarks and j == len(line) - 1):
                    paragraph.alignment = Align.RIGHT
        self.file.add_paragraph(style=self.cell_style)


def _widths(lines: list[list[str]]) -> list[int]:
    """Each column as wide as its text. Where there is not room for that, the widest ones give way."""
    wanted = np.array([Pt(19 + 5.2 * max(map(cell_len, column))) for column in zip(*lines, strict=True)])
    limit = wanted.max()
    while wanted.clip(0, limit).sum() > TEXT_WIDTH:
        limit *= 0.97
    return wanted.clip(0, limit).astype(int).tolist()
