//! The folder that holds the worktrees of a project's runs.

use std::fs;
use std::path::Path;

use crate::error::Result;
use crate::files::{self, children};

const RULES: &str = ".gitignore";
const EVERYTHING: &[u8] =
    b"# The worktrees of orrerix are no part of the checkout around them.\n*\n";

/// Keeps `place` out of the status of a checkout that it lies in, such as a superproject.
pub(super) fn hide(place: &Path) -> Result<()> {
    let rules = place.join(RULES);
    if place.ancestors().skip(1).any(|above| above.join(".git").exists()) && !rules.exists() {
        files::replace(&rules, EVERYTHING)?;
    }
    Ok(())
}

/// Removes `place` unless it still holds a worktree, or anything of anyone else's.
pub(crate) fn remove_place(place: &Path) {
    let rules = place.join(RULES);
    if children(place).all(|it| it == rules) && fs::read(&rules).is_ok_and(|it| it == EVERYTHING) {
        let _ = fs::remove_file(rules);
    }
    let _ = fs::remove_dir(place);
}
