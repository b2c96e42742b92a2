"""Compiled kernels are kept on disk, and never outlive the source that they came from."""

import os
import shutil
import subprocess
import sys

import pytest

from tallybayes import compiled

CALLER = """
from package.compiled import kernel
from package.inner.callee import number

@kernel
def answer():
    return number()

print(answer(), sum(answer.stats.cache_hits.values()))
"""
CALLEE = """
from package.compiled import step

@step
def number():
    return {}
"""


@pytest.fixture
def package(tmp_path):
    root = tmp_path / "package"
    (root / "inner").mkdir(parents=True)
    shutil.copy(compiled.__file__, root)
    (root / "caller.py").write_text(CALLER)
    return root


def answer_and_cache_hits(package, number, **variables):
    (package / "inner/callee.py").write_text(CALLEE.format(number))
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"} | variables
    command = [sys.executable, "-B", "-c", "import package.caller"]
    printed = subprocess.check_output(command, cwd=package.parent, env=environment)
    return tuple(map(int, printed.split()))


def test_a_change_in_another_file_compiles_a_kernel_again(package):
    assert [answer_and_cache_hits(package, number) for number in (1, 1, 2)] == [(1, 0), (1, 1), (2, 0)]


@pytest.mark.skipif(sys.platform != "linux", reason="The user's cache folder is set as on Linux.")
def test_an_install_that_cannot_be_written(package, tmp_path):
    blocked = package / "__pycache__"
    blocked.touch()  # A file in the folder's place stops root too.
    elsewhere = {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    assert [answer_and_cache_hits(package, 1, **elsewhere) for _ in range(2)] == [(1, 0), (1, 1)]
    assert answer_and_cache_hits(package, 2, XDG_CACHE_HOME=str(blocked)) == (2, 0)
