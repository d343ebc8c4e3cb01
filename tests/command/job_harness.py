"""What the tests of jobs share: a data directory, job files, and waiting for things to happen."""

import json
import signal
import time

from harness import CommandTest, events_of, ndjson


def numbered(numbers, **fields):
    return ndjson({"n": number} | fields for number in numbers)


class JobTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.env = {"LX_DATA_DIR": str(self.folder / "data")}
        self.write("copy.lx", "")

    def lx(self, *arguments, env=None, **options):
        return super().lx(*arguments, env=self.env | (env or {}), **options)

    def start(self, *arguments, env=None, **options):
        return super().start(*arguments, env=self.env | (env or {}), **options)

    def define(self, *jobs):
        """JSON is YAML. A job is called "a" and copies its events unless it says otherwise."""
        self.write(
            "jobs.yaml", json.dumps({"jobs": [{"name": "a", "rule": "copy.lx"} | job for job in jobs]})
        )

    def create(self, *stores):
        for store in stores:
            self.lx("store", "create", store)

    def put(self, store, content, received=None):
        self.lx(
            "store", "put", store, "-q", *(["--receive-time", received] if received else []), stdin=content
        )

    def run_jobs(self, *names, **options):
        return self.lx("job", "run", "jobs.yaml", *names, **options).stderr.decode()

    def start_jobs(self, *arguments, **options):
        return self.start("job", "run", "jobs.yaml", *arguments, **options)

    def stop(self, process, status=0):
        process.send_signal(signal.SIGTERM)
        errors = process.communicate(timeout=120)[1].decode()
        self.assertEqual(process.returncode, status, errors)
        return errors

    def status(self, name="a"):
        return json.loads(self.lx("job", "status", "jobs.yaml", name, "--json").stdout)

    def events(self, target):
        if target.startswith("store://"):
            return events_of(self.lx("query", target).stdout)
        path = self.folder / target
        content = path.read_bytes() if path.exists() else b""
        return events_of(content[: content.rfind(b"\n") + 1])

    def numbers(self, target):
        return [event["n"] for event in self.events(target)]

    def append(self, name, content):
        with (self.folder / name).open("ab") as file:
            file.write(content.encode() if isinstance(content, str) else content)

    def wait_until(self, look, expected=True):
        deadline = time.monotonic() + 60
        while look() != expected and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual(look(), expected)

    def wait_for(self, target, numbers):
        self.wait_until(lambda: self.numbers(target), list(numbers))
