//! The checks at the start of a run, and the choice of its base.

use std::path::Path;

use orrerix_engine::driver::Environment;
use orrerix_engine::{Base, CommitId, Project};
use rustix::fs::Access;

use crate::discover::{root, top};
use crate::error::{Error, Result};
use crate::git::Git;
use crate::repo::Repo;
use crate::status;

const USUAL_BRANCHES: [&str; 5] = ["main", "master", "trunk", "develop", "default"];

/// What a run would start from.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Inspection {
    /// The project, with the base if it is a repository.
    pub project: Project,
    /// Whether the checkout has changes or untracked files, which the run will not see.
    pub uncommitted: bool,
}

/// Checks that a run can start in `dir`, and finds what its branch is cut from. Writes nothing, and
/// uses no network.
///
/// Without `base`, that is the default branch: the one that a remote's HEAD names, else
/// `init.defaultBranch` or one with a usual name, else the only branch, else whatever is checked
/// out. The local branch is used unless it is missing or strictly behind the remote's. A plain
/// folder has no base, and `base` is ignored there.
pub fn inspect(dir: &Path, base: Option<&str>, env: &Environment) -> Result<Inspection> {
    let root = root(dir, env)?;
    let Some(repo) = usable_repository(&root, env)? else {
        return Ok(Inspection { project: Project { root, base: None }, uncommitted: false });
    };
    let (changes, base) = repo.both(status::uncommitted, || choose_base(&repo, base));
    let base = base?;
    let uncommitted = !changes?.is_empty();
    Ok(Inspection { project: Project { root, base: Some(base) }, uncommitted })
}

/// What [`inspect`] would now give as the base. A folder that has come to lie inside a repository
/// is still a plain one: its runs are known by its own path.
pub(crate) fn find_base(
    root: &Path,
    name: Option<&str>,
    env: &Environment,
) -> Result<Option<Base>> {
    let repo = usable_repository(root, env)?;
    repo.map(|repo| choose_base(&repo, name)).transpose()
}

/// The repository whose top is `root`, if it is one, provided that it can have a worktree.
fn usable_repository<'a>(root: &Path, env: &'a Environment) -> Result<Option<Repo<'a>>> {
    let git = Git::find(env)?;
    if top(root, env).is_none_or(|top| *top != *root) {
        return Ok(None);
    }
    // Git checks the owner only of a repository that it has found by itself.
    match git.call(root, &[], "rev-parse").arg("--is-bare-repository").parse() {
        Ok(false) => {}
        Ok(true) => return Err(Error::Bare(root.into())),
        Err(Error::Git { output, .. }) if output.contains("safe.directory") => {
            return Err(Error::ForeignOwner(root.into()));
        }
        Err(error) => return Err(error),
    }
    let repo = Repo::open(root, env)?;
    check_writable(&repo.at.common)?;
    check_writable(&repo.at.worktrees())?;
    Ok(Some(repo))
}

/// Whether a file is part of the repository at `root`, and so may have come from somebody else.
pub fn is_tracked(root: &Path, file: &Path, env: &Environment) -> Result<bool> {
    let inside = file.canonicalize().ok().filter(|file| file.starts_with(root));
    let Some(file) = inside.filter(|_| top(root, env).is_some()) else { return Ok(false) };
    let repo = Repo::open(root, env)?;
    Ok(!repo.call("ls-files").args(["--recurse-submodules", "--"]).arg(file).run()?.is_empty())
}

/// Checks that `place` is a folder to write in, or could be made.
fn check_writable(place: &Path) -> Result<()> {
    let exists = place.symlink_metadata().is_ok();
    let folder = if exists { place } else { place.parent().unwrap_or(place) };
    let writable = rustix::fs::access(folder, Access::WRITE_OK | Access::EXEC_OK).is_ok();
    if writable && folder.is_dir() { Ok(()) } else { Err(Error::Unwritable(folder.into())) }
}

fn choose_base(repo: &Repo<'_>, named: Option<&str>) -> Result<Base> {
    let named = named.map(str::trim).filter(|name| !name.is_empty());
    let branches = Branches::read(repo)?;
    let configured = repo.settings()?.get("init.defaultbranch").map(String::from_utf8_lossy);
    let default = branches.default_name(configured.as_deref());
    let found = match (named, default) {
        (Some(name), _) => branches.resolve(repo, name)?,
        (None, Some(name)) => branches.freshest(repo, name)?,
        (None, None) => repo.commit("HEAD")?.map(|commit| ("HEAD".to_owned(), commit)),
    };
    match (found, named) {
        (Some((name, commit)), _) => {
            Ok(Base { name, commit, default_branch: default.map(str::to_owned) })
        }
        (None, Some(name)) if !branches.all.is_empty() || repo.commit("HEAD")?.is_some() => {
            Err(Error::UnknownBase(name.to_owned()))
        }
        (None, _) => Err(Error::NoCommits(repo.at.dir.clone().into())),
    }
}

