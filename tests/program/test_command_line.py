"""The commands, options and exit statuses of the weft program."""
import json
import re
import signal
import subprocess
import unittest

from support import BUILD, ProgramTest

SUM = "print(sum(arange(10)))"


class Scripts(ProgramTest):
    def test_code_a_file_and_the_input_all_run(self):
        for done in self.weft("-c", SUM), self.weft("run", self.write("sum.weft", SUM)), self.weft(stdin=SUM):
            self.assertEqual((done.stdout, done.stderr), ("45\n", ""))

    def test_only_the_prompt_shows_bare_values(self):
        self.assertEqual(self.weft(stdin="1 + 1\n").stdout, "")
        self.assertEqual(self.weft("repl", stdin="1 + 1\nfor i in range(2):\n  i").stdout, "2\n0\n1\n")

    def test_a_script_gets_what_is_not_an_option_of_weft(self):
        self.write("a.weft", "print(argv)")
        for arguments, argv in [
            (["run", "a.weft"], ["a.weft"]),
            (["run", "a.weft", "-3", "two words", "--help", "-c"], ["a.weft", "-3", "two words", "--help", "-c"]),
            (["--threads", "1", "run", "--isa=native", "a.weft", "x", "--device", "cpu", "y"], ["a.weft", "x", "y"]),
            (["run", "a.weft", "--", "--threads", "many"], ["a.weft", "--threads", "many"]),
            (["-c", "print(argv)", "info"], ["-c", "info"]),
        ]:
            self.assertEqual(self.weft(*arguments).stdout, f"{argv}\n")

    def test_an_error_gives_its_place_and_keeps_the_output_before_it(self):
        done = self.weft("run", self.write("bad.weft", "print(1)\ny = 2 + missing\n"), status=1)
        self.assertEqual(done.stdout, "1\n")
        place, line, caret = done.stderr.splitlines()
        self.assertRegex(place, r"^bad.weft:2:9: .*missing")
        self.assertEqual(caret.index("^"), line.index("missing"))
        self.assertIn("absent.npy", self.weft("-c", "load('absent.npy')", status=1).stderr)

    def test_a_schedule_is_forced_or_refused(self):
        code = "print(explain(lambda x: x + 1, zeros(99)))"
        self.assertIn("2 x 2 lanes", self.weft("--schedule", "lanes=2,unroll=2", "-c", code).stdout)
        self.assertIn("not a power of two", self.weft("--schedule=lanes=3", "-c", code, status=1).stderr)
        self.assertIn('--schedule: "wide" is not', self.weft("--schedule", "wide=1", "-c", code, status=2).stderr)

    def test_later_runs_find_what_tuning_stored(self):
        self.write("a.weft", "f = lambda x: x + 1\nx = ones(99)\ny = f(x)\nprint(y[0])\nprint(explain(f, x))")
        tuning = self.weft("tune", "a.weft")
        self.assertTrue(tuning.stdout.startswith("2.0\n"))
        winner = re.search(r"^add f64\(99,\): (the default is best|(\S+) is [\d.]+ times as fast)$", tuning.stderr, re.M)
        self.assertEqual(self.weft("run", "a.weft").stdout, tuning.stdout)
        self.assertEqual(re.findall(r"chosen +(\S+)", tuning.stdout), [winner[2]] if winner[2] else [])

    def test_exit_gives_the_status(self):
        for command in [], ["repl"]:
            self.assertEqual(self.weft(*command, stdin="print(1)\nexit(3)\nprint(2)\n", status=3).stdout, "1\n")

    def test_output_that_cannot_be_written_is_an_error(self):
        with open("/dev/full", "w") as full:
            for arguments in ["-c", "print(1)"], ["-c", "while True: print(1)"], ["info"]:
                self.assertIn("No space left", self.weft(*arguments, stdout=full, status=1).stderr)

    def test_an_endless_script_is_refused(self):
        self.assertIn("longer than 64 MiB", self.weft("run", "/dev/zero", status=1).stderr)

    def test_an_interrupt_says_where_and_ends_by_the_signal(self):
        with subprocess.Popen([BUILD / "bin/weft", "-c", "print('.' * 99999)\nwhile True: pass"], env=self.environment,
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE, bufsize=0,
                              preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)) as process:
            first = process.stdout.read(1)
            process.send_signal(signal.SIGINT)
            rest, errors = process.communicate(timeout=60)
        self.assertEqual(process.returncode, -signal.SIGINT)
        self.assertEqual(len(first + rest), 100000)
        self.assertRegex(errors, rb"^<string>:\d+:\d+: .*nterrupt")


