//! The environment of a pane: its caller's, less what describes the caller's own surroundings.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use orrerix_engine::driver::Environment;

use crate::cli::BUILTINS;
use crate::endpoint::CREDENTIAL;

/// What marks a surrounding pane, agent or terminal. Each built-in CLI adds its own markers.
const SURROUNDINGS: &[&str] = &[
    CREDENTIAL,
    "ORRERIX_RUN",
    "ORRERIX_ROLE",
    "ORRERIX_STEP",
    "ORRERIX_INSTRUCTIONS",
    "ORRERIX_MODEL",
    "ORRERIX_EFFORT",
    "AI_AGENT",
    "CLAUDECODE",
    "CLAUDE_CODE_CHILD_SESSION",
    "CLAUDE_CODE_ENTRYPOINT",
    "CLAUDE_CODE_SESSION_ID",
    "COLUMNS",
    "LINES",
    "OLDPWD",
    "ITERM_SESSION_ID",
    "KITTY_WINDOW_ID",
    "LC_TERMINAL",
    "STY",
    "TERMCAP",
    "TERM_PROGRAM",
    "TERM_PROGRAM_VERSION",
    "TERM_SESSION_ID",
    "TMUX",
    "TMUX_PANE",
    "VTE_VERSION",
    "WEZTERM_PANE",
    "ZELLIJ",
];

/// What keeps a command from waiting for a person.
pub(crate) const UNATTENDED: [(&str, &str); 5] = [
    ("PAGER", "cat"),
    ("GIT_PAGER", "cat"),
    ("GH_PAGER", "cat"),
    ("MANPAGER", "cat"),
    ("GIT_TERMINAL_PROMPT", "0"),
];

/// The environment of a pane that starts in `folder`, with `bin` first on its PATH.
pub(crate) fn of_pane(caller: &Environment, bin: &str, folder: &Path) -> Environment {
    let marks = |name: &OsStr| {
        let markers = BUILTINS.iter().flat_map(|cli| cli.markers);
        SURROUNDINGS.iter().chain(markers).any(|marker| name == *marker)
    };
    let mut search = OsString::from(format!("{bin}:"));
    search.push(path(caller));
    let ours: [(&str, &OsStr); 4] = [
        ("PATH", &search),
        ("PWD", folder.as_ref()),
        ("TERM", "xterm-256color".as_ref()),
        ("COLORTERM", "truecolor".as_ref()),
    ];
    let kept = caller.iter().filter(|(name, _)| !marks(name));
    kept.chain(ours.map(|(name, value)| (name.as_ref(), value))).collect()
}

/// `env` with more variables, which replace those of the same name.
pub(crate) fn with(
    env: &Environment,
    more: impl IntoIterator<Item = (impl Into<OsString>, impl Into<OsString>)>,
) -> Environment {
    let more = more.into_iter().map(|(name, value)| (name.into(), value.into()));
    env.iter().map(|(name, value)| (name.to_owned(), value.to_owned())).chain(more).collect()
}

/// Where programs are looked for.
pub(crate) fn path(env: &Environment) -> &OsStr {
    let usual = OsStr::new("/usr/local/bin:/usr/bin:/bin");
    env.get("PATH").filter(|path| !path.is_empty()).unwrap_or(usual)
}

/// `path`, with the home folder in place of a leading `~`.
pub(crate) fn expand_home(path: &Path, env: &Environment) -> PathBuf {
    match (path.strip_prefix("~"), env.get("HOME")) {
        (Ok(rest), Some(home)) => Path::new(home).join(rest),
        _ => path.to_owned(),
    }
}
