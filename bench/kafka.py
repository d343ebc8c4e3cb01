#!/usr/bin/env python3
"""Sets a Kafka-to-Kafka job beside a bare librdkafka loop, on librdkafka's mock cluster.

Both join a new consumer group, copy the same topic and commit. The mock takes three seconds over a group's
first join, so each side is timed from start to exit less its own time over a topic of one message. The mock
keeps 5 MiB of a partition, so the topic has as many partitions as the events need.
"""

import argparse
import itertools
import json
import os
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
PARTITION_BYTES = 4 << 20
RULE = 'e_dict_map({"200": "Success", "404": "Not found", "*": "Other"}, "status", "outcome")'


@dataclass
class Cost:
    seconds: float
    processor_seconds: float


class Bench:
    def __init__(
        self, build: Path, folder: Path, mock: subprocess.Popen[str], settings: dict[str, str]
    ) -> None:
        assert mock.stdin is not None and mock.stdout is not None
        self.build, self.folder, self.settings = build, folder, settings
        self.questions, self.answers = mock.stdin, mock.stdout
        self.brokers = self.answers.readline().strip()
        self.groups = (f"group{number}" for number in itertools.count())
        self.sizes: dict[str, int] = {}

    def ask(self, *words: object) -> int:
        print(*words, sep="\t", file=self.questions, flush=True)
        return int(self.answers.readline())

    def fill(self, topic: str, lines: list[bytes]) -> None:
        partitions = sum(map(len, lines)) // PARTITION_BYTES + 1
        with (self.folder / "messages").open("w") as file:
            for number, line in enumerate(lines):
                print(number * partitions // len(lines), 1000, line.rstrip().hex(), file=file)
        self.ask("topic", topic, partitions)
        self.ask("put", topic, self.folder / "messages")
        self.sizes[topic] = len(lines)

    def bare_loop(self, topic: str) -> list[str]:
        settings = itertools.chain(*(self.settings | {"group.id": next(self.groups)}).items())
        loop = self.build / "bench" / "lx_kafka_loop"
        return [str(loop), self.brokers, topic, "out", str(self.sizes[topic]), *settings]

    def job(self, topic: str) -> list[str]:
        (self.folder / "rule.lx").write_text(RULE)
        job = {
            "name": next(self.groups),
            "source": {"uri": f"kafka://{self.brokers}/{topic}"} | self.settings,
            "rule": "rule.lx",
            "targets": {"out": f"kafka://{self.brokers}/out"},
            "to": "2000-01-01",
        }
        (self.folder / "jobs.yaml").write_text(json.dumps({"jobs": [job]}))
        return [str(self.build / "lx"), "job", "run", "--quiet", str(self.folder / "jobs.yaml")]

    def time(self, side: Callable[[str], list[str]], topic: str) -> Cost:
        command, written = side(topic), self.ask("size", "out")
        before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.monotonic()
        subprocess.run(command, check=True, env=os.environ | {"LX_DATA_DIR": str(self.folder)})
        seconds, after = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
        if self.ask("size", "out") - written != self.sizes[topic]:
            raise SystemExit(f"{command[0]} did not copy every message once")
        return Cost(seconds, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)


def compare(bench: Bench, lines: list[bytes], runs: int) -> None:
    bench.ask("topic", "out", 4)
    bench.fill("one", lines[:1])
    bench.fill("all", lines)
    sides = {"bare loop": bench.bare_loop, "lx job": bench.job}
    idle = {name: bench.time(side, "one").seconds for name, side in sides.items()}
    rounds = [{name: bench.time(side, "all") for name, side in sides.items()} for _ in range(runs)]
    megabytes = sum(map(len, lines)) / 1e6
    print(f"{len(lines)} events, {megabytes:.0f} MB; the median of {runs} runs")
    seconds = {name: statistics.median(each[name].seconds for each in rounds) - idle[name] for name in sides}
    for name in sides:
        processor = statistics.median(each[name].processor_seconds for each in rounds)
        print(
            f"{name:10} {len(lines) / seconds[name]:9.0f} events/s {megabytes / seconds[name]:5.0f} MB/s"
            f" {processor:6.2f} s of CPU   (joining and leaving: {idle[name]:.2f} s)"
        )
    print(f"the job reaches {seconds['bare loop'] / seconds['lx job']:.0%} of the bare loop's rate")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("events", type=Path, help="an NDJSON file")
    parser.add_argument("--count", type=int, default=1_000_000, help="how many of its events to take")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("-X", action="append", default=[], metavar="KEY=VALUE", help="for both consumers")
    arguments = parser.parse_args()
    with arguments.events.open("rb") as file:
        lines = list(itertools.islice(file, arguments.count))
    settings = dict(pair.split("=", 1) for pair in arguments.X)
    command = [arguments.build / "tests" / "mock_kafka", "1"]
    with (
        tempfile.TemporaryDirectory() as folder,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as mock,
    ):
        compare(Bench(arguments.build, Path(folder), mock, settings), lines, arguments.runs)


if __name__ == "__main__":
    main()
