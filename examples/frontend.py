#!/usr/bin/env python3
"""A frontend that is not Rust. It knows only what `orrerix schema protocol` publishes.

It starts a task in the current folder, prints what happens and what the panes show, asks about
each request, and returns when the run has ended or is held.

    python3 frontend.py CLI "the task"
"""

import itertools
import json
import os
import socket
import subprocess
import sys
from collections import deque
from typing import Any

Json = dict[str, Any]


def orrerix(*arguments: str) -> Json:
    return json.loads(subprocess.check_output(["orrerix", *arguments]))


class Daemon:
    def __init__(self) -> None:
        schema = orrerix("schema", "protocol")
        connection = socket.socket(socket.AF_UNIX)
        connection.connect(orrerix("daemon", "start", "--json")["socket"])
        self.lines = connection.makefile("rw", encoding="utf-8")
        self.ids = itertools.count()
        self.pushes: deque[Json] = deque()
        self.call("hello", protocol=schema["x-protocol"])

    def read(self) -> Json:
        return json.loads(self.lines.readline() or sys.exit("the daemon has gone"))

    def call(self, method: str, **params: Any) -> Any:
        request = {"jsonrpc": "2.0", "id": next(self.ids), "method": method, "params": params}
        print(json.dumps(request), file=self.lines, flush=True)
        while "method" in (message := self.read()):
            self.pushes.append(message)
        return message["result"] if "result" in message else sys.exit(message["error"]["message"])

    def push(self) -> tuple[str, Json]:
        message = self.pushes.popleft() if self.pushes else self.read()
        return message["method"], message["params"]


def main(cli: str, task: str) -> int:
    daemon, env = Daemon(), list(os.environ.items())
    run = daemon.call("task.start", dir=os.getcwd(), env=env, task=task, options={"cli": cli})["run"]
    daemon.call("run.follow", run=run)
    watched: set[int] = set()
    asked: set[str] = set()
    while True:
        method, params = daemon.push()
        if method == "run.lost":
            sys.exit(params["message"])
        if method == "pane.screen":
            rows = ("".join(cells["text"] for cells in row) for row in params["screen"]["rows"])
            # Agents' words can hold escapes, which !r makes harmless.
            print(f"  {params['pane']} shows {[row for row in rows if row.strip()][-1:]!r}")
        if method != "run.update":
            continue
        for entry in params["entries"]:
            print(entry["fact"], entry.get("role", ""))
        if not (view := params["view"]):
            continue
        for pane in view["panes"]:
            if pane["pid"] and pane["pid"] not in watched:
                watched.add(pane["pid"])
                daemon.call("pane.watch", pane=pane["id"])
        for request in view["requests"]:
            if request["id"] not in asked:
                asked.add(request["id"])
                answer = "approve" if input(f"{request['text']!r} [y/N] ") == "y" else "reject"
                control = {"control": answer, "request": request["id"]}
                daemon.call("run.control", run=run, control=control, env=env)
        if view["ended_at"] or (view["hold"] and not view["requests"]):
            print(view["chip"])
            return 0 if view["state"] in ("approved", "done") else 3


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) == 3 else __doc__)
