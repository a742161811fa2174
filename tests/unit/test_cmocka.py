"""Runs each case of the C unit tests as a test of its own."""

import re
from pathlib import Path

import pytest
from harness import BUILD

CASES = [
    (source.stem, case)
    for source in sorted(Path(__file__).parent.glob("test_*.c"))
    for case in re.findall(r"(?m)^TEST\((\w+)\)", source.read_text())
]


@pytest.mark.parametrize("program, case", CASES)
def test_unit(contained, program, case):
    run = contained([BUILD / "tests/unit" / program, case], under=True)
    assert run.wait(timeout=600) == 0 and f"[       OK ] {case}" in run.lines
