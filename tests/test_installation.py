import shlex
import subprocess

import pytest

from ikki import IkkiError
from ikki.installation import install_command, need_extra


def test_a_missing_extra_gives_a_command_that_runs_outside_the_checkout(tmp_path):
    with pytest.raises(IkkiError, match="serving needs ikki's serve extra") as raised:
        need_extra("serve", "serving", "json", "no_such_module")
    command = shlex.split(str(raised.value).partition("Run: ")[2])
    assert any(word.startswith("uvicorn") for word in command)
    assert not any(word.startswith(("ikki", ".", "torch")) for word in command[1:])
    done = subprocess.run([*command, "--no-index", "--dry-run"], cwd=tmp_path, capture_output=True, text=True)
    assert "already satisfied: uvicorn" in done.stdout, done.stderr


def test_the_command_keeps_a_platforms_marker(monkeypatch):
    requirements = ["a>=1; extra == 'serve'", "b; (os_name != 'nt') and extra == 'serve'", "c; extra == 'ja'"]
    monkeypatch.setattr("importlib.metadata.requires", lambda _: requirements)
    assert shlex.split(install_command("serve"))[4:] == ["a>=1", "b; (os_name != 'nt')"]
