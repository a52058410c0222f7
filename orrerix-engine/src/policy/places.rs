//! Whose a path is, from its text alone.

use std::path::{Component, Path, PathBuf};

use super::effect::{UNKNOWN, among, is_unknown};
use super::{Attempt, Standing};

const TEMP: &str = "/tmp /var/tmp /var/folders /dev/shm";

/// The tool caches in a home folder.
const CACHES: &str = "
    .cache Library/Caches .bun/install/cache .cargo/git .cargo/registry .ccache .composer/cache
    .gradle/caches .ivy2 .local/share/pnpm/store .m2/repository .npm .nuget/packages .pnpm-store
    .pub-cache .yarn/berry/cache go/pkg";

/// The credentials in a home folder.
const CREDENTIALS: &str = "
    .aws .azure .cargo/credentials .cargo/credentials.toml .claude.json .claude/.credentials.json
    .codex/auth.json .config/gcloud .config/gh .config/git/credentials .config/github-copilot
    .config/glab-cli .config/hub .copilot/config.json .docker/config.json .gem/credentials
    .gemini/.env .gemini/oauth_creds.json .git-credentials .gnupg .kube .local/share/keyrings
    .local/share/opencode/auth.json .m2/settings.xml .netrc .npmrc .password-store .pgpass
    .pi/agent/auth.json .pypirc .ssh .terraform.d/credentials.tfrc.json .vault-token
    Library/Keychains";

const SYSTEM_CREDENTIALS: &str = "/etc/gshadow /etc/shadow /etc/ssl/private /run/secrets";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Place {
    /// A device or a pipe, which keeps nothing.
    Nowhere,
    Workspace,
    Git,
    /// Git's hooks and configuration, which act in the person's own checkout too.
    GitSettings,
    /// A temporary folder or a tool's cache.
    Scratch,
    /// The person's own checkout.
    Checkout,
    Outside,
    Unknown,
}

/// The folders that matter to one attempt.
#[derive(Debug)]
pub(super) struct Places {
    /// A path belongs to the deepest of these that it is in, and to the first among equals. So a
    /// home or a checkout in a temporary folder is not scratch.
    roots: Vec<(PathBuf, Place)>,
    pub(super) workspace: PathBuf,
    pub(super) home: Option<PathBuf>,
}

impl Places {
    pub(super) fn new(attempt: &Attempt, standing: &Standing<'_>) -> Self {
        let workspace = tidy(&standing.workspace.dir);
        let home = attempt.home.as_deref().map(tidy);
        let git_dirs: Vec<_> = standing.workspace.git_dirs.iter().map(|dir| tidy(dir)).collect();
        let dot_gits =
            git_dirs.iter().flat_map(|dir| dir.ancestors().find(|dir| dir.ends_with(".git")));
        // The other worktrees beside it belong to other runs.
        let worktrees =
            workspace.parent().filter(|dir| dir.to_string_lossy().ends_with("-worktrees"));
        let caches =
            home.iter().flat_map(|home| CACHES.split_whitespace().map(|cache| home.join(cache)));
        let scratch =
            attempt.scratch.iter().map(|dir| tidy(dir)).filter(|dir| dir.parent().is_some());

        let mut roots = vec![(workspace.clone(), Place::Workspace)];
        roots.extend(git_dirs.iter().map(|dir| (dir.clone(), Place::Git)));
        roots.extend(dot_gits.flat_map(Path::parent).map(|dir| (dir.to_owned(), Place::Checkout)));
        let outside = [home.clone(), worktrees.map(Path::to_owned), Some(tidy(standing.documents))];
        roots.extend(outside.into_iter().flatten().map(|dir| (dir, Place::Outside)));
        let temp = TEMP.split_whitespace().map(PathBuf::from);
        roots.extend(temp.chain(caches).chain(scratch).map(|dir| (dir, Place::Scratch)));
        Self { roots, workspace, home }
    }

