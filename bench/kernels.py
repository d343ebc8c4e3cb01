#!/usr/bin/env python3
"""Sets the op_, ct_ and str_ kernels beside their counterparts in DuckDB, on the same values.

Both sides run on one thread, and count only the function: lx its kernel, and DuckDB the projection
operator over an in-memory table, as its profiler reports it. Each figure is the best of several passes.
"""

import argparse
import json
import os
import random
import re
import string
import subprocess
import tempfile
from dataclasses import asdict, dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ROWS = 32768
PASSES = 9

# How a rule reads each column that is not a string.
TYPED = {"i": "ct_int", "j": "ct_int", "k": "ct_int", "x": "ct_float"}
SQL_TYPES: dict[type, str] = {str: "VARCHAR", int: "BIGINT", float: "DOUBLE"}

# The two expressions give the same answer, but for details such as counting from 0 or 1.
PAIRS = [
    ("op_eq($s, $t)", "s = t"),
    ("op_ne($s, $t)", "s <> t"),
    ("op_lt($s, $t)", "s < t"),
    ("op_le($s, $t)", "s <= t"),
    ("op_gt($s, $t)", "s > t"),
    ("op_ge($s, $t)", "s >= t"),
    ("op_nullif($s, $t)", "nullif(s, t)"),
    ("op_max($s, $t)", "greatest(s, t)"),
    ("op_min($s, $t)", "least(s, t)"),
    ("op_not($s)", "s = ''"),
    ("op_len($s)", "length(s)"),
    # One accent in a column keeps DuckDB from knowing the lengths without reading the text.
    ("op_len($seldom)", "length(seldom)"),
    ("op_len($accented)", "length(accented)"),
    ("op_in($s, 'abc')", "contains(s, 'abc')"),
    ("op_not_in($s, 'abc')", "NOT contains(s, 'abc')"),
    ("op_slice($s, 4, 20)", "s[5:20]"),
    ("op_index($s, 7)", "s[8]"),
    ("op_add($s, $t)", "s || t"),
    ("op_mul($s, 3)", "repeat(s, 3)"),
    ("op_sum($digits, $i)", "digits::BIGINT + i"),
    ("op_sub($digits, $i)", "digits::BIGINT - i"),
    ("op_add($i, $j)", "i + j"),
    ("op_sub($i, $j)", "i - j"),
    ("op_mul($i, $j)", "i * j"),
    ("op_lt($i, $j)", "i < j"),
    ("op_div_true($i, $j)", "i / j"),
    ("op_div_floor($i, $j)", "i // j"),
    ("op_mod($i, $j)", "i % j"),
    ("op_pow($x, 1.5)", "pow(x, 1.5)"),
    ("op_abs($i)", "abs(i)"),
    ("op_neg($i)", "-i"),
    ("op_round($x, 2)", "round_even(x, 2)"),
    ("ct_int($digits)", "digits::BIGINT"),
    ("ct_float($decimal)", "decimal::DOUBLE"),
    ("ct_str($i)", "i::VARCHAR"),
    ("ct_str($x)", "x::VARCHAR"),
    ("ct_bool($s)", "s <> ''"),
    ("ct_chr($k)", "chr(k::INTEGER)"),
    ("ct_ord($letter)", "ord(letter)"),
    ("ct_hex($i)", "hex(i)"),
    ("ct_oct($j)", "to_base(j, 8)"),
    ("ct_bin($i)", "bin(i)"),
    ("str_lower($s)", "lower(s)"),
    ("str_upper($s)", "upper(s)"),
    ("str_lower($accented)", "lower(accented)"),
    ("str_upper($accented)", "upper(accented)"),
    ("str_capitalize($s)", "upper(s[1]) || lower(s[2:])"),
    ("str_reverse($s)", "reverse(s)"),
    ("str_sort($s)", "array_to_string(list_sort(string_split(s, '')), '')"),
    ("str_replace($s, 'a', 'xy')", "replace(s, 'a', 'xy')"),
    ("str_translate($s, 'abc', 'xyz')", "translate(s, 'abc', 'xyz')"),
    ("str_strip($padded)", "trim(padded)"),
    ("str_lstrip($padded)", "ltrim(padded)"),
    ("str_rstrip($padded)", "rtrim(padded)"),
    ("str_strip($s, 'abc')", "trim(s, 'abc')"),
    ("str_ljust($s, 40, '.')", "rpad(s, 40, '.')"),
    ("str_rjust($s, 40, '.')", "lpad(s, 40, '.')"),
    ("str_center($s, 40)", "format('{:^40}', s)"),
    ("str_zfill($digits, 40)", "lpad(digits, 40, '0')"),
    ("str_regex_escape($s)", "regexp_escape(s)"),
    ("str_find($s, 'ab')", "instr(s, 'ab')"),
    ("str_rfind($s, 'ab')", "instr(reverse(s), 'ba')"),
    ("str_count($s, 'a')", "strlen(s) - strlen(replace(s, 'a', ''))"),
    ("str_startswith($s, 'ab')", "starts_with(s, 'ab')"),
    ("str_endswith($s, 'ab')", "ends_with(s, 'ab')"),
    ("str_split($words, ' ')", "string_split(words, ' ')"),
    ("str_splitlines($s)", "string_split(s, chr(10))"),
    ("str_partition($words, ' ')", "split_part(words, ' ', 1)"),
    ("str_rpartition($words, ' ')", "split_part(words, ' ', -1)"),
    ("str_join('-', $s, $t)", "concat_ws('-', s, t)"),
    ("str_format('{}-{}', $s, $i)", "format('{}-{}', s, i)"),
    ("str_format('{:.2f}', $x)", "format('{:.2f}', x)"),
    ("str_isascii($s)", "regexp_full_match(s, '[[:ascii:]]*')"),
    ("str_isdecimal($digits)", r"regexp_full_match(digits, '\p{Nd}+')"),
    ("str_isalnum($digits)", r"regexp_full_match(digits, '[\pL\pN]+')"),
    ("str_islower($words)", "words = lower(words)"),
    ("str_isupper($words)", "words = upper(words)"),
    ("str_uuid()", "uuid()::VARCHAR"),
]


