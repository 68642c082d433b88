"""What the tests of the weft program share: where things are, and a home of its own for each test."""
import os
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WEFT_TEST_BUILD", ROOT / "build"))
DEVICE = os.environ.get("WEFT_TEST_DEVICE", "cpu")
EMULATED = "WEFT_TEST_EMULATED" in os.environ
SKIPPED = 77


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
