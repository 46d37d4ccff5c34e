"""Saving the report as PDF, with Qt's own layout of rich text."""

from pathlib import Path

import qt

from dentalai.system import atomic

#: The report's sizes are in CSS pixels, and its pages are this wide.
_PIXELS_PER_INCH, _PAGE_WIDTH = 96, 704
_MARGIN_MM = 12


def save_pdf(page: Path, path: Path) -> None:
    """On Letter where people measure in US units, and elsewhere on A4."""
    is_letter = qt.QLocale.system().measurementSystem() == qt.QLocale.ImperialUSSystem
    with atomic.scratch() as scratch:
        writer = qt.QPdfWriter(str(scratch / "report.pdf"))
        writer.setPageSize(qt.QPageSize(qt.QPageSize.Letter if is_letter else qt.QPageSize.A4))
        writer.setPageMargins(qt.QMarginsF(*[_MARGIN_MM] * 4), qt.QPageLayout.Millimeter)
        writer.setResolution(_PIXELS_PER_INCH)
        document = qt.QTextDocument()
        document.setHtml(page.read_text(encoding="utf-8"))
        document.setPageSize(qt.QSizeF(_PAGE_WIDTH, _PAGE_WIDTH * writer.height() / writer.width()))
        document.print(writer)
        del writer  # which closes its file
        with atomic.new_file(path) as file:
            file.write((scratch / "report.pdf").read_bytes())
