//! Paths as git gives them, and the few things that we do to files ourselves.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use walkdir::WalkDir;

use crate::error::{About, Result};

/// How many threads remove the files of a worktree.
const REMOVERS: usize = 4;

pub(crate) fn path_of(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

pub(crate) fn bytes_of(path: &Path) -> &[u8] {
    path.as_os_str().as_bytes()
}

/// The fields of a list in git's `-z` format.
pub(crate) fn fields(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

/// Paths as a list in git's `-z` format.
pub(crate) fn list_of(paths: impl IntoIterator<Item = impl AsRef<Path>>) -> Vec<u8> {
    let mut list = Vec::new();
    for path in paths {
        list.extend(bytes_of(path.as_ref()));
        list.push(0);
    }
    list
}

/// The folders above a relative path, innermost first.
pub(crate) fn parents(path: &Path) -> impl Iterator<Item = &Path> {
    path.ancestors().skip(1).filter(|parent| !parent.as_os_str().is_empty())
}

/// The outermost file or symbolic link under `top` that stands where `path` needs a folder.
pub(crate) fn blocker<'a>(top: &Path, path: &'a Path) -> Option<&'a Path> {
    let blocks = |parent: &&Path| top.join(parent).symlink_metadata().is_ok_and(|it| !it.is_dir());
    parents(path).filter(blocks).last()
}

/// What is at `path` under `top`, without following any symbolic link on the way.
pub(crate) fn look(top: &Path, path: &Path) -> Option<fs::Metadata> {
    top.join(path).symlink_metadata().ok().filter(|_| blocker(top, path).is_none())
}

/// Whether `path` under `top` is something that git stores as a blob.
pub(crate) fn is_blob(top: &Path, path: &Path) -> bool {
    look(top, path).is_some_and(|it| it.is_file() || it.is_symlink())
}

/// Turns "not found" into `None`.
pub(crate) fn if_present<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// What a folder holds, or nothing if it cannot be read.
pub(crate) fn children(dir: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(dir).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub(crate) fn make_parent(path: &Path) -> Result<&Path> {
    let parent = path.parent().unwrap_or(path);
    fs::create_dir_all(parent).about("create", parent)?;
    Ok(parent)
}

/// The room that a folder takes on disk. What cannot be read counts as nothing.
pub(crate) fn disk_usage(dir: &Path) -> u64 {
    let entries = WalkDir::new(dir).follow_root_links(false).into_iter().flatten();
    entries.filter_map(|entry| entry.metadata().ok()).map(|it| it.blocks() * 512).sum()
}

/// Removes a file, or a folder with all that it holds, if it is there.
pub(crate) fn remove_all(path: &Path) -> Result<()> {
    if !path.symlink_metadata().is_ok_and(|it| it.is_dir()) {
        return if_present(fs::remove_file(path)).map(drop).about("remove", path);
    }
    if fs::remove_dir_all(path).is_ok() {
        return Ok(());
    }
    // Some build tools leave folders that not even their owner may write in.
    for entry in WalkDir::new(path).into_iter().flatten().filter(|it| it.file_type().is_dir()) {
        let _ = fs::set_permissions(entry.path(), fs::Permissions::from_mode(0o700));
    }
    fs::remove_dir_all(path).about("remove", path)
}

/// Removes several at once, since most of the time goes in waiting for the disk.
pub(crate) fn remove_each(paths: impl Iterator<Item = PathBuf> + Send) -> Result<()> {
    let paths = Mutex::new(paths);
    let remove =
        || std::iter::from_fn(|| paths.lock().ok()?.next()).try_for_each(|it| remove_all(&it));
    std::thread::scope(|scope| {
        [(); REMOVERS].map(|()| scope.spawn(remove)).into_iter().try_for_each(|remover| {
            remover.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    })
}

/// Writes a file so that a reader, or a crash, finds the old content or the new.
pub(crate) fn replace(path: &Path, content: &[u8]) -> Result<()> {
    let mut file = tempfile::NamedTempFile::new_in(make_parent(path)?).about("write", path)?;
    file.write_all(content).and_then(|()| file.as_file().sync_data()).about("write", path)?;
    file.persist(path).map(drop).about("write", path)
}

/// Waits until all that has been written to the disk that holds `path` would outlast a power cut.
/// Neither git nor gix syncs new objects and refs, and agents do not sync their files.
pub(crate) fn sync_disk(path: &Path) -> Result<()> {
    let file = File::open(path).about("open", path)?;
    #[cfg(target_os = "linux")]
    let synced = rustix::fs::syncfs(file);
    #[cfg(not(target_os = "linux"))]
    let synced = {
        rustix::fs::sync();
        file.sync_all()
    };
    synced.about("finish writing the changes to", path)
}

/// Waits for a lock that other threads and processes respect. It is held until the file is dropped.
pub(crate) fn lock(path: &Path) -> Result<File> {
    make_parent(path)?;
    let file = File::options().create(true).append(true).open(path).about("open", path)?;
    file.lock().about("lock", path)?;
    Ok(file)
}
