"""The workloads: short rules that other tools can do too, and the longer ones in bench/rules."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from suite import json_logs, text_logs
from suite.dice import WORDS, Dice
from suite.inputs import Log

RULES = Path(__file__).resolve().parents[1] / "rules"
REQUESTS = Log("requests", json_logs.requests)


@dataclass(frozen=True)
class Workload:
    """In another tool's program, INPUT stands for the input's path."""

    name: str
    log: Log
    rule: str
    duckdb: str = ""
    miller: tuple[str, ...] = ()
    jq: tuple[str, ...] = ()
    files: dict[str, Callable[[], Iterable[bytes]]] = field(default_factory=dict)


def customers(count: int) -> Iterable[bytes]:
    yield b"customer,plan,city\n"
    for number in range(count):
        yield f"c{number},{WORDS[number % 7]},{WORDS[number % 29]}ton\n".encode()


def lookup(name: str, rows: int) -> Workload:
    """jq is left out: version 1.6 takes minutes to index the table."""
    table = f"customers-{rows}.csv"
    return Workload(
        name,
        REQUESTS,
        f'e_table_map(tab_parse_csv(res_file("{table}")), "customer", ["plan", "city"])',
        f"SELECT * FROM {SQL_REQUESTS} LEFT JOIN read_csv('{table}', all_varchar = true) USING (customer)",
        ("join", "-i", "csv", "-f", table, "-j", "customer", "--ur"),
        files={table: partial(customers, rows)},
    )


def sql_text_columns(names: Iterable[str]) -> str:
    return str(dict.fromkeys(names, "VARCHAR"))


def sql_events(names: Iterable[str]) -> str:
    """Declared columns spare DuckDB the guessing of types."""
    return f"read_ndjson('INPUT', columns = {sql_text_columns(names)})"


REQUEST_NAMES = list(json_logs.request_fields(Dice(0)))
SQL_REQUESTS = sql_events(REQUEST_NAMES)
SQL_LINES = "read_csv('INPUT', columns = {'content': 'VARCHAR'}, sep = '\t', quote = '', auto_detect = false)"
REASONS = '{"200": "ok", "206": "partial", "302": "found", "304": "cached", "403": "denied", "404": "absent"}'
SQL_REASONS = REASONS.strip("{}").replace('"', "'").replace(":", " THEN").replace(",", " WHEN")
WEB_NAMES = "client user time method uri status size referer agent".split()
WEB_PATTERN = r'^(\S+) \S+ (\S+) \[([^\]]*)\] "(\S+) (\S+) \S+" (\d+) (\d+) "([^"]*)" "([^"]*)"'
WEB_CAPTURES = ", ".join(f'"{name}": "\\{number}"' for number, name in enumerate(WEB_NAMES, 1))
WEB_QUOTED = WEB_PATTERN.replace('"', r"\"")
WEB_JQ_PATTERN = WEB_PATTERN.replace("\\", "\\\\").replace('"', r"\"")

COMPARED = [
    Workload(
        "filter",
        REQUESTS,
        'e_keep(e_search("method == GET and status < 400"))\ne_drop_fields("trace")',
        f"SELECT * EXCLUDE (trace) FROM {SQL_REQUESTS} WHERE method = 'GET' AND status::INTEGER < 400",
        ("filter", '$method == "GET" && int($status) < 400', "then", "cut", "-x", "-f", "trace"),
        ('select(.method == "GET" and (.status | tonumber) < 400) | del(.trace)',),
    ),
    Workload(
        "map",
        REQUESTS,
        f'e_dict_map({REASONS}, "status", "reason", missing="other")',
        f"SELECT *, CASE status WHEN {SQL_REASONS} ELSE 'other' END AS reason FROM {SQL_REQUESTS}",
        ("put", f'begin {{@reasons = {REASONS}}} $reason = @reasons[$status] ?? "other"'),
        (f'.reason = ({REASONS}[.status] // "other")',),
    ),
    lookup("join", json_logs.CUSTOMERS),
    Workload(
        "regex",
        Log("web", text_logs.web, "text"),
        f"e_regex('content', r'{WEB_PATTERN}', {WEB_NAMES})\ne_drop_fields('content')",
        f"SELECT unnest(regexp_extract(content, '{WEB_PATTERN}', {WEB_NAMES})) FROM {SQL_LINES}",
        ("put", f'if ($1 =~ "{WEB_QUOTED}") {{$* = {{{WEB_CAPTURES}}}}}'),
        (
            f'[match("{WEB_JQ_PATTERN}").captures[].string] as [${", $".join(WEB_NAMES)}]'
            f" | {{${', $'.join(WEB_NAMES)}}}",
        ),
    ),
    Workload(
        "unpack",
        Log("wrapped", json_logs.wrapped),
        'e_json("line")\ne_drop_fields("line")',
        f"SELECT pod, unnest(json_transform(line, {sql_text_columns(REQUEST_NAMES)}::JSON)) "
        f"FROM {sql_events(['pod', 'line'])}",
        ("put", '$* = mapsum({"pod": $pod}, json_parse($line))'),
        ("{pod} + (.line | fromjson)",),
    ),
    Workload(
        "pairs",
        REQUESTS,
        'e_kv("query")',
        r"SELECT *, unnest(regexp_extract(query, 'item=(\w+)&from=(\w+)&lang=(\w+)', "
        f"['item', 'from', 'lang'])) FROM {SQL_REQUESTS}",
        ("put", '$* = mapsum($*, splitkvx($query, "=", "&"))'),
        ('reduce (.query / "&" | .[] / "=") as [$key, $value] (.; .[$key] = $value)',),
    ),
    Workload(  # jq has no hash function.
        "mask",
        REQUESTS,
        'e_set("customer", sha1_encoding(v("customer")), "path", str_upper(v("path")))\n'
        r'e_set("client", regex_replace(v("client"), r"\.\d+$", replace=".x"))',
        r"SELECT * REPLACE (sha1(customer) AS customer, upper(path) AS path, "
        rf"regexp_replace(client, '\.\d+$', '.x') AS client) FROM {SQL_REQUESTS}",
        (
            "put",
            r'$customer = sha1($customer); $path = toupper($path); $client = sub($client, "\.\d+$", ".x")',
        ),
    ),
]

REALISTIC = [
    Workload(log.name, log, (RULES / f"{log.name}.lx").read_text(encoding="utf-8"))
    for log in (
        Log("syslog", text_logs.syslog, "text"),
        Log("java", text_logs.java, "text", multiline=r"\d{4}-\d\d-\d\d "),
        Log("audit", json_logs.audit),
        Log("cdn", text_logs.cdn, "text"),
        Log("chinese", json_logs.chinese),
        Log("tiny", json_logs.tiny),
        Log("large", json_logs.large),
        Log("orders", text_logs.orders, "csv", header=text_logs.ORDERS_HEADER),
        Log("firewall", text_logs.firewall, "text"),
        Log("checkout", json_logs.checkout),
    )
]