@dataclass
class Result:
    expression: str
    counterpart: str
    lx_ns: float
    duckdb_ns: float

    @property
    def ratio(self) -> float:
        return self.duckdb_ns / self.lx_ns


def make_event(source: random.Random) -> dict[str, object]:
    """Every string but `letter` has 32 bytes."""

    def text(alphabet: str, length: int = 32) -> str:
        return "".join(source.choices(alphabet, k=length))

    mixed = string.ascii_letters + string.digits + "/-."
    first = text(mixed)
    return {
        "s": first,
        "t": source.choice([first, text(mixed)]),
        "words": text(string.ascii_lowercase + "    "),
        "padded": "  " + text(mixed, 28) + "  ",
        "accented": text(mixed, 12) + text("éÉßжЖ", 4) + text("日志", 4),
        "seldom": text(mixed, 30) + ("é" if source.random() < 0.001 else "ee"),
        "digits": f"{source.getrandbits(60):032d}",
        "decimal": f"{source.uniform(1000, 9999):.27f}",
        "letter": text(mixed, 1),
        "i": source.randint(-(10**9), 10**9),
        "j": source.randint(1, 10**6),
        "k": source.randint(32, 126),
        "x": source.uniform(0, 1000),
    }


def as_rule(expression: str) -> str:
    def read(match: re.Match[str]) -> str:
        field = f"v('{match[1]}')"
        return f"{TYPED[match[1]]}({field})" if match[1] in TYPED else field

    return re.sub(r"\$(\w+)", read, expression)


def time_lx(bench: str, folder: Path, events: list[dict[str, object]], expression: str) -> float:
    """The events hold just the fields that are read, as a column store's scan would."""
    names = re.findall(r"\$(\w+)", expression)
    path = folder / f"{'-'.join(names)}.ndjson"
    if not path.exists():
        write_events(path, [{name: event[name] for name in names} for event in events])
    command = [bench, "--json", "--input", str(path), as_rule(expression)]
    return float(json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)["own_ns"])


def time_duckdb(duckdb: str, folder: Path, sample: dict[str, object], expressions: list[str]) -> list[float]:
    columns = {name: SQL_TYPES[type(value)] for name, value in sample.items()}
    script = [
        "SET threads = 1;",
        f"CREATE TABLE events AS FROM read_json('all.ndjson', columns = {columns});",
        "PRAGMA enable_profiling = 'json';",
    ]
    for number, expression in enumerate(expressions):
        for attempt in range(PASSES):
            script.append(f"PRAGMA profiling_output = '{number}-{attempt}.json';")
            script.append(f"SELECT last(result) FROM (SELECT {expression} AS result FROM events);")
    subprocess.run(
        [duckdb, "-bail"], input="\n".join(script).encode(), stdout=subprocess.DEVNULL, cwd=folder, check=True
    )
    return [
        min(projection_seconds(folder / f"{number}-{attempt}.json") for attempt in range(PASSES)) * 1e9 / ROWS
        for number in range(len(expressions))
    ]


def projection_seconds(profile: Path) -> float:
    pending = [json.loads(profile.read_text())]
    total = 0.0
    while pending:
        node = pending.pop()
        pending += node["children"]
        if node.get("operator_type") == "PROJECTION":
            total += node["operator_timing"]
    return total


def write_events(path: Path, events: list[dict[str, object]]) -> None:
    path.write_text(
        "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events), encoding="utf-8"
    )


def measure(bench: str, duckdb: str, prefix: str) -> list[Result]:
    pairs = [pair for pair in PAIRS if pair[0].startswith(prefix)]
    source = random.Random(1)
    events = [make_event(source) for _ in range(ROWS)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_events(folder / "all.ndjson", events)
        theirs = time_duckdb(duckdb, folder, events[0], [counterpart for _, counterpart in pairs])
        return [
            Result(
                expression.replace("$", ""),
                counterpart,
                time_lx(bench, folder, events, expression),
                duckdb_ns,
            )
            for (expression, counterpart), duckdb_ns in zip(pairs, theirs, strict=True)
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", nargs="?", default="", help="only the functions whose name starts so")
    parser.add_argument("--bench", default=str(ROOT / "build/bench/lx_builtins_bench"))
    parser.add_argument("--duckdb", default=os.environ.get("DUCKDB", "duckdb"))
    parser.add_argument("--json", action="store_true", help="print one JSON object a line")
    options = parser.parse_args()
    results = sorted(measure(options.bench, options.duckdb, options.prefix), key=lambda result: result.ratio)
    if options.json:
        for result in results:
            print(json.dumps(asdict(result)))
        return
    print(f"{'ns a value':32} {'lx':>7} {'DuckDB':>8} {'ratio':>6}")
    for result in results:
        figures = f"{result.lx_ns:7.1f} {result.duckdb_ns:8.1f} {result.ratio:6.1f}"
        print(f"{result.expression:32} {figures}  {result.counterpart}")
    print(f"lx is at least as fast in {sum(result.ratio >= 1 for result in results)} of {len(results)}")


if __name__ == "__main__":
    main()
