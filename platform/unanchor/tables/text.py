"""From a file to bytes, and from bytes to text."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import chardet

from unanchor.errors import UnanchorError
from unanchor.tables.limits import MAX_LINE_CHARACTERS, MAX_TEXT_BYTES, MEGABYTE, check_bytes

WESTERN = "Windows-1252"
# Code pages share most letters, so chardet often ranks another one a little above the right one.
AS_LIKELY = 0.75
LEAST_CONFIDENCE = 0.005
JUDGED_BYTES = 200_000


def read_text(path: Path, *, checked: bool = True) -> str:
    """A small text file such as study.toml, with its line ends as "\\n"."""
    with decoded(path, read_bytes(path, MAX_TEXT_BYTES), checked=checked) as text:
        return text.read()


def read_bytes(path: Path, limit: int) -> bytes:
    """The file's content, unpacked if gzipped. It is measured first, so a refusal costs little."""
    if path.is_file():  # A pipe has no size, and can be read only once.
        check_bytes(path, path.stat().st_size, limit)
        with _unpacked(path) as file:
            while file.read(MEGABYTE):
                check_bytes(path, file.tell(), limit)
    with _unpacked(path) as file:
        content = _read_up_to(file, limit + 1)
    check_bytes(path, len(content), limit)
    return content


def read_first_lines(path: Path, limit: int) -> tuple[bytes, bool]:
    """The whole lines within `limit` unpacked bytes, and whether the file goes on after them."""
    with _unpacked(path) as file:
        content = _read_up_to(file, limit)
        if not file.read(1):
            return content, False
    return content[: content.rfind(b"\n") + 1], True


@contextmanager
def decoded(path: Path, content: bytes, *, checked: bool = True) -> Iterator[io.TextIOWrapper]:
    """Unless `checked`, what seems to be in another code page passes for Windows-1252."""
    encoding = _encoding(content)
    unreadable = UnanchorError(
        f"{path} is not text in UTF-8, UTF-16 or {WESTERN}, or has too few words to tell. Save it "
        'again as UTF-8 (in Excel, "CSV UTF-8"), or give it the ending of its real format.'
    )
    if checked and encoding is None:
        raise unreadable
    try:
        yield io.TextIOWrapper(io.BytesIO(content), encoding or WESTERN)
    except UnicodeError:
        raise unreadable from None


def _encoding(content: bytes) -> str | None:
    """None if chardet is unsure, or finds a code page that it cannot tell from its neighbours."""
    if not (words := _words(content)):
        return "ascii"
    guesses = chardet.detect_all(
        words, ignore_threshold=True, encoding_era=chardet.EncodingEra.MODERN_WEB
    )
    enough = max(LEAST_CONFIDENCE, AS_LIKELY * guesses[0]["confidence"])
    for name in filter(None, (g["encoding"] for g in guesses if g["confidence"] >= enough)):
        if name.lower().startswith("utf"):
            return name
        if words.decode(name, "replace") == words.decode(WESTERN, "replace"):
            return WESTERN
    return None


def _words(content: bytes) -> bytes:
    """Each word once, from where ASCII ends. chardet knows prose; a log is digits and repeats."""
    if not (first := re.search(rb"[\0\x80-\xff]", content)):
        return b""
    window = content[max(0, first.start() - 2_000) : first.start() + JUDGED_BYTES]
    if b"\0" in window:  # UTF-16, or no text: neither can be cut into words.
        return window
    return b" ".join(dict.fromkeys(re.findall(rb"[@-\xff]+", window)))


def bounded_lines(path: Path, text: io.TextIOWrapper) -> Iterator[str]:
    while line := text.readline(MAX_LINE_CHARACTERS + 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise UnanchorError(
                f"{path} has a line over the limit of {MAX_LINE_CHARACTERS:,} characters."
            )
        yield line


@contextmanager
def _unpacked(path: Path) -> Iterator[io.BufferedIOBase]:
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise UnanchorError(f"{path} is not a complete gzip file ({error}).") from None
    except FileNotFoundError:
        raise UnanchorError(f"{path} does not exist.") from None
    except OSError as error:
        raise UnanchorError(f"{path} cannot be read: {error.strerror}.") from None


def _read_up_to(file: io.BufferedIOBase, size: int) -> bytes:
    """Unlike `file.read(size)`, this reserves no more memory than the content needs."""
    content = io.BytesIO()
    while chunk := file.read(min(MEGABYTE, size - content.tell())):
        content.write(chunk)
    return content.getvalue()
