"""Results, as tables and as a chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

LABELS = {"command": "lx", "duckdb": "DuckDB", "miller": "Miller", "jq": "jq"}
COLOURS = {"command": "#2f81f7", "duckdb": "#d29922", "miller": "#3fb950", "jq": "#a371f7"}


@dataclass(frozen=True)
class Result:
    """Each figure is the least of several runs, start-up included."""

    group: str
    workload: str
    engine: str
    events: int
    bytes: int
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    # Of a step in a scaling series: its size, and how many of `unit` the whole run paid for.
    step: int = 0
    unit: str = ""
    units: int = 0

    @property
    def core_rate(self) -> float:
        """MB of input for each second of CPU time."""
        return self.bytes / self.cpu_seconds / 1e6


def table(title: str, rows: Sequence[Sequence[str]]) -> str:
    """The first two columns are names and the others figures."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = (
        "  ".join(cell.ljust(widths[n]) if n < 2 else cell.rjust(widths[n]) for n, cell in enumerate(row))
        for row in rows
    )
    return "\n".join([title, *map(str.rstrip, lines), ""])


def rates_table(title: str, results: list[Result]) -> str:
    rows = [["workload", "through", "MB/s", "MB/s a core", "CPU ns an event", "peak MiB", "lx is faster"]]
    commands = {result.workload: result for result in results if result.engine == "command"}
    for result in results:
        is_other = result.engine != "command" and result.engine in LABELS and result.workload in commands
        rows.append(
            [
                result.workload,
                result.engine,
                f"{result.bytes / result.seconds / 1e6:,.0f}",
                f"{result.core_rate:,.0f}",
                f"{result.cpu_seconds / result.events * 1e9:,.0f}",
                f"{result.peak_bytes / 2**20:,.0f}",
                f"{commands[result.workload].core_rate / result.core_rate:.1f}x" if is_other else "",
            ]
        )
    return table(title, rows if any(row[-1] for row in rows[1:]) else [row[:-1] for row in rows])


def scaling_table(title: str, results: list[Result]) -> str:
    rows = [["workload", "unit", "step", "events", "CPU ms", "CPU ns a unit", "peak MiB"]]
    rows += [
        [
            result.workload,
            result.unit,
            f"{result.step:,}",
            f"{result.events:,}",
            f"{result.cpu_seconds * 1e3:,.0f}",
            f"{result.cpu_seconds / result.units * 1e9:,.1f}",
            f"{result.peak_bytes / 2**20:,.0f}",
        ]
        for result in results
    ]
    return table(title, rows)


def chart(results: list[Result]) -> str:
    """Bars on a linear scale, in colours that read on a light or a dark page."""
    width, left, top, bar, gap = 720, 70, 40, 13, 12
    bars = [result for result in results if result.engine in LABELS]
    scale = (width - left - 50) / max(result.core_rate for result in bars)
    shapes = [f'<text x="{left}" y="20" font-size="13">MB of logs a second, on one core</text>']
    engines = dict.fromkeys(result.engine for result in bars)
    for number, engine in enumerate(engines):
        x = width - 75 * (len(engines) - number)
        shapes.append(f'<rect x="{x}" y="10" width="11" height="11" rx="2" fill="{COLOURS[engine]}"/>')
        shapes.append(f'<text x="{x + 16}" y="20" font-size="12">{LABELS[engine]}</text>')
    y = top
    for workload, group in groupby(bars, lambda result: result.workload):
        shapes.append(f'<text x="{left - 8}" y="{y + 10}" font-size="13" text-anchor="end">{workload}</text>')
        for result in group:
            length, colour = result.core_rate * scale, COLOURS[result.engine]
            shapes.append(
                f'<rect x="{left}" y="{y}" width="{length:.1f}" height="{bar - 2}" fill="{colour}"/>'
            )
            shapes.append(f'<text x="{left + length + 5:.1f}" y="{y + 9}">{result.core_rate:,.0f}</text>')
            y += bar
        y += gap
    opening = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {y}" width="{width}" role="img" '
        'font-family="system-ui, sans-serif" font-size="11" fill="#768390">'
    )
    return "\n".join([opening, "<title>The speed of lx beside other tools</title>", *shapes, "</svg>", ""])
