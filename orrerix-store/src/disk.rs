//! Writing that is private to the user, whole or absent, and safe from a loss of power.

use std::fs::{self, DirBuilder, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;

use crate::{Error, Result};

/// Makes a folder and those above it. The new ones are private.
pub(crate) fn create_dir(dir: &Path) -> Result<()> {
    let new = dir.ancestors().take_while(|dir| !dir.as_os_str().is_empty() && !dir.is_dir());
    let new: Vec<_> = new.collect();
    let made = DirBuilder::new().recursive(true).mode(0o700).create(dir);
    made.and_then(|()| new.into_iter().try_for_each(|dir| sync_dir(folder_of(dir))))
        .map_err(Error::io("create", dir))
}

/// Makes a folder that only this user can enter, or makes it so if it is there already.
pub(crate) fn create_private_dir(dir: &Path) -> Result<()> {
    create_dir(dir)?;
    ensure_ours(dir)?;
    let mode = fs::metadata(dir).map_err(Error::io("read", dir))?.mode();
    if mode & 0o777 != 0o700 {
        fs::set_permissions(dir, Permissions::from_mode(0o700))
            .map_err(Error::io("protect", dir))?;
    }
    Ok(())
}

/// Refuses a folder that belongs to another user. One that is not there passes.
pub(crate) fn ensure_ours(dir: &Path) -> Result<()> {
    match fs::metadata(dir).map(|found| found.uid()) {
        Ok(owner) if owner != rustix::process::geteuid().as_raw() => {
            Err(Error::NotOurs { path: dir.to_owned(), owner })
        }
        _ => Ok(()),
    }
}

/// Waits until no other thread or process holds the folder, and holds it until the result is
/// dropped.
pub(crate) fn lock(dir: &Path) -> Result<File> {
    File::open(dir).and_then(|held| held.lock().map(|()| held)).map_err(Error::io("lock", dir))
}

/// Replaces a file's content in one step. A symbolic link is written through, as people keep their
/// settings in a repository of their own and link to them.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let target = path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let write = || {
        let mut file = tempfile::NamedTempFile::new_in(folder_of(&target))?;
        file.as_file_mut().write_all(content)?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        sync_dir(folder_of(&target))
    };
    write().map_err(Error::io("write", path))
}

fn sync_dir(dir: &Path) -> io::Result<()> {
    File::open(dir)?.sync_all()
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|dir| !dir.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
