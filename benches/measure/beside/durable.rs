//! Steps that answer at once, each synced to SQLite's write-ahead log before any that needs it
//! starts. Each round has a new database. Starting Python and building a graph are not timed.

use std::time::Duration;

use serde::Deserialize;

use super::{Target, print_row};
use crate::Result;
use crate::figure::{Figure, race};
use crate::input::graph::Graph;
use crate::rig::sandbox::{Finish, Sandbox};
use crate::rig::{library, peers};

const ROUNDS: usize = 7;

/// In seconds.
#[derive(Deserialize)]
struct Cost {
    wall: f64,
    cpu: f64,
}

pub(super) fn measure() -> Result {
    let [[wall, cpu], dbos, langgraph] = contest(&Graph::chain(1_000), "chain", 1_000)?;
    let (chain, chain_cpu) = ("A chain of 1,000 durable steps", "Its CPU time");
    print_row(chain, wall, ("DBOS", dbos[0]), Target::Ratio(2.5));
    print_row(chain, wall, ("LangGraph", langgraph[0]), Target::None);
    print_row(chain_cpu, cpu, ("DBOS", dbos[1]), Target::Ratio(5.0));
    print_row(chain_cpu, cpu, ("LangGraph", langgraph[1]), Target::None);
    let [[wall, _], dbos, langgraph] = contest(&Graph::fan(200), "fan", 200)?;
    let fan = "A fan of 200 durable steps";
    print_row(fan, wall, ("LangGraph", langgraph[0]), Target::Ratio(10.0));
    print_row(fan, wall, ("DBOS", dbos[0]), Target::None);
    Ok(())
}

/// The wall and CPU time of orrerix, DBOS and LangGraph.
fn contest(graph: &Graph, shape: &str, steps: usize) -> Result<[[Figure; 2]; 3]> {
    let mut ours = || library::run_workflow(graph).map(|it| [it.wall, it.cpu].map(Figure::Time));
    let peer = |script: &str| {
        let sandbox = Sandbox::new()?;
        let mut python = sandbox.python();
        let printed =
            python.arg(peers().join(script)).arg(shape).arg(steps.to_string()).finish()?;
        let Cost { wall, cpu } = serde_json::from_str(&printed)?;
        Ok([Duration::try_from_secs_f64(wall)?, Duration::try_from_secs_f64(cpu)?]
            .map(Figure::Time))
    };
    race(ROUNDS, [&mut ours, &mut || peer("dbos_steps.py"), &mut || peer("langgraph_steps.py")])
}
