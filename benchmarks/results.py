"""What a run measured, and the ratios that follow. It holds all that the tables and the chart need."""

import dataclasses
import json
import math
import statistics
from dataclasses import dataclass, field

INTERFACES = {"jit": "weft jit", "plain": "weft plain", "formula": "weft formula", "script": "weft script"}
PEERS = {"numpy": "NumPy", "torch": "PyTorch", "inductor": "torch.compile", "jax": "JAX", "cupy": "CuPy",
         "eigen": "Eigen"}
LIMITS = {"copy": "copy bandwidth", "peak": "peak arithmetic"}


def rounded(number):
    """As text, to about three figures."""
    return f"{number:,.{2 if number < 10 else 1 if number < 100 else 0}f}"


def geometric_mean(values):
    """Of those that are not NaN; NaN if there are none."""
    known = [value for value in values if not math.isnan(value)]
    return statistics.geometric_mean(known) if known else math.nan


@dataclass
class Row:
    workload: str
    seconds: dict[str, float]  # for each contender that ran it, the median call
    note: str = ""
    # For each limit, the bytes or operations in a call, and those that the machine did in a second, beside this row.
    work: dict[str, float] = field(default_factory=dict)
    rates: dict[str, float] = field(default_factory=dict)
    disagreements: list[str] = field(default_factory=list)

    def best_of(self, names):
        return min((name for name in names if name in self.seconds), key=self.seconds.get, default=None)

    def speedup(self, interface, peers):
        """Over the fastest of these peers; NaN if none has this workload."""
        return self.seconds.get(self.best_of(peers), math.nan) / self.seconds[interface]

    def share_of_limit(self, interface):
        """The limit that allows the least, and the share of it that weft reaches."""
        limit = max(self.rates, key=lambda name: self.work[name] / self.rates[name])
        return limit, self.work[limit] / self.rates[limit] / self.seconds[interface]


@dataclass
class Table:
    title: str
    interfaces: list[str]  # the first stands for weft where there is room for one
    peers: list[str]
    # At the tiny size the ratios are against the Python peers, and Eigen is compared by the difference in time.
    eigen_apart: bool = False
    shows_limits: bool = False
    unit: str = "µs"
    rows: list[Row] = field(default_factory=list)

    def rivals(self):
        """The peers that the ratios are against."""
        return [peer for peer in self.peers if not (peer == "eigen" and self.eigen_apart)]

    def best_rival(self):
        return "Python peer" if self.eigen_apart else "peer"

    def mean_speedup(self, interface, peers):
        return geometric_mean(row.speedup(interface, peers) for row in self.rows)


@dataclass
class Run:
    machine: str
    versions: list[str]
    method: str
    tables: list[Table] = field(default_factory=list)

    def save(self, path):
        path.write_text(json.dumps(dataclasses.asdict(self), indent=1, ensure_ascii=False) + "\n", encoding="utf-8")

    @staticmethod
    def load(path):
        run = json.loads(path.read_text(encoding="utf-8"))
        tables = [Table(**table | {"rows": [Row(**row) for row in table["rows"]]}) for table in run["tables"]]
        return Run(**run | {"tables": tables})
