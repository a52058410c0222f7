//! One checkout, as both git and gix see it.

use std::cell::OnceCell;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use gix::bstr::{BString, ByteSlice};
use orrerix_engine::driver::Environment;
use orrerix_engine::{CommitId, TreeId};

use crate::discover::Layout;
use crate::error::{About, Error, Result};
use crate::files::{bytes_of, fields, path_of, sync_disk};
use crate::git::{self, Call, Git};

/// The settings that bear on what gix writes to, and reads from, a working tree.
const SHARED_SETTINGS: [&str; 7] = [
    "checkout.workers",
    "core.autocrlf",
    "core.eol",
    "core.ignorecase",
    "core.precomposeunicode",
    "core.protecthfs",
    "core.protectntfs",
];

/// How long a signing program may take. One that waits for a passphrase waits in vain.
const SIGNING_LIMIT: Duration = Duration::from_secs(20);

pub(crate) struct Repo<'a> {
    pub(crate) git: Git<'a>,
    pub(crate) at: Layout,
    settings: OnceCell<Settings>,
    native: OnceCell<Option<gix::Repository>>,
}

/// The configuration as git resolves it for the caller, with every file and include.
pub(crate) struct Settings(Vec<(BString, BString)>);

impl Settings {
    /// `name` is in lower case.
    pub(crate) fn get(&self, name: &str) -> Option<&[u8]> {
        self.0.iter().rev().find(|(key, _)| key == name).map(|(_, value)| value.as_slice())
    }

    pub(crate) fn flag(&self, name: &str) -> Option<bool> {
        gix::config::Boolean::try_from(self.get(name)?.as_bstr()).ok().map(|flag| flag.0)
    }

    pub(crate) fn any_key(&self, test: impl Fn(&[u8]) -> bool) -> bool {
        self.0.iter().any(|(key, _)| test(key))
    }

    /// Whether gix gives the same results as git under these settings.
    fn suit_gix(&self) -> bool {
        let partial = |key: &[u8]| key.ends_with(b".promisor") || key == b"extensions.partialclone";
        !self.any_key(partial)
            && self.get("extensions.refstorage").is_none_or(|storage| storage == b"files")
            && self.get("attr.tree").is_none()
            && self.flag("core.sparsecheckout") != Some(true)
            && self.flag("core.filemode") != Some(false)
            && self.flag("core.symlinks") != Some(false)
    }
}

/// Whether the text of an attributes file may ask for a conversion that is left to git: above all
/// a filter program, which gix would start in our environment and not the caller's.
pub(crate) fn converts(attributes: &[u8]) -> bool {
    ["filter", "ident", "working-tree-encoding"].iter().any(|word| attributes.contains_str(word))
}

impl<'a> Repo<'a> {
    pub(crate) fn new(git: Git<'a>, at: Layout) -> Self {
        Self { git, at, settings: OnceCell::new(), native: OnceCell::new() }
    }

    /// The checkout whose top is `dir`.
    pub(crate) fn open(dir: &Path, env: &'a Environment) -> Result<Self> {
        let at = Layout::of(dir).ok_or_else(|| Error::NoFolder(dir.join(".git").into()))?;
        Ok(Self::new(Git::find(env)?, at))
    }

