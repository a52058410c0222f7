#!/usr/bin/env python3
"""Measures how cost grows with each kind of input, at a usual size and at ten times that.

    python3 benches/growth.py target/release/orrerix [FACTOR [WORD]]

Each case has a new repository and a new daemon, and an agent that is a shell script. The time is the
CPU time of the commands, the daemon and all below it, and the least of three tries. The memory is
the largest peak of any one of them. FACTOR replaces ten, and WORD picks cases by name.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

ORRERIX = str(Path(sys.argv[1]).resolve())
AWAIT_BRIEF = r"stty raw -echo; printf '\e[?2004h'; read -rd '~'; head -c 1 >/dev/null; cat >/dev/null <&0 &"
HOOK = "orrerix --orrerix-entry hook"
WORDS = "Some words of a usual length, as in prose.\n"


class Machine:
    """A home, a repository and a daemon."""

    def __init__(self, top: Path) -> None:
        self.top, self.seconds, self.kib = top, 0.0, 0
        self.env = {"PATH": os.environ["PATH"], "HOME": str(top), "ORRERIX_HOME": str(top)}
        self.put("app/readme", "Hello\n")
        agents = (f"[cli.{name}]\ncommand = ['bash', '{top}/agent']\n" for name in ("own", "claude"))
        self.settings = "[notify]\ndesktop = false\n" + "".join(agents)
        self.put("config.toml", self.settings)
        git = "git init -q; git add .; git -c user.name=b -c user.email=b@example.com commit -qm Start"
        subprocess.run(["sh", "-ec", git], cwd=top / "app", env=self.env, check=True)
        self.daemon = self.start("daemon", "serve")
        while not (top / "data/daemon.sock").exists():
            time.sleep(0.005)

    def put(self, name: str, text: str, times: int = 1) -> Path:
        path = self.top / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("w") as file:
            file.writelines(text for _ in range(times))
        return path

    def start(self, *args: str, given: Path = Path(os.devnull)) -> subprocess.Popen[bytes]:
        with given.open() as stdin, (self.top / "output").open("a") as out:
            return subprocess.Popen(
                [ORRERIX, *args], cwd=self.top / "app", env=self.env, stdin=stdin, stdout=out, stderr=out
            )

    def account(self, process: subprocess.Popen[bytes]) -> None:
        _, process.returncode, used = os.wait4(process.pid, 0)
        if process.returncode != 0:
            raise RuntimeError((self.top / "output").read_text()[-2000:])
        self.seconds += used.ru_utime + used.ru_stime
        self.kib = max(self.kib, used.ru_maxrss)

    def orrerix(self, *args: str, given: Path = Path(os.devnull)) -> None:
        self.account(self.start(*args, given=given))

    def run(self, work: str, *options: str, task: int = 1, cli: str = "own", report: int = 1) -> None:
        """A run whose one agent does `work`, and reports. The sizes are in lines."""
        summary = self.put("summary", WORDS, report)
        change = "" if "--describe" in options else "touch new;"
        hooked = f"{HOOK} SessionStart <$T/hook; {AWAIT_BRIEF} {HOOK} UserPromptSubmit <$T/hook"
        opening = AWAIT_BRIEF if cli == "own" else hooked
        self.put("agent", f"set -e; T={self.top}; {opening}\n{work}\n{change} orrerix report done - <{summary}; sleep 60")
        steps = () if "--describe" in options else ("--no-review",)
        self.orrerix("run", "-", "--cli", cli, *steps, *options, given=self.put("task", WORDS, task))

    def as_claude(self, work: str, **payload: object) -> None:
        common = {"session_id": "s", "transcript_path": f"{self.top}/transcript", "prompt": "From orrerix:"}
        self.put("hook", json.dumps(common))
        self.put("call", json.dumps(common | payload))
        self.run(work, cli="claude")

    def gate(self, tool: str, **arguments: str) -> None:
        ask = "orrerix --orrerix-entry gate claude 60000 PreToolUse <$T/call | grep -q '\"allow\"'"
        self.as_claude(ask, tool_name=tool, tool_input=arguments)


def lines(kilobytes: int) -> int:
    return kilobytes * 1000 // len(WORDS)


def checklist(machine: Machine, items: int, calls: int) -> None:
    tasks = [{"title": f"Item {number}", "status": "completed"} for number in range(items)]
    machine.put("tasks", json.dumps({"tasks": tasks}))
    machine.run(f"for _ in $(seq {calls}); do orrerix tool write_tasks - <$T/tasks >/dev/null; done", "--describe")


def transcript(machine: Machine, megabytes: int) -> None:
    usage, content = {"input_tokens": 1, "output_tokens": 1}, [{"text": WORDS * 22}]
    with (machine.top / "transcript").open("w") as file:
        for number in range(megabytes * 1000):
            print(json.dumps({"message": {"id": f"m{number}", "usage": usage, "content": content}}), file=file)
    machine.as_claude("true")


def output(machine: Machine, megabytes: int, by_check: bool) -> None:
    show = f"cat {machine.put('log', WORDS, lines(megabytes * 1000))}"
    machine.run("true", "--check", show) if by_check else machine.run(show)


def change(machine: Machine, files: int, kilobytes: int) -> None:
    for number in range(files):
        machine.put(f"made/{number % 50}/{number}", f"{number:<{len(WORDS) - 1}}\n", lines(kilobytes))
    machine.run("mv $T/made .")
    machine.orrerix("diff")


def workflow(machine: Machine, steps: int, command: str) -> None:
    chain = [{"id": f"s{n}", "run": "true", "needs": [f"s{n - 1}"][:n]} for n in range(steps)]
    machine.orrerix("workflow", command, str(machine.put("flow.json", json.dumps({"steps": chain}))))


def profiles(machine: Machine, count: int) -> None:
    tables = (f"[agent.subagent_profiles.p{n}]\ninstructions = '{WORDS.strip()}'\n" for n in range(count))
    machine.put("config.toml", machine.settings + "".join(tables))
    machine.run("true", "--describe")


def frontends(machine: Machine, count: int) -> None:
    requests = [("hello", {"protocol": 1}), ("runs.watch", {})]
    with ExitStack() as stack:
        for _ in range(count):
            line = stack.enter_context(socket.socket(socket.AF_UNIX))
            line.connect(str(machine.top / "data/daemon.sock"))
            for method, params in requests:
                line.sendall(json.dumps({"jsonrpc": "2.0", "method": method, "params": params}).encode() + b"\n")
        machine.run("true")


CASES: list[tuple[str, int, Callable[[Machine, int], None]]] = [
    ("The smallest run", 0, lambda it, _: it.run("true")),
    ("A task and a report, in KB", 10, lambda it, n: it.run("true", task=lines(n), report=lines(n))),
    ("Items of a checklist, written 10 times", 10, lambda it, n: checklist(it, n, 10)),
    ("Tool calls", 50, lambda it, n: checklist(it, 3, n)),
    ("Shell commands in one call", 20, lambda it, n: it.gate("Bash", command="grep -n word a/b | head -5\n" * n)),
    ("A file in a hook, in KB", 200, lambda it, n: it.gate("Write", file_path="a", content=WORDS * lines(n))),
    ("A transcript, in MB", 5, transcript),
    ("An agent's output, in MB", 2, lambda it, n: output(it, n, False)),
    ("A check's output, in MB", 2, lambda it, n: output(it, n, True)),
    ("Changed files, with `diff`", 200, lambda it, n: change(it, n, 1)),
    ("One changed file, in KB, with `diff`", 1000, lambda it, n: change(it, 1, n)),
    ("Steps of a workflow that is checked", 40, lambda it, n: workflow(it, n, "check")),
    ("Command steps that are run", 20, lambda it, n: workflow(it, n, "run")),
    ("Profiles in the settings", 20, profiles),
    ("Frontends that watch a run and read nothing", 9, frontends),
]


def measure(case: Callable[[Machine, int], None], size: int) -> tuple[float, int]:
    machine = Machine(Path(tempfile.mkdtemp(prefix="orrerix-growth-")))
    try:
        case(machine, size)
    finally:
        machine.daemon.terminate()
        machine.account(machine.daemon)
        shutil.rmtree(machine.top)
    return machine.seconds, machine.kib


def main() -> None:
    factor = int(sys.argv[2]) if sys.argv[2:] else 10
    print(f"| Input | Usual | CPU | Memory | {factor} times: CPU | Memory |\n|---|---|---|---|---|---|")
    for name, usual, case in CASES:
        if "".join(sys.argv[3:]) in name:
            best = (min(measure(case, size) for _ in range(3)) for size in (usual, usual * factor))
            cells = (f"{seconds * 1000:.0f} ms | {kib / 1024:.0f} MiB" for seconds, kib in best)
            print(f"| {name} | {usual or ''} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
