"""Regular expressions against Python's `re`, on generated patterns and values, through every engine."""

import json
import random
import re
import sys
import unittest
import warnings

from harness import CommandTest, events_of, ndjson

ASCII = 'aabbckKsSiI_019  \n\t\x1c-.,"\\'
WIDE = "éÉß日志٣\u212a\u017f\u0130\u0131\u00a0\u3000\u0301\u2014\U0001f600"
SETS = r"""a b c k s i 1 \- \. \x20 \n é 日 \u212a . \d \D \w \W \s \S [ab] [^a] [a-k] [^\s"] [\W\d] [^\W_]
    [à-ÿ] [^é] []a] [a-] [\s\S] \x1c \141 \v""".split()
ASSERTIONS = r"^ $ \A \Z \b \B".split()
COUNTS = "* + ? {2} {,2} {1,3} {2,}".split()
FLAGS = ["", "", "", "", "(?i)", "(?m)", "(?s)", "(?a)", "(?ai)", "(?x)", "(?ims)"]


class Patterns:
    """Makes valid patterns. A repeated group always takes something, as engines differ on the rest."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def count(self):
        return self.random.choice(COUNTS) + self.random.choice(["", "", "", "?", "+"])

    def item(self, depth):
        choose, chance = self.random.choice, self.random.random()
        if chance < 0.35:
            return choose(SETS)
        if chance < 0.65:
            return choose(SETS) + self.count()
        if chance < 0.75 or depth == 0:
            return choose(ASSERTIONS)
        if chance < 0.78:
            return choose(["(?<=", "(?<!"]) + choose(SETS) + ")"
        if chance < 0.84:
            body, count = f"{choose(SETS)}(?:{self.body(depth - 1)})", self.count()
            # Python 3.11 loses track of the groups inside a possessive repeat.
            if count[1:].endswith("+"):
                return f"(?:{choose(SETS)}|{choose(SETS)}{choose(SETS)}+){count}"
            return f"{choose(['(', '(?:'])}{body}){count}"
        opening = choose(["(", "(", "(", "(?:", "(?i:", "(?-i:", "(?s:", "(?>", "(?=", "(?!"])
        return opening + self.body(depth - 1) + ")"

    def body(self, depth):
        branches = range(self.random.choice([1, 1, 1, 2, 3]))
        return "|".join("".join(self.item(depth) for _ in range(self.random.randint(1, 3))) for _ in branches)

    def pattern(self):
        pattern = self.random.choice(FLAGS) + self.body(2)
        if re.compile(pattern).groups and self.random.random() < 0.3:
            pattern += self.random.choice([r"\1", "(?(1)a|b)"])
        return pattern

    def values(self, count):
        alphabets = [ASCII, "ab1 ", ASCII + WIDE, "ak" + WIDE]
        choices = self.random.choices
        return [""] + ["".join(choices(alphabets[n % 4], k=1 + n % 11)) for n in range(count)]


def stored(value):
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


@unittest.skipUnless(sys.version_info[:2] == (3, 11), "lx follows the `re` of Python 3.11")
class AgainstPython(CommandTest):
    seed = 1

    def setUp(self):
        super().setUp()
        self.enterContext(warnings.catch_warnings(action="ignore"))
        self.make = Patterns(self.seed)

    def run_rule(self, rule, events, status=0):
        done = self.lx("run", self.write("rule.lx", rule), "--quiet", stdin=ndjson(events), status=status)
        return events_of(done.stdout)

    def compare(self, call, expected, patterns, values):
        rule = "\n".join(f"e_set('{n}', {call.format(ascii(pattern))})" for n, pattern in enumerate(patterns))
        events = self.run_rule(rule, [{"x": value} for value in values])
        self.assertEqual([event["x"] for event in events], values)
        for n, pattern in enumerate(patterns):
            regex = re.compile(pattern)
            for event in events:
                self.assertEqual(event[str(n)], stored(expected(regex, event["x"])), (pattern, event["x"]))

    def compare_generated(self, call, expected):
        self.compare(call, expected, [self.make.pattern() for _ in range(500)], self.make.values(100))

    def test_whole_matches(self):
        self.compare_generated("e_match('x', {})", lambda regex, x: bool(regex.fullmatch(x)))

    def test_groups_and_the_text_between_matches(self):
        self.compare_generated("regex_split(v('x'), {})", re.Pattern.split)

    def test_findall(self):
        self.compare_generated("regex_findall(v('x'), {})", re.Pattern.findall)

    def test_replacement(self):
        template = r"<\g<0>\t\-\101>"
        self.compare_generated(
            f"regex_replace(v('x'), {{}}, r'{template}', 3)", lambda regex, x: regex.sub(template, x, 3)
        )

    def test_classes_over_the_characters_of_unicode(self):
        text = "".join(chr(n) for n in [*range(0xD800), *range(0xE000, 0x20000), 0x20000, 0xE0001, 0x10FFFF])
        patterns = r"\w+ \W+ \d+ \D+ \s+ \S+ [^\W\d]+ \b (?i)[a-z]+ (?i)[^a-z]+ (?i)[α-ω]+ (?a)\W+".split()
        self.compare("regex_replace(v('x'), {}, '!')", lambda regex, x: regex.sub("!", x), patterns, [text])

    def test_many_keys_of_a_search_dictionary(self):
        patterns = list(dict.fromkeys(self.make.pattern() for _ in range(300)))
        patterns = [pattern for pattern in patterns if '"' not in pattern]
        keys = {f'x~="{pattern}"': n for n, pattern in enumerate(patterns)}
        values = self.make.values(300)
        rule = f"e_search_dict_map({keys!a}, 'found', multi_match=True)"
        for value, event in zip(values, self.run_rule(rule, [{"x": value} for value in values]), strict=True):
            found = {patterns[int(n)] for n in event.get("found", "").split()}
            self.assertEqual(found, {pattern for pattern in patterns if re.search(pattern, value)}, value)

    def test_the_same_patterns_are_refused(self):
        pieces = (
            r"""a b ( ( ) ) [ ] [^ - { } , 1 2 0 * + ? | ^ $ \ \1 \2 \8 \b \d \x4 \u00 \z \400 (? (?: (?P<n>
            (?P=n) (?<= (?= (?# (?(1) (?i) (?x) (?a) (?u) (?L) (?-i: (?i-i: # é""".split()
            + [" ", "\n"]
        )
        choices = self.make.random.choices
        patterns = {"".join(choices(pieces, k=1 + n % 7)) for n in range(20000)}
        patterns = sorted(p for p in patterns if p.count("(?P<n>") < 2 and "(?(1)" not in p[1:])
        value = "ab 1,a{2}-b#é\n"
        rule = "e_set('r', regex_findall(v('x'), v('p')))"
        events = self.run_rule(rule, [{"p": pattern, "x": value} for pattern in patterns], status=1)
        results = {event["p"]: event["r"] for event in events}
        for pattern in patterns:
            try:
                expected = stored(re.findall(pattern, value))
            except (re.error, ValueError):
                expected = None
            self.assertEqual(results.get(pattern), expected, pattern)

    def compare_pairs(self, call, pattern, clean=lambda value: value):
        pieces = [
            "a",
            "b",
            "k1",
            "_",
            "7",
            "=",
            "=",
            "=",
            ":",
            " ",
            " ",
            "&",
            '"',
            "\\",
            "%",
            "名",
            "é",
            "\u3000",
        ]
        pieces += ["a_rather_long_key_or_value", "eat"]
        values = ["".join(self.make.random.choices(pieces, k=1 + n % 90)) for n in range(1500)]
        events = self.run_rule(call, [{"@": value} for value in values])
        allowed = re.compile(r"_*[a-zA-Z\u0800-\u9fa5][\w.\-\u0800-\u9fa5]*").fullmatch
        for value, event in zip(values, events, strict=True):
            pairs = [(m[1], m[2] or clean(m[3])) for m in re.finditer(pattern, value) if allowed(m[1])]
            self.assertEqual(list(event.items()), list(({"@": value} | dict(pairs)).items()), call)

    def test_e_kv(self):
        word = r"\w.\-\u0800-\u9fa5"
        for sep in ["=", "(?:=|:)", "=|:", "eat", "=+"]:
            head = rf"(?!{sep})([{word}]+)\s*(?:{sep})\s*(?:([{word}%~]+)|"
            self.compare_pairs(f"e_kv('@', '{sep}', mode='overwrite')", head + '"([^"]*)")', str.strip)
            self.compare_pairs(
                f"e_kv('@', '{sep}', escape=True, mode='overwrite')",
                head + r'"(.*?)(?<!\\)")',
                lambda value: value.replace('\\"', '"').strip(),
            )

    def test_e_kv_delimit(self):
        for pair_sep, kv_sep in [(r"\s", "="), ("& ", "[=:]"), ("&名", "="), ("&=", "="), ("&", "eat")]:
            self.compare_pairs(
                f"e_kv_delimit('@', r'{pair_sep}', '{kv_sep}', mode='overwrite')",
                f"([^{pair_sep}]+)(?:{kv_sep})([^{pair_sep}]+)",
            )


class PatternFiles(CommandTest):
    def grok(self, path, status=0):
        rule = "e_regex('x', grok('%{ORDER:order} %{INT:n}'))"
        return self.lx(
            "run", "-e", rule, "--param", f"grok_patterns={path}", stdin=b'{"x":"AB-12 3"}', status=status
        )

    def test_a_folder_of_files_as_people_save_them(self):
        (self.folder / "patterns").mkdir()
        self.write("patterns/a", "# orders\n\nORDER\t%{SHOP}-%{INT}")
        self.write("patterns/b", "\ufeffSHOP   [A-Z]+\r\n  # done\r\n")
        self.assertEqual(
            events_of(self.grok("patterns").stdout), [{"x": "AB-12 3", "order": "AB-12", "n": "3"}]
        )

    def test_a_bad_or_missing_file_refuses_the_rule(self):
        self.write("bad", "SHOP [A-Z]+\nORDER=x\n")
        self.assertIn(b"grok_patterns: line 2 is not a name", self.grok("bad", status=2).stderr)
        self.assertIn(b"absent", self.grok("absent", status=2).stderr)
