//! `run` from start to end.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use insta::assert_snapshot;
use orrerix_engine::{HoldReason, Notice, RunState, RunView};
use serde_json::{Value, json};

use crate::support::{Rig, Running, assert_has, read, write};

#[test]
fn the_demo_needs_no_agent_and_no_settings_of_its_own() {
    let rig = Rig::in_folder("empty".as_ref());
    write(&rig.settings(), "[notify]\ndesktop = false\n");
    let demo = rig.orrerix("demo").with(0);
    let run: RunView = rig.orrerix("list --all --json").json::<Vec<_>>().remove(0);
    let diff = rig.ok(&format!("diff {}", run.id));
    assert_has(&diff, "+echo $((sum / $#))");
    assert_has(&rig.ok(&format!("screen {} --role reviewer", run.id)), "$ sh mean.sh 2 4 6\n4");
    assert_snapshot!(rig.transcript("demo", &demo) + &rig.session(&["inbox"]));
}

#[test]
fn a_task_is_planned_done_reviewed_fixed_and_approved() {
    let rig = Rig::new();
    rig.sh("echo mine > draft.txt; echo seven >> app.txt");
    let before = rig.sh("git status --porcelain; git rev-parse HEAD; git stash list");
    let line = "run 'Fix login' --plan --review-cli second:big";
    let run = rig.spawn(line);
    let mut planner = rig.agent("planner");
    assert_has(&planner.answer("done", "Add a line."), "You are the planner");
    planner.ends();
    let mut worker = rig.agent("worker");
    assert_has(&worker.work("echo new > new.txt"), "Add a line.");
    let mut reviewer = rig.agent("reviewer");
    let brief = reviewer.brief();
    let diff = brief.split('`').find(|part| part.starts_with("git diff")).unwrap();
    assert_has(&reviewer.sh(diff), "+new");
    assert_eq!(rig.status().chip, "quick 1/3 · reviewing");
    reviewer.report("request-changes", "It lacks a full stop.\nAdd one.");
    assert_has(&worker.work("echo new. > new.txt"), "It lacks a full stop.\nAdd one.");
    reviewer.answer("approved", "Good now.");
    let ended = run.end().with(0);
    [worker, reviewer].into_iter().for_each(|agent| agent.ends());

    // The worker never committed, and the branch holds its work and nothing of ours.
    assert_eq!(rig.sh("git diff --name-only main orrerix/fix-login"), "new.txt");
    assert_eq!(rig.sh("git show orrerix/fix-login:new.txt"), "new.");
    assert_eq!(rig.sh("git -C ../app-worktrees/fix-login status --porcelain --ignored"), "");
    assert_eq!(rig.sh("git status --porcelain; git rev-parse HEAD; git stash list"), before);
    assert_eq!(rig.sh("cd ~; ls -A"), ".gitconfig");
    let documents = rig.status().documents;
    assert_eq!(read(documents.join("plan.md")), "Add a line.");
    assert_eq!(read(documents.join("round-1.md")), "It lacks a full stop.\nAdd one.");
    assert!(!documents.join("round-2.md").exists());
    rig.ok("daemon stop");
    assert_snapshot!(
        rig.transcript(line, &ended) + &rig.session(&["status", "list", "list --all", "inbox"])
    );
}

#[test]
fn a_workers_own_commits_stay_on_the_branch() {
    let rig = Rig::new();
    rig.approved("Commit", "echo a > a; git add a; git commit -qm 'Add a'; echo b > b");
    assert_eq!(rig.sh("git log --format=%s orrerix/commit"), "Commit\nAdd a\nStart");
    assert_eq!(rig.sh("git ls-tree --name-only orrerix/commit"), "a\napp.txt\nb");
}

