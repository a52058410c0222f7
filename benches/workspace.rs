//! Times a worktree, a snapshot and a diff beside git, on 200 and on 20,000 files.
//!
//! Run it with `cargo bench -p orrerix-git --bench workspace`. Each round times both sides, and
//! they take turns at going first. The results of both are compared, and the medians are printed.
#![expect(clippy::print_stdout, reason = "the figures are what it is for")]

use std::ffi::OsString;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use orrerix_engine::driver::Environment;
use orrerix_engine::{
    GroupId, Job, JobId, JobOutput, Project, RunId, RunView, TreeId, WorkOrder, Workspace,
};
use orrerix_git::GitWorkspaces;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

/// How many files the project has, and how many worktrees each side makes of it.
const SIZES: [(u32, u32); 2] = [(200, 21), (20_000, 7)];
/// How many snapshots and diffs each side takes.
const ROUNDS: u32 = 21;
/// How many files are edited before each snapshot.
const EDITS: u32 = 3;

fn main() -> Result {
    // `cargo test --benches` only checks that it starts.
    if !std::env::args().any(|argument| argument == "--bench") {
        return Ok(());
    }
    println!(
        "{:>6}  {:9}{:>12}{:>10}{:>13}",
        "files", "work", "orrerix ms", "git ms", "git/orrerix"
    );
    for (files, worktrees) in SIZES {
        let folder = tempfile::tempdir()?;
        let bench = Bench::new(&folder.path().canonicalize()?, files)?;
        bench.worktrees(worktrees)?.print(files, "worktree");
        let (snapshots, diffs) = bench.snapshots_and_diffs()?;
        snapshots.print(files, "snapshot");
        diffs.print(files, "diff");
    }
    Ok(())
}

/// The times of both sides at one kind of work.
#[derive(Default)]
struct Race {
    ours: Vec<Duration>,
    gits: Vec<Duration>,
}

impl Race {
    /// Times one round, and gives what each side made.
    fn round<A, B>(
        &mut self,
        ours: impl FnOnce() -> Result<A>,
        gits: impl FnOnce() -> Result<B>,
    ) -> Result<(A, B)> {
        fn time<T>(times: &mut Vec<Duration>, work: impl FnOnce() -> Result<T>) -> Result<T> {
            rustix::fs::sync();
            let start = Instant::now();
            let made = work()?;
            times.push(start.elapsed());
            Ok(made)
        }
        if self.ours.len().is_multiple_of(2) {
            Ok((time(&mut self.ours, ours)?, time(&mut self.gits, gits)?))
        } else {
            let gits = time(&mut self.gits, gits)?;
            Ok((time(&mut self.ours, ours)?, gits))
        }
    }

    fn print(self, files: u32, work: &str) {
        let [ours, gits] = [self.ours, self.gits].map(|mut times| {
            times.sort();
            times[times.len() / 2].as_secs_f64() * 1000.0
        });
        println!("{files:>6}  {work:9}{ours:>12.1}{gits:>10.1}{:>13.2}", gits / ours);
    }
}

struct Bench {
    top: PathBuf,
    files: u32,
    env: Environment,
    spaces: GitWorkspaces,
    project: Project,
}

impl Bench {
    /// Makes a repository of source-like files in one pack, with none of the user's settings.
    fn new(top: &Path, files: u32) -> Result<Self> {
        let settings = "[user]\nname = Bench\nemail = bench@example.invalid\n[gc]\nauto = 0\n";
        fs::write(top.join(".gitconfig"), settings)?;
        let variables: [(_, OsString); 3] = [
            ("PATH", std::env::var_os("PATH").unwrap_or_default()),
            ("HOME", top.into()),
            ("GIT_CONFIG_NOSYSTEM", "1".into()),
        ];
        let (env, root) = (variables.into_iter().collect(), top.join("project"));
        let mut random = Random(1);
        for number in 0..files {
            let path = root.join(file_name(number));
            fs::create_dir_all(path.parent().unwrap_or(&root))?;
            fs::write(path, random.source()?)?;
        }
        fs::write(root.join(".gitignore"), "/target\n*.log\n")?;
        for line in ["init -q -b main", "add -A", "commit -qm files", "repack -adq --window=0"] {
            output(git(&env, &root).args(line.split(' ')))?;
        }
        let project = orrerix_git::inspect(&root, None, &env)?.project;
        Ok(Self {
            top: top.into(),
            files,
            env,
            spaces: GitWorkspaces::new(top.join("data")),
            project,
        })
    }

    fn job(&self, group: u32, job: Job) -> Result<JobOutput> {
        let run = RunId { group: GroupId(group), number: 1 };
        let order = WorkOrder::new(JobId(1), run, self.project.clone(), job);
        Ok(self.spaces.perform(&order, &self.env)?)
    }

    fn prepare(&self, group: u32) -> Result<Workspace> {
        let name = format!("task-{group}");
        match self.job(group, Job::Prepare { name, copy: Vec::new(), known: None, latest: None })? {
            JobOutput::Prepared { workspace, .. } => Ok(workspace),
            other => Err(format!("not a workspace: {other:?}").into()),
        }
    }

