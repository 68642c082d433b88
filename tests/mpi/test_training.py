"""Runs the data-parallel example under mpirun, as a user would."""
import os
import re
import subprocess
import sys
import unittest
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "program"))
from support import BUILD, ProgramTest


class Training(ProgramTest):
    def train(self, ranks, *arguments, succeeds=True):
        command = [os.environ["MPIEXEC"], "-n", str(ranks), BUILD / "bin/data_parallel", *arguments]
        done = subprocess.run(command, cwd=self.home, env=os.environ | {"WEFT_CACHE_DIR": str(self.home / "cache")},
                              text=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        self.assertEqual(done.returncode == 0, succeeds, done.stdout)
        return done.stdout

    def test_any_number_of_ranks_learns_the_same(self):
        alone = None
        # Three ranks have unequal parts of a batch.
        for ranks in 1, 2, 3, 4:
            text = self.train(ranks)
            losses = [float(loss) for loss in re.findall(r"loss ([\d.]+)", text)]
            alone = alone or losses
            self.assertEqual(len(losses), 7, text)
            for loss, expected in zip(losses, alone):
                self.assertAlmostEqual(loss, expected, delta=2e-6, msg=text)
            self.assertGreaterEqual(float(re.search(r"([\d.]+)% of 360 held-out", text)[1]), 95)

    def test_a_missing_file_ends_every_rank(self):
        self.assertIn("nowhere.csv", self.train(2, "10", "nowhere.csv", succeeds=False))


if __name__ == "__main__":
    unittest.main()