    /// Does two things at once. The first gets a handle of its own, on another thread.
    pub(crate) fn both<A: Send, B>(
        &self,
        first: impl FnOnce(&Self) -> A + Send,
        second: impl FnOnce() -> B,
    ) -> (A, B) {
        let (git, at) = (self.git.clone(), self.at.clone());
        std::thread::scope(|scope| {
            let first = scope.spawn(|| first(&Self::new(git, at)));
            let second = second();
            (first.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), second)
        })
    }

    /// Puts the files, objects and refs as they are now beyond the reach of a power cut.
    pub(crate) fn sync(&self) -> Result<()> {
        let device = |dir: &Path| dir.metadata().map(|it| it.dev()).ok();
        if device(&self.at.dir) != device(&self.at.common) {
            sync_disk(&self.at.dir)?;
        }
        sync_disk(&self.at.common)
    }

    /// Names the repository outright, so that git never finds another by looking upward.
    fn aim(&self, call: Call) -> Call {
        call.env("GIT_DIR", &self.at.git_dir).env("GIT_WORK_TREE", &self.at.dir)
    }

    pub(crate) fn call(&self, name: &'static str) -> Call {
        self.call_with(&[], name)
    }

    pub(crate) fn call_with(&self, settings: &[&str], name: &'static str) -> Call {
        self.aim(self.git.call(&self.at.dir, settings, name))
    }

    pub(crate) fn settings(&self) -> Result<&Settings> {
        if let Some(settings) = self.settings.get() {
            return Ok(settings);
        }
        let call = self.aim(self.git.call_with(&self.at.dir, [""; 0], "config"));
        let list = call.args(["--list", "-z"]).run()?;
        let pairs = fields(&list).map(|pair| pair.split_once_str("\n").unwrap_or((pair, b"true")));
        let pairs = pairs.map(|(key, value)| (key.into(), value.into())).collect();
        Ok(self.settings.get_or_init(|| Settings(pairs)))
    }

    /// The file or folder that a setting names.
    pub(crate) fn setting_path(&self, name: &str) -> Result<Option<PathBuf>> {
        let Some(value) = self.settings()?.get(name) else { return Ok(None) };
        if !value.starts_with(b"~") && !value.starts_with(b"%(") {
            return Ok(Some(self.at.dir.join(path_of(value))));
        }
        let call = self.aim(self.git.call_with(&self.at.dir, [""; 0], "config"));
        let expanded = call.args(["-z", "--type=path", "--get", name]).run()?;
        Ok(fields(&expanded).next().map(|path| self.at.dir.join(path_of(path))))
    }

    /// One of the person's own files of patterns, which has a default place.
    fn personal_file(&self, setting: &str, name: &str) -> Result<PathBuf> {
        let variable = |name| self.git.env.get(name).filter(|it| !it.is_empty()).map(Path::new);
        let home = || variable("HOME").map(|home| home.join(".config"));
        let folder = variable("XDG_CONFIG_HOME").map(Path::to_owned).or_else(home);
        let default = || folder.map(|folder| folder.join("git").join(name));
        Ok(self.setting_path(setting)?.or_else(default).unwrap_or_else(|| "/dev/null".into()))
    }

    /// The repository in gix, which reads nothing of this process's environment or settings.
    pub(crate) fn open_in_gix(&self) -> Result<gix::Repository> {
        let settings = self.settings()?;
        let pair = |name: &str, value: &[u8]| BString::from([name.as_bytes(), value].join(&b'='));
        let shared = SHARED_SETTINGS.iter().filter_map(|it| Some(pair(it, settings.get(it)?)));
        let mut overrides: Vec<_> = shared.collect();
        for (setting, name) in
            [("core.excludesfile", "ignore"), ("core.attributesfile", "attributes")]
        {
            overrides.push(pair(setting, bytes_of(&self.personal_file(setting, name)?)));
        }
        overrides.extend(["core.safecrlf=false".into(), "gitoxide.core.useNsec=true".into()]);
        let mut permissions = gix::open::Permissions::isolated();
        permissions.attributes.system = true;
        // Git has passed judgement on the repository's owner at the start of the run.
        let options = gix::open::Options::isolated()
            .permissions(permissions)
            .with_enforced_trust(gix::sec::Trust::Full)
            .open_path_as_is(true)
            .config_overrides(overrides);
        let opened = options.open(&self.at.git_dir).and_then(|mut repo| {
            repo.set_workdir(self.at.dir.clone())?;
            Ok(repo)
        });
        opened.map_err(std::io::Error::other).about("open", &self.at.git_dir)
    }

    /// The repository in gix, unless its settings need git.
    pub(crate) fn native(&self) -> Option<&gix::Repository> {
        let open = || {
            let personal = self.personal_file("core.attributesfile", "attributes").ok()?;
            let attributes = [personal, self.at.common.join("info/attributes")];
            let plain = !attributes.iter().flat_map(fs::read).any(|text| converts(&text));
            (plain && self.settings().ok()?.suit_gix()).then(|| self.open_in_gix().ok())?
        };
        self.native.get_or_init(open).as_ref()
    }

    /// The commit that `name` stands for, if any.
    pub(crate) fn commit(&self, name: &str) -> Result<Option<CommitId>> {
        let call = self.call("rev-parse").args(["--verify", "--quiet", "--end-of-options"]);
        call.arg(format!("{name}^{{commit}}")).find()
    }

    pub(crate) fn tree_of(&self, commit: &CommitId) -> Result<TreeId> {
        self.call("rev-parse").args(["--verify", &format!("{commit}^{{tree}}")]).parse()
    }

    pub(crate) fn is_ancestor(&self, older: &CommitId, newer: &CommitId) -> Result<bool> {
        let call =
            || self.call("merge-base").args(["--is-ancestor", older.as_str(), newer.as_str()]);
        Ok(older == newer || call().ask()?.0)
    }

    /// The content of each commit from `base`, which is left out, up to `tips`.
    pub(crate) fn trees_since(&self, base: &CommitId, tips: &[CommitId]) -> Result<Vec<TreeId>> {
        let call = self.call("rev-list").args(["--no-commit-header", "--format=%T"]);
        let call = call.args(tips.iter().map(CommitId::as_str)).arg(format!("^{base}"));
        call.run()?.lines().map(|line| git::parse("rev-list", line)).collect()
    }

    /// The checkout other than `except` that is on `branch`, if there is one.
    pub(crate) fn user_of(&self, branch: &str, except: &Path) -> Result<Option<PathBuf>> {
        let list = self.call("worktree").args(["list", "--porcelain", "-z"]).run()?;
        let wanted = format!("branch refs/heads/{branch}");
        let mut dir = except;
        for field in fields(&list) {
            dir = field.strip_prefix(b"worktree ").map_or(dir, path_of);
            if field == wanted.as_bytes() && dir != except {
                return Ok(Some(dir.to_owned()));
            }
        }
        Ok(None)
    }

    fn commit_tree(&self, tree: &TreeId, parents: &[CommitId], message: &str, ours: bool) -> Call {
        let call = self.call("commit-tree").args([tree.as_str(), "-m", message]);
        let call = call.args(parents.iter().flat_map(|parent| ["-p", parent.as_str()]));
        ["AUTHOR", "COMMITTER"].iter().filter(|_| ours).fold(call, |call, role| {
            call.env(format!("GIT_{role}_NAME"), "orrerix")
                .env(format!("GIT_{role}_EMAIL"), "orrerix@localhost")
        })
    }

    /// Writes a commit in our own name.
    pub(crate) fn own_commit(
        &self,
        tree: &TreeId,
        parents: &[CommitId],
        message: &str,
    ) -> Result<CommitId> {
        self.commit_tree(tree, parents, message, true).parse()
    }

    /// Writes a commit as the person would: signed if they sign, and in their name. It is left
    /// unsigned if signing needs them, and is in our name if git knows none of theirs.
    pub(crate) fn personal_commit(
        &self,
        tree: &TreeId,
        parents: &[CommitId],
        message: &str,
        remarks: &mut Vec<String>,
    ) -> Result<CommitId> {
        let call = || self.commit_tree(tree, parents, message, false);
        if self.settings()?.flag("commit.gpgsign") == Some(true) {
            let signing = call().arg("-S").env("DISPLAY", "").env("WAYLAND_DISPLAY", "");
            match signing.run_within(SIGNING_LIMIT, &self.at.git_dir) {
                Ok(printed) => return git::parse("commit-tree", &printed),
                Err(why) => remarks.push(format!(
                    "the final commit is not signed; sign it in the worktree with \
                     `git commit --amend --no-edit -S`. {why}"
                )),
            }
        }
        call().parse().or_else(|_| self.own_commit(tree, parents, message))
    }
}

