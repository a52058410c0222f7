//! What is refused before any agent runs, with nothing left behind.

use insta::assert_snapshot;
use orrerix_engine::{RunState, RunView};

use crate::support::{Rig, Running, assert_has, write};

/// Runs the commands, and makes sure that they made no branch, worktree or run.
fn refused(rig: &Rig, lines: &[&str]) -> String {
    let look = || rig.sh("find .. -path ../orrerix -prune -o -print | sort");
    let before = look();
    let session = rig.session(lines);
    assert_eq!(look(), before);
    assert_eq!(rig.daemon_pid(), None);
    session
}

/// Commands whose PATH has git and the scripted agent's tools, and no agent CLI of this machine's.
fn without_clis(rig: &Rig, line: &str, programs: &str) -> Running {
    rig.sh(&format!("rm -rf ../bin; mkdir ../bin; for it in {programs}; do ln -s \"$(command -v $it)\" ../bin; done"));
    Running::start(rig.command(line).env("PATH", rig.root.join("bin")))
}

#[test]
fn wrong_arguments() {
    assert_snapshot!(refused(
        &Rig::new(),
        &[
            "run ''",
            "run ' \n '",
            "run Task --rounds 0",
            "run Task --rounds 4",
            "run Task --time-bound 4",
            "run Task --time-bound 25h",
            "run Task --time-bound soon",
            "run Task --max-agents 13",
            "run Task --max-spawns-per-hour 0",
            "run Task --approval-mode careful",
            "run Task --plna",
            "run fix the bug",
            "run Task --review-cli cluade",
            "run Task --cli puppet:",
            "run Task --preset none",
            "run Task --base nowhere",
            "-C nowhere list",
        ]
    ));
}

#[test]
fn a_task_that_is_too_long_or_not_text() {
    let rig = Rig::new();
    assert_has(
        &rig.spawn("run -").given(&vec![b'x'; 9 << 20]).end().with(2).stderr,
        "longer than 1 MiB",
    );
    assert_has(&rig.spawn("run -").given(b"caf\xe9").end().with(2).stderr, "not UTF-8");
}

#[test]
fn repositories_that_cannot_be_used() {
    let rig = Rig::new();
    rig.sh("git clone -q --bare . ../bare.git; git init -q ../empty");
    assert_snapshot!(refused(&rig, &["-C ../bare.git run Task", "-C ../empty run Task"]));
}

#[test]
fn a_repository_that_belongs_to_somebody_else() {
    let rig = Rig::new();
    let mut run = rig.command("run Task");
    if rustix::process::geteuid().is_root() {
        rig.sh("chown -R 65534 .");
    } else {
        // Git's own way to test this without a second user.
        run.env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    }
    assert_has(&Running::start(&mut run).end().with(1).stderr, "safe.directory");
    assert_eq!(rig.sh("ls -d ../app*"), "../app");
}

#[test]
fn broken_settings() {
    let rig = Rig::new();
    let mut session = String::new();
    for settings in ["[defaults]\nrouns = 2", "[defaults]\nrounds = 7", "[defaults\n"] {
        rig.configure(settings, "");
        session += &refused(&rig, &["run Task"]);
    }
    rig.configure("[defaults]\ncli = 'puppet'", "");
    for settings in
        ["[exec]\ndefault_approval_mode = 'yolo'", "copy = ['../secret']", "check = ['make test']"]
    {
        write(&rig.dir.join(".orrerix/config.toml"), settings);
        session += &refused(&rig, &["run Task"]);
    }
    assert_snapshot!(session);
}

#[test]
fn programs_that_are_not_installed() {
    let rig = Rig::new();
    write(&rig.settings(), "[notify]\ndesktop = false\n");
    let cases = [("run Task", "git"), ("run Task --cli claude", "git"), ("run Task", "true")];
    let session = cases
        .map(|(line, programs)| rig.transcript(line, &without_clis(&rig, line, programs).end()));
    assert_eq!(rig.sh("git branch --format='%(refname:short)'"), "main");
    assert_snapshot!(session.concat());
}

#[test]
fn with_no_cli_named_one_that_is_there_is_used_and_named() {
    let rig = Rig::new();
    rig.configure("", "");
    let started = without_clis(&rig, "run Task --detach", "git bash stty cat").end().with(0);
    assert_has(&started.stderr, "No CLI was named, so puppet is used");
    rig.agent("worker").brief();
}

#[test]
fn an_agent_that_cannot_be_started_stops_the_run_with_the_reason() {
    let rig = Rig::new();
    rig.sh("printf '#!/no/such/shell\\n' > ../agent; chmod +x ../agent");
    rig.configure(&format!("[cli.broken]\ncommand = ['{}/agent']", rig.root.display()), "");
    let ended = rig.orrerix("run Task --cli broken --json").with(1);
    assert_eq!(ended.json::<RunView>().state, RunState::Stopped);
    assert_has(&ended.stderr, "The worker could not be opened");
    rig.ok("clean");
    assert_eq!(rig.sh("git branch --format='%(refname:short)'; ls -d ../app*"), "main\n../app");
}

#[test]
fn doctor_compares_versions_and_an_untested_one_that_rejects_its_launch_holds_with_its_words() {
    let rig = Rig::new();
    let fake = |name: &str, version: &str| {
        let script = format!(
            "#!/bin/sh\n[ \"$1\" = --version ] && echo '{version}' && exit\necho \"unknown option $1\"; exit 2\n"
        );
        write(&rig.root.join(name), &script);
        rig.sh(&format!("chmod +x ../{name}"));
        format!("[cli.{name}]\ncommand = ['{}/{name}']\n", rig.root.display())
    };
    rig.configure(
        &(fake("claude", "9.0.1 (Claude Code)") + &fake("codex", "codex-cli 0.177.4")),
        "",
    );
    let doctor = without_clis(&rig, "doctor", "git bash").end().with(0);
    assert_snapshot!(rig.transcript("doctor", &doctor));
    let held = rig.orrerix("run Task --cli claude").with(3).stdout;
    ["held: pane-closed", "unknown option"].iter().for_each(|part| assert_has(&held, part));
}
