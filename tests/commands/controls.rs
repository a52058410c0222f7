//! The commands that steer a run.

use insta::assert_snapshot;
use orrerix_engine::{HoldReason, RunState, RunView};

use crate::support::{Rig, assert_has, is_running, read};

#[test]
fn pause_note_resume_and_stop() {
    let rig = Rig::new();
    let following = rig.spawn("run 'Fix login'");
    let mut worker = rig.agent("worker");
    worker.brief();
    let mut session = rig.session(&["note '- Mind the old API.'"]);
    assert_has(&worker.brief(), "- Mind the old API.");
    worker.sh("echo half > half");
    session += &rig.session(&["resume", "pause"]);
    worker.sh(r"typed_until $'\e'");
    following.end().with(3);
    session += &rig.session(&["pause", "list", "note 'And the docs.'", "wait", "resume"]);
    assert_has(&worker.brief(), "And the docs.");
    session += &rig.session(&["stop"]);
    worker.ends();
    rig.orrerix("wait").with(4);
    assert_has(&rig.ok("diff"), "+half");
    assert_snapshot!(session + &rig.session(&["wait", "stop"]));
}

#[test]
fn hand_overs_take_the_turn_away() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh("echo x > x");
    rig.ok("hand reviewer");
    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();
    let (code, told) = worker.try_sh("orrerix report done Late");
    assert_eq!(code, 1);
    assert_has(&told, "you do not hold the turn");
    rig.ok(&format!("hand {} worker", &worker.run[..4]));
    assert_has(&worker.brief(), "given the turn back to you");
    assert_eq!(reviewer.try_sh("orrerix report approved Late").0, 1);
    assert_eq!(rig.status().chip, "quick 1/3 · working");
}

#[test]
fn resuming_after_the_last_round_overwrites_no_findings() {
    let rig = Rig::new();
    rig.start("Task --rounds 1");
    let mut worker = rig.agent("worker");
    worker.work("echo 1 > x");
    let mut reviewer = rig.agent("reviewer");
    reviewer.answer("request-changes", "First.");
    rig.held_on(HoldReason::ReviewLimit);
    rig.ok("resume");
    assert_has(&worker.work("echo 2 > x"), "First.");
    reviewer.answer("request-changes", "Second.");
    rig.held_on(HoldReason::ReviewLimit);
    let documents = rig.status().documents;
    assert_eq!(
        [1, 2].map(|round| read(documents.join(format!("round-{round}.md")))),
        ["First.", "Second."]
    );
}

#[test]
fn a_report_that_comes_while_the_run_is_held_is_used_on_resume() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.answer("blocked", "Which database?");
    assert_has(&rig.held_on(HoldReason::Blocked), "Which database?");
    assert_has(
        &worker.sh("echo x > x; echo 'Found out.' | orrerix report done -"),
        "Your report is kept",
    );
    rig.held_on(HoldReason::Blocked);
    rig.ok("resume");
    assert_has(&rig.agent("reviewer").brief(), "Found out.");
}

#[test]
fn a_plan_waits_for_its_approval() {
    let rig = Rig::new();
    let line = "run 'Fix login' --approve-plan";
    let run = rig.spawn(line);
    rig.agent("planner").answer("done", "Rewrite it all.");
    let session = rig.transcript(line, &run.end())
        + &rig.session(&["resume", "approve r9", "reject --why 'Too much.'"]);
    assert_has(&rig.agent("planner").answer("done", "Add a line."), "Too much.");
    rig.held_on(HoldReason::Gate);
    rig.ok("approve plan");
    assert_has(&rig.agent("worker").brief(), "Add a line.");
    assert_snapshot!(session);
}

#[test]
fn a_pane_that_exits_holds_the_run_and_another_cli_can_take_over() {
    let rig = Rig::new();
    rig.start("'Fix login'");
    let mut worker = rig.agent("worker");
    worker.brief();
    worker.sh("echo 'out of memory' > /dev/tty");
    drop(worker);
    assert_has(&rig.held_on(HoldReason::PaneClosed), "out of memory");
    assert_has(&rig.ok("screen"), "out of memory");
    assert_has(&rig.fails("resume --cli cluade", 2), "cluade");
    rig.ok("resume --cli second");
    assert_has(&rig.agent("worker").brief(), "Fix login");
    assert_eq!(rig.status().panes[0].cli, "second".parse().ok());
}

#[test]
fn closing_a_pane_makes_room_and_ends_all_that_it_started() {
    let rig = Rig::new();
    rig.start("Task --max-agents 1");
    let mut worker = rig.agent("worker");
    let detached =
        "perl -MPOSIX -e 'fork and exit; setsid; print $$; close STDOUT; close STDERR; sleep 999'";
    let server: u32 = worker.sh(detached).parse().unwrap();
    worker.work("echo x > x");
    assert_has(&rig.held_on(HoldReason::CannotOpen), "the limit on live agents is 1");
    assert!(is_running(server));
    rig.ok("close worker");
    rig.ok("resume");
    rig.agent("reviewer").brief();
    assert!(!is_running(server));
}

#[test]
fn an_idle_agent_is_closed_and_the_spawn_limit_counts_its_return() {
    let rig = Rig::new();
    rig.start("Task --idle-kill 1s --max-spawns-per-hour 2");
    let mut worker = rig.agent("worker");
    worker.work("echo x > x");
    worker.ends();
    rig.agent("reviewer").answer("request-changes", "No.");
    assert_has(&rig.held_on(HoldReason::CannotOpen), "the limit on spawns is 2 an hour");
}

#[test]
fn a_run_may_be_left_out_only_where_there_is_no_doubt() {
    let rig = Rig::new();
    assert_has(&rig.fails("status", 1), "there is no run in");
    let first = rig.start("First");
    let _first = rig.agent("worker");
    let second = rig.start("Second");
    let _second = rig.agent("worker");
    assert_eq!(rig.status().id, second.id);
    let doubt = rig.fails("pause", 1);
    [first.id, second.id].iter().for_each(|id| assert_has(&doubt, &id.to_string()));
    assert_has(&rig.fails("pause zzz", 1), "there is no run `zzz`");
    rig.ok(&format!("-C / pause {}", first.id));
    assert_eq!(rig.orrerix("resume --json").json::<RunView>().id, first.id, "only one is held");
    let from_worktree = format!("-C {} status --json", first.workdir.unwrap());
    assert_eq!(rig.orrerix(&from_worktree).json::<RunView>().id, second.id);
}

#[test]
fn an_agent_may_read_but_cannot_act_as_the_person() {
    let rig = Rig::new();
    rig.start("Task");
    let mut worker = rig.agent("worker");
    worker.brief();
    assert_has(&worker.sh("orrerix status"), "is working");
    let forbidden = [
        "stop",
        "mode yolo",
        "run Mine",
        "trust --yes",
        "clean",
        "apply",
        "daemon stop",
        "preset delete x",
    ];
    for command in forbidden {
        let (code, told) =
            worker.try_sh(&format!("unset ORRERIX_RUN ORRERIX_ROLE; orrerix {command}"));
        assert_eq!(code, 1, "{command}: {told}");
        assert_has(&told, "this command is a person's");
    }
    assert_has(
        &worker.try_sh("orrerix report approved Mine").1,
        "a worker cannot report `approved`",
    );
    assert_eq!(rig.status().state, RunState::Working);
    assert_has(&rig.fails("report done", 1), "pane");
}
