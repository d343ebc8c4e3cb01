"""A backfill on Spark: pipes each partition of some NDJSON files through a compiled rule.

    lx compile rule.lx -o rule.lxb --embed-resources
    spark-submit backfill.py rule.lxb INPUT OUTPUT --lx /usr/bin/lx

OUTPUT gets the folders output=default, output=failed and output=target-NAME. One write commits them all,
so a task that is retried repeats nothing. RDD.pipe will not do here: it ignores lx's exit status or takes
"some events failed" for a crash, and it leaves failed events in the executor's log.
"""

import argparse
import contextlib
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from pyspark import SparkFiles  # type: ignore[import-not-found, unused-ignore]
from pyspark.sql import SparkSession  # type: ignore[import-not-found, unused-ignore]

ALL_WELL, SOME_EVENTS_FAILED = 0, 1


def run_lx(command: Sequence[str], lines: Iterable[bytes], folder: Path) -> None:
    """Leaves the results in `folder`, so that no pipe can fill and a crash hands on nothing."""
    outputs = ["-o", "default", "--errors", "failed", "--target-dir", "targets"]
    with (folder / "messages").open("wb") as messages:
        process = subprocess.Popen([*command, *outputs], stdin=subprocess.PIPE, stderr=messages, cwd=folder)
    assert process.stdin is not None
    has_taken_all = False
    with contextlib.suppress(BrokenPipeError), process:
        process.stdin.writelines(line + b"\n" for line in lines)
        process.stdin.close()
        has_taken_all = True
    status = process.wait()
    has_failures = (folder / "failed").exists() and (folder / "failed").stat().st_size > 0
    if not has_taken_all or status != (SOME_EVENTS_FAILED if has_failures else ALL_WELL):
        raise RuntimeError(
            f"lx ended with status {status}: {(folder / 'messages').read_text(errors='replace')}"
        )


def transform(command: Sequence[str], lines: Iterable[bytes]) -> Iterator[tuple[str, str]]:
    """Gives (output, line) for all that comes of one partition."""
    with tempfile.TemporaryDirectory(prefix="lx-") as name:
        folder = Path(name)
        run_lx(command, lines, folder)
        files = {"default": folder / "default", "failed": folder / "failed"}
        files |= {f"target-{path.name}": path for path in (folder / "targets").iterdir()}
        for output, path in files.items():
            with path.open(encoding="utf-8", newline="\n") as results:
                yield from ((output, line.removesuffix("\n")) for line in results)


def backfill(
    spark: SparkSession, lx: str, rule: Path, source: str, target: str, options: Sequence[str]
) -> None:
    spark.sparkContext.addFile(str(rule.resolve()))

    def transform_partition(rows: Iterable[Sequence[bytes]]) -> Iterator[tuple[str, str]]:
        # Spark runs a task on each core already.
        command = [lx, "run", SparkFiles.get(rule.name), "--quiet", "--threads", "1", *options]
        return transform(command, (row[0] for row in rows))

    # As a string, a line that is not UTF-8 would be mended before lx could fail it and keep its bytes.
    lines = spark.read.text(source, lineSep="\n").selectExpr("CAST(value AS BINARY)")
    results = spark.createDataFrame(
        lines.rdd.mapPartitions(transform_partition), "output STRING, value STRING"
    )
    results.write.partitionBy("output").text(target)


def main() -> None:
    parser = argparse.ArgumentParser(description="Runs a compiled lx rule over files, on Spark.")
    parser.add_argument("rule", type=Path, help="a .lxb, which is sent to the executors")
    parser.add_argument("input", help="files, folders or a glob, wherever Spark can read")
    parser.add_argument("output", help="a folder that does not exist yet")
    parser.add_argument(
        "--lx", default="lx", help="the command's absolute path on the executors, if not on PATH"
    )
    parser.add_argument("--format", choices=["jsonl", "text"], default="jsonl", help="of each line")
    parser.add_argument("--param", action="append", default=[], metavar="KEY=VALUE", help="for res_local")
    arguments = parser.parse_args()
    options = [f"--format={arguments.format}", *(f"--param={pair}" for pair in arguments.param)]
    spark = SparkSession.builder.appName("lx backfill").getOrCreate()
    backfill(spark, arguments.lx, arguments.rule, arguments.input, arguments.output, options)


if __name__ == "__main__":
    main()
