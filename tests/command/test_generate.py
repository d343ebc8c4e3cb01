"""The manual page and the completions that lx writes from its option tables."""

import re
import subprocess

from harness import CommandTest

COMPLETE = """
source ./lx.bash
compopt() { :; }
COMP_WORDS=(lx "$@") COMP_CWORD=$#
_lx lx "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
echo "${COMPREPLY[*]}"
"""


class GenerateTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.write("lx.bash", self.printed("--generate", "bash"))

    def printed(self, *arguments):
        return self.lx(*arguments).stdout.decode()

    def offered(self, *words):
        command = ["bash", "-c", COMPLETE, "bash", *words]
        return subprocess.check_output(command, cwd=self.folder, text=True).split()

    def test_all_three_have_each_command_and_option_of_the_help(self):
        manual = self.printed("--generate", "man").replace("\\-", "-")
        zsh = self.printed("--generate", "zsh")
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?) +[A-Z]", self.printed("--help"), re.MULTILINE)
        self.assertIn("store put", commands)
        for command in commands:
            words = command.split()
            options = re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", self.printed(*words, "--help"), re.MULTILINE)
            self.assertIn(words[-1], self.offered(*words[:-1], ""))
            self.assertEqual(self.offered(*words, "--"), options)
            section = manual.split(f".SS lx {command} ")[1].split(".SS")[0]
            self.assertEqual(re.findall(r"\\fB(--[\w-]+)", section), options)
            branch = zsh.split(f"'{command} '*)")[1].split("'*:file:")[0]
            self.assertEqual(re.findall(r"^ +'\*?(--[\w-]+)", branch, re.MULTILINE), options)

    def test_bash_offers_no_option_as_a_value(self):
        self.assertEqual(self.offered("run", "rule.lx", "--target-"), ["--target-dir"])
        self.assertEqual(self.offered("run", "--param", "--"), [])

    def test_another_kind_is_refused(self):
        self.assertIn(b"man, bash and zsh", self.lx("--generate", "fish", status=2).stderr)
