//! Approved plans, which are the one thing that is written into a person's checkout.

use std::path::Path;

use orrerix_engine::FsPath;

use crate::error::{Error, Result};
use crate::files;

/// Writes a plan, beside a rule that keeps git, and so every snapshot, from seeing the folder.
pub(crate) fn save(root: &Path, name: &str, text: &str) -> Result<FsPath> {
    let folder = root.join(".orrerix/plans");
    // A repository can ship a link here that leads anywhere.
    if let Some(link) = folder.ancestors().take(2).find(|part| part.is_symlink()) {
        return Err(Error::Linked(link.into()));
    }
    let rules = folder.join(".gitignore");
    if rules.symlink_metadata().is_err() {
        files::replace(&rules, b"*\n")?;
    }
    let file = folder.join(format!("{name}.md"));
    files::replace(&file, format!("{}\n", text.trim_end()).as_bytes())?;
    Ok(file.into())
}
