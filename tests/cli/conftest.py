import json
import shlex
from typing import NamedTuple

import pytest

from tallybayes.cli import main


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=pytest.fail)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder. It must end well, unless `fails` is given."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, fails=False):
        with pytest.raises(SystemExit) as ending:
            main([*shlex.split(line), *map(str, more)])
        result = Run(ending.value.code, *capsys.readouterr())
        assert bool(result.status) == fails, result.err
        return result

    return run
