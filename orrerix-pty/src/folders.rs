//! The data folder.
//!
//! ```text
//! bin/orrerix            the host
//! sockets/<pid>-<n>      one endpoint for each live host
//! <group>/<pane number>/ screen.txt, and the files of the pane's launch
//! ```

use std::fs::{self, DirBuilder, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

use orrerix_engine::{GroupId, PaneId};
use tempfile::{NamedTempFile, TempDir};

use crate::{Error, process};

/// The data folder's paths. They are text, since they go into PATH, JSON and typed lines.
pub(crate) struct Folders {
    root: String,
    /// Holds the link that stands in for a root whose own path would not survive those.
    _alias: Option<TempDir>,
    pub(crate) bin: String,
    pub(crate) host: String,
    pub(crate) socket: String,
}

impl Folders {
    pub(crate) fn new(data: &Path, host: &Path) -> Result<Self, Error> {
        static SERIAL: AtomicU32 = AtomicU32::new(0);

        create(data)?;
        let data = data.canonicalize().map_err(Error::io("open", data))?;
        let plain = |path: &&str| !path.contains(|c: char| c.is_control() || ":$".contains(c));
        let (alias, root) = match data.to_str().filter(plain) {
            Some(root) => (None, root.to_owned()),
            None => {
                let (kept, link) = alias(&data).map_err(Error::io("link to", &data))?;
                (Some(kept), link.to_string_lossy().into_owned())
            }
        };
        let name = format!("{}-{}", std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
        let (bin, sockets) = (format!("{root}/bin"), format!("{root}/sockets"));
        create(bin.as_ref())?;
        create(sockets.as_ref())?;
        remove_dead_sockets(sockets.as_ref());
        let link = format!("{bin}/orrerix");
        link_host(host, &Path::new(&bin).join(&name), link.as_ref())
            .map_err(Error::io("link to", host))?;
        Ok(Self { root, _alias: alias, bin, host: link, socket: format!("{sockets}/{name}") })
    }

    pub(crate) fn group(&self, group: GroupId) -> String {
        format!("{}/{group}", self.root)
    }

    pub(crate) fn pane(&self, pane: PaneId) -> String {
        format!("{}/{}", self.group(pane.group), pane.number)
    }

    pub(crate) fn screen(&self, pane: PaneId) -> PathBuf {
        Path::new(&self.pane(pane)).join("screen.txt")
    }
}

impl Drop for Folders {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.socket);
    }
}

/// A hard link goes on naming this build when the host is replaced or removed. Across file
/// systems there can only be a soft one.
fn link_host(host: &Path, spare: &Path, link: &Path) -> io::Result<()> {
    let host = host.canonicalize()?;
    let _ = fs::remove_file(spare);
    fs::hard_link(&host, spare).or_else(|_| symlink(&host, spare))?;
    let renamed = fs::rename(spare, link);
    // Renaming does nothing where both names are already links to one file.
    let _ = fs::remove_file(spare);
    renamed
}

fn remove_dead_sockets(sockets: &Path) {
    for socket in fs::read_dir(sockets).into_iter().flatten().flatten() {
        let name = socket.file_name();
        let pid = name.to_str().and_then(|name| name.split_once('-')?.0.parse().ok());
        if pid.and_then(process::find).is_none() {
            let _ = fs::remove_file(socket.path());
        }
    }
}

/// A short, plain path that leads to `folder` for as long as the first value is kept.
pub(crate) fn alias(folder: &Path) -> io::Result<(TempDir, PathBuf)> {
    let private = Permissions::from_mode(0o700);
    let kept =
        tempfile::Builder::new().prefix("orrerix-").permissions(private).tempdir_in("/tmp")?;
    let link = kept.path().join("data");
    symlink(folder, &link)?;
    Ok((kept, link))
}

/// Makes a private folder, with those above it.
pub(crate) fn create(folder: &Path) -> Result<(), Error> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder).map_err(Error::io("make", folder))
}

/// Writes a private file, so that a reader sees the old content or the new.
pub(crate) fn write(path: &Path, content: &[u8]) -> Result<(), Error> {
    let folder = path.parent().unwrap_or(path);
    create(folder)?;
    let written = NamedTempFile::new_in(folder).and_then(|mut file| {
        file.write_all(content)?;
        Ok(file.persist(path).map(drop)?)
    });
    written.map_err(Error::io("write", path))
}
