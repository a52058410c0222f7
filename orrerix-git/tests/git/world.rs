//! A scratch home with a project in it, and runs that work there.

use std::ffi::{OsStr, OsString};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};
use std::sync::atomic::{AtomicU32, Ordering};

use orrerix_engine::driver::Environment;
use orrerix_engine::{
    CommitId, GroupId, Job, JobId, JobOutput, Project, RunId, RunState, RunView, Snapshot, TreeId,
    WorkOrder, Workspace,
};
use orrerix_git::{GitWorkspaces, Result};

pub(crate) struct World {
    _folder: tempfile::TempDir,
    pub(crate) top: PathBuf,
    pub(crate) root: PathBuf,
    pub(crate) env: Environment,
    pub(crate) spaces: GitWorkspaces,
    serial: AtomicU32,
}

pub(crate) fn write(path: impl AsRef<Path>, content: impl AsRef<[u8]>) {
    fs::create_dir_all(path.as_ref().parent().unwrap()).unwrap();
    fs::write(path, content).unwrap();
}

pub(crate) fn read(path: impl AsRef<Path>) -> String {
    fs::read_to_string(path).unwrap()
}

pub(crate) fn chmod(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, fs::Permissions::from_mode(mode)).unwrap();
}

/// Every file under `dir` but those in `.git`, with its mode and its content or target.
pub(crate) fn contents(dir: &Path) -> Vec<(PathBuf, u32, Vec<u8>)> {
    let walk = walkdir::WalkDir::new(dir).sort_by_file_name().into_iter();
    let entries = walk.filter_entry(|entry| entry.file_name() != ".git").map(|it| it.unwrap());
    let describe = |entry: walkdir::DirEntry| {
        let content = match fs::read_link(entry.path()) {
            Ok(target) => target.into_os_string().into_encoded_bytes(),
            Err(_) => fs::read(entry.path()).unwrap(),
        };
        let mode = entry.metadata().unwrap().permissions().mode();
        (entry.path().strip_prefix(dir).unwrap().to_owned(), mode, content)
    };
    entries.filter(|entry| !entry.file_type().is_dir()).map(describe).collect()
}

impl World {
    /// An empty folder with this name for a project.
    pub(crate) fn folder(name: impl AsRef<Path>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        let root = top.join(name);
        fs::create_dir(&root).unwrap();
        write(top.join("home/.gitconfig"), "[user]\nname = Test\nemail = test@example.invalid\n");
        let variables: [(_, OsString); 4] = [
            ("PATH", std::env::var_os("PATH").unwrap()),
            ("HOME", top.join("home").into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
            ("GIT_CEILING_DIRECTORIES", top.clone().into()),
        ];
        let (env, spaces) = (variables.into_iter().collect(), GitWorkspaces::new(top.join("data")));
        Self { _folder: folder, top, root, env, spaces, serial: AtomicU32::new(1) }
    }

    /// A repository on `main`, with one commit.
    pub(crate) fn new() -> Self {
        Self::folder("project").with_repository("")
    }

    pub(crate) fn with_repository(self, options: &str) -> Self {
        self.sh(&self.root, &format!("git init -q -b main {options}"));
        write(self.root.join("a.txt"), "1\n2\n3\n4\n5\n6\n7\n8\n9\n");
        write(self.root.join("src/b.txt"), "b\n");
        write(self.root.join(".gitignore"), "*.log\n");
        self.commit(&self.root);
        self
    }

    pub(crate) fn set(&mut self, name: &str, value: impl AsRef<OsStr>) {
        self.env = self.env.iter().chain([(name.as_ref(), value.as_ref())]).collect();
    }

    pub(crate) fn try_sh(&self, dir: &Path, script: &str) -> Output {
        let mut command = Command::new("/bin/sh");
        command.args(["-ec", script]).current_dir(dir).env_clear().envs(self.env.iter());
        command.output().unwrap()
    }

    /// Runs a script that must succeed, and gives what it printed.
    pub(crate) fn sh(&self, dir: &Path, script: &str) -> String {
        let output = self.try_sh(dir, script);
        assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8_lossy(&output.stdout).trim_end().to_owned()
    }

    /// Runs a script in the project.
    pub(crate) fn here(&self, script: &str) -> String {
        self.sh(&self.root, script)
    }

    pub(crate) fn commit(&self, dir: &Path) -> String {
        self.sh(dir, "git add -A; git commit -qm change; git rev-parse HEAD")
    }

    /// The tree that git makes of the files in `dir`, on a copy of the index, unless it gives up.
    pub(crate) fn gits_tree(&self, dir: &Path) -> Option<TreeId> {
        let script = r#"cp -p "$(git rev-parse --git-path index)" ~/index
            export GIT_INDEX_FILE=~/index; git add -A --sparse; git write-tree"#;
        String::from_utf8_lossy(&self.try_sh(dir, script).stdout).trim().parse().ok()
    }

    /// The index, HEAD, branches and stash of the checkout at `dir`.
    pub(crate) fn git_state(&self, dir: &Path) -> String {
        let script = r#"cksum < "$(git rev-parse --git-path index)"; git rev-parse HEAD
            git branch --show-current; git for-each-ref refs/heads refs/tags; git stash list"#;
        self.sh(dir, script)
    }

    pub(crate) fn project(&self) -> Project {
        orrerix_git::inspect(&self.root, None, &self.env).unwrap().project
    }

    /// A run that has no workspace yet.
    pub(crate) fn start(&self, name: &str) -> Run<'_> {
        let group = GroupId(self.serial.fetch_add(1, Ordering::Relaxed));
        let (id, project) = (RunId { group, number: 1 }, self.project());
        let (name, copy) = (name.to_owned(), Vec::new());
        Run { world: self, id, project, name, copy, workspace: None, rounds: Vec::new() }
    }

