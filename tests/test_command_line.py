import shlex
import sys

from tallybayes.command_line import shell_line

WORDS = ["色泽=青绿", "my file.csv", "income=<=50K", 'say "a"', "a b\\"]


def test_a_posix_shell_gets_the_words_back(monkeypatch):
    monkeypatch.setattr(sys, "platform", "linux")
    assert shlex.split(shell_line(WORDS)) == WORDS


def test_windows_gets_double_quotes_also_around_a_redirection(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    assert shell_line(WORDS) == r'色泽=青绿 "my file.csv" "income=<=50K" "say ""a""" "a b\\"'