    /// A new branch with its worktree, against `git worktree add -b`.
    fn worktrees(&self, rounds: u32) -> Result<Race> {
        let mut race = Race::default();
        for round in 1..=rounds {
            let name = format!("by-git-{round}");
            let mut add = git(&self.env, &self.project.root);
            add.args(["worktree", "add", "-q", "-b", &name]).arg(self.top.join(&name));
            let (ours, _) = race.round(|| self.prepare(round), || output(&mut add))?;
            assert_eq!(output(git(&self.env, &ours.dir).args(["status", "--porcelain"]))?, b"");
        }
        Ok(race)
    }

    /// A snapshot, against `git add -A` and `git write-tree` on a warm spare index. Ours also keeps
    /// the tree under a ref and compares it with the base and the last one. Then the patch from the
    /// base to that snapshot, against `git diff --binary`.
    fn snapshots_and_diffs(&self) -> Result<(Race, Race)> {
        let workspace = self.prepare(0)?;
        let base = workspace.base_tree.clone().ok_or("the worktree has no base")?;
        let spare = |line: &str| {
            let mut command = git(&self.env, &workspace.dir);
            output(command.env("GIT_INDEX_FILE", self.top.join("index")).args(line.split(' ')))
        };
        // Git reads again every file that is from the same second as its index.
        std::thread::sleep(Duration::from_millis(1100));
        for line in ["read-tree HEAD", "add -A", "write-tree"] {
            spare(line)?;
        }
        let (mut snapshots, mut diffs) = (Race::default(), Race::default());
        let (mut random, mut previous) = (Random(2), base.clone());
        for _ in 0..ROUNDS {
            for _ in 0..EDITS {
                let path = workspace.dir.join(file_name(random.below(self.files)));
                fs::write(&path, fs::read_to_string(&path)? + "// edited\n")?;
            }
            let job = Job::Snapshot { workspace: workspace.clone(), previous };
            let by_git = || spare("add -A").and_then(|_| spare("write-tree"));
            let (ours, gits) = snapshots.round(|| self.job(0, job), by_git)?;
            let tree: TreeId = String::from_utf8(gits)?.trim().parse()?;
            assert!(matches!(ours, JobOutput::Snapshot(snapshot) if snapshot.tree == tree));

            let (view, mut patch) = (self.approved(&workspace, &tree)?, Vec::new());
            let mut diff = git(&self.env, &workspace.dir);
            diff.args(["diff", "--binary", base.as_str(), tree.as_str()]);
            let ours = || Ok(self.spaces.diff(&view, None, &self.env, &mut patch)?);
            let ((), gits) = diffs.round(ours, || output(&mut diff))?;
            assert_eq!(patch, gits);
            previous = tree;
        }
        Ok((snapshots, diffs))
    }

    fn approved(&self, workspace: &Workspace, tree: &TreeId) -> Result<RunView> {
        Ok(serde_json::from_value(serde_json::json!({
            "schema": "orrerix.run/v1", "id": "00000000", "kind": "steps", "state": "approved",
            "chip": "", "round": 1, "documents": "", "panes": [], "requests": [], "title": "",
            "task": "", "project": self.project, "approval_mode": "default", "started_at": 0,
            "worked_secs": 0, "checks": [], "messages": [], "needs_you": [], "controls": [],
            "work": { "workspace": workspace, "rounds": [tree], "saving": false, "cleaned": false },
        }))?)
    }
}

fn git(env: &Environment, dir: &Path) -> Command {
    let mut command = Command::new("git");
    command.env_clear().envs(env.iter()).current_dir(dir);
    command
}

fn output(command: &mut Command) -> Result<Vec<u8>> {
    let output = command.output()?;
    if output.status.success() {
        Ok(output.stdout)
    } else {
        Err(String::from_utf8_lossy(&output.stderr).into())
    }
}

/// Twenty files to a folder, and twenty folders to a package.
fn file_name(number: u32) -> String {
    format!("package-{}/module-{}/file-{number}.rs", number / 400, number / 20 % 20)
}

/// A fixed sequence, so that every run has the same files.
struct Random(u64);

impl Random {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as u32 % limit
    }

    /// Sizes are about log-normal, with a median of 3 KB and a mean of 8 KB.
    fn source(&mut self) -> Result<String> {
        const WORDS: [&str; 8] = ["run", "pane", "hold", "brief", "gate", "turn", "tree", "note"];
        let normal = (0..12).map(|_| f64::from(self.below(1000)) / 1000.0).sum::<f64>() - 6.0;
        let size = (3000.0 * (1.4 * normal).exp()) as usize;
        let mut text = String::new();
        while text.len() <= size {
            let [a, b, c] = [(); 3].map(|()| WORDS[self.below(8) as usize]);
            writeln!(text, "    let {a}_{} = self.{b}.{c}({})?;", self.below(50), self.below(999))?;
        }
        Ok(text)
    }
}
