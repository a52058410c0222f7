"""Steps that answer at once, in DBOS. Its database is put in WAL mode, where it is fastest."""

import asyncio
import sqlite3
from contextlib import closing

from dbos import DBOS

from timing import ANSWER, measure, require_durable

URL = "sqlite:///dbos.sqlite"


@DBOS.step()
def step() -> str:
    return ANSWER


@DBOS.step()
async def async_step() -> str:
    return ANSWER


@DBOS.workflow()
def chain(steps: int) -> int:
    return sum(step() == ANSWER for _ in range(steps))


@DBOS.workflow()
async def fan(steps: int) -> int:
    await async_step()
    answers = await asyncio.gather(*(async_step() for _ in range(steps)))
    await async_step()
    return answers.count(ANSWER)


with closing(sqlite3.connect("dbos.sqlite")) as database:
    database.execute("PRAGMA journal_mode = WAL")
dbos = DBOS(config={"name": "bench", "system_database_url": URL, "log_level": "ERROR"})
DBOS.launch()
with dbos._sys_db.engine.connect() as own:
    modes = (own.exec_driver_sql(f"PRAGMA {it}").scalar() for it in ("journal_mode", "synchronous"))
    require_durable(*modes)
with asyncio.Runner() as runner:
    measure(chain=chain, fan=lambda steps: runner.run(fan(steps)))
    DBOS.destroy()
