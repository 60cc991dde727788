"""Reading of xlsx, xls and ods workbooks."""

import io
import re
import warnings
import zipfile

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from pathsource.core.errors import InputError
from pathsource.core.messages import format_name_list, log
from pathsource.io.archives import ZIP_ERRORS
from pathsource.io.causes import IoCause
from pathsource.io.tables.cells import check_table_size, format_cell

MAX_UNPACKED_BYTES = 2 << 30
_LAST_CELL = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})"')
_WORKBOOK_ERRORS = (CalamineError, *ZIP_ERRORS)


def read_worksheet_rows(data: bytes, label: str) -> list[list[str]]:
    """Return the cells, as text, of the first visible worksheet in `data` that contains a table."""
    try:
        if data.startswith(b"PK"):
            _check_limits(zipfile.ZipFile(io.BytesIO(data)), label)
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [
            sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible
        ]
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # concerns merged cells
            sheets = [workbook.get_sheet_by_name(name) for name in names]
    except InputError:
        raise
    except _WORKBOOK_ERRORS as error:
        raise InputError(
            f"{label} is not a workbook that can be read. If it is a zip, unpack it; else save it again as "
            f"xlsx or CSV. The parser reports: {error}",
            IoCause.CORRUPT_FILE,
            label=label,
        ) from error
    sheets = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1] or sheets[:1]
    if len(sheets) > 1:
        ignored_names = format_name_list(sheet.name for sheet in sheets[1:])
        log.warning(
            "%s: read the first sheet with a table, %r, and not %s.", label, sheets[0].name, ignored_names
        )
    return [[format_cell(cell) for cell in row] for sheet in sheets[:1] for row in sheet.to_python()]


def _check_limits(archive: zipfile.ZipFile, label: str) -> None:
    if sum(entry.file_size for entry in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError(
            f"{label} expands past {MAX_UNPACKED_BYTES >> 30} GB, the limit for a workbook. Save it as CSV.",
            IoCause.SIZE_LIMIT,
            label=label,
            max_bytes=MAX_UNPACKED_BYTES,
        )
    for name in archive.namelist():
        with archive.open(name) as stream:
            if last_cell := _LAST_CELL.search(stream.read(4096)):  # calamine allocates empty cells too
                column_count = sum(
                    (letter - 64) * 26**position for position, letter in enumerate(last_cell[1][::-1])
                )
                check_table_size(int(last_cell[2]), column_count, label)
