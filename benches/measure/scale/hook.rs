//! The hook that claude runs before each tool, as a whole process, by the size of the tool's input.

use serde_json::json;

use super::{Column, print_table};
use crate::Result;
use crate::input::source::{small_repository, text};
use crate::input::{Random, graph};

pub(super) fn measure() -> Result {
    print_table("A hook, by the text in the call", &[("100 bytes", 100), ("50 KB", 50_000)], column)
}

fn column(bytes: usize, column: &mut Column) -> Result {
    let (sandbox, text) = (small_repository()?, text(&mut Random(5), bytes));
    let mut worker = sandbox.start(&["run", "Go", "--cli", "claude"])?;
    let write = json!({ "file_path": worker.is.dir.join("new.rs"), "content": text });
    column.repeat("Writing a file", || worker.gate("Write", &write))?;
    let document = json!({ "command": format!("cat > new.rs <<'END'\n{text}END") });
    column.repeat("A command with a here-document", || worker.gate("Bash", &document))?;
    let line = "grep -rn login src | sort > found.txt\n";
    let script = json!({ "command": line.repeat(bytes / line.len()) });
    column.repeat("A script of many commands", || worker.gate("Bash", &script))?;

    let file = graph::Graph::chain(1).save(&sandbox)?;
    let mut step = sandbox.start(&["workflow", "run", file, "--cli", "claude"])?;
    let search = json!({ "command": format!("grep -rF '{text}' .") });
    column.repeat("A command in a workflow's step", || step.gate("Bash", &search))
}
