//! Where a re-executed host turns into one of our helpers.

use std::ffi::OsString;
use std::time::Duration;

use crate::endpoint::{self, CREDENTIAL, ENTRY};
use crate::process;

/// Call this first in `main`. It returns at once, unless the process was started as a pane's
/// keeper, MCP server or hook, or as `report` or `tool` inside a pane. Then it does that job and
/// exits.
pub fn intercept() {
    let Some(first) = std::env::args_os().nth(1) else { return };
    let args = || std::env::args_os().skip(1).collect::<Vec<OsString>>();
    let code = if first == ENTRY {
        let args = args();
        helper(&args.iter().skip(1).map(|arg| arg.to_str().unwrap_or_default()).collect::<Vec<_>>())
    } else if (first == "report" || first == "tool") && std::env::var_os(CREDENTIAL).is_some() {
        endpoint::answer_code(&args())
    } else {
        return;
    };
    std::process::exit(code.into());
}

fn helper(args: &[&str]) -> u8 {
    match *args {
        ["hook", event] => endpoint::hook(event),
        ["gate", cli, millis, event] => {
            endpoint::gate(cli, Duration::from_millis(millis.parse().unwrap_or(1)), event)
        }
        ["listen"] => endpoint::listen(),
        ["mcp"] => endpoint::mcp(),
        ["keeper"] => process::keep(),
        // To a CLI that meant to run a gate, this is a denial.
        _ => 2,
    }
}
