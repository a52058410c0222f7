//! Reading the lines that a CLI adds to its transcript.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::path::PathBuf;

use super::json::well_formed;
use crate::line;

/// A place in a file of lines that another program writes.
pub(super) struct Transcript {
    pub(super) path: PathBuf,
    /// How much of it has been read.
    offset: u64,
    /// The start of the line whose end has not been written yet.
    partial: Vec<u8>,
}

impl Transcript {
    pub(super) fn new(path: PathBuf) -> Self {
        Self { path, offset: 0, partial: Vec::new() }
    }

    /// Gives each whole line that is new, unless it is too large to parse. A file that cannot be
    /// read has none yet.
    pub(super) fn read(&mut self, each: impl FnMut(&str)) {
        let _ = self.try_read(each);
    }

    fn try_read(&mut self, mut each: impl FnMut(&str)) -> io::Result<()> {
        let length = self.path.metadata()?.len();
        if length < self.offset {
            // What is left of a file that has been cut short was read before.
            (self.offset, self.partial) = (length, Vec::new());
        }
        if self.offset == length {
            return Ok(());
        }
        let mut file = BufReader::new(File::open(&self.path)?);
        file.seek(SeekFrom::Start(self.offset))?;
        loop {
            let mut piece = Vec::new();
            let count = file.by_ref().take(1 << 20).read_until(b'\n', &mut piece)?;
            if count == 0 {
                return Ok(());
            }
            self.offset += count as u64;
            let room = line::LONGEST - self.partial.len();
            self.partial.extend(&piece[..count.min(room)]);
            if piece.ends_with(b"\n") {
                let whole = std::mem::take(&mut self.partial);
                if line::check(&whole).is_ok() {
                    each(&well_formed(String::from_utf8_lossy(&whole).trim_end()));
                }
            }
        }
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

    #[test]
    fn a_line_that_is_too_large_is_passed_over_and_never_held_whole() {
        use std::io::Write;
        let file = tempfile::NamedTempFile::new().unwrap();
        let (mut transcript, mut lines) = (Transcript::new(file.path().to_owned()), Vec::new());
        file.as_file().set_len(3 * line::LONGEST as u64).unwrap();
        transcript.read(|line| lines.push(line.to_owned()));
        assert_eq!(transcript.partial.len(), line::LONGEST);
        let mut end = File::options().append(true).open(file.path()).unwrap();
        write!(end, "\n[{}]\nnext\n", "0,".repeat(1_000_000)).unwrap();
        transcript.read(|line| lines.push(line.to_owned()));
        assert_eq!(lines, ["next"]);
    }
}
