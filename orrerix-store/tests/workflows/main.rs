//! Workflow files, as people write, save and arrange them.
#![cfg(test)]

mod built_in;
mod mistakes;
mod places;
mod reading;

use std::fs;
use std::path::Path;

use orrerix_engine::Workflow;
use orrerix_store::{Error, Found, Home, Workflows};
use tempfile::TempDir;

/// A project, with a user's home in its folder `home`.
struct Desk(TempDir);

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn save(&self, file: &str, content: impl AsRef<[u8]>) {
        let path = self.0.path().join(file);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn workflows(&self) -> Workflows {
        Workflows::new(&Home::at(self.0.path().join("home")), self.0.path(), &["cheap".to_owned()])
    }

    fn find(&self, name_or_file: &str) -> Result<Found, Error> {
        self.workflows().find(name_or_file, self.0.path())
    }

    /// Why it is not found, with paths relative to the project.
    fn refusal(&self, name_or_file: &str) -> String {
        let error = self.find(name_or_file).unwrap_err();
        error.to_string().replace(&format!("{}/", self.0.path().display()), "")
    }
}

fn fixture(file: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/workflows/fixtures");
    fs::read_to_string(folder.join(file)).unwrap()
}

fn read(file: &str, content: impl AsRef<[u8]>) -> Workflow {
    let desk = Desk::new();
    desk.save(file, content);
    desk.find(file).unwrap_or_else(|error| panic!("{error}")).workflow
}

fn refusal(file: &str, content: impl AsRef<[u8]>) -> String {
    let desk = Desk::new();
    desk.save(file, content);
    desk.refusal(file)
}
