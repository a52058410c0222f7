"""What the peers in Python share. Each is started as `PEER.py chain|fan STEPS`, in an empty folder."""

import json
import sys
import time
from collections.abc import Callable

ANSWER = "An answer."
WARM_UP_STEPS = 3
FULL = 2


def require_durable(journal_mode: str, synchronous: int) -> None:
    """Fails unless SQLite syncs each commit to a write-ahead log, as it does for orrerix."""
    if (journal_mode, synchronous) != ("wal", FULL):
        sys.exit(f"not comparable: journal_mode {journal_mode}, synchronous {synchronous}")


def measure(**shapes: Callable[[int], int]) -> None:
    """Prints the seconds of one run. A shape takes a number of steps, and gives how many answered."""
    run, steps = shapes[sys.argv[1]], int(sys.argv[2])
    run(WARM_UP_STEPS)
    wall, cpu = time.perf_counter(), time.process_time()
    answered = run(steps)
    wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
    if answered != steps:
        sys.exit(f"{answered} of {steps} steps answered")
    print(json.dumps({"wall": wall, "cpu": cpu}))
