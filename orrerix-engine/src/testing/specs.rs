//! Random runs to start.

use std::collections::BTreeMap;
use std::num::{NonZeroU32, NonZeroU64};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::{collection, option};
use serde_json::json;

use super::{literal, sample};
use crate::{GroupSpec, OnLimit, Profile, RunOptions, StartMode, StepsSpec, WorkflowSpec};

/// Runs with any steps, checks and limits, in repositories and plain folders.
pub fn specs() -> impl Strategy<Value = (GroupSpec, StepsSpec)> {
    let seldom = |odds| proptest::bool::weighted(odds);
    let steps =
        (seldom(0.3), seldom(0.15), seldom(0.2), 1..=3_u32, 0..3_usize, seldom(0.2), seldom(0.2));
    let limits = (
        select(vec![1, 2, 4, 4]),
        select(vec!["5m", "90m", "4h"]),
        option::weighted(0.3, select(vec!["30s", "10m"])),
        option::weighted(0.2, 2..6_u32),
        option::weighted(0.3, 500..3_000_u64),
        select(OnLimit::ALL),
        select(StartMode::ALL),
    );
    (steps, limits).prop_map(|(steps, limits)| {
        let (plan, approve_plan, no_review, rounds, checks, setup, plain) = steps;
        let (agents, time, idle, spawns, tokens, on_limit, mode) = limits;
        let (mut group, mut steps) = sample(RunOptions {
            plan: Some(plan),
            approve_plan: Some(approve_plan),
            no_review: Some(no_review),
            rounds: rounds.try_into().ok(),
            check: Some(["make lint", "make test"].map(literal).into_iter().take(checks).collect()),
            max_agents: u32::try_into(agents).ok(),
            time_bound: Some(literal(time)),
            idle_kill: idle.map(literal),
            max_spawns_per_hour: spawns.and_then(NonZeroU32::new),
            max_tokens: tokens.and_then(NonZeroU64::new),
            on_limit: Some(on_limit),
            approval_mode: Some(mode),
            ..RunOptions::default()
        });
        steps.recipe.setup.extend(setup.then(|| literal("make deps")));
        group.project.base.take_if(|_| plain);
        (group, steps)
    })
}

/// Workflows of up to eight steps in any graph, with gates, commands, retries and budgets.
pub fn workflows() -> impl Strategy<Value = (GroupSpec, WorkflowSpec)> {
    let step = (
        collection::vec(any::<Index>(), 0..3),
        select(vec!["explore", "tester", "edit", "edit", ""]),
        proptest::bool::weighted(0.25),
        option::weighted(0.15, select(vec![60, 3_000])),
        1..4_u32,
    );
    let budget = (1..4_u32, option::weighted(0.2, 1..8_u32), option::weighted(0.2, 500..3_000_u64));
    let whole = (select(vec!["rounds", "eager"]), option::weighted(0.15, select(vec![100, 9_000])));
    (specs(), collection::vec(step, 1..9), budget, whole).prop_filter_map(
        "a valid workflow",
        |((group, run), steps, (concurrency, children, tokens), (schedule, timeout))| {
            let steps = steps.into_iter().enumerate().map(|(at, (needs, agent, gate, timeout, attempts))| {
                let mut needs: Vec<_> = needs.iter().filter(|_| at > 0).map(|it| format!("s{}", it.index(at))).collect();
                needs.sort();
                needs.dedup();
                let mut step = match agent {
                    "" => json!({ "run": "make", "needs": needs }),
                    _ => json!({ "agent": agent, "task": "Work", "input_from": needs, "retry": { "max_attempts": attempts } }),
                };
                step["id"] = format!("s{at}").into();
                gate.then(|| step["gate"] = "Go on?".into());
                timeout.inspect(|seconds| step["timeout_secs"] = (*seconds).into());
                step
            });
            let mut budget = json!({ "max_concurrency": concurrency });
            children.inspect(|most| budget["max_children"] = (*most).into());
            tokens.inspect(|most| budget["max_tokens"] = (*most).into());
            timeout.inspect(|seconds| budget["timeout_secs"] = (*seconds).into());
            let file = json!({ "name": "random", "schedule": schedule, "budget": budget, "steps": steps.collect::<Vec<_>>() });
            let profiles = Profile::built_in(&run.work.agent);
            let spec = WorkflowSpec::new(serde_json::from_value(file).ok()?, BTreeMap::new(), profiles).ok()?;
            Some((group, spec.set_up_by(run.recipe).within(run.bounds)))
        },
    )
}