/// An index of our own, so that nobody else's is written or locked. It goes when dropped.
pub(crate) struct SpareIndex<'a> {
    repo: &'a Repo<'a>,
    pub(crate) path: PathBuf,
    _folder: tempfile::TempDir,
}

impl<'a> SpareIndex<'a> {
    pub(crate) fn empty(repo: &'a Repo<'a>) -> Result<Self> {
        let folder = tempfile::TempDir::with_prefix_in("orrerix-index-", &repo.at.git_dir);
        let folder = folder.about("write in", &repo.at.git_dir)?;
        Ok(Self { repo, path: folder.path().join("index"), _folder: folder })
    }

    /// Starts as a copy of the checkout's index, or from its HEAD if it has none.
    pub(crate) fn copied(repo: &'a Repo<'a>) -> Result<Self> {
        let spare = Self::empty(repo)?;
        let source = repo.at.git_dir.join("index");
        let copy = fs::File::open(&source).and_then(|mut from| {
            let mut to = fs::File::create(&spare.path)?;
            std::io::copy(&mut from, &mut to)?;
            // Git distrusts the entries that are as new as the index, so it must not seem newer.
            to.set_modified(from.metadata()?.modified()?)
        });
        if crate::files::if_present(copy).about("copy", &source)?.is_none()
            && let Some(head) = repo.commit("HEAD")?
        {
            spare.call("read-tree").arg(head.as_str()).run()?;
        }
        Ok(spare)
    }

    pub(crate) fn call(&self, name: &'static str) -> Call {
        let settings = ["core.splitIndex=false", "index.sparse=false"];
        self.repo.call_with(&settings, name).env("GIT_INDEX_FILE", &self.path)
    }
}
