"""Steps that answer at once, in LangGraph. The chain is one node in a loop, which is its fastest."""

import operator
import sqlite3
import uuid
from typing import Annotated, TypedDict

from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Send

from timing import measure, require_durable


class State(TypedDict, total=False):
    steps: int
    answered: Annotated[int, operator.add]


def step(_: State) -> State:
    return {"answered": 1}


def edge(_: State) -> State:
    return {}


def run(graph: CompiledStateGraph, steps: int) -> int:
    config = {"configurable": {"thread_id": uuid.uuid4().hex}, "recursion_limit": steps + 10}
    return graph.invoke({"steps": steps}, config, durability="sync")["answered"]


database = sqlite3.connect("langgraph.sqlite", check_same_thread=False)
saver = SqliteSaver(database)
saver.setup()
require_durable(*database.execute("SELECT * FROM pragma_journal_mode, pragma_synchronous").fetchone())

loop = StateGraph(State).add_node(step).add_edge(START, "step")
loop.add_conditional_edges("step", lambda it: "step" if it["answered"] < it["steps"] else END)
wide = StateGraph(State).add_node("first", edge).add_node(step).add_node("last", edge)
wide.add_edge(START, "first").add_edge("step", "last")
wide.add_conditional_edges("first", lambda it: [Send("step", {}) for _ in range(it["steps"])])
chain, fan = loop.compile(saver), wide.compile(saver)
measure(chain=lambda steps: run(chain, steps), fan=lambda steps: run(fan, steps))
