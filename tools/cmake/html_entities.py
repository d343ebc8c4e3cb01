"""Writes HTML5's character references, as Python's html module knows them, to the C header named."""

import html
import html.entities
import sys
from pathlib import Path


def c_string(text: str) -> str:
    return '"' + "".join(f"\\{byte:03o}" for byte in text.encode()) + '"'


def header() -> str:
    rows = [f'{{"{name}", {c_string(text)}}},' for name, text in sorted(html.entities.html5.items())]
    windows_1252 = [f"{ord(html.unescape(f'&#{number};'))}," for number in range(128, 160)]
    lines = ["static const entity entities[] = {", *rows, "};"]
    lines += ["static const uint16_t windows_1252[] = {", *windows_1252, "};"]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(header(), encoding="ascii")
