//! A step through the binary, beside one through takt: a chain of 101 less a chain of one, over 100.
//!
//! Each of our steps opens a pane, whose process reads its brief and runs `orrerix report`. takt's
//! mock provider answers from within takt.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;

use super::{Target, print_row};
use crate::figure::{Figure, race, timed};
use crate::input::graph::{Graph, step_id};
use crate::rig::frontend::Frontend;
use crate::rig::process::{Memory, memory};
use crate::rig::sandbox::Sandbox;
use crate::{Result, ensure};

const ROUNDS: usize = 5;
const MORE_STEPS: u16 = 100;

pub(super) fn measure() -> Result {
    let [ours, takt] = race(ROUNDS, [&mut || per_step(orrerix), &mut || per_step(takt)])?;
    print_row("A step in a real pane", ours[0], ("takt", takt[0]), Target::Ratio(10.0));
    print_row("Peak memory meanwhile", ours[1], ("takt", takt[1]), Target::Ratio(5.0));
    print_row("The same without mapped files", ours[2], ("takt", takt[2]), Target::None);
    Ok(())
}

fn per_step(chain: fn(&Sandbox, usize) -> Result<(Duration, Memory)>) -> Result<[Figure; 3]> {
    let (short, _) = chain(&Sandbox::new()?, 1)?;
    let (long, Memory { peak, own }) = chain(&Sandbox::new()?, usize::from(MORE_STEPS) + 1)?;
    let step = long.saturating_sub(short) / MORE_STEPS.into();
    Ok([Figure::Time(step), Figure::Bytes(peak), Figure::Bytes(own)])
}

fn orrerix(sandbox: &Sandbox, steps: usize) -> Result<(Duration, Memory)> {
    let (file, frontend) = (Graph::chain(steps).save(sandbox)?, Frontend::connect(sandbox)?);
    Ok((timed(|| sandbox.play(file, steps))?.0, memory(frontend.daemon)?))
}

fn takt(sandbox: &Sandbox, steps: usize) -> Result<(Duration, Memory)> {
    let step = |number: usize| {
        let next = if number + 1 < steps { step_id(number + 1) } else { "COMPLETE".to_owned() };
        let rules = [json!({ "condition": "done", "next": next })];
        json!({ "name": step_id(number), "instruction": "Go", "edit": false, "rules": rules })
    };
    let all: Vec<_> = (0..steps).map(step).collect();
    let file =
        json!({ "name": "bench", "max_steps": steps, "initial_step": step_id(0), "steps": all });
    std::fs::write(sandbox.path("bench.yaml"), file.to_string())?;
    let mut takt = sandbox.takt();
    takt.args("--pipeline --skip-git -q --provider mock -w ../bench.yaml -t Go".split(' '));
    timed(|| {
        let (mut takt, mut last) = (takt.stdout(Stdio::null()).spawn()?, Memory::default());
        // The figures are gone with the process, so the last that could be read stand.
        while let Ok(now) = memory(takt.id()) {
            last = Memory { own: now.own.max(last.own), ..now };
            std::thread::sleep(Duration::from_millis(10));
        }
        ensure(takt.wait()?.success(), "takt's workflow did not complete")?;
        Ok(last)
    })
}
