"""Search dictionaries through the command: warnings, and compiled files."""

import re

from harness import CommandTest, events_of, ndjson


class Queries(CommandTest):
    def warnings(self, *keys, more=""):
        self.write("rule.lx", f"e_search_dict_map({dict.fromkeys(keys, 'x')!r}, 'r'{more})")
        return self.lx("compile", "rule.lx", "-o", "rule.lxb").stderr.decode()

    def test_a_key_hidden_by_an_earlier_one_is_pointed_out(self):
        for keys in [
            ("n > 0", "n >= 5"),
            ("path: /api", "path: /api/pay and ms > 9"),
            ("k==a or k==b", "k==b"),
            ("k==a*", "k==ab"),
            ("not k: ab", "not k: a"),
        ]:
            self.assertIn("never chosen", self.warnings(*keys), keys)
            self.assertNotIn("never chosen", self.warnings(*reversed(keys)), keys)
            self.assertNotIn("never chosen", self.warnings(*keys, more=", multi_match=True"), keys)
        self.assertNotIn("never chosen", self.warnings("*", "n > 5", "n >= 5", "m > 6"))

    def test_a_compiled_dictionary_of_regexes_agrees_with_python(self):
        patterns = [rf"\bw{number}\w+$" for number in range(40)]
        patterns += [r"(\w)\1", r"(?<=id=)\d+", r"a^b|q(?:^|x)z", r"(?:z$)*y", "x" * 3000]
        values = [
            "w7日志",
            "日w7x",
            "w39x\n",
            "w39x y",
            "日日",
            "id=٣",
            "id=",
            "qxz",
            "",
            "xy" * 1500,
            "x" * 3000,
        ]
        entries = {f'k~="{pattern}"': str(number) for number, pattern in enumerate(patterns)}
        self.write("rule.lx", f"e_search_dict_map({entries!r}, 'r', True, missing='')")
        self.lx("compile", "rule.lx", "-o", "rule.lxb")
        self.lx("compile", "rule.lx", "-o", "again.lxb")
        self.assertEqual((self.folder / "rule.lxb").read_bytes(), (self.folder / "again.lxb").read_bytes())
        done = self.lx("run", "rule.lxb", stdin=ndjson({"k": value} for value in values))
        expected = [
            " ".join(str(n) for n, p in enumerate(patterns) if re.search(p, value)) for value in values
        ]
        self.assertEqual([event["r"] for event in events_of(done.stdout)], expected)

    def test_long_literals_and_nul_in_a_set(self):
        texts = ["a" * 5000 + "b", "a" * 5000 + "c", "x\0y", "x\0z", "\0"]
        entries = {f'k: "{text}"': number for number, text in enumerate(texts)}
        self.write("rule.lx", f"e_search_dict_map({entries!r}, 'r', missing='-')")
        values = [*texts, "a" * 6000, "x"]
        done = self.lx("run", "rule.lx", stdin=ndjson({"k": value} for value in values))
        self.assertEqual([event["r"] for event in events_of(done.stdout)], [*"01234--"])

    def test_more_rows_than_a_batch_after_a_split(self):
        self.write("rule.lx", "e_split('k')\ne_keep(e_search('k: 7 and k > 100'))")
        done = self.lx("run", "rule.lx", stdin=ndjson([{"k": ",".join(map(str, range(3000)))}]))
        expected = [str(number) for number in range(101, 3000) if "7" in str(number)]
        self.assertEqual([event["k"] for event in events_of(done.stdout)], expected)
