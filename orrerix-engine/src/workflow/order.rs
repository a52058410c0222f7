//! The round of each step, and the cycles that leave some without one.

/// Steps that wait for each other in a circle.
pub(super) struct Cycle {
    /// Its first steps. Each needs the next, and the last of the whole cycle needs the first.
    pub(super) start: Vec<usize>,
    /// How many steps it has.
    pub(super) length: usize,
}

/// How many steps of a cycle are named.
const NAMED: usize = 20;

#[derive(Clone, Copy)]
enum Mark {
    New,
    /// On the trail at this depth.
    Open(usize),
    Round(u32),
}

/// The round of each step, given what each needs. The rounds mean nothing if there is a cycle.
///
/// A depth-first search on a trail of its own, so that a long chain cannot overflow the stack.
pub(super) fn rounds(needs: &[Vec<usize>]) -> (Vec<u32>, Vec<Cycle>) {
    let round = |mark: &Mark| if let Mark::Round(round) = mark { *round } else { 0 };
    let mut marks = vec![Mark::New; needs.len()];
    let mut reported = vec![false; needs.len()];
    let (mut trail, mut cycles) = (Vec::new(), Vec::new());
    for first in 0..needs.len() {
        if let Mark::New = marks[first] {
            marks[first] = Mark::Open(0);
            trail.push((first, needs[first].iter()));
        }
        while let Some((step, rest)) = trail.last_mut() {
            let Some(&need) = rest.next() else {
                let latest = needs[*step].iter().map(|need| round(&marks[*need])).max();
                marks[*step] = Mark::Round(latest.unwrap_or(0) + 1);
                trail.pop();
                continue;
            };
            match marks[need] {
                Mark::New => {
                    marks[need] = Mark::Open(trail.len());
                    trail.push((need, needs[need].iter()));
                }
                Mark::Open(depth) if !reported[need] => {
                    reported[need] = true;
                    let start = trail[depth..].iter().take(NAMED).map(|(step, _)| *step).collect();
                    cycles.push(Cycle { start, length: trail.len() - depth });
                }
                Mark::Open(_) | Mark::Round(_) => {}
            }
        }
    }
    (marks.iter().map(round).collect(), cycles)
}
