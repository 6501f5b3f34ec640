"""Options are checked at run time, and their keywords match them."""

import subprocess
import sys
from typing import get_type_hints

import numpy as np
import pytest

import unghost
from unghost import InputError, options
from unghost.options import keywords, serving


@pytest.mark.parametrize("command", ["Grade", "Compare", "Check", "Audit", "Fit", "Sample", "Run", "Live", "Serve"])
def test_every_option_is_a_typed_keyword(command):
    typed = getattr(serving if command == "Serve" else keywords, f"{command}Keywords")
    names = set(options.flattened(getattr(options, f"{command}Options")()))
    assert set(get_type_hints(typed)) == names - ({"questions"} if command == "Run" else set())


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"holm": "no"}, "--holm must be a valid boolean"),
        ({"k": 2.5}, "-k must be a valid integer"),
        ({"tau": 7}, "--tau must be less than or equal to 1"),
        ({"protocl": "paper"}, "Did you mean 'protocol'"),
        ({"score": np.zeros(203)}, "not the values themselves"),
    ],
)
def test_a_bad_keyword_is_named(given, message):
    with pytest.raises(InputError, match=message):
        unghost.audit("example", **given)


def test_a_numpy_number_is_a_number():
    assert options.configured(options.AuditOptions, {"k": np.int64(2)}).check.grade.source.k == 2


def test_help_shows_the_main_options_first(cli):
    _, out, _ = cli("check", "--help")
    assert out.index("--documents") < out.index("--html") < out.index("--tau") < out.index("--concurrency")


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "unghost", "audit", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not {line.split("|")[-1].strip() for line in imports.splitlines()} & {"numpy", "pydantic"}