    pub(super) fn of(&self, path: &Path) -> Place {
        let devices = "/dev/null /dev/stdin /dev/stdout /dev/stderr /dev/tty /dev/zero";
        if !path.has_root() {
            return Place::Unknown;
        } else if among(&path.to_string_lossy(), devices) || path.starts_with("/dev/fd") {
            return Place::Nowhere;
        }
        let within = self
            .roots
            .iter()
            .filter_map(|(root, place)| Some((path.strip_prefix(root).ok()?, *place)));
        let is_setting =
            |name: &std::ffi::OsStr| among(&name.to_string_lossy(), "hooks config config.worktree");
        match within.min_by_key(|(rest, _)| rest.components().count()) {
            Some((rest, Place::Git)) if rest.iter().next().is_some_and(is_setting) => {
                Place::GitSettings
            }
            Some((rest, Place::Workspace)) if rest.iter().any(|name| name == ".git") => {
                let mut inside = rest.iter().skip_while(|name| *name != ".git").skip(1);
                if inside.next().is_some_and(is_setting) { Place::GitSettings } else { Place::Git }
            }
            Some((_, place)) => place,
            None => Place::Outside,
        }
    }

    /// Whether removing the path could take along the workspace, the repository, the home folder,
    /// or all of a temporary folder.
    pub(super) fn is_vital(&self, path: &Path) -> bool {
        let kept = self.roots.iter().filter(|(_, place)| *place != Place::Scratch);
        let stores = self.roots.iter().filter(|(_, place)| *place == Place::Git);
        let stores =
            stores.flat_map(|(dir, _)| ["objects", "refs", "HEAD"].map(|name| dir.join(name)));
        let temp = TEMP.split_whitespace().map(|dir| Path::new(dir).join("\0"));
        let mut vital = kept.map(|(root, _)| root.clone()).chain(stores).chain(temp);
        vital.any(|vital| may_hold(path, &vital)) || may_hold(path, &self.workspace.join(".git"))
    }

    /// Whether reading the path, and with `deeply` all that is under it, would show credentials.
    pub(super) fn is_credential(&self, path: &Path, deeply: bool) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let in_ssh = path.parent().is_some_and(|dir| dir.ends_with(".ssh"));
        if in_ssh && (name.ends_with(".pub") || among(&name, "config known_hosts")) {
            return false;
        }
        let ours = matches!(self.of(path), Place::Workspace | Place::Scratch);
        let is_dotenv = name == ".env" || among(&name, ".env.local .env.production");
        if !ours && is_dotenv || path.starts_with("/proc") && name == "environ" {
            return true;
        }
        let user = path.ancestors().find(|dir| {
            dir.parent().is_some_and(|all| among(&all.to_string_lossy(), "/home /Users"))
        });
        let homes =
            [self.home.as_deref(), user, Some(Path::new("/root")), Some(Path::new(UNKNOWN))];
        let known = homes.into_iter().flatten().flat_map(|home| {
            CREDENTIALS.split_whitespace().map(move |credential| home.join(credential))
        });
        let deeply = deeply && !ours && path.has_root();
        known.chain(SYSTEM_CREDENTIALS.split_whitespace().map(PathBuf::from)).any(|credential| {
            let inside = path.iter().count() >= credential.iter().count();
            (inside || deeply) && may_overlap(path, &credential)
        })
    }
}

/// The path without `.` and `..`, spelt as a command would spell it.
pub(super) fn tidy(path: &Path) -> PathBuf {
    let text = path.to_string_lossy();
    // On macOS, `/tmp`, `/var` and `/etc` are links into `/private`.
    let text = text.strip_prefix("/private").filter(|rest| rest.starts_with('/')).unwrap_or(&text);
    let mut tidy = PathBuf::new();
    for component in Path::new(text).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}

/// Whether the pattern may name the path or a folder above it.
fn may_hold(pattern: &Path, path: &Path) -> bool {
    pattern.has_root()
        && pattern.iter().count() <= path.iter().count()
        && may_overlap(pattern, path)
}

/// Whether the two may agree as far as the shorter goes. A name with a wildcard or an unknown piece
/// is taken to match all names that start and end like it.
fn may_overlap(pattern: &Path, path: &Path) -> bool {
    pattern.iter().zip(path).all(|(pattern, name)| {
        let (pattern, name) = (pattern.to_string_lossy(), name.to_string_lossy());
        let wild = |c| "*?[]".contains(c) || is_unknown(c);
        match pattern.split_once(wild).zip(pattern.rsplit_once(wild)) {
            _ if pattern == name => true,
            None => false,
            Some((("", _), _)) if name.starts_with(['.', '/']) => false,
            Some(((start, _), (_, end))) => name.starts_with(start) && name.ends_with(end),
        }
    })
}
