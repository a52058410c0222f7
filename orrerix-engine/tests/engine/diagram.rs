//! The state diagram on the crate's front page has the moves that runs make, and no others.

use std::collections::BTreeSet;

use orrerix_engine::testing::{Move, World, lead_moves, leads, moves, specs, workflows};
use orrerix_engine::{Group, GroupSpec, RunKind, RunState};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;

/// A kind, a state and the next. Nothing stands for any.
type Arrow = (Option<RunKind>, Option<RunState>, Option<RunState>);

fn drawn() -> BTreeSet<Arrow> {
    let state = |word: &str| (word != "(any)").then(|| word.parse().unwrap());
    let (mut arrows, mut kind, mut from) = (BTreeSet::new(), None, None);
    for line in include_str!("../../src/states.txt").lines() {
        let Some((tail, head)) = line.split_once('▶') else {
            kind = line.parse().ok();
            continue;
        };
        if let Some(word) = tail.split_whitespace().find(|word| word.is_ascii()) {
            from = state(word);
        }
        arrows.insert((kind, from, state(head.split_whitespace().next().unwrap())));
    }
    arrows
}

/// Each change of state that one event makes in this history.
fn taken(
    spec: GroupSpec,
    mut world: World,
    moves: Vec<Move>,
) -> Vec<(RunKind, RunState, RunState)> {
    moves.into_iter().for_each(|one| world.play(one));
    world.cooperate();
    let (mut group, mut changes) =
        (Group::new(world.group().id(), spec, "/runs".into()), Vec::new());
    let mut before = None;
    for step in world.history() {
        let _ = group.handle(step.at, step.event.clone());
        let view = group.runs().last().and_then(|run| group.view(run, step.at)).unwrap();
        let was = before.replace((view.id, view.state));
        let was = was.filter(|(run, state)| *run == view.id && *state != view.state);
        changes.extend(was.map(|(_, state)| (view.kind, state, view.state)));
    }
    changes
}

fn any<S: Strategy>(strategy: S, runner: &mut TestRunner) -> S::Value {
    strategy.new_tree(runner).unwrap().current()
}

#[test]
fn every_change_of_state_is_drawn_and_every_arrow_is_taken() {
    let (drawn, runner) = (drawn(), &mut TestRunner::deterministic());
    let (mut untaken, mut undrawn) = (drawn.clone(), BTreeSet::new());
    for round in 0..3_000 {
        let kind = match round % 6 {
            0 => RunKind::Workflow,
            1 => RunKind::Describe,
            _ => RunKind::Steps,
        };
        if round >= 120 && untaken.iter().all(|arrow| arrow.0.is_some_and(|it| it != kind)) {
            continue;
        }
        let changes = match kind {
            RunKind::Workflow => {
                let (group, spec) = any(workflows(), runner);
                taken(group.clone(), World::start_workflow(group, spec), any(moves(10..40), runner))
            }
            RunKind::Describe => {
                let (group, spec) = any(leads(), runner);
                taken(
                    group.clone(),
                    World::start_describe(group, spec),
                    any(lead_moves(10..40), runner),
                )
            }
            _ => {
                let (group, spec) = any(specs(), runner);
                taken(group.clone(), World::start(group, spec), any(moves(10..60), runner))
            }
        };
        for (kind, from, to) in changes {
            let fits = |arrow: &Arrow| {
                arrow.0.is_none_or(|it| it == kind)
                    && arrow.1.is_none_or(|it| it == from)
                    && arrow.2.is_none_or(|it| it == to)
            };
            untaken.retain(|arrow| !fits(arrow));
            undrawn
                .extend((from.has_ended() || !drawn.iter().any(fits)).then_some((kind, from, to)));
        }
    }
    assert!(
        undrawn.is_empty() && untaken.is_empty(),
        "not drawn: {undrawn:?}\nnever taken: {untaken:?}"
    );
}
