"""The one way that files are written: whole, or not at all."""

import contextlib
import os
import secrets
import shutil
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a draft path to write; it replaces `path` only if the block ends without an error."""
    target = Path(path).expanduser()
    if target.exists() and not target.is_file() and not target.is_dir():
        yield target  # A pipe or a device cannot be replaced.
        return
    target = target.resolve()
    draft = target.with_name(f".{secrets.token_hex(4)}.{target.name[-100:]}")
    try:
        if target.is_dir():
            raise IsADirectoryError(21, "Is a directory", str(draft))
        draft.touch(exist_ok=False)
        if target.exists():
            shutil.copymode(target, draft)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written)
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft):
            error.filename = os.fspath(path)
        raise
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_text(path: str | os.PathLike[str], text: str) -> None:
    """Write UTF-8 text atomically."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8", newline="")
