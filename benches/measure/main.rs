//! Measures orrerix, and prints Markdown. Start it with `benches/run`, which installs the peers.
//!
//! `beside/` races it against its peers, and `scale/` times each feature on a small and a large
//! input. Both take their inputs from `input/`, and work the programs through `rig/`.

#![allow(clippy::print_stdout, reason = "the figures are what it is for")]

mod beside;
mod figure;
mod input;
mod machine;
mod rig;
mod scale;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// A name, and what measures and prints it.
type Part = (&'static str, fn() -> Result);

fn main() -> Result {
    let words: Vec<_> = std::env::args().skip(1).collect();
    let is_first = |word| words.first().is_some_and(|first| first == word);
    if is_first(rig::puppet::ARGUMENT) {
        return rig::agent::serve();
    }
    if is_first("--list") {
        beside::PARTS.iter().chain(scale::PARTS).for_each(|(name, _)| println!("{name}"));
        return Ok(());
    }
    if std::env::var_os(rig::PEERS).is_none() {
        println!("Start the measurements with benches/run.");
        return Ok(());
    }
    let choose = |parts: &'static [Part]| -> Vec<_> {
        let wanted = |name: &str| words.is_empty() || words.iter().any(|it| name.contains(it));
        parts.iter().filter(|(name, _)| wanted(name)).collect()
    };
    let (beside, scale) = (choose(beside::PARTS), choose(scale::PARTS));
    ensure(beside.len() + scale.len() > 0, "no part has such a name; --list shows them")?;
    println!("{}", machine::describe()?);
    if !beside.is_empty() {
        beside::print_heading();
    }
    for (name, measure) in beside.into_iter().chain(scale) {
        measure().map_err(|why| format!("{name}: {why}"))?;
    }
    Ok(())
}

/// No figure is printed for work that came out wrong.
fn ensure(holds: bool, otherwise: impl Into<String>) -> Result {
    if holds { Ok(()) } else { Err(otherwise.into().into()) }
}
