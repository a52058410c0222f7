//! orrerix beside its peers, with the same input and the same durability.

mod durable;
mod echo;
mod idle;
mod output;
mod start;
mod step;
mod transition;
mod workspace;

use crate::Part;
use crate::figure::{Figure, rounded};

pub(crate) const PARTS: &[Part] = &[
    ("beside/transition", transition::measure),
    ("beside/durable", durable::measure),
    ("beside/step", step::measure),
    ("beside/start", start::measure),
    ("beside/output", output::measure),
    ("beside/echo", echo::measure),
    ("beside/workspace", workspace::measure),
    ("beside/idle", idle::measure),
];

#[derive(Clone, Copy)]
enum Target {
    None,
    /// The least that the peer's figure over ours may be.
    Ratio(f64),
    AtMost(Figure),
}

pub(crate) fn print_heading() {
    println!(
        "\n| Work | orrerix | Peer | Its figure | Ratio | Target |\n|---|--:|---|--:|--:|---|"
    );
}

fn print_row(work: &str, ours: Figure, (peer, theirs): (&str, Figure), target: Target) {
    let ratio = theirs.amount() / ours.amount();
    let judged =
        |target: String, met| format!("{target}, {}", if met { "met" } else { "**missed**" });
    let target = match target {
        Target::None => String::new(),
        Target::Ratio(least) => judged(format!("{least}x"), ratio >= least),
        Target::AtMost(most) => judged(most.to_string(), ours <= most),
    };
    let ratio = if ratio.is_finite() { rounded(ratio) + "x" } else { String::new() };
    println!("| {work} | {ours} | {peer} | {theirs} | {ratio} | {target} |");
}