    /// A run whose workspace stands.
    pub(crate) fn run(&self) -> Run<'_> {
        let mut run = self.start("task");
        run.prepare().unwrap();
        run
    }
}

/// Orders jobs as the engine does, and remembers what the engine would.
pub(crate) struct Run<'a> {
    world: &'a World,
    pub(crate) id: RunId,
    project: Project,
    name: String,
    pub(crate) copy: Vec<String>,
    pub(crate) workspace: Option<Workspace>,
    pub(crate) rounds: Vec<TreeId>,
}

impl Run<'_> {
    pub(crate) fn order(&self, job: Job) -> WorkOrder {
        let id = JobId(self.world.serial.fetch_add(1, Ordering::Relaxed).into());
        WorkOrder::new(id, self.id, self.project.clone(), job)
    }

    pub(crate) fn job(&self, job: Job) -> Result<JobOutput> {
        self.world.spaces.perform(&self.order(job), &self.world.env)
    }

    pub(crate) fn preparation(&self) -> Job {
        let (known, latest) = (self.workspace.clone(), self.rounds.last().cloned());
        Job::Prepare { name: self.name.clone(), copy: self.copy.clone(), known, latest }
    }

    /// Gives whether the workspace was rebuilt, and the remarks.
    pub(crate) fn prepare(&mut self) -> Result<(bool, Vec<String>)> {
        let JobOutput::Prepared { workspace, rebuilt, remarks } = self.job(self.preparation())?
        else {
            panic!("another job's output");
        };
        assert_eq!(*self.workspace.get_or_insert(workspace.clone()), workspace);
        Ok((rebuilt, remarks))
    }

    pub(crate) fn workspace(&self) -> Workspace {
        self.workspace.clone().unwrap()
    }

    pub(crate) fn dir(&self) -> PathBuf {
        self.workspace().dir.to_path_buf()
    }

    pub(crate) fn branch(&self) -> String {
        self.workspace().branch.unwrap()
    }

    pub(crate) fn base(&self) -> TreeId {
        self.workspace().base_tree.unwrap()
    }

    pub(crate) fn sh(&self, script: &str) -> String {
        self.world.sh(&self.dir(), script)
    }

    pub(crate) fn snapshot(&mut self) -> Snapshot {
        let previous = self.rounds.last().cloned().unwrap_or_else(|| self.base());
        let output = self.job(Job::Snapshot { workspace: self.workspace(), previous }).unwrap();
        let JobOutput::Snapshot(snapshot) = output else { panic!("another job's output") };
        self.rounds.push(snapshot.tree.clone());
        snapshot
    }

    /// Takes a snapshot, and lists how it differs from the base.
    pub(crate) fn changed(&mut self) -> Vec<String> {
        self.snapshot().since_base.iter().map(|it| format!("{} {}", it.kind, it.path)).collect()
    }

    pub(crate) fn restore(&self, tree: &TreeId) -> Result<TreeId> {
        match self.job(Job::Restore { workspace: self.workspace(), tree: tree.clone() })? {
            JobOutput::Restored { replaced } => Ok(replaced),
            _ => panic!("another job's output"),
        }
    }

    /// What a frontend would be given of this run.
    pub(crate) fn view(&self, state: RunState) -> RunView {
        let start = self.workspace.as_ref().and_then(|workspace| workspace.base_tree.as_ref());
        let work = serde_json::json!({
            "workspace": self.workspace, "start": start, "rounds": self.rounds,
            "number": 0, "saving": false, "cleaned": false,
        });
        let view = serde_json::json!({
            "schema": "orrerix.run/v1", "id": self.id, "kind": "steps", "state": state, "chip": "",
            "round": 1, "documents": "", "panes": [], "requests": [], "title": "Task", "task": "",
            "project": self.project, "approval_mode": "default", "started_at": 0, "worked_secs": 0,
            "checks": [], "messages": [], "work": work, "needs_you": [], "controls": [],
            "planning": false, "updated_at": 0,
        });
        serde_json::from_value(view).unwrap()
    }

    /// Has a script do the work, and takes the run to its approval.
    pub(crate) fn approve(&mut self, script: &str) -> RunView {
        self.sh(script);
        self.snapshot();
        if self.workspace().branch.is_some() {
            self.seal().unwrap();
        }
        self.view(RunState::Approved)
    }

    /// Seals the last snapshot.
    pub(crate) fn seal(&self) -> Result<CommitId> {
        let (tree, message) = (self.rounds.last().unwrap().clone(), "Do the task\n".to_owned());
        match self.job(Job::Seal { workspace: self.workspace(), tree, message })? {
            JobOutput::Sealed { commit, .. } => Ok(commit),
            _ => panic!("another job's output"),
        }
    }
}
