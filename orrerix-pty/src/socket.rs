//! Unix sockets that only their own user can use, at paths of any length.

use std::fs::{self, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{FileTypeExt, MetadataExt, PermissionsExt};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;

use rustix::process::geteuid;

/// The longest path that fits in a socket address on every supported system.
const LONGEST: usize = 103;

/// Listens at `path`, in place of a socket that nobody listens on any more. Take connections with
/// [`accept`], after `set_nonblocking` and [`tokio::net::UnixListener::from_std`].
///
/// # Errors
/// [`ErrorKind::AddrInUse`] if somebody does listen there, or the path is some other file.
pub fn bind(path: &Path) -> io::Result<UnixListener> {
    let is_socket = fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
    if is_socket && connect(path).is_err_and(|why| why.kind() == ErrorKind::ConnectionRefused) {
        fs::remove_file(path)?;
    }
    let listener = by_short_path(path, |path| UnixListener::bind(path))?;
    fs::set_permissions(path, Permissions::from_mode(0o600))?;
    Ok(listener)
}

/// Connects to the socket at `path`.
///
/// # Errors
/// [`ErrorKind::NotFound`] or [`ErrorKind::ConnectionRefused`] if nobody listens, and
/// [`ErrorKind::PermissionDenied`] if the socket is another user's.
pub fn connect(path: &Path) -> io::Result<UnixStream> {
    if fs::metadata(path)?.uid() != geteuid().as_raw() {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "the socket is another user's"));
    }
    by_short_path(path, |path| UnixStream::connect(path))
}

/// The next connection from this user, with the pid that made it if the system says. Those of
/// other users are dropped.
///
/// # Errors
/// If the system cannot accept one, as when it is out of file descriptors.
pub async fn accept(
    listener: &tokio::net::UnixListener,
) -> io::Result<(tokio::net::UnixStream, Option<u32>)> {
    loop {
        let (stream, _) = listener.accept().await?;
        if let Some(peer) = stream.peer_cred().ok().filter(|peer| peer.uid() == geteuid().as_raw())
        {
            return Ok((stream, peer.pid().and_then(|pid| pid.try_into().ok())));
        }
    }
}

fn by_short_path<T>(path: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    match (path.parent(), path.file_name()) {
        (Some(folder), Some(name)) if path.as_os_str().len() > LONGEST => {
            by_alias(folder, |alias| open(&alias.join(name)))
        }
        _ => open(path),
    }
}

#[cfg(target_os = "linux")]
fn by_alias<T>(folder: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    use std::os::fd::AsRawFd;

    let folder = fs::File::open(folder)?;
    open(format!("/proc/self/fd/{}", folder.as_raw_fd()).as_ref())
}

#[cfg(not(target_os = "linux"))]
fn by_alias<T>(folder: &Path, open: impl FnOnce(&Path) -> io::Result<T>) -> io::Result<T> {
    let (_kept, alias) = crate::folders::alias(&std::path::absolute(folder)?)?;
    open(&alias)
}
