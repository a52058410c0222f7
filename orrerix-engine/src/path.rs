//! Paths that can be stored whatever bytes they hold.

use std::ffi::OsString;
use std::fmt;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A path that is cheap to clone and survives JSON even if it is not UTF-8.
#[derive(
    Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(from = "OsText", into = "OsText")]
pub struct FsPath(Arc<Path>);

/// A string from the operating system: plain text when it is UTF-8, and its bytes otherwise.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub(crate) enum OsText {
    Text(String),
    Bytes(OsString),
}

impl From<OsString> for OsText {
    fn from(text: OsString) -> Self {
        text.into_string().map_or_else(Self::Bytes, Self::Text)
    }
}

impl From<OsText> for OsString {
    fn from(text: OsText) -> Self {
        match text {
            OsText::Text(text) => text.into(),
            OsText::Bytes(bytes) => bytes,
        }
    }
}

impl From<FsPath> for OsText {
    fn from(path: FsPath) -> Self {
        path.as_os_str().to_owned().into()
    }
}

impl From<OsText> for FsPath {
    fn from(text: OsText) -> Self {
        PathBuf::from(OsString::from(text)).into()
    }
}

impl From<PathBuf> for FsPath {
    fn from(path: PathBuf) -> Self {
        Self(path.into())
    }
}

impl From<&Path> for FsPath {
    fn from(path: &Path) -> Self {
        Self(path.into())
    }
}

impl From<&str> for FsPath {
    fn from(path: &str) -> Self {
        Path::new(path).into()
    }
}

impl Deref for FsPath {
    type Target = Path;

    fn deref(&self) -> &Path {
        &self.0
    }
}

impl AsRef<Path> for FsPath {
    fn as_ref(&self) -> &Path {
        &self.0
    }
}

impl fmt::Display for FsPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.display().fmt(f)
    }
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::ffi::OsStringExt;

    use super::*;

    #[test]
    fn any_path_survives_json() {
        let odd = FsPath::from(PathBuf::from(OsString::from_vec(b"/caf\xe9".to_vec())));
        let stored = serde_json::to_string(&odd).unwrap();
        assert_eq!(serde_json::from_str::<FsPath>(&stored).unwrap(), odd);
        assert_eq!(serde_json::to_string(&FsPath::from("/café")).unwrap(), "\"/café\"");
    }
}
