import shlex
import sys

import pytest

from unghost.errors import EXTRAS, Unavailable, require


@pytest.mark.parametrize("extra", EXTRAS)
def test_a_missing_extra_is_named_with_a_command_for_this_environment(extra, monkeypatch):
    monkeypatch.setitem(EXTRAS, extra, ("no_such_module",))
    with pytest.raises(Unavailable, match=f"This needs the {extra} extra: ") as raised:
        require(extra, "This")
    command = shlex.split(str(raised.value).partition(": ")[2])
    assert command == [sys.executable, "-m", "pip", "install", f"unghost[{extra}]"]
