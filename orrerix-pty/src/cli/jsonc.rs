//! Reading a CLI's own settings, which are JSON with comments.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use rustix::fs::{Mode, OFlags};
use serde::de::DeserializeOwned;

use crate::Error;

const LARGEST_MIB: u64 = 4;

/// The content of a file of settings. A repository can ship a link to any device or pipe in its
/// place, so this neither waits nor reads without end.
pub(super) fn content(path: &Path) -> io::Result<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
    let (file, mut bytes) = (File::from(rustix::fs::open(path, flags, Mode::empty())?), Vec::new());
    if file.take((LARGEST_MIB << 20) + 1).read_to_end(&mut bytes)? as u64 > LARGEST_MIB << 20 {
        let why = format!("it is larger than {LARGEST_MIB} MiB; shorten it, or remove it");
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, why));
    }
    Ok(bytes)
}

/// What a file says. One that is missing or blank says nothing.
pub(super) fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Error> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let bytes = match content(path) {
        Err(why) if matches!(why.kind(), NotFound | NotADirectory) => Vec::new(),
        bytes => bytes.map_err(Error::io("read", path))?,
    };
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_start_matches('\u{feff}');
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    parse_to_serde_value(text, &ParseOptions::default())
        .map_err(|why| Error::Launch(format!("cannot read {}: {why}; mend it", path.display())))
}

/// The refusal to start a CLI whose tool calls we would not see.
pub(super) fn hooks_are_off(cli: &str, setting: &str, path: &Path) -> Error {
    Error::Launch(format!(
        "`{setting}` in {} turns {cli}'s hooks off, and without them orrerix cannot hold an agent \
         to its role; remove that setting, or choose another CLI",
        path.display()
    ))
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_file_reads_as_people_save_it_and_a_broken_one_is_named() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("settings.json");
        assert_eq!(read::<Value>(&path).unwrap(), Value::Null);
        fs::write(&path, "\u{feff}// mine\r\n{\"url\": /* here */ \"http://a\"}\r\n").unwrap();
        assert_eq!(read::<Value>(&path).unwrap(), json!({"url": "http://a"}));
        fs::write(&path, "{\n\"url\"}").unwrap();
        let error = read::<Value>(&path).unwrap_err().to_string();
        assert!(error.contains("settings.json") && error.contains("line 2"), "{error}");
    }

    #[test]
    fn a_pipe_is_not_waited_for_and_a_stray_byte_hides_no_setting() {
        let folder = tempfile::tempdir().unwrap();
        let (pipe, file) = (folder.path().join("pipe"), folder.path().join("file"));
        assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        assert_eq!(read::<Value>(&pipe).unwrap(), Value::Null);
        fs::write(&file, b"// caf\xe9\n{\"off\": true}").unwrap();
        assert_eq!(read::<Value>(&file).unwrap(), json!({"off": true}));
    }
}
