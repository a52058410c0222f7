//! Crashes, and what panes inherit.

use orrerix_engine::{HoldReason, RunState, RunView};

use crate::support::{Rig, Running, assert_has, is_running, read, write};

#[test]
fn after_a_kill_the_run_is_held_its_agents_are_gone_and_no_finished_step_repeats() {
    let rig = Rig::new();
    let following = rig.spawn("run 'Fix login' --plan");
    rig.agent("planner").answer("done", "Add a line.");
    let mut worker = rig.agent("worker");
    worker.work("echo 1 > x");
    let mut reviewer = rig.agent("reviewer");
    reviewer.answer("request-changes", "Make it 2.");
    worker.brief();
    let stubborn = "perl -e '$SIG{HUP} = $SIG{TERM} = q(IGNORE); fork and exit; print $$; close STDOUT; close STDERR; sleep 999'";
    let mut pids: Vec<u32> = rig.status().panes.iter().filter_map(|pane| pane.pid).collect();
    pids.push(worker.sh(stubborn).parse().unwrap());
    rig.kill_daemon();

    assert_has(&following.end().with(3).stdout, "is held: restart");
    assert!(rig.status().panes.iter().all(|pane| pane.pid.is_none()));
    assert_eq!(pids.into_iter().filter(|pid| is_running(*pid)).count(), 0);
    rig.ok("resume");
    let brief = rig.agent("worker").work("echo 2 > x");
    ["Fix login", "Add a line.", "Make it 2."].iter().for_each(|part| assert_has(&brief, part));
    assert_has(&rig.agent("reviewer").answer("approved", ""), "Make it 2.");
    rig.ok("wait");
    assert_eq!(rig.sh("git show orrerix/fix-login:x"), "2");
}

#[test]
fn stopping_the_daemon_holds_working_runs_and_held_ones_keep_their_reason() {
    let rig = Rig::new();
    rig.start("Blocked");
    let mut blocked = rig.agent("worker");
    blocked.answer("blocked", "Help.");
    rig.held_on(HoldReason::Blocked);
    rig.start("Working");
    let mut working = rig.agent("worker");
    working.sh("echo saved > half");
    rig.ok("daemon stop");
    rig.sh("rm -rf ../app-worktrees");
    assert_eq!(rig.daemon_pid(), None);
    [blocked, working].into_iter().for_each(|agent| agent.ends());
    let chips: Vec<_> =
        rig.orrerix("list --json").json::<Vec<RunView>>().into_iter().map(|it| it.chip).collect();
    assert_eq!(chips, ["quick · held: restart", "quick · held: blocked"]);
    assert_has(&rig.ok("diff"), "+saved");
}

#[test]
fn a_crash_just_after_the_worktree_was_made_leaves_one_worktree() {
    let rig = Rig::new();
    let hook =
        format!("#!/bin/sh\nrm \"$0\"; cd '{}'; echo > made; cat never\n", rig.root.display());
    write(&rig.dir.join(".git/hooks/post-checkout"), &hook);
    rig.sh("chmod +x .git/hooks/post-checkout; mkfifo ../made ../never");
    let following = rig.spawn("run Task");
    read(rig.root.join("made"));
    rig.kill_daemon();
    write(&rig.root.join("never"), "");
    following.end().with(3);
    rig.ok("resume");
    rig.agent("worker").brief();
    assert_eq!(
        rig.sh("ls ../app-worktrees; git branch --format='%(refname:short)'"),
        "task\nmain\norrerix/task"
    );
}

#[test]
fn a_worktree_that_was_deleted_is_rebuilt_with_its_untracked_files() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh("echo kept > untracked; echo seven >> app.txt");
    worker.report("blocked", "Help.");
    rig.held_on(HoldReason::Blocked);
    rig.sh("rm -rf ../app-worktrees");
    rig.ok("resume");
    let mut again = rig.agent("worker");
    assert_eq!(
        again.sh("cat untracked; tail -n 1 app.txt; git branch --show-current"),
        "kept\nseven\norrerix/task"
    );
}

#[test]
fn panes_get_their_callers_environment_without_the_marks_of_an_agent_or_a_git_hook() {
    let rig = Rig::new();
    rig.sh("git init -q ../other");
    let marks = [
        ("CLAUDECODE", "1".into()),
        ("CLAUDE_CODE_CHILD_SESSION", "1".into()),
        ("GIT_DIR", rig.root.join("other/.git")),
        ("GIT_INDEX_FILE", rig.root.join("other/.git/index")),
    ];
    let mut run = rig.command("run First --detach");
    Running::start(
        run.envs(marks.clone()).env("ANTHROPIC_API_KEY", "first-secret").env("ONLY_FIRST", "1"),
    )
    .end()
    .with(0);
    let mut first = rig.agent("worker");
    marks
        .iter()
        .for_each(|(name, _)| assert_eq!(first.try_sh(&format!("printenv {name}")).0, 1, "{name}"));
    assert_eq!(
        first.sh("echo $ANTHROPIC_API_KEY; git branch --show-current"),
        "first-secret\norrerix/first"
    );

    let path = format!("/second/bin:{}", std::env::var("PATH").unwrap());
    let mut run = rig.command("run Second --detach");
    Running::start(run.env("ANTHROPIC_API_KEY", "second-secret").env("PATH", path)).end().with(0);
    let mut second = rig.agent("worker");
    assert_eq!(second.sh("echo $ANTHROPIC_API_KEY ${ONLY_FIRST-unset}"), "second-secret unset");
    assert_has(&second.sh("echo $PATH"), "/second/bin:");

    rig.ok("daemon stop");
    assert_eq!(rig.sh("grep -rl -D skip -e first-secret -e second-secret .. || true"), "");
}

#[test]
fn held_runs_keep_no_daemon_awake_and_run_no_git() {
    let rig = Rig::new();
    let calls = rig.root.join("git-calls");
    let git = format!(
        "#!/bin/sh\necho \"$*\" >> '{}'\nexec '{}' \"$@\"\n",
        calls.display(),
        rig.sh("command -v git")
    );
    write(&rig.root.join("bin/git"), &git);
    write(&calls, "");
    rig.sh("chmod +x ../bin/git");
    let path = format!("{}/bin:{}", rig.root.display(), std::env::var("PATH").unwrap());
    for _ in 0..5 {
        let run = Running::start(rig.command("run Task").env("PATH", &path));
        rig.agent("worker").brief();
        run.end().with(3);
    }
    let before = read(&calls);
    rig.daemon_watch()();
    let held =
        Running::start(rig.command("list --json").env("PATH", &path)).end().json::<Vec<RunView>>();
    assert_eq!(held.iter().filter(|run| run.state == RunState::Held).count(), 5);
    assert_eq!(read(&calls), before);
}
