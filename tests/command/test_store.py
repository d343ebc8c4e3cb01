"""Logstores from the command line: lx store, lx query, and store:// in lx run."""

import json
import resource
import shutil
import signal
import subprocess
import time

from harness import LX, ROOT, CommandTest, events_of, ndjson

STORE = "store://web/access"
DAY = 86400


def numbered(start, end):
    return [
        {"__time__": str(number), "n": str(number), "key": f"k{number % 7}"} for number in range(start, end)
    ]


class StoreTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.store("create", STORE, "--shards", 4)

    def lx(self, *arguments, **options):
        return super().lx(*arguments, "--data-dir", "data", **options)

    def start(self, *arguments, **options):
        process = self.enterContext(
            subprocess.Popen([LX, *arguments, "-q", "--data-dir", "data"], cwd=self.folder, **options)
        )
        self.addCleanup(process.kill)
        return process

    def store(self, *arguments, **options):
        return self.lx("store", *arguments, **options)

    def put(self, events, *arguments, **options):
        return self.store("put", STORE, *arguments, stdin=ndjson(events), **options)

    def query(self, *arguments):
        return events_of(self.lx("query", STORE, *arguments).stdout)

    def read(self, settings, rule=""):
        return events_of(self.lx("run", "-e", rule, STORE + settings).stdout)

    def test_events_come_back_as_they_were_in_order(self):
        lines = (
            b'{"b":2.50,"__time__":1,"id":12345678901234567891,"a":null,"o":{"k": [1]},"s":"\\u00e9\\n"}\n'
        )
        lines += ndjson(numbered(0, 30000)).replace(b" ", b"")
        self.store("put", "web/access", self.write("in.ndjson", lines))
        self.assertEqual(self.lx("query", STORE).stdout, lines)
        self.store("create", "web/copy")
        self.lx("run", "-e", "", STORE, "-o", "store://web/copy")
        self.assertEqual(self.lx("query", "web/copy").stdout, lines)

    def test_a_bad_line_fails_alone(self):
        done = self.store("put", STORE, "-q", stdin=b'{"a":"1"}\n{oops\n{"a":"3"}\n', status=1)
        self.assertIn(b"{oops", done.stderr)
        self.assertEqual([event["a"] for event in self.query()], ["1", "3"])

    def test_a_failed_event_is_kept_as_it_was_stored(self):
        self.put([{"__time__": "1", "d": "2"}, {"__time__": "1", "d": "0"}])
        rule = 'e_set("x", "y")\ne_set("q", op_div_true(1, ct_int(v("d"))))'
        done = self.lx("run", "-q", "-e", rule, STORE, status=1)
        self.assertEqual(len(events_of(done.stdout)), 1)
        self.assertIn('{"__time__":"1","d":"0"}', events_of(done.stderr)[0].values())

    def test_receive_time_is_there_for_rules_that_name_it(self):
        self.put([{"a": "1"}, {"__time__": "5"}], "--receive-time", "1970-01-02")
        stored = [{"a": "1", "__time__": str(DAY)}, {"__time__": "5"}]
        self.assertEqual(self.read(""), stored)
        self.assertEqual(
            self.read("", 'e_set("r", v(F_RECEIVE_TIME))'), [e | {"r": str(DAY)} for e in stored]
        )
        self.assertEqual(
            self.read("", 'e_rename(F_RECEIVE_TIME, "r")'), [e | {"r": str(DAY)} for e in stored]
        )
        kept = self.read("", "e_set(F_RECEIVE_TIME, v(F_RECEIVE_TIME))")
        self.assertEqual(kept[0]["__tag__:__receive_time__"], str(DAY))
        self.store("reindex", STORE)
        self.assertEqual(self.query(f"__tag__\\:__receive_time__=={DAY}"), stored)

    def test_receive_time_never_goes_back_or_ahead(self):
        self.put(numbered(0, 1), "--receive-time", 20)
        self.assertIn(b"backwards", self.put(numbered(1, 2), "--receive-time", 19, status=2).stderr)
        self.assertIn(b"future", self.put(numbered(1, 2), "--receive-time", "9999-01-01", status=2).stderr)
        self.assertEqual(self.query(), numbered(0, 1))

    def test_ranges_of_receive_time_meet_without_a_seam(self):
        for second in (9, 10, 19, 20, 29, 30):
            self.put(numbered(second, second + 1), "--receive-time", second)
        whole = self.read("?from=10&to=29")
        self.assertEqual([event["n"] for event in whole], ["10", "19", "20", "29"])
        self.assertEqual(self.read("?from=10&to=19") + self.read("?from=20&to=29&follow"), whole)

    def test_query_goes_by_event_time(self):
        self.put(numbered(DAY - 5000, DAY + 5000))
        self.put([{"__time__": "soon"}, {}])
        self.assertEqual(
            self.query("--from", DAY - 1, "--to", "1970-01-02 00:00:01"), numbered(DAY - 1, DAY + 2)
        )
        self.assertEqual(self.query("--to", "1970-01-01", "--count"), [5000])
        self.assertEqual(self.query("--from", "2000-01-01", "--to", "now", "--count"), [2])
        self.assertEqual(self.query(f"n>={DAY}", "--limit", 3), numbered(DAY, DAY + 3))
        self.assertEqual(self.query("--limit", 7000, "--count"), [7000])
        self.assertEqual(self.query("--limit", 0), [])

    def test_query_text_stays_text(self):
        event = {"__time__": "1", "a": "\"))\ne_drop()#\\'"}
        self.put([event, {"a": "other"}])
        self.assertEqual(self.query('a=="\\"))\ne_drop()#\\\\\'"'), [event])

    def test_hash_keys_pick_shards(self):
        events = numbered(0, 5000)
        rule = 'e_output(project="web", logstore="access", hash_key_field="key")'
        self.lx("run", "-e", rule, stdin=ndjson(events))
        shards = [self.read(f"?shard={shard}") for shard in range(4)]
        self.assertGreater(sum(map(bool, shards)), 1)
        self.assertEqual(sum(map(len, shards)), len(events))
        for shard in shards:
            keys = {event["key"] for event in shard}
            self.assertEqual(shard, [event for event in events if event["key"] in keys])

    def test_an_event_cannot_name_a_place_outside_the_logstores(self):
        names = [{"l": name} for name in ("../../x", "absent", "access?receive_time=1", "access")]
        rule = 'e_output(project="web", logstore=v("l"))'
        done = self.lx("run", "-q", "-e", rule, stdin=ndjson(names), status=1)
        self.assertEqual(len(events_of(done.stderr)), 3)
        self.assertEqual(self.query("--count"), [1])

    def test_a_trickle_is_stored_and_followed(self):
        writer = self.start("store", "put", STORE, stdin=subprocess.PIPE, bufsize=0)
        follower = self.start("run", "-e", "", STORE + "?follow", stdout=subprocess.PIPE)
        for event in numbered(0, 3):
            writer.stdin.write(ndjson([event]))
            self.assertEqual(json.loads(follower.stdout.readline()), event)
        follower.send_signal(signal.SIGTERM)
        self.assertEqual(follower.wait(), 0)

    def test_processes_write_at_once(self):
        self.store("index", STORE)
        paths = [
            self.write(f"{part}.ndjson", ndjson(numbered(part * 20000, (part + 1) * 20000)))
            for part in range(3)
        ]
        writers = [self.start("store", "put", STORE, path) for path in paths]
        self.assertEqual([writer.wait() for writer in writers], [0, 0, 0])
        self.assertEqual(sorted(self.query(), key=lambda event: int(event["n"])), numbered(0, 60000))
        self.assertEqual(self.query("n==41234"), numbered(41234, 41235))

    def test_a_full_disk_loses_nothing_acknowledged(self):
        self.put(numbered(0, 10))
        writer = self.start(
            *("store", "put", STORE, self.write("in.ndjson", ndjson(numbered(10, 50000)))),
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (5000, 5000)),
        )
        self.assertIn(b"File too large", writer.stderr.read())
        self.assertEqual(writer.wait(), 3)
        self.put(numbered(10, 20))
        self.assertEqual(self.query(), numbered(0, 20))

    def test_damage_stops_a_read_and_says_how_to_go_on(self):
        for number in range(3):
            self.put(numbered(number, number + 1))
        (log,) = self.folder.glob("data/stores/web/access/*.log")
        log.write_bytes(log.read_bytes().replace(b"k1", b"k9"))
        done = self.lx("query", STORE, status=3)
        self.assertEqual(events_of(done.stdout), numbered(0, 1))
        self.assertIn(b"?start=6", done.stderr)
        self.assertEqual(self.read("?start=6"), numbered(2, 3))

    def test_listing_retention_and_deleting(self):
        self.put(numbered(0, 2), "--receive-time", int(time.time()) - 3 * DAY)
        self.put(numbered(2, 5))
        self.assertEqual(self.store("retention", STORE).stdout, b"forever\n")
        self.store("retention", STORE, "48h")
        self.assertEqual(self.query(), numbered(2, 5))
        (listed,) = events_of(self.store("list", "--json").stdout)
        expected = {"store": STORE, "shards": 4, "events": 3, "retention": "2d", "indexed": False}
        self.assertEqual(listed, listed | expected)
        self.store("create", STORE, "--if-missing")
        self.store("delete", STORE)
        self.assertEqual(self.store("list", "web").stdout, b"")

    def test_other_ways_to_type_a_command(self):
        typed = super().lx
        typed("--data-dir", "data", "store", "create", "a/b")
        typed("store", "--data-dir=data", "put", "--format", "json", "a/b", stdin=b"{}")
        self.assertEqual(typed("--data-dir=data", "query", "--count", "--", "a/b", "").stdout, b"1\n")
        for name in ("a", "store://a", "store://a/b"):
            listed = self.lx("store", "list", name, "--json").stdout
            self.assertEqual([each["events"] for each in events_of(listed)], [1])

    def test_wrong_calls_say_why(self):
        for words, arguments in {
            "exists already": ("store", "create", STORE),
            "project's name": ("store", "create", "../x"),
            "Logstore's name": ("store", "delete", "web/.."),
            "PROJECT/LOGSTORE": ("store", "create", "web"),
            "lx store create store://web/absent": ("store", "put", "web/absent"),
            "does not exist": ("query", "web/absent"),
            "30d": ("store", "retention", STORE, "0"),
            "--from": ("query", STORE, "--from", "soon"),
            "two ways; write a date": ("query", STORE, "--from", "01/02/2024"),
            "two ways": ("query", STORE, "--to", "20240201"),
            "no shard 4": ("run", "-e", "", STORE + "?shard=4"),
            "form": ("run", "-e", "", STORE + "?form=1"),
            "cannot be an output": ("run", "-e", "", STORE, "-o", STORE),
        }.items():
            with self.subTest(words):
                self.assertIn(words, self.lx(*arguments, status=2).stderr.decode())

    def test_format_1_stays_readable(self):
        fixture = ROOT / "tests" / "fixtures" / "logstore-1"
        self.store("delete", STORE)
        shutil.copytree(fixture, self.folder / "data", dirs_exist_ok=True)
        lines = (fixture / "events.ndjson").read_bytes()
        self.assertEqual(self.lx("query", STORE).stdout, lines)
        self.assertEqual(
            self.query("host==b"), [event for event in events_of(lines) if event.get("host") == "b"]
        )
        self.put(numbered(0, 1))
        self.assertEqual(self.query(), events_of(lines) + numbered(0, 1))
