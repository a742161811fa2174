"""A short seeded run of each libFuzzer target. FUZZ_SECONDS=300 makes it a long, unseeded one."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import EXAMPLES, TOP

HERE = Path(__file__).parent
SECONDS = os.environ.get("FUZZ_SECONDS")
NAMES = [TOP / "src/common/signal_name.c", TOP / "src/common/phrase.c"]
CONFIG = [*TOP.glob("src/config/*.c"), *NAMES, "-linih"]
MESSAGES = [TOP / "src/control/messages.c", *NAMES]
TARGETS = {
    "ini": [*CONFIG, TOP / "tests/support/loading.c", "-Wl,--wrap=malloc,--wrap=strdup"],
    "values": CONFIG,
    "command": CONFIG,
    "proc": [TOP / "src/system/proc_parse.c"],
    "sockets": [TOP / "src/system/socket_parse.c"],
    "json": [TOP / "src/log/escape.c", *NAMES, "-ljansson"],
    "request": MESSAGES,
    "notice": MESSAGES,
}


@pytest.mark.parametrize("target", TARGETS)
def test_fuzz(contained, tmp_path, target):
    if not shutil.which("clang"):
        pytest.skip("clang is not installed")
    subprocess.run(
        [
            "clang",
            "-std=c11",
            "-D_GNU_SOURCE",
            "-g",
            "-O1",
            f"-I{TOP}/src",
            "-fsanitize=fuzzer,address,undefined",
            "-fno-sanitize-recover=all",
            HERE / f"{target}.c",
            *TARGETS[target],
            "-o",
            tmp_path / "fuzzer",
        ],
        check=True,
    )
    (tmp_path / "corpus").mkdir()
    for sample in EXAMPLES.glob("*/lastcall.ini") if target == "ini" else []:
        shutil.copy(sample, tmp_path / "corpus" / sample.parent.name)
    length = [f"-max_total_time={SECONDS}"] if SECONDS else ["-seed=1", "-runs=30000"]
    run = contained(
        ["./fuzzer", *length, "-timeout=20", f"-dict={HERE}/words.dict", "corpus"], under=True
    )
    assert run.wait(leftovers=None, timeout=600 + int(SECONDS or 0)) == 0
    print(target, run.after("Done "))
