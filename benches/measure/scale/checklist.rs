//! A lead's checklist. Each write moves on to another item.

use orrerix_engine::{TaskDraft, TaskStatus, WriteTasks};
use serde_json::{Value, json};

use super::{Column, print_table};
use crate::Result;
use crate::figure::time;
use crate::input::Random;
use crate::input::source::small_repository;
use crate::rig::frontend::Frontend;
use crate::rig::puppet::Order;
use crate::rig::terminal::MARK;

pub(super) fn measure() -> Result {
    print_table("Items in a checklist", &[("5", 5), ("500", 500)], column)
}

fn column(items: usize, column: &mut Column) -> Result {
    let sandbox = small_repository()?;
    let mut lead = sandbox.start(&["run", "--describe", "Go"])?;
    lead.read_brief()?;
    let mut writes = 0;
    let mut next = || {
        writes += 1;
        checklist(items, writes % items)
    };
    column.repeat("MCP: `write_tasks`", || lead.time(&Order::mcp_call("write_tasks", &next())))?;
    column.repeat("MCP: `read_tasks`", || lead.time(&Order::mcp_call("read_tasks", &json!({}))))?;
    column.repeat("`tool write_tasks`", || {
        lead.time(&Order::run(&["tool", "write_tasks", "-"], next().to_string()))
    })?;
    column.commands(&sandbox, &["status"])?;
    let mut frontend = Frontend::connect(&sandbox)?;
    column.repeat("Socket: the run", || time(|| frontend.newest_run()))?;
    column.ui("UI: from its start to the checklist", &sandbox.orrerix(&["attach"]))
}

fn checklist(items: usize, current: usize) -> Value {
    let mut random = Random(6);
    let item = |at| TaskDraft {
        id: None,
        title: format!("{MARK} {at}: {}", random.words(12)),
        status: if at == current { TaskStatus::InProgress } else { TaskStatus::Pending },
        blocked_reason: None,
    };
    json!(WriteTasks { goal: None, tasks: (0..items).map(item).collect() })
}