/// A local or a remote-tracking branch.
struct Branch {
    remote: Option<String>,
    /// Without the remote.
    name: String,
    commit: CommitId,
    /// The full name of the ref that it stands for, or of the one that it follows.
    leads_to: String,
    current: bool,
}

impl Branch {
    fn typed(&self) -> String {
        self.remote.as_ref().map_or_else(|| self.name.clone(), |it| format!("{it}/{}", self.name))
    }

    fn is_target_of(&self, other: &Self) -> bool {
        self.remote.is_some() && other.leads_to == format!("refs/remotes/{}", self.typed())
    }

    fn found(&self) -> (String, CommitId) {
        (self.typed(), self.commit.clone())
    }
}

/// Local branches first, then those of `origin`, `upstream` and the other remotes.
struct Branches {
    all: Vec<Branch>,
}

impl Branches {
    fn read(repo: &Repo<'_>) -> Result<Self> {
        let settings = repo.settings()?;
        let format = "--format=%(refname) %(objectname) %(symref)%(upstream) %(HEAD)";
        let list = repo.call("for-each-ref").args([format, "refs/heads", "refs/remotes"]).text()?;
        let parse = |line: &str| {
            let mut words = line.split(' ');
            let (full, commit) = (words.next()?, words.next()?.parse().ok()?);
            let (remote, name) = match full.strip_prefix("refs/remotes/") {
                None => (None, full.strip_prefix("refs/heads/")?),
                Some(rest) => {
                    // The name of a remote may itself have a slash.
                    let mut cuts = rest.match_indices('/').map(|(cut, _)| cut);
                    let known = |cut: &usize| {
                        settings.get(&format!("remote.{}.url", &rest[..*cut])).is_some()
                    };
                    let cut = cuts.find(known).or(rest.find('/'))?;
                    (Some(rest[..cut].to_owned()), &rest[cut + 1..])
                }
            };
            let leads_to = words.next().unwrap_or_default().to_owned();
            let current = words.next() == Some("*");
            Some(Branch { remote, name: name.to_owned(), commit, leads_to, current })
        };
        let mut all: Vec<_> = list.lines().filter_map(parse).collect();
        let order = [None, Some("origin"), Some("upstream")];
        all.sort_by_key(|branch| {
            order.iter().position(|it| *it == branch.remote.as_deref()).unwrap_or(order.len())
        });
        Ok(Self { all })
    }

    fn default_name(&self, configured: Option<&str>) -> Option<&str> {
        let mut heads = self.all.iter().filter(|it| it.remote.is_some() && it.name == "HEAD");
        let named = heads.find_map(|head| self.all.iter().find(|it| it.is_target_of(head)));
        let usual = || configured.into_iter().chain(USUAL_BRANCHES).find_map(|it| self.named(it));
        let only = || {
            let mut theirs = self.all.iter().filter(|it| !it.name.starts_with("orrerix/"));
            theirs.next().filter(|first| theirs.all(|other| other.name == first.name))
        };
        let current = || self.all.iter().find(|branch| branch.current);
        named.or_else(usual).or_else(only).or_else(current).map(|branch| branch.name.as_str())
    }

    fn named(&self, name: &str) -> Option<&Branch> {
        self.all.iter().find(|branch| branch.name == name)
    }

    /// The branch `name`, or its remote's if that is strictly ahead.
    fn freshest(&self, repo: &Repo<'_>, name: &str) -> Result<Option<(String, CommitId)>> {
        let Some(branch) = self.named(name) else { return Ok(None) };
        let namesake = || self.all.iter().find(|it| it.remote.is_some() && it.name == name);
        let ahead = match self.all.iter().find(|it| it.is_target_of(branch)).or_else(namesake) {
            Some(it) if it.commit != branch.commit => {
                repo.is_ancestor(&branch.commit, &it.commit)?.then_some(it)
            }
            _ => None,
        };
        Ok(Some(ahead.unwrap_or(branch).found()))
    }

    /// A local branch, else whatever git takes `name` for, else a remote's branch.
    fn resolve(&self, repo: &Repo<'_>, name: &str) -> Result<Option<(String, CommitId)>> {
        let branch = self.named(name).filter(|_| name != "HEAD");
        if let Some(local) = branch.filter(|branch| branch.remote.is_none()) {
            return Ok(Some(local.found()));
        }
        // Git dies over some malformed names, where for others it just finds nothing.
        let commit = repo.commit(name).ok().flatten();
        Ok(commit.map(|commit| (name.to_owned(), commit)).or(branch.map(Branch::found)))
    }
}
