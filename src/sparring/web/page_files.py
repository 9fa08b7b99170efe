"""Tell a page that sparring wrote from any other file, and from one that has been edited since."""

import re
import zlib
from pathlib import Path

from sparring.core.outputs import FileKind

_SEAL = re.compile(r'<meta name="generator" content="sparring [0-9a-f]{8}">\n')
_POLICY = """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline';"""
_MOST_BYTES = 1 << 26


def sealed(page: str) -> str:
    """With a checksum of itself in its head."""
    text = page.encode(errors="backslashreplace").replace(b"\r", b"&#13;")
    seal = f'<meta name="generator" content="sparring {zlib.crc32(text):08x}">\n'
    return text.decode().replace("</head>", f"{seal}</head>", 1)


def page_kind(noun: str, mark: str) -> FileKind:
    """`mark` is markup that only this kind of page has."""

    def is_own(path: Path) -> bool:
        page = path.read_text("utf-8") if path.stat().st_size < _MOST_BYTES else ""
        # The first release's pages have no seal.
        is_whole = sealed(_SEAL.sub("", page)) == page if _SEAL.search(page) else page.rstrip().endswith("</html>")
        return is_whole and _POLICY in page and mark in page

    return FileKind(noun, (".html", ".htm"), is_own)
