//! From what a person typed, or left out, to a run or a pane.

use orrerix_engine::driver::RunFilter;
use orrerix_engine::{PaneView, RunView};

use crate::Result;
use crate::args::{Branch, Changed, Read};
use crate::client::Client;
use crate::context::Context;
use crate::failure::Failure;

/// How many runs an error lists.
const CANDIDATES: u32 = 10;

/// The run that is named, or this project's newest.
pub(super) async fn to_read(context: &Context, client: &mut Client, run: Read) -> Result<RunView> {
    if let Some(prefix) = run.run {
        return named(client, &prefix).await;
    }
    let root = context.root()?;
    let filter = RunFilter { project: Some(root.clone()), limit: Some(1), ..RunFilter::default() };
    client.list(filter).await?.pop().ok_or_else(|| {
        Failure::new(format!(
            "there is no run in {root}; `orrerix list --all` shows those elsewhere"
        ))
    })
}

/// Which of a project's runs a command could mean.
pub(super) struct Qualifying<F> {
    /// Whether only runs that have not ended can.
    pub(super) unfinished: bool,
    pub(super) test: F,
}

/// The run that is named, or this project's only one that qualifies.
pub(super) async fn to_change(
    context: &Context,
    client: &mut Client,
    run: Changed,
    Qualifying { unfinished, test }: Qualifying<impl Fn(&RunView) -> bool>,
) -> Result<RunView> {
    if let Some(prefix) = run.run {
        return named(client, &prefix).await;
    }
    let root = context.root()?;
    let filter = RunFilter { project: Some(root.clone()), unfinished, ..RunFilter::default() };
    let mut runs = client.list(filter).await?;
    // With one run there is no doubt which is meant, and its refusal says more than we could.
    if runs.len() > 1 {
        runs.retain(test);
    }
    only(runs, "more than one run qualifies").unwrap_or_else(|| {
        Err(Failure::new(format!(
            "no run in {root} qualifies; `orrerix list --all` shows every run"
        )))
    })
}

pub(super) async fn named(client: &mut Client, prefix: &str) -> Result<RunView> {
    let prefix = prefix.trim().to_lowercase();
    if prefix.is_empty() {
        return Err(Failure::invalid("the run's id is empty; `orrerix list --all` shows the ids"));
    }
    // A whole id is also the start of the ids of its follow-ups, which are few.
    let limit = (prefix.len() < 8).then_some(CANDIDATES);
    let mut runs = client
        .list(RunFilter { prefix: Some(prefix.clone()), limit, ..RunFilter::default() })
        .await?;
    if let Some(exact) = runs.iter().position(|view| view.id.to_string() == prefix) {
        return Ok(runs.swap_remove(exact));
    }
    only(runs, &format!("more than one run starts with `{prefix}`")).unwrap_or_else(|| {
        Err(Failure::new(format!("there is no run `{prefix}`; `orrerix list --all` shows the ids")))
    })
}

fn only(mut runs: Vec<RunView>, trouble: &str) -> Option<Result<RunView>> {
    if runs.len() < 2 {
        return runs.pop().map(Ok);
    }
    let rows = runs.iter().take(CANDIDATES as usize);
    let rows = rows.map(|view| format!("\n  {}  {}  {}", view.id, view.chip, view.title));
    Some(Err(Failure::new(format!("{trouble}; name one:{}", rows.collect::<String>()))))
}

/// Where two words may be left out and one is given, a word that cannot be a run is the second.
pub(super) fn run_and_part(run: Changed, part: Option<String>) -> (Changed, Option<String>) {
    let could_be_run = |word: &str| word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
    match (run.run, part) {
        (Some(word), None) if !could_be_run(&word) => (Changed { run: None }, Some(word)),
        (run, part) => (Changed { run }, part),
    }
}

/// The run in the workspace that has this branch or helper, or as it is.
pub(super) fn workspace(view: RunView, Branch { branch }: Branch) -> Result<RunView> {
    let Some(name) = branch else { return Ok(view) };
    let helper = view.helpers.iter().find(|helper| helper.id == name);
    let wanted = helper.and_then(|helper| helper.branch.clone()).unwrap_or(name);
    let (id, mut all) = (view.id, view.into_each_workspace());
    let fits = |branch: &str| branch == wanted || branch.strip_prefix("orrerix/") == Some(&wanted);
    let found = all.iter().position(|view| view.branch.as_deref().is_some_and(fits));
    found.map(|at| all.swap_remove(at)).ok_or_else(|| {
        let branches: Vec<_> = all.iter().filter_map(|view| view.branch.as_deref()).collect();
        let has = if branches.is_empty() { "none".to_owned() } else { branches.join(", ") };
        Failure::new(format!("run {id} has no branch `{wanted}`; it has {has}"))
    })
}

/// What a person calls a pane: its step, its helper or its role.
pub(crate) fn pane_name(pane: &PaneView) -> &str {
    pane.step.as_deref().or(pane.helper.as_deref()).unwrap_or(pane.role.as_str())
}

/// The pane with this step, role or id.
pub(super) fn pane<'a>(view: &'a RunView, name: &str) -> Result<&'a PaneView> {
    let fits = |pane: &&PaneView| {
        pane_name(pane) == name || pane.role.as_str() == name || pane.id.to_string() == name
    };
    view.panes.iter().rfind(fits).ok_or_else(|| {
        let roles: Vec<_> = view.panes.iter().take(20).map(pane_name).collect();
        let has = if roles.is_empty() { "none yet".to_owned() } else { roles.join(", ") };
        Failure::new(format!("run {} has no pane `{name}`; it has {has}", view.id))
    })
}

/// The pane that a person most likely wants to see.
pub(crate) fn foremost_pane(view: &RunView) -> Option<&PaneView> {
    let panes = || view.panes.iter().rev();
    let working = panes().find(|pane| pane.working);
    let agent = || panes().find(|pane| pane.cli.is_some());
    working.or_else(|| panes().find(|pane| pane.pid.is_some())).or_else(agent).or(panes().next())
}
