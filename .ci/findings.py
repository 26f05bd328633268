"""How the checks on real data report."""

import sys
from collections.abc import Iterator

from gansignal import InputError

Findings = Iterator[tuple[bool, str]]


def report(*checks: Findings) -> None:
    """Print each finding, and end with status 1 if any is a fault. A refusal is one."""
    faults = 0
    for check in checks:
        try:
            findings = list(check)
        except InputError as error:
            findings = [(False, str(error))]
        for sound, what in findings:
            print("ok   " if sound else "FAULT", what, flush=True)
            faults += not sound
    sys.exit(1 if faults else 0)
