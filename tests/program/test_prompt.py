"""The prompt, typed at through a pseudo-terminal."""
import fcntl
import os
import pty
import re
import select
import signal
import struct
import subprocess
import termios
import time
import unittest

from support import BUILD, ProgramTest

CTRL_A, CTRL_C, CTRL_D, CTRL_R, CTRL_U = "\x01", "\x03", "\x04", "\x12", "\x15"
UP, LEFT, DELETE = "\x1b[A", "\x1b[D", "\x1b[3~"


def take_terminal():
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class Terminal:
    def __init__(self, test):
        self.master, self.slave = pty.openpty()
        fcntl.ioctl(self.slave, termios.TIOCSWINSZ, struct.pack("4H", 24, 120, 0, 0))
        self.first_modes = termios.tcgetattr(self.slave)
        self.process = subprocess.Popen([BUILD / "bin/weft"], stdin=self.slave, stdout=self.slave, stderr=self.slave,
                                        cwd=test.home, env=test.environment, start_new_session=True,
                                        preexec_fn=take_terminal)
        test.addCleanup(self.close)
        self.unread = b""
        self.banner = self.until_prompt()

    def close(self):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def until(self, pattern):
        """What the screen got before the next match."""
        while not (match := re.search(pattern.encode(), self.unread)):
            assert select.select([self.master], [], [], 30)[0], f"waited for {pattern!r}, and got {self.unread!r}"
            self.unread += os.read(self.master, 1 << 16)
        before, self.unread = self.unread[:match.start()], self.unread[match.end():]
        return before.decode().replace("\r", "")

    def until_prompt(self, prompt=">>> "):
        shown = self.until("\n" + re.escape(prompt))
        self.wait_for_editing(True)
        return shown

    def wait_for_editing(self, wanted):
        """The editor turns off the terminal's own handling of lines while it reads one."""
        deadline = time.monotonic() + 30
        while bool(termios.tcgetattr(self.slave)[3] & termios.ICANON) == wanted:
            assert time.monotonic() < deadline, "the terminal's mode did not change"
            time.sleep(0.002)

    def enter(self, keys, prompt=">>> "):
        """What is shown between the echo of the line and the next prompt."""
        self.type(keys + "\r")
        return self.until_prompt(prompt).partition("\n")[2]

    def status(self):
        return self.process.wait(30)


class Prompt(ProgramTest):
    def setUp(self):
        super().setUp()
        self.terminal = Terminal(self)
        self.enter = self.terminal.enter

    def test_values_show_as_in_numpy(self):
        self.assertEqual(self.enter("x = arange(2000, dtype=float32) / 4"), "")
        self.assertEqual(self.enter("x[:3]"), "array([0.  , 0.25, 0.5 ], dtype=float32)")
        self.assertEqual(self.enter("arange(2000)"), "array([   0,    1,    2, ..., 1997, 1998, 1999], shape=(2000,))")
        self.assertEqual(self.enter("'größe'"), "'größe'")
        self.assertEqual(self.enter("len(_)"), "5")

    def test_a_block_ends_at_a_blank_line_and_tab_indents(self):
        self.enter("def twice(x):", "... ")
        self.enter("\treturn (x +", "... ")
        self.enter("x)", "... ")
        self.enter("")
        self.assertEqual(self.enter("twice(21)"), "42")

    def test_pasted_lines_all_run(self):
        self.terminal.type("total = 0\rfor i in range(5):\r    total += i\r\rprint(total * 111)\r")
        self.terminal.until("1110")

    def test_an_error_keeps_the_variables(self):
        self.enter("x = ones(3)")
        self.assertRegex(self.enter("x + ones(4)"), r"^<stdin>:1:\d+: .*\(3,\) and \(4,\)")
        self.assertRegex(self.enter("x +* 2"), r"^<stdin>:1:4: ")
        self.assertEqual(self.enter("x"), "array([1., 1., 1.])")

    def test_ctrl_c_stops_a_loop_and_keeps_the_variables(self):
        for _ in range(3):
            self.enter("count = 0")
            self.enter("while True:", "... ")
            self.enter("    count += 1", "... ")
            self.enter("    if count == 7: print(count * 111)", "... ")
            self.terminal.type("\r")
            self.terminal.until("777")
            self.terminal.type(CTRL_C)
            self.assertRegex(self.terminal.until_prompt(), "nterrupt")
            self.assertEqual(self.enter("count >= 7"), "True")

    def test_ctrl_c_drops_the_line_and_the_block(self):
        self.enter("x = 1")
        self.enter("if True:", "... ")
        self.enter("    x = 2", "... ")
        self.terminal.type("    x = 3" + CTRL_C)
        self.terminal.until_prompt()
        self.assertEqual(self.enter("x"), "1")

    def test_a_third_ctrl_c_quits_a_kernel_that_would_not_end(self):
        self.terminal.type("print(6 * 111); sum(sin(arange(1e14)))\r")
        self.terminal.until("666")
        while self.terminal.process.poll() is None:
            time.sleep(0.3)
            self.terminal.type(CTRL_C)
        self.terminal.until("waiting for a kernel")
        self.assertEqual(self.terminal.status(), -signal.SIGINT)

    def test_lines_can_be_edited(self):
        self.assertEqual(self.enter("junk" + CTRL_U + "2 + 93" + LEFT * 2 + DELETE + CTRL_A + "1"), "15")

    def test_tab_completes_variables_functions_and_attributes(self):
        self.enter("temperature = zeros((2, 5))")
        self.assertEqual(self.enter("tempe\t.sha\t"), "(2, 5)")
        self.assertEqual(self.enter("int(count_non\t(tempe\t + 1))"), "10")
        self.terminal.type("argm\t")
        self.terminal.until("argmax +argmin")
        self.terminal.until(">>> argm")

    def test_explain_shows_as_lines(self):
        self.assertRegex(self.enter("explain(lambda x: x + 1, ones(3))"), "^1 kernel on the CPU.*\n\n1. kernel\n")

    def test_help(self):
        self.assertIn("help()", self.terminal.banner)
        self.assertIn("softmax", self.enter("help"))
        self.assertIn("keepdims", self.enter("help(sum)"))

    def test_history_is_private_and_shared_between_prompts(self):
        other = Terminal(self)
        self.enter("6 * 7")
        other.enter("'second one'")
        self.assertEqual(self.enter(UP), "42")
        self.enter("1 + 1")
        later = Terminal(self)
        self.assertEqual(later.enter(UP), "2")
        self.assertEqual(later.enter(CTRL_R + "second").splitlines()[-1], "'second one'")
        self.assertEqual((self.home / ".local/state/weft/history").stat().st_mode & 0o077, 0)

    def test_ctrl_d_ends_a_block_and_then_the_prompt(self):
        self.enter("if True: print(5 * 111)", "... ")
        self.terminal.type(CTRL_D)
        self.assertIn("555", self.terminal.until_prompt())
        self.terminal.type(CTRL_D)
        self.assertEqual(self.terminal.status(), 0)
        self.assertEqual(termios.tcgetattr(self.terminal.slave), self.terminal.first_modes)

    def test_exit_leaves(self):
        self.terminal.type("exit\r")
        self.assertEqual(self.terminal.status(), 0)

    def test_pictures_use_the_colours_of_the_terminal(self):
        self.assertIn("\x1b[", self.enter("imshow(eye(4))"))


if __name__ == "__main__":
    unittest.main()
