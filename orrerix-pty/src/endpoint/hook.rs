//! The processes that a CLI runs as hooks. One runs for every tool call, so they use no runtime.

use std::io::{self, Write};
use std::time::Duration;

use orrerix_engine::Verdict;

use super::{Request, ask, read_input};
use crate::cli::{RETURNED, builtin};

/// How long a CLI may be held up by a hook that only tells.
const TELL_WITHIN: Duration = Duration::from_secs(10);

/// Tells the host of an event. It never fails, since a CLI would show that or stop.
pub(crate) fn hook(event: &str) -> u8 {
    // What a tool has returned is of no interest, and can be of any size.
    let payload = if event == RETURNED { None } else { read_input().ok() }.unwrap_or_default();
    let _ = io::copy(&mut io::stdin(), &mut io::sink());
    let request = Request::Hook { event: event.to_owned(), payload };
    let _ = print(&ask::<String>(request, Some(TELL_WITHIN)).unwrap_or_default());
    0
}

/// Asks whether a tool may run. Whatever goes wrong, the answer is no.
pub(crate) fn gate(cli: &str, wait: Duration, event: &str) -> u8 {
    let Some(cli) = builtin(cli) else { return 2 };
    let verdict = read_input()
        .map_err(|why| why.to_string())
        .and_then(|payload| ask(Request::Gate { event: event.to_owned(), payload }, Some(wait)))
        .unwrap_or_else(|why| Verdict::Deny(format!("This call was not run: {why}.")));
    print(&(cli.ruling)(&verdict)).map_or(2, |()| 0)
}

/// Waits for the next text for the agent, and prints it.
pub(crate) fn listen() -> u8 {
    u8::from(!ask::<String>(Request::Listen, None).is_ok_and(|text| print(&text).is_ok()))
}

fn print(text: &str) -> io::Result<()> {
    let mut out = io::stdout().lock();
    out.write_all(text.as_bytes())?;
    out.flush()
}
