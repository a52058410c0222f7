//! From a CLI's tool call to what the engine judges.

use std::fs;
use std::path::{Component, Path, PathBuf};
use std::time::Duration;

use orrerix_engine::driver::Environment;
use orrerix_engine::{Attempt, FsPath, Intent, Span};
use sha2::{Digest, Sha256};

use crate::cli::ToolUse;

/// The variables that name temporary folders and the caches of tools.
const SCRATCH: [&str; 10] = [
    "TMPDIR",
    "TMP",
    "TEMP",
    "XDG_CACHE_HOME",
    "CARGO_TARGET_DIR",
    "GOCACHE",
    "GOMODCACHE",
    "PIP_CACHE_DIR",
    "UV_CACHE_DIR",
    "npm_config_cache",
];

/// How many links one path may pass through, as on Linux.
const MOST_LINKS: u8 = 40;
/// No system follows a path of more bytes, so nothing in one is a link.
const LONGEST_PATH: usize = 4_096;

/// What is the same for all attempts of a launch.
pub(super) struct Surroundings {
    workspace: PathBuf,
    home: Option<FsPath>,
    scratch: Vec<FsPath>,
    patience: Span,
}

impl Surroundings {
    pub(super) fn new(workspace: &Path, env: &Environment, patience: Duration) -> Self {
        let folder = |name: &str| {
            let path = env.get(name).map(Path::new).filter(|path| path.is_absolute())?;
            Some(FsPath::from(resolve(path)))
        };
        Self {
            workspace: workspace.to_owned(),
            home: folder("HOME"),
            scratch: SCRATCH.into_iter().filter_map(folder).collect(),
            patience: Span::millis(patience.as_millis().try_into().unwrap_or(u64::MAX)),
        }
    }

    pub(super) fn attempt(&self, tool: ToolUse) -> Attempt {
        let ToolUse { name, intent, mut input, cwd } = tool;
        let cwd = FsPath::from(resolve(&self.join(&self.workspace, &cwd.unwrap_or_default())));
        let all = |paths: Vec<FsPath>| {
            paths.iter().flat_map(|path| places(&self.join(&cwd, path))).collect()
        };
        let intent = match intent {
            Intent::Read(paths) => Intent::Read(all(paths)),
            Intent::Edit(paths) => Intent::Edit(all(paths)),
            other => other,
        };
        input.sort_all_objects();
        // A model that tries a command again words its description anew.
        let matters = if let Intent::Command(text) = &intent { text } else { &input.to_string() };
        let digest = Sha256::digest(matters).iter().map(|byte| format!("{byte:02x}")).collect();
        let (home, scratch, patience) = (self.home.clone(), self.scratch.clone(), self.patience);
        Attempt { tool: name, intent, digest, cwd, home, scratch, patience }
    }

    fn join(&self, from: &Path, path: &Path) -> PathBuf {
        match (path.strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => from.join(path),
        }
    }
}

/// Where a CLI may take an absolute path to lead. The system goes up from where a link has led, but
/// the CLIs written in JavaScript strike out `link/..` before they ask it.
fn places(path: &Path) -> impl Iterator<Item = FsPath> + use<> {
    let mut struck = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(struck.pop()),
            part => struck.push(part),
        }
    }
    let real = resolve(path);
    let other = (struck != path).then(|| resolve(&struck)).filter(|other| *other != real);
    [real].into_iter().chain(other).map(FsPath::from)
}

/// Where an absolute path leads. Unlike `canonicalize`, it also follows a link to nothing and
/// takes a path whose end does not exist yet: a write would create either.
fn resolve(path: &Path) -> PathBuf {
    fn walk(at: &mut PathBuf, path: &Path, links: &mut u8) {
        for part in path.components() {
            match part {
                Component::CurDir => {}
                Component::ParentDir => drop(at.pop()),
                part => {
                    at.push(part);
                    if *links < MOST_LINKS
                        && at.as_os_str().len() <= LONGEST_PATH
                        && let Ok(target) = fs::read_link(&*at)
                    {
                        *links += 1;
                        at.pop();
                        walk(at, &target, links);
                    }
                }
            }
        }
    }
    let mut at = PathBuf::new();
    walk(&mut at, path, &mut 0);
    at
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use serde_json::json;

    use super::*;

    fn tool(intent: Intent, input: serde_json::Value) -> ToolUse {
        ToolUse { name: "tool".to_owned(), intent, input, cwd: None }
    }

    #[test]
    fn paths_are_resolved_to_where_a_write_would_land() {
        let kept = tempfile::tempdir().unwrap();
        let root = kept.path().canonicalize().unwrap();
        let work = root.join("work");
        fs::create_dir_all(root.join("outside/deep")).unwrap();
        fs::create_dir(&work).unwrap();
        symlink("../outside/deep", work.join("link")).unwrap();
        symlink(root.join("outside/missing"), work.join("dangling")).unwrap();
        symlink("loop", work.join("loop")).unwrap();
        let env = [("HOME", root.join("home"))].into_iter().collect();
        let here = Surroundings::new(&work, &env, Duration::from_secs(1));
        for (given, lands) in [
            ("./new/../a", "work/a"),
            ("link/new", "outside/deep/new"),
            ("dangling", "outside/missing"),
            ("~/.ssh/key", "home/.ssh/key"),
            ("loop", "work/loop"),
        ] {
            let attempt = here.attempt(tool(Intent::Edit(vec![given.into()]), json!({})));
            assert_eq!(attempt.intent, Intent::Edit(vec![root.join(lands).into()]), "{given}");
        }
        let attempt = here.attempt(tool(Intent::Edit(vec!["link/../b".into()]), json!({})));
        let both = ["outside/b", "work/b"].map(|lands| root.join(lands).into());
        assert_eq!(attempt.intent, Intent::Edit(both.into()));
    }

    #[test]
    fn a_digest_follows_the_content_of_an_edit_and_not_the_description_of_a_command() {
        let here = Surroundings::new("/".as_ref(), &Environment::default(), Duration::ZERO);
        let digest = |intent: &Intent, input| here.attempt(tool(intent.clone(), input)).digest;
        let (edit, command) = (Intent::Edit(Vec::new()), Intent::Command("ls".to_owned()));
        assert_ne!(digest(&edit, json!({"text": "a"})), digest(&edit, json!({"text": "b"})));
        assert_eq!(digest(&command, json!({"why": "a"})), digest(&command, json!({"why": "b"})));
    }
}
