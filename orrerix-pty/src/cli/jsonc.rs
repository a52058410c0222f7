//! Reading a CLI's own settings, which are JSON with comments.

use std::path::Path;
use std::{fs, io};

use jsonc_parser::{ParseOptions, parse_to_serde_value};
use serde::de::DeserializeOwned;

use crate::Error;

/// What a file says. One that is missing or blank says nothing.
pub(super) fn read<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Error> {
    use io::ErrorKind::{NotADirectory, NotFound};
    let text = match fs::read_to_string(path) {
        Err(why) if matches!(why.kind(), NotFound | NotADirectory) => String::new(),
        text => text.map_err(Error::io("read", path))?,
    };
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
}