#[test]
fn the_run_object_is_as_documented() {
    let rig = Rig::new();
    let run = rig.spawn("run 'Fix login' --rounds 1 --json");
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    let mut reviewer = rig.agent("reviewer");
    reviewer.answer("request-changes", "No.");
    let ended = run.end().with(3);
    let object: Value = ended.json();
    let expected = json!({
        "schema": "orrerix.run/v1", "id": worker.run, "kind": "steps", "state": "held",
        "chip": "quick · held: review-limit", "round": 1, "rounds": 1, "requests": [],
        "branch": "orrerix/fix-login", "workdir": rig.root.join("app-worktrees/fix-login"),
    });
    expected
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(&object[key], value, "{key}"));
    assert_eq!(object["hold"]["reason"], "review-limit");
    let pane = &object["panes"][0];
    assert_eq!((&pane["role"], &pane["cli"]), (&json!("worker"), &json!("puppet")));
    assert_eq!(pane["pid"].to_string(), worker.sh("echo $$"));
    assert_has(&ended.stderr, &format!("orrerix resume {}", worker.run));

    let facts = rig.ok("log --json");
    let facts: Vec<Value> = facts.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(
        (&facts[0]["fact"], &facts.last().unwrap()["fact"]),
        (&json!("started"), &json!("held"))
    );
}

#[test]
fn any_task_text_stays_text() {
    let rig = Rig::new();
    let task =
        "- $(touch pwned) `touch pwned` '\"; \u{1b}]0;title\u{7}\u{1b}[201~\r!rm ログイン @app.txt";
    let run = Running::start(rig.command("run --no-review").arg(task));
    assert_has(&rig.agent("worker").work("echo x > x"), "- $(touch pwned) `touch pwned` '\"; ");
    let ended = run.end().with(0);
    let printed =
        [ended.stdout, ended.stderr, rig.ok("log"), rig.ok("inbox"), rig.ok("status --json")]
            .concat();
    assert!(!printed.contains(['\u{1b}', '\u{7}', '\r']), "{printed:?}");
    assert_eq!(read(rig.status().documents.join("task.md")), task);
    assert_eq!(rig.sh("find .. -name pwned"), "");
}

#[test]
fn a_task_of_a_mebibyte_comes_on_stdin_and_its_whole_is_a_document() {
    let rig = Rig::new();
    let task = format!("{}THE END", "é ".repeat(349_523));
    assert_eq!(task.len(), 1 << 20);
    let run = rig.spawn("run - --no-review").given(format!("\u{feff}{task}").as_bytes());
    let mut worker = rig.agent("worker");
    let brief = worker.brief();
    let whole = brief.split("Read all of it in ").nth(1).unwrap().split(']').next().unwrap();
    worker.sh(&format!("cp {whole} copy"));
    worker.report("done", "");
    run.end().with(0);
    assert!(read(rig.status().workdir.unwrap().join("copy")) == task);
}

#[test]
fn any_path_works() {
    let long = "l".repeat(200);
    let mut names = vec![OsStr::new("-my 'app' $x é"), OsStr::new(&long)];
    names.extend(cfg!(target_os = "linux").then(|| OsStr::from_bytes(b"caf\xe9\nnext")));
    for name in names {
        let rig = Rig::in_repository(name);
        rig.sh("mkdir -p deep/er");
        rig.approved("-C deep/er Task", "echo x > x");
        rig.ok("apply");
        assert_eq!(read(rig.dir.join("x")), "x\n", "{name:?}");
    }
}

#[test]
fn a_plain_folder_is_changed_in_place_and_gets_nothing_of_ours() {
    let rig = Rig::in_folder("notes".as_ref());
    rig.start("First");
    let _first = rig.agent("worker");
    assert_has(&rig.fails("run Second", 1), "is working in this folder");
    rig.ok("stop");
    let run = rig.approved("Task --base nowhere", "echo seven >> app.txt");
    assert_eq!((run.branch.as_deref(), run.workdir.as_deref()), (None, Some(rig.dir.as_path())));
    assert_eq!(rig.sh("ls -A . && ls -d ../notes*"), "app.txt\n../notes");
    assert_has(&rig.ok("diff"), "+seven");
    assert_has(&rig.fails(&format!("restore {} --round 0", run.id), 1), "--force");
    rig.ok(&format!("restore {} --round 0 --force", run.id));
    assert!(read(rig.dir.join("app.txt")).ends_with("six\n"));
}

