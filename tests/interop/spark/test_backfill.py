"""docs/examples/spark/backfill.py on a real Spark. One session serves all the tests: it starts slowly."""

import base64
import gzip
import sys
import unittest
from unittest import mock

import backfill
from harness import LX, CommandTest, events_of, ndjson
from pyspark.sql import SparkSession

RULE = """
e_table_map(tab_parse_csv(res_file("names.csv")), "account", "name")
e_set("twice", op_mul(ct_int(v("n")), 2), "run", res_local("run"))
e_if(e_search("n < 10"), e_output("early"))
"""


def setUpModule():
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.log.level": "OFF",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.sql.files.maxPartitionBytes": "100000",
    }
    unittest.addModuleCleanup(SparkSession.builder.master("local[2]").config(map=settings).getOrCreate().stop)


class Backfill(CommandTest):
    def setUp(self):
        super().setUp()
        # Spark refuses two files of one name.
        self.rule = self.folder / f"{self._testMethodName}.lxb"
        table = self.write("names.csv", "account,name\nu1,Héron\n")
        self.lx("compile", self.write("rule.lx", RULE), "-o", self.rule, "--embed-resources")
        table.unlink()
        (self.folder / "in").mkdir()

    def run_recipe(self, *options):
        arguments = ["backfill.py", self.rule, self.folder / "in", self.folder / "out", *options]
        with mock.patch.object(sys, "argv", list(map(str, arguments))):
            backfill.main()

    def output(self, name):
        files = (self.folder / "out" / f"output={name}").glob("part-*")
        return [event for path in files for event in events_of(path.read_bytes())]

    def test_every_event_is_delivered_or_kept_as_failed(self):
        events = [{"n": n, "account": "u1", "text": "日志\u2028\n"} for n in range(6000)]
        bad = [b"[{", b"words", b'{"n":"x"}', b'{"n":"\xff"}']
        self.write("in/a.ndjson", ndjson(events[:5000]) + b"\n".join(bad[1:]))
        self.write("in/b.ndjson.gz", gzip.compress(bad[0] + b"\n" + ndjson(events[5000:])))
        self.write("in/empty.ndjson", b"")
        self.run_recipe("--lx", LX, "--param", "run=7")
        expected = [event | {"name": "Héron", "twice": str(2 * event["n"]), "run": "7"} for event in events]
        self.assertEqual(sorted(self.output("target-early"), key=lambda event: event["n"]), expected[:10])
        self.assertEqual(sorted(self.output("default"), key=lambda event: event["n"]), expected[10:])
        originals = [
            each["original"].encode() if "original" in each else base64.b64decode(each["original_base64"])
            for each in self.output("failed")
        ]
        self.assertCountEqual(originals, bad)
        self.assertGreater(len(list(self.folder.glob("out/output=default/part-*"))), 2)

    def assert_fails(self, words, *options):
        self.write("in/a.ndjson", ndjson({"n": n} for n in range(100)))
        with self.assertRaisesRegex(Exception, words):
            self.run_recipe(*options)
        self.assertEqual(list(self.folder.glob("out/output=*")) + list(self.folder.glob("out/_SUCCESS")), [])

    def test_a_rule_that_lx_refuses_fails_the_task_with_its_message(self):
        self.rule.write_bytes(self.rule.read_bytes()[:-20])
        self.assert_fails("status 2: lx: error", "--lx", LX)

    def test_an_lx_that_dies_after_writing_fails_the_task(self):
        dying = self.write("dying", f'#!/bin/sh\n"{LX}" "$@"\nkill -KILL $$\n')
        dying.chmod(0o755)
        self.assert_fails("status -9", "--lx", str(dying), "--param", "run=7")


if __name__ == "__main__":
    unittest.main()
