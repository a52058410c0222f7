//! Workflow files: where they are, and which one a name means. The rules of the format are the
//! engine's.

mod file;
mod report;
mod syntax;
mod tree;

use std::collections::{BTreeMap, BTreeSet};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::{fmt, fs};

use orrerix_engine::Workflow;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::file::Broken;
pub use self::report::FileProblem;
use self::syntax::Syntax;
use crate::text_file::shown;
use crate::{Error, Home, Result};

const BUILT_IN: [(&str, &str); 3] = [
    ("adversarial_verify.toml", include_str!("built_in/adversarial_verify.toml")),
    ("code_audit.toml", include_str!("built_in/code_audit.toml")),
    ("deep_research.toml", include_str!("built_in/deep_research.toml")),
];

/// Where a workflow comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Source {
    /// The project's `.orrerix/workflows/` or `.orek/workflows/`.
    Project,
    /// `workflows/` in the user's config folder.
    User,
    /// orrerix itself.
    BuiltIn,
    /// A file that was named by its path.
    File,
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Project => "project",
            Self::User => "user",
            Self::BuiltIn => "built-in",
            Self::File => "file",
        })
    }
}

/// A workflow, and where it was read.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// The workflow.
    pub workflow: Workflow,
    /// The kind of place.
    pub source: Source,
    /// Its file, unless it is built in.
    pub path: Option<PathBuf>,
}

/// All that there is to run by name.
#[derive(Debug)]
#[non_exhaustive]
pub struct Listing {
    /// The workflow that each name means, sorted by name. A name that means a broken file is left
    /// out.
    pub found: Vec<Found>,
    /// One error for each file or folder that cannot be used.
    pub broken: Vec<Error>,
}

/// The workflows of a project and a user, and the built-in ones. Each call reads the files afresh.
///
/// ```
/// use orrerix_store::{Home, Source, Workflows};
///
/// # let (dir, project) = (tempfile::tempdir()?, tempfile::tempdir()?);
/// let workflows = Workflows::new(&Home::at(dir.path()), project.path(), &[]);
/// let audit = workflows.find("code_audit", project.path())?;
/// assert_eq!(audit.source, Source::BuiltIn);
/// assert_eq!(audit.workflow.inputs()[0].name, "request");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Clone)]
pub struct Workflows {
    /// From the highest priority to the lowest.
    folders: [(Source, PathBuf); 3],
    profiles: Vec<String>,
}

/// What one folder holds, or the built-in workflows.
#[derive(Default)]
struct Place {
    found: Vec<Found>,
    broken: Vec<Broken>,
}

impl Workflows {
    /// Reads nothing yet. `profiles` are the names of those in the user's settings.
    pub fn new(home: &Home, project_root: impl AsRef<Path>, profiles: &[String]) -> Self {
        let folders = [
            (Source::Project, project_root.as_ref().join(".orrerix/workflows")),
            (Source::Project, project_root.as_ref().join(".orek/workflows")),
            (Source::User, home.config().join("workflows")),
        ];
        Self { folders, profiles: profiles.to_vec() }
    }

    /// Every workflow that can be run by name, and every file that cannot.
    pub fn list(&self) -> Listing {
        let (mut by_name, mut broken) = (BTreeMap::new(), Vec::new());
        for place in self.places() {
            let place = place.unwrap_or_else(|error| Place {
                found: Vec::new(),
                broken: vec![Broken { names: Vec::new(), error }],
            });
            for Broken { names, error } in place.broken {
                for name in names {
                    by_name.entry(name).or_insert(None);
                }
                broken.push(error);
            }
            for found in place.found {
                by_name.entry(found.workflow.name().to_owned()).or_insert(Some(found));
            }
        }
        Listing { found: by_name.into_values().flatten().collect(), broken }
    }

    /// The workflow in a file, or the one with a name. The text means a file, relative to `cwd`,
    /// if it has a `/`, or if it has the extension of a workflow and that file is there.
    ///
    /// # Errors
    /// If there is none, or it is broken. A broken file is never passed over for a workflow of
    /// lower priority, and nor is a folder that cannot be read.
    pub fn find(&self, name_or_file: &str, cwd: &Path) -> Result<Found> {
        let path = cwd.join(name_or_file);
        if name_or_file.contains('/') || Syntax::of(&path).is_some() && path.exists() {
            let path: PathBuf = path.components().collect();
            let workflow = file::load(&path, &self.profiles).map_err(|broken| broken.error)?;
            return Ok(Found { workflow, source: Source::File, path: Some(path) });
        }
        let (name, mut known, mut broken) = (name_or_file, BTreeSet::new(), 0);
        for place in self.places() {
            let place = place?;
            broken += place.broken.len();
            let mut files = place.broken.into_iter();
            if let Some(file) = files.find(|file| file.names.iter().any(|one| one == name)) {
                return Err(file.error);
            }
            for found in place.found {
                if found.workflow.name() == name {
                    return Ok(found);
                }
                known.insert(found.workflow.name().to_owned());
            }
        }
        let known = known.into_iter().collect();
        Err(Error::UnknownWorkflow { name: shown(name, 128), known, broken })
    }

    /// From the highest priority to the lowest, each read only when it is reached.
    fn places(&self) -> impl Iterator<Item = Result<Place>> {
        let folders = self.folders.iter().map(|(source, folder)| {
            let mut place = Place::default();
            for path in files_in(folder)? {
                place.add(file::load(&path, &self.profiles), *source, Some(path));
            }
            Ok(place)
        });
        folders.chain(std::iter::once_with(|| {
            let mut place = Place::default();
            for (name, text) in BUILT_IN {
                let workflow = file::parse(Path::new(name), text, Syntax::Toml, &[]);
                place.add(workflow, Source::BuiltIn, None);
            }
            Ok(place)
        }))
    }
}

impl Place {
    /// Two files of one folder may share a name only if they hold the same workflow.
    fn add(&mut self, read: Result<Workflow, Broken>, source: Source, path: Option<PathBuf>) {
        let workflow = match read {
            Ok(workflow) => workflow,
            Err(broken) => return self.broken.push(broken),
        };
        match self.found.iter().find(|other| other.workflow.name() == workflow.name()) {
            None => self.found.push(Found { workflow, source, path }),
            Some(other) if other.workflow == workflow => {}
            Some(other) => {
                let (name, other) = (workflow.name(), other.path.clone().unwrap_or_default());
                let problem = format!(
                    "{} holds another workflow named `{name}`; rename or remove one of the two",
                    other.display()
                );
                let error = Error::invalid(&path.unwrap_or_default(), None, problem);
                self.broken.push(Broken { names: vec![name.to_owned()], error });
            }
        }
    }
}

/// The workflow files directly in a folder, sorted. Editors and macOS leave hidden files beside
/// them, with the same extension.
fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let entries = match fs::read_dir(folder) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(Vec::new());
        }
        entries => entries.map_err(Error::io("read", folder))?,
    };
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.map_err(Error::io("read", folder))?;
        let (path, hidden) = (entry.path(), entry.file_name().as_encoded_bytes().starts_with(b"."));
        if !hidden && Syntax::of(&path).is_some() && !path.is_dir() {
            files.push(path);
        }
    }
    files.sort();
    Ok(files)
}
