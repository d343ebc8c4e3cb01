"""Reading NDJSON and JSON in fields, compared with Python's json on generated and damaged text."""

import json
import random
import re

from harness import CommandTest, events_of, ndjson

KEYS = ["a", "b", "status", "名称", "@t", "a b", 'q"', "", "__tag__:a_rather_long_name_of_a_tag"]
PIECES = ["x", "some words ", "日志", "😀", '"', "\\", "\n", "\0", "/", "{[,:"]
SCALARS = [0, -7, 2.5, 1e-7, 1e22, 10**25, True, False, None]
ALLOWED_NAME = re.compile(r"_*[a-zA-Z\u0800-\u9fa5][\w.\-\u0800-\u9fa5]*")


def random_value(rng, depth):
    kind = rng.randrange(10 if depth < 3 else 8)
    if kind < 5:
        return "".join(rng.choices(PIECES[: rng.choice([2, 10])], k=rng.randrange(9)))
    if kind < 8:
        return rng.choice(SCALARS)
    if kind == 8:
        return [random_value(rng, depth + 1) for _ in range(rng.randrange(3))]
    return {key: random_value(rng, depth + 1) for key in rng.sample(KEYS, rng.randrange(4))}


def random_lines(seed):
    """Runs of one shape; a third of the lines have one byte changed, added or removed."""
    rng = random.Random(seed)
    for _ in range(60):
        keys = rng.sample(KEYS, rng.randrange(1, 8))
        style = {"ensure_ascii": rng.random() < 0.5, "separators": rng.choice([(",", ":"), (", ", ": ")])}
        for _ in range(rng.choice([1, 150])):
            line = bytearray(json.dumps({key: random_value(rng, 1) for key in keys}, **style).encode())
            if rng.random() < 0.33:
                at = rng.randrange(len(line))
                line[at : at + rng.randrange(2)] = rng.choices(b'"\\{}[],: \t01.e-ab\xe4', k=rng.randrange(2))
            yield bytes(line)


def loaded(text):
    """The value, or None for what is not JSON in UTF-8."""
    try:
        return json.loads(text.decode())
    except ValueError:
        return None


def stored(value):
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return re.sub("[\ud800-\udfff]", "\ufffd", "" if value is None else text)


def leaves(name, value):
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(key, item)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from leaves(f"{name}_{index}", item)
    elif ALLOWED_NAME.fullmatch(name):
        yield name, stored(value)


class JsonTest(CommandTest):
    def run_rule(self, rule, data, status=0):
        done = self.lx("run", "-e", rule, "--errors", "errors", stdin=data, status=status)
        return [json.loads(line, object_pairs_hook=list) for line in done.stdout.split(b"\n")[:-1]]

    def documents(self, seed):
        texts = [line.decode(errors="replace") for line in random_lines(seed)]
        return texts, ndjson({"doc": text} for text in texts)

    def test_lines_are_accepted_exactly_when_python_accepts_them(self):
        lines = list(random_lines(1))
        good = [event for event in map(loaded, lines) if isinstance(event, dict)]
        done = self.lx(
            "run", "-e", "e_set('new', 1)", "--errors", "errors", stdin=b"\n".join(lines), status=1
        )
        found = [list(json.loads(line).items()) for line in done.stdout.split(b"\n")[:-1]]
        for fields, event in zip(found, good, strict=True):
            self.assertEqual(fields, [*event.items(), ("new", "1")])
        self.assertEqual((self.folder / "errors").read_bytes().count(b"\n"), len(lines) - len(good))

    def test_json_parse_reads_what_python_reads(self):
        texts, data = self.documents(2)
        found = self.run_rule("e_set('doc', json_parse(v('doc'), 'bad'))", data)
        for fields, text in zip(found, texts, strict=True):
            value = loaded(text.encode())
            self.assertEqual(fields, [("doc", "bad" if value is None else stored(value))], text)

    def test_e_json_writes_the_leaves_that_python_finds(self):
        texts, data = self.documents(3)
        for rule in ["e_json('doc', mode='add')", "e_json('doc', mode='add', jmes='@')"]:
            found = self.run_rule(rule, data)
            for fields, text in zip(found, texts, strict=True):
                value = loaded(text.encode())
                expected = dict(leaves("doc", value)) if isinstance(value, dict | list) else {}
                self.assertEqual(fields, [("doc", text), *expected.items()])

    def test_e_json_gives_the_same_with_a_tree_and_without(self):
        unusual = [
            '{"a":{"x":1},"a":{"y":2}}',
            '{"a":{"x":{"y":1},"x":-0,"z":1.50}}',
            json.dumps({"a": list(range(3000))}),
            json.dumps({"a": {f"k{number}": number for number in range(200)}}),
            '{"a":' * 40 + "1" + "}" * 40,
        ]
        texts = self.documents(4)[0][:1500]
        texts += [text for odd in unusual for text in ['{"a":[1]}', odd, odd]]
        data = ndjson({"doc": text} for text in texts)
        for options in [
            "fmt='full'",
            "depth=1, fmt='parent'",
            "depth=2, mode='overwrite'",
            "expand_array=False, include_node='.*'",
            "exclude_path='doc.a', fmt='{parent_rlist[1]}', fmt_array='{parent_list[2]}{index}'",
        ]:
            plain, by_tree = (
                self.run_rule(f"e_json('doc', {options}{end})", data) for end in ["", ", jmes='@'"]
            )
            for found, expected in zip(plain, by_tree, strict=True):
                self.assertEqual(found, expected, options)

    def test_pretty_printed_events_come_out_as_lines(self):
        events = [{"a": "x", "b": [1, 2]}, {"a": "y", "b": {"c": None}}]
        done = self.lx("run", "-e", "e_set('n', 1)", stdin=json.dumps(events, indent=2).encode())
        self.assertEqual(events_of(done.stdout), [event | {"n": "1"} for event in events])

    def test_names_that_multiply_fail_their_event_alone(self):
        data = ndjson([{"j": {"k" * 100_000: [1] * 100_000}}, {"j": {"a": 1}}])
        self.assertEqual(self.run_rule("e_json('j'); e_drop_fields('j')", data, status=1), [[("a", "1")]])

    def test_too_many_leaves_fail_their_event_alone(self):
        data = ndjson([{"j": [1] * 1_000_001}, {"j": [2]}])
        self.assertEqual(self.run_rule("e_json('j'); e_drop_fields('j')", data, status=1), [[("j_0", "2")]])
        self.assertIn(b"more than 1000000 leaves", (self.folder / "errors").read_bytes())
