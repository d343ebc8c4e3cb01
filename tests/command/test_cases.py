"""lx test: its diffs, its exit statuses, and mistakes in a file of cases."""

import gzip

from harness import CommandTest

SOUND = "- {rule: KEEP, input: {a: 1}, output: {a: 1}}\n"


class Cases(CommandTest):
    def failure_of(self, case):
        self.write("cases.yaml", SOUND + case)
        lines = self.lx("test", "cases.yaml", status=1).stdout.decode().splitlines()
        self.assertRegex(lines[0], "^FAIL cases.yaml:2")
        self.assertEqual(lines[-2:], ["", "1 passed, 1 failed"])
        return [line.strip() for line in lines[1:-2]]

    def test_a_diff_goes_field_by_field(self):
        self.assertEqual(
            self.failure_of("- {rule: KEEP, input: {a: 1, b: 2, c: 3}, output: {b: 5, a: '1', d: 4}}"),
            ["event 1 of the output differs", '- b: "5"', '+ b: "2"', 'a: "1"', '- d: "4"', '+ c: "3"'],
        )

    def test_one_missing_event_is_one_difference(self):
        self.assertEqual(
            self.failure_of("- {rule: KEEP, input: [a: 1, a: 3, a: 4], output: [a: 1, a: 2, a: 3, a: 4]}"),
            ["event 2 of the output is missing", '- {"a":2}'],
        )

    def test_whatever_a_case_does_not_expect_fails_it(self):
        for case, verdict in (
            ("rule: e_output('t'), input: {}, output: []", "event 1 of the target t was not expected"),
            ("rule: DROP, input: {}, targets: {t: {}}", "event 1 of the target t is missing"),
            ("rule: KEEP, input: {}, failures: x", "failure 1 is missing"),
            ("rule: KEEP, input: '{', output: []", "failure 1 was not expected"),
            ("rule: KEEP, input: '{', failures: xyz", "failure 1 differs"),
            ("rule: KEP, input: {}, output: {}", "the rule was refused"),
            ("rule: KEEP, refusal: x", "the rule was not refused"),
            ("rule: KEP, refusal: xyz", "the refusal differs"),
            ("rule: DROP; KEEP, warnings: []", "warning 1 was not expected"),
            ("""rule: KEEP, input: {a: 1}, output: '{"a":"1"}'""", "event 1 of the output differs as JSON"),
        ):
            self.assertRegex(self.failure_of(f"- {{{case}}}")[0], "^" + verdict)

    def test_files_are_found_beside_the_cases(self):
        (self.folder / "in").mkdir()
        self.write("in/rule.lx", 'e_set("a", res_file("a"), "b", res_file("s3://b/k", decompress="gzip"))')
        self.write("in/a", "local")
        self.write("in/b.gz", gzip.compress(b"remote"))
        self.write("in/before", "{}\r\n")
        self.write("in/after", '{"a":"local","b":"remote"}\r\n')
        self.write(
            "in/cases.yaml",
            "\ufeffrule_file: rule.lx\r\ninput_file: before\r\n"
            "resources: [{function: res_file, where: {path: 's3://b/k'}, content_file: b.gz}]\r\n"
            "cases: [{name: first, output_file: after}, {name: second, output: []}]\r\n",
        )
        done = self.lx("test", "in/cases.yaml", "--only", "fir", "--verbose")
        self.assertEqual(done.stdout, b"ok in/cases.yaml:4: first\n1 passed, 0 failed\n")
        self.assertIn(b"no case", self.lx("test", "in/cases.yaml", "--only", "third", status=2).stderr)

    def test_a_mistake_has_its_line(self):
        for case, mistake in (
            ("- rule: KEEP\n  ouput: []", "3:3: .*did you mean output"),
            ("- rule: KEEP\n  rule: DROP", "3:3: .*twice"),
            ("- rule: KEEP\n  rule_file: cases.yaml", "3:3: .*not both"),
            ("- rule_file: absent.lx", "2:3: .*cannot read absent.lx"),
            ("- {input: {}, output: {}}", "2:3: .*no `rule`"),
            ("- {rule: KEEP, output: []}", "2:3: .*no `input`"),
            ("- {rule: KEEP, input: {}}", "2:3: .*expects nothing"),
            ("- {rule: KEEP, refusal: x, output: {}}", "2:3: .*gives no events"),
            ("- rule: KEEP\n  input: [{}, x]", "3:15: .*an event is a mapping"),
            ("- rule: KEEP\n  output: |\n    {}\n    {oops", "3:3: .*line 2 of these events"),
            ("- now: soon", "2:3: .*expected a time"),
            ("- resources: [{function: res_fle, content: x}]", "2:15: .*did you mean res_file"),
            ("- resources: [{function: res_file, where: {pth: a}, content: x}]", "2:15: .*no parameter pth"),
            ("- resources: [{function: res_file}]", "2:15: .*content"),
            ('- rule: e_keep(e_search("a: b"))', "2:27: .*not valid YAML.*quote"),
            ("- input: &loop {a: *loop}", "2:.*too deeply"),
        ):
            self.write("cases.yaml", SOUND + case)
            self.write("sound.yaml", SOUND)
            done = self.lx("test", "cases.yaml", "sound.yaml", status=2)
            self.assertRegex(done.stderr.decode(), "^cases.yaml:" + mistake)
            self.assertEqual(done.stdout, b"1 passed, 0 failed; 1 file not run, for mistakes\n")

    def test_no_cases_is_no_success(self):
        for content in ("", "[]", "rule: KEEP"):
            self.write("cases.yaml", content)
            self.assertIn(b"no cases", self.lx("test", "cases.yaml", status=2).stderr)
        self.assertIn(b"absent.yaml: error: cannot be read", self.lx("test", "absent.yaml", status=2).stderr)