class Options(ProgramTest):
    def test_a_wrong_command_line_has_status_2(self):
        self.write("a.weft", SUM)
        for arguments, message in [
            ("--colour", "no option '--colour'"),
            ("walk", "no command 'walk'"),
            ("a.weft", "weft run a.weft"),
            ("run", "run needs a file"),
            ("run absent.weft", "absent.weft: No such file"),
            ("run .", "Is a directory"),
            ("run -c 1", "-c cannot follow 'run'"),
            ("-c", "-c needs a value"),
            ("info more", "info takes no argument"),
            ("cache", "stats or clear"),
            ("cache clear all", "stats or clear"),
            ("info --threads", "--threads needs a value"),
            ("info --cache-dir=", "--cache-dir needs a value"),
            ("info --threads 0", '--threads: "0" is not a number from 1'),
            ("info --device cuda:x", '--device: "cuda:x" is not cpu, cuda or cuda:N'),
            ("info --accuracy best", '--accuracy: "best" is not precise, standard or fast'),
            ("info --isa mmx", '--isa: "mmx" is not native'),
        ]:
            done = self.weft(*arguments.split(), status=2)
            self.assertIn(message, done.stderr)
            self.assertEqual(done.stdout, "")
        self.assertIn('WEFT_THREADS: "many"', self.weft("info", WEFT_THREADS="many", status=2).stderr)

    def test_an_option_wins_over_its_variable(self):
        variables = dict(WEFT_THREADS="3", WEFT_ACCURACY="fast", WEFT_CACHE_DIR="/named")
        self.assertRegex(self.weft("info", **variables).stdout, r"(?s)threads +3\n.*accuracy +fast\n.*cache +/named\n")
        done = self.weft("--threads=5", "info", "--accuracy", "precise", "--cache-dir", "off", **variables)
        self.assertRegex(done.stdout, r"(?s)threads +5\n.*accuracy +precise\n.*cache +off\n")

    def test_the_instruction_set_reaches_the_code(self):
        if "neon" in self.weft("info").stdout:
            self.skipTest("not x86-64")
        code = self.weft("--isa", "sse2", "-c", "print(source(lambda x: x + 1, zeros(999), target='asm'))").stdout
        self.assertIn("\taddpd", code)
        self.assertIn("does not have neon", self.weft("info", "--isa", "neon", status=2).stderr)

    def test_a_missing_gpu_is_an_error_and_never_a_run_on_the_cpu(self):
        for done in (self.weft("--device", "cuda:99", "-c", SUM, status=1),
                     self.weft("-c", SUM, WEFT_DEVICE="cuda:99", status=1)):
            self.assertRegex(done.stderr, "^weft: cuda: ")
            self.assertEqual(done.stdout, "")

    def test_help_version_and_info(self):
        self.assertRegex(self.weft("--help").stdout, "^usage: weft")
        self.assertRegex(self.weft("--version").stdout, r"^weft \d+\.\d+\.\d+\n$")
        self.assertRegex(self.weft("info").stdout, r"(?s)^weft .*CPU .*BLAS .*(GPU 0 +\S|GPUs +none; cuda: )")


class Cache(ProgramTest):
    def counts(self, *arguments, **options):
        return json.loads(self.weft("--stats", *arguments, **options).stderr.splitlines()[-1])

    def test_stats_follow_the_cache_as_it_is_filled_and_cleared(self):
        self.assertIn("0 kernels, 0 bytes", self.weft("cache", "stats").stdout)
        cold = self.counts("-c", SUM)
        self.assertGreater(cold.pop("compile_ms"), 0)
        self.assertEqual(cold, dict(compiled=1, disk_hits=0, launches=1, library_calls=0))
        self.assertEqual(self.counts("-c", SUM), cold | dict(compiled=0, disk_hits=1, compile_ms=0))

        notes = self.write(".cache/weft/notes.txt", "mine")
        self.assertRegex(self.weft("cache", "stats").stdout, r"/.cache/weft\nholds +1 kernel, \d{3,} bytes")
        self.assertRegex(self.weft("cache", "clear").stdout, "removed +1 kernel")
        self.assertEqual(list((self.home / ".cache/weft").iterdir()), [self.home / notes])
        self.assertEqual(self.counts("-c", SUM)["compiled"], 1)

    def test_info_says_why_the_cache_is_off_and_gives_the_limits(self):
        self.assertNotIn("the cache is", self.weft("info").stdout)
        (self.home / "shared").mkdir()
        (self.home / "shared").chmod(0o777)
        shown = self.weft("info", "--cache-dir", "shared", WEFT_CACHE_LIMIT="1G", WEFT_POOL_LIMIT="0").stdout
        self.assertRegex(shown, r"the cache is off, because \S+/shared can be written by anyone\n")
        self.assertRegex(shown, r"limits +1024 MiB on disk, 4096 kernels in memory, 0 bytes of freed memory\n")

    def test_a_cache_that_is_warmed_for_one_instruction_set_is_only_read(self):
        fleet = "--cache-dir", "kernels", "--isa", "sse2", "-c", SUM
        self.assertEqual(self.counts(*fleet)["compiled"], 1)
        subprocess.run(["chmod", "-R", "a+rX,a-w", self.home / "kernels"], check=True)
        self.addCleanup((self.home / "kernels").chmod, 0o700)
        self.assertEqual(self.counts(*fleet)["compiled"], 0)

    def test_stats_come_after_an_error_too(self):
        self.assertEqual(self.counts("-c", SUM + "\nassert False", status=1)["launches"], 1)


if __name__ == "__main__":
    unittest.main()
