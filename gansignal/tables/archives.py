"""A file's bytes, out of any archive, within the limits of size."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import Path, PurePath
from typing import Any

from gansignal.errors import InputError
from gansignal.wording import printable

MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_BYTES = 200_000_000
# Prices pack about fivefold. Without this limit, a small archive could keep us unpacking for long.
MAX_PACKING, FREELY_UNPACKED = 100, 50_000_000
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
TABLE_SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".prn", ".parquet", ".pq", ".feather", ".arrow"),
    *(".zip", ".gz", ".bz2", ".xz", *WORKBOOK_SUFFIXES),
)
_STREAMS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b\x08": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7z": lzma.open,
}


def is_table(path: PurePath) -> bool:
    """Whether to read this one, among the files of a folder or an archive."""
    is_ignored = path.name.lower().startswith((".", "~$", "readme", "license"))
    return path.suffix.lower() in TABLE_SUFFIXES and not is_ignored


def unpacked(path: Path) -> tuple[bytes, bool]:
    """The content, and whether it is a workbook's."""
    name, is_workbook = printable(path), path.suffix.lower() in WORKBOOK_SUFFIXES
    limit = MAX_WORKBOOK_BYTES if is_workbook else MAX_BYTES
    if path.name.startswith("~$"):
        raise InputError(
            f"{name} is the lock that Excel keeps on an open workbook. Name the workbook itself."
        )
    try:
        size = path.stat().st_size
        content = path.read_bytes() if path.is_file() and size <= limit else None
    except (OSError, ValueError) as error:
        raise unreadable(path, error) from None
    refuse_excess(size, limit, name)
    if content is None:
        raise InputError(f"{name} is not a file. Name one CSV, text or xlsx file.")

    limit = min(MAX_BYTES, FREELY_UNPACKED + MAX_PACKING * len(content))
    try:
        if content.startswith(b"PK\x03\x04"):
            archive = zipfile.ZipFile(io.BytesIO(content))
            refuse_excess(sum(member.file_size for member in archive.infolist()), limit, f"{name}, unpacked,")
            if not is_workbook:
                member = _only_table(archive.namelist(), name)
                with archive.open(member) as file:
                    return file.read(limit), member.lower().endswith(WORKBOOK_SUFFIXES)
        elif content[:3] in _STREAMS:
            with _STREAMS[content[:3]](io.BytesIO(content)) as file:
                content = file.read(limit + 1)
            refuse_excess(len(content), limit, f"{name}, unpacked,")
    except (OSError, EOFError, RuntimeError, zipfile.BadZipFile, zlib.error, lzma.LZMAError):
        raise InputError(f"{name} is damaged, or has a password. Unpack it, or fetch it again.") from None
    return content, is_workbook


def unreadable(path: Path, error: Exception) -> InputError:
    cause = getattr(error, "strerror", None) or error
    return InputError(f"{printable(path)} cannot be read: {cause}. Check the path.")


def refuse_excess(size: int, limit: int, name: str) -> None:
    if size > limit:
        raise InputError(f"{name} is too large: the limit is {limit / 1e6:,.0f} MB. Export fewer rows.")


def _only_table(members: list[str], name: str) -> str:
    tables = [member for member in members if is_table(PurePath(member))] or members
    # HistData packs a report as .txt beside the prices.
    tables = [member for member in tables if not member.lower().endswith(".txt")] or tables
    if len(tables) != 1:
        raise InputError(
            f"{name} holds {len(tables)} files. Unpack it, and name one of them or their folder."
        )
    return tables[0]
