//! Writing the files of a worktree that has just been registered.

use std::ffi::OsString;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use gix::worktree::stack::state::attributes::Source;

use crate::error::{Error, Result};
use crate::files::{children, remove_all};
use crate::git::is_program;
use crate::repo::{Repo, converts};

/// How long a hook, or the fetching of a submodule, may take.
pub(super) const PATIENCE: Duration = Duration::from_secs(30 * 60);

/// Checks out HEAD. Whatever an interrupted attempt wrote is overwritten.
pub(super) fn fill(repo: &Repo<'_>) -> Result<()> {
    for name in ["index", "index.lock"] {
        remove_all(&repo.at.git_dir.join(name))?;
    }
    let untouched = children(&repo.at.dir).all(|path| path.ends_with(".git"));
    if !untouched || by_gix(repo).is_none() {
        let workers = repo.settings()?.get("checkout.workers").is_none();
        let settings = workers.then_some("checkout.workers=0");
        let call = repo.call_with(settings.as_slice(), "reset");
        call.args(["--quiet", "--hard", "--no-recurse-submodules"]).run()?;
    }
    Ok(())
}

fn by_gix(checkout: &Repo<'_>) -> Option<()> {
    let repo = checkout.native()?;
    let mut index = repo.index_from_tree(&repo.head_tree_id().ok()?).ok()?;
    for entry in index.entries().iter().filter(|it| it.path(&index).ends_with(b".gitattributes")) {
        if converts(&repo.find_blob(entry.id).ok()?.data) {
            return None;
        }
    }
    let mut options = repo.checkout_options(Source::IdMapping).ok()?;
    options.destination_is_initially_empty = true;
    let (objects, quiet) = (repo.objects.clone().into_arc().ok()?, gix::progress::Discard);
    let (dir, never) = (&checkout.at.dir, AtomicBool::new(false));
    let outcome =
        gix::worktree::state::checkout(&mut index, dir, objects, &quiet, &quiet, &never, options);
    outcome.ok().filter(|it| it.errors.is_empty() && it.collisions.is_empty())?;
    index.write(Default::default(), Default::default()).ok()
}

/// Runs the `post-checkout` hook as `git worktree add` does: the project's, in the new worktree.
pub(super) fn run_hook(project: &Repo<'_>, worktree: &Repo<'_>) -> Result<()> {
    let hooks = project.setting_path("core.hookspath")?;
    let hooks = hooks.unwrap_or_else(|| project.at.common.join("hooks"));
    let configured = project.settings()?.any_key(|key| key.starts_with(b"hook."));
    if !configured && !is_program(&hooks.join("post-checkout")) {
        return Ok(());
    }
    let Some(head) = worktree.commit("HEAD")? else { return Ok(()) };
    let mut setting = OsString::from("core.hooksPath=");
    setting.push(hooks);
    let call = worktree.git.call_with(&worktree.at.dir, [setting], "hook");
    let call = call.args(["run", "--ignore-missing", "post-checkout", "--"]);
    let call = call.args([&"0".repeat(head.as_str().len()), head.as_str(), "1"]);
    match call.run_within(PATIENCE, &worktree.at.git_dir) {
        Err(Error::Git { output, .. }) => {
            Err(Error::Hook { dir: worktree.at.dir.clone().into(), output })
        }
        other => other.map(drop),
    }
}
