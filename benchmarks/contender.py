"""A contender is a process of its own, so that no library shares a thread pool or an allocator with another.

It reads one request a line, and answers each with one line. Arrays pass through files in its working folder.

    load WORKLOAD SIZE   read input0.npy, input1.npy, ... and get ready, but compile nothing; or answer "absent".
                         A limit of the machine answers with the bytes or the operations in one call
    save_results STEM    make one call, and write STEM0.npy, STEM1.npy, ...
    time CALLS           answer with the seconds that CALLS calls take
    time_warm CALLS      likewise, after one call to wake the threads
    version              answer with the library's name and version

One that is not C++ finds the workload in workload.py, a script that reads `inputs` and sets `workload` and `arguments`.
A drawn workload is also in formula.txt, as one expression in `a`, `b`, `c`, ...
"""

import math
import os
import signal
import subprocess

BATCH_SECONDS = 0.02

# NumPy has no bf16, so the files hold its raw bytes.
BF16 = "V2"


class Contender:
    """The process is stopped between requests, because idle thread pools spin, and would slow whoever is next."""

    def __init__(self, name, command, folder, environment):
        self.name = name
        self.process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, text=True, bufsize=1,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()

    def ask(self, *request):
        self.process.send_signal(signal.SIGCONT)
        try:
            print(*request, file=self.process.stdin)
            reply = self.process.stdout.readline()
        except BrokenPipeError:
            reply = ""
        if not reply:
            raise RuntimeError(f"{self.name} ended with status {self.process.wait()} at '{' '.join(map(str, request))}'")
        self.process.send_signal(signal.SIGSTOP)
        return reply.strip()

    def seconds_per_call(self, calls):
        return float(self.ask("time_warm", calls)) / calls

    def calls_per_batch(self):
        """Enough calls to outlast the clock's grain and the cost of waking up."""
        calls = 1
        while (seconds := self.seconds_per_call(calls)) * calls < BATCH_SECONDS / 2:
            calls = math.ceil(BATCH_SECONDS / seconds)
        return calls
