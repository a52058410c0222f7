//! Reading the lines that a CLI adds to its transcript.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Seek, SeekFrom};
use std::path::PathBuf;

/// A place in a file of lines that another program writes.
pub(super) struct Transcript {
    pub(super) path: PathBuf,
    /// The end of the last whole line that was read.
    offset: u64,
}

impl Transcript {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, offset: 0 }
    }

    /// Gives each whole line that is new. A file that cannot be read has none yet.
    pub(super) fn read(&mut self, each: impl FnMut(&str)) {
        let _ = self.try_read(each);
    }

    fn try_read(&mut self, mut each: impl FnMut(&str)) -> io::Result<()> {
        let length = self.path.metadata()?.len();
        // What is left of a file that has been cut short was read before.
        self.offset = self.offset.min(length);
        if self.offset == length {
            return Ok(());
        }
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.offset))?;
        let mut line = Vec::new();
        while file.read_until(b'\n', &mut line)? > 0 && line.ends_with(b"\n") {
            self.offset += line.len() as u64;
            each(String::from_utf8_lossy(&line).trim_end());
            line.clear();
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_line_is_given_once_and_only_when_whole() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("transcript");
        let mut transcript = Transcript::new(path.clone());
        let mut lines = Vec::new();
        transcript.read(|line| lines.push(line.to_owned()));
        for content in ["one\ntw", "one\ntwo\n", "one\ntwo\n"] {
            std::fs::write(&path, content).unwrap();
            transcript.read(|line| lines.push(line.to_owned()));
        }
        assert_eq!(lines, ["one", "two"]);
    }
}
