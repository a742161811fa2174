"""Building and installing from the tarball and from a clone, and for another processor."""

import shutil
import subprocess

import pytest
from containers import one_at_a_time
from harness import DYNAMIC, STATIC, TOP, child

PAGES = [
    "lastcall.8",
    "lastcall.ini.5",
    "lastcall-drill.1",
    "lastcall-cloud-run.7",
    "lastcall-recipes.7",
    "lastcall-cost.7",
]


def shell(script, folder):
    result = subprocess.run(
        ["sh", "-ec", script], cwd=folder, capture_output=True, text=True, timeout=1500
    )
    assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
    return result.stdout


@pytest.fixture(scope="module")
def tarball(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    with one_at_a_time("dist"):
        shell(f"make -s dist && mv lastcall-*.tar.gz {folder}", TOP)
    return next(folder.iterdir())


def pages_of(source):
    return {page: (source / "man" / page).read_bytes() for page in PAGES}


def assert_installed(contained, prefix, pages):
    for program in "lastcall", "lastcall-static":
        run = contained([prefix / "bin" / program, *child("handle TERM say ready await")])
        run.said("ready")
        assert run.stop() == 0
    assert (
        contained([prefix / "bin/lastcall-drill", "--runs=1", "--verify=true", "true"]).wait() == 0
    )
    for page, source in pages.items():
        installed = (prefix / f"share/man/man{page[-1]}" / page).read_bytes()
        assert installed == source
        assert f"\n.Dt {page[:-2].upper()} {page[-1]}\n" in installed.decode()


def test_from_the_tarball(contained, tarball, tmp_path):
    shell(
        f"tar xf {tarball} --strip-components=1;"
        " ./configure -q --prefix=$PWD/prefix; make -sj2 install",
        tmp_path,
    )
    assert_installed(contained, tmp_path / "prefix", pages_of(TOP))
    assert shell(
        "cd examples/job; python3 -Bm common.manage --help; test -x ../../tests/run", tmp_path
    )


def test_distcheck(tarball, tmp_path):
    script = f"tar xf {tarball} --strip-components=1; ./configure -q; make -sj2 distcheck"
    assert "ready for distribution" in shell(script, tmp_path)


def test_from_a_clone_which_the_build_leaves_clean(contained, tmp_path):
    if not (TOP / ".git").exists():
        pytest.skip("this is not a git checkout")
    shell(
        f"git clone -q file://{TOP} clone; cd clone;"
        f" ./bootstrap --prefix={tmp_path}/prefix; make -s install",
        tmp_path,
    )
    assert shell("git status --porcelain", tmp_path / "clone") == ""
    pages = pages_of(tmp_path / "clone")
    shutil.rmtree(tmp_path / "clone")
    assert_installed(contained, tmp_path / "prefix", pages)


def test_the_static_file_for_aarch64_works_under_emulation(contained, tarball, tmp_path):
    for tool in "aarch64-linux-gnu-gcc", "qemu-aarch64", "apt-get":
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    shell(f"tar xf {tarball} --strip-components=1; tests/install/cross-aarch64", tmp_path)
    assert "AArch64" in shell("readelf -h lastcall-static", tmp_path)
    (tmp_path / "test.ini").write_text("[pre_stop]\ncommand = echo hook")
    run = contained(
        [
            "qemu-aarch64",
            "./lastcall-static",
            "-c",
            "test.ini",
            *child("{ handle TERM say ready await sleep 100 say saved } hang"),
        ]
    )
    run.said("ready")
    assert run.stop() == 143 and run.lines == ["ready", "hook", "got TERM", "saved"]
    assert contained(["qemu-aarch64", "./lastcall-static", "/no/such"]).wait() == 127


def test_the_programs_are_hardened():
    dynamic = shell(f"readelf -Wld --dyn-syms {DYNAMIC}", TOP)
    assert all(
        mark in dynamic for mark in ("GNU_RELRO", "BIND_NOW", "__stack_chk_fail", "printf_chk")
    )
    static = shell(f"readelf -Wl {STATIC}", TOP)
    assert "GNU_RELRO" in static and "INTERP" not in static and "RWE" not in static
