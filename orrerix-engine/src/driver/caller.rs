//! What a person's request brings along from where they made it.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::CliName;
use crate::path::OsText;

/// The surroundings of whoever last started or continued a group's work. Its panes and jobs get
/// these and not the host's. They are kept in memory only, since they hold secrets.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Caller {
    /// Their environment variables.
    pub env: Environment,
    /// Their settings for agent CLIs, built in or custom.
    pub clis: BTreeMap<CliName, CliSettings>,
    /// Whether they have said that agent CLIs may trust the project's folder.
    pub trusts_folder: bool,
}

impl Caller {
    /// A caller with these variables, as a rule `std::env::vars_os()`, and no settings or trust.
    pub fn new(env: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>) -> Self {
        Self { env: env.into_iter().collect(), ..Self::default() }
    }
}

/// A user's settings for one agent CLI.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct CliSettings {
    /// The program and its first arguments. A custom agent must have one.
    pub command: Vec<String>,
    /// Arguments to add to every launch.
    pub args: Vec<String>,
    /// More phrases which, in an error of this CLI, mean that a usage limit was reached.
    pub limit_wordings: Vec<String>,
    /// The keys that interrupt a custom agent, if not Escape. Empty sends none.
    pub interrupt: Option<String>,
}

/// Environment variables, whatever bytes they hold. `Debug` shows only how many there are.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "Vec<(OsText, OsText)>", into = "Vec<(OsText, OsText)>")]
pub struct Environment(BTreeMap<OsString, OsString>);

/// The variables by which git tells its hooks and children which repository to act on.
const GIT_REDIRECTS: [&str; 17] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_CONFIG",
    "GIT_CONFIG_PARAMETERS",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_IMPLICIT_WORK_TREE",
    "GIT_INDEX_FILE",
    "GIT_INTERNAL_SUPER_PREFIX",
    "GIT_NAMESPACE",
    "GIT_NO_REPLACE_OBJECTS",
    "GIT_OBJECT_DIRECTORY",
    "GIT_PREFIX",
    "GIT_QUARANTINE_PATH",
    "GIT_REPLACE_REF_BASE",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

impl Environment {
    /// The value of one variable.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<&OsStr> {
        self.0.get(name.as_ref()).map(OsString::as_os_str)
    }

    /// Every variable.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.0.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }
}

/// Leaves out the variables that redirect git, so that a run started from a git hook acts on its
/// own worktree and not on the hook's repository.
impl<N: Into<OsString>, V: Into<OsString>> FromIterator<(N, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (N, V)>>(variables: I) -> Self {
        let variables = variables.into_iter().map(|(name, value)| (name.into(), value.into()));
        Self(variables.filter(|(name, _)| GIT_REDIRECTS.iter().all(|git| name != git)).collect())
    }
}

impl From<Vec<(OsText, OsText)>> for Environment {
    fn from(variables: Vec<(OsText, OsText)>) -> Self {
        variables.into_iter().collect()
    }
}

impl From<Environment> for Vec<(OsText, OsText)> {
    fn from(environment: Environment) -> Self {
        environment.0.into_iter().map(|(name, value)| (name.into(), value.into())).collect()
    }
}

impl fmt::Debug for Environment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Environment({} variables)", self.0.len())
    }
}
