"""The pretend work: a chain of hashes, so a step that is skipped or done twice shows."""

import hashlib
import os
import time

STEPS = 4


def advance(state: str) -> str:
    return hashlib.sha256(state.encode()).hexdigest()[:16]


def step(state: str) -> str:
    time.sleep(float(os.environ.get("STEP_SECONDS", "0.5")))
    return advance(state)


def answer(text: str) -> str:
    for _ in range(STEPS):
        text = advance(text)
    return text
