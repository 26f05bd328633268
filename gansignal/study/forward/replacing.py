"""Replaces a file in one step, so that a kill or a full disk leaves the old one whole."""

import contextlib
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

_RETRY_SECONDS = (0.1, 0.3, 1.0)  # Windows refuses to replace a file while another program reads it


@contextlib.contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """What is written takes the place of `path` at the end. If `durable`, it also outlasts a power cut."""
    draft = path.with_name(f".{path.name}.draft")
    try:
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        for seconds in _RETRY_SECONDS:
            with contextlib.suppress(PermissionError):
                draft.replace(path)
                return
            time.sleep(seconds)
        draft.replace(path)
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()
