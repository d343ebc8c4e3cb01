"""What the command-line tests share: a scratch folder, and lx run inside it."""

import json
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LX = os.environ.get("LX", str(ROOT / "build" / "lx"))


def ndjson(events):
    return "".join(json.dumps(event, ensure_ascii=False) + "\n" for event in events).encode()


def events_of(output):
    return [json.loads(line) for line in output.splitlines()]


class CommandTest(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def write(self, name, content):
        path = self.folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def lx(self, *arguments, stdin=b"", status=0, env=None):
        """Runs lx to its end and checks the exit status."""
        done = subprocess.run(
            [LX, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            cwd=self.folder,
            env=os.environ | (env or {}),
            timeout=300,
        )
        self.assertEqual(done.returncode, status, done.stderr.decode(errors="replace"))
        return done

    def events_in(self, name):
        return events_of((self.folder / name).read_bytes())

    def start(self, *arguments, stderr=subprocess.PIPE, env=None):
        """Starts lx on pipes. It is killed when the test ends."""
        process = subprocess.Popen(
            [LX, *map(str, arguments)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stderr,
            cwd=self.folder,
            env=os.environ | (env or {}),
        )
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def send(self, process, content):
        process.stdin.write(content)
        process.stdin.flush()
