"""The manual's pages as data: their fenced blocks, links and anchors, and the hosts that a block names."""

import re
from dataclasses import dataclass

from harness import ROOT

PAGES = sorted(str(path.relative_to(ROOT)) for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
FENCE = re.compile(r"^( *)```(.*)\n((?s:.*?))^\1```$", re.MULTILINE)

# Each finds a place that lx or curl would reach or listen on.
PLACES = [
    r"\b(?!store:|sls:)[a-z][a-z0-9]*://([^/\s'\"&]+)",
    r"(?i)endpoint['\"]?\s*[=:]\s*['\"]?([^\s'\"&,}]+)",
    r"\b(?:res_oss_file|res_log_logstore_pull|res_rds_mysql)\(\s*(?:endpoint=|address=)?['\"]?([^\s'\",]*)",
    r"(?:bootstrap\.servers|metadata\.broker\.list)\W+([^\s'\"&}]+)",
    r"\bcurl\b(?!.*://)(.*)",
    r"--(?:listen|metrics)[ =](?!0\b)(\S+)",
    r"\b(\d+\.\d+\.\d+\.\d+(?::\d+)?)",
    r"\b((?:[\w-]+\.)+(?:com|net|org|io|cn|internal|local)|localhost)\b",
]


@dataclass
class Block:
    page: str
    line: int
    language: str
    text: str
    file_name: str | None


def blocks_of(page):
    """A block is a file if it follows words such as "`clean.lx`:", or starts with `# clean.lx`."""
    text = (ROOT / page).read_text()
    for found in FENCE.finditer(text):
        before, content = text[: found.start()], re.sub(f"(?m)^{found[1]}", "", found[3])
        named = re.search(r"`([\w-]+\.\w+)`:\n+\Z", before) or re.match(r"# ([\w-]+\.\w+)\n", content)
        yield Block(page, before.count("\n") + 1, found[2], content, named and named[1])


def commands_and_output(transcript):
    """A command follows `$ `, and goes on after a line that ends in a backslash or a pipe."""
    command = re.compile(r"^\$ ((?:.*[\\|]\n)*.*\n)", re.MULTILINE)
    return "".join(command.findall(transcript)), command.sub("", transcript)


def foreign_places(text, own):
    """The places in the text other than the addresses in `own` and the embedded store."""
    places = {
        place.removeprefix("http://").rstrip(",}")
        for pattern in PLACES
        for place in re.findall(pattern, text)
    }
    return places - {"store://", *own}


def links_of(path):
    prose = re.sub(r"`[^`\n]*`", "", FENCE.sub("", path.read_text()))
    links = re.findall(r"(?:\]\(|\b(?:src|srcset|href)=\")([^\s)\"]+)", prose)
    return [link for link in links if not re.match("[a-z]+:", link)]


def anchors_of(path):
    headings = re.findall(r"^#+ (.*)", FENCE.sub("", path.read_text()), re.MULTILINE)
    plain = (re.sub(r"\]\(.*?\)", "", heading).lower() for heading in headings)
    return {re.sub(r"[^\w -]", "", heading).replace(" ", "-") for heading in plain}