#[test]
fn runs_that_start_at_once_get_a_branch_each_and_leave_a_taken_one_alone() {
    let rig = Rig::new();
    let taken = rig.sh("git commit-tree -m Mine 'HEAD^{tree}'");
    rig.sh(&format!("git branch orrerix/same-task {taken}"));
    let runs: Vec<_> = (0..6).map(|_| rig.spawn("run 'Same task' --no-review --json")).collect();
    let mut workers: Vec<_> = runs.iter().map(|_| rig.agent("worker")).collect();
    workers.iter_mut().for_each(|worker| drop(worker.work("echo $ORRERIX_RUN > run")));
    let mut branches = BTreeSet::new();
    for view in runs.into_iter().map(|run| run.end().with(0).json::<RunView>()) {
        let branch = view.branch.unwrap();
        assert_eq!(rig.sh(&format!("git show {branch}:run")), view.id.to_string());
        branches.insert(branch);
    }
    assert_eq!((branches.len(), rig.sh("git rev-parse orrerix/same-task")), (6, taken));
}

#[test]
fn the_branch_is_cut_from_the_default_branch_however_it_is_named_or_from_the_base() {
    let mut rig = Rig::new();
    rig.sh("git branch -m stable; git clone -q -o upstream . ../clone");
    rig.dir = rig.root.join("clone");
    rig.sh("git switch -qc topic; echo t > topic; git add .; git commit -qm Topic");
    for (option, from, has_topic) in [("", "stable", false), ("--base topic", "topic", true)] {
        let started = rig.orrerix(&format!("run Task --detach {option}")).with(0);
        let commit = rig.sh(&format!("git rev-parse --short=10 {from}"));
        assert_has(&started.stderr, &format!("from {from} at {commit}"));
        assert_eq!(rig.status().workdir.unwrap().join("topic").exists(), has_topic);
    }
}

#[test]
fn presets_and_instructions_reach_their_own_steps() {
    let rig = Rig::new();
    rig.ok("preset save 'my way' --work-instructions 'Preset work.' --review-instructions '- Preset review.'");
    rig.configure("[defaults]\ncli = 'puppet'\nwork_instructions = 'Default work.'", "");
    let listed = rig.session(&["preset list", "preset list --json"]);
    rig.start("Task --preset 'my way' --review-instructions 'My review.'");
    let work = rig.agent("worker").work("echo x > x");
    let review = rig.agent("reviewer").brief();
    let said = |brief: &str| {
        ["Preset work.", "Default work.", "Preset review.", "My review."]
            .map(|it| brief.contains(it))
    };
    assert_eq!(
        (said(&work), said(&review)),
        ([true, false, false, false], [false, false, false, true])
    );
    assert_snapshot!(
        listed + &rig.session(&["preset delete 'my way'", "preset delete 'my way'", "preset list"])
    );
}

#[test]
fn a_named_pull_request_reaches_the_reviewer() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh(r#"echo x > x; orrerix tool report '{"outcome":"done","summary":"S","pull_request":"https://example.com/pull/7"}'"#);
    assert_has(&rig.agent("reviewer").brief(), "https://example.com/pull/7");
}

#[test]
fn each_hold_and_the_ending_give_one_notice() {
    let rig = Rig::new();
    let notices = rig.root.join("notices");
    rig.configure(
        "[defaults]\ncli = 'puppet'",
        &format!("command = ['tee', '-a', '{}']", notices.display()),
    );
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh(r#"orrerix tool message '{"text":"Is v1 still used?"}'"#);
    assert_has(&rig.held_on(HoldReason::Message), "Is v1 still used?");
    assert_has(&read(rig.status().documents.join("messages.md")), "Is v1 still used?");
    assert_eq!(rig.orrerix("inbox --json").json::<Vec<Notice>>().len(), 1);
    rig.ok("resume");
    worker.work("echo x > x");
    rig.agent("reviewer").answer("approved", "Looks right.");
    rig.ok("wait");
    // A daemon stays until its notices are out.
    rig.daemon_watch()();

    let mut told: Vec<Notice> =
        read(notices).lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    told.sort_by_key(|notice| notice.id);
    assert_eq!(
        told.iter().map(|it| it.state).collect::<Vec<_>>(),
        [RunState::Held, RunState::Approved]
    );
    ["orrerix/task", "Looks right.", "1 file, +1 -0"]
        .iter()
        .for_each(|it| assert_has(&told[1].body, it));
    assert_eq!(rig.orrerix("inbox --json").json::<Vec<Notice>>(), told[1..]);
    assert_eq!(rig.ok("inbox --clear"), "Nothing needs you.\n");
}
