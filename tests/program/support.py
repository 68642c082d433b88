"""What the tests of the weft program share: where things are, and a home of its own for each test."""
import contextlib
import fcntl
import importlib.metadata
import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEFT_TEST_BUILD", ROOT / "build"))
DEVICE = os.environ.get("WEFT_TEST_DEVICE", "cpu")
EMULATED = "WEFT_TEST_EMULATED" in os.environ
SKIPPED = 77
NUMPY = "numpy>=2.3,<3"


def ensure_numpy():
    """Debian's NumPy is too old. Unless this Python has a recent one, the script starts again in an environment that is
    kept in the build folder."""
    with contextlib.suppress(importlib.metadata.PackageNotFoundError):
        if (2, 3) <= tuple(map(int, importlib.metadata.version("numpy").split(".")[:2])) < (3, 0):
            return
    python = BUILD / "numpy/bin/python"
    with open(BUILD / "numpy.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        steps = [] if (BUILD / "numpy/bin/pip").exists() else [[sys.executable, "-m", "venv", BUILD / "numpy"]]
        steps.append([python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", "--retries=1", NUMPY])
        if any(subprocess.run(step).returncode != 0 for step in steps):
            print(f"skipped, because {NUMPY} could not be installed")
            sys.exit(SKIPPED)
    os.execve(python, [python, "-B", *sys.argv], {name: os.environ[name] for name in os.environ.keys() - {"PYTHONPATH"}})


class ProgramTest(unittest.TestCase):
    """Each test runs in a new empty folder, which is also its HOME, and so starts with no cache and no history."""

    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.home = Path(folder.name)
        self.environment = {"HOME": folder.name, "TERM": "xterm"}
        self.environment |= {name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH") if name in os.environ}

    def start(self, program, *arguments, status=0, stdin="", stdout=subprocess.PIPE, **variables):
        """Runs one of the build's programs to its end, and checks its exit status."""
        done = subprocess.run([BUILD / "bin" / program, *map(str, arguments)], input=stdin, stdout=stdout,
                              stderr=subprocess.PIPE, encoding="utf-8", cwd=self.home, env=self.environment | variables)
        self.assertEqual(done.returncode, status, f"{arguments}\n{done.stdout}{done.stderr}")
        return done

    def weft(self, *arguments, **options):
        return self.start("weft", *arguments, **options)

    def write(self, name, text):
        (self.home / name).write_text(text, encoding="utf-8")
        return name
