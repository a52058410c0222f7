//! Command panes, saved screens and what a pane inherits.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use orrerix_engine::driver::Caller;
use orrerix_engine::{Exit, Program, Signal};

use crate::rig::{self, GROUP, Rig};

crate::trials![
    a_command_gives_its_code_and_plain_output,
    a_long_output_gives_its_end,
    a_command_can_wait_for_nobody,
    a_pane_has_its_callers_environment_and_no_surroundings,
    a_screen_outlasts_its_pane_and_its_host,
    a_missing_folder_is_named,
    any_data_folder_works,
];

async fn a_command_gives_its_code_and_plain_output() {
    let rig = Rig::new();
    let line = r"printf '\033[31mred\033[0m\n10%%\r99%%\n'; printf '%0300d\n' 7 >&2; exit 3";
    let tail = format!("red\n99%\n{:0300}", 7);
    assert_eq!(rig.command(line).exited().await, Exit { code: Some(3), tail });
    assert_eq!(rig.command("kill -9 $$").exited().await, Exit::default());
}

async fn a_long_output_gives_its_end() {
    let rig = Rig::new();
    let exit = rig.command("seq 20000").exited().await;
    let last: Vec<_> = (19_801..=20_000).map(|line| line.to_string()).collect();
    assert_eq!(exit.tail, last.join("\n"));
}

async fn a_command_can_wait_for_nobody() {
    let rig = Rig::new();
    let line =
        "read a || echo no input; (: </dev/tty) 2>/dev/null || echo no terminal; echo $PAGER";
    assert_eq!(rig.command(line).exited().await.tail, "no input\nno terminal\ncat");
}

async fn a_pane_has_its_callers_environment_and_no_surroundings() {
    let rig = Rig::new();
    let marks = ["CLAUDECODE", "CLAUDE_CODE_CHILD_SESSION", "GIT_DIR", "TMUX", "ORRERIX_PANE"];
    for key in ["first", "second"] {
        let own = [("PATH", "/usr/bin:/bin"), ("ANTHROPIC_API_KEY", key)];
        let env = marks.map(|mark| (mark, "1")).into_iter().chain(own).collect();
        let caller = Caller { env, ..Caller::default() };
        let env = rig.open(caller, Program::Command("env".parse().unwrap())).exited().await.tail;
        assert!(env.contains(&format!("ANTHROPIC_API_KEY={key}")), "{env}");
        // The host that runs these tests has cargo's variables.
        for absent in marks.into_iter().chain(["CARGO"]) {
            assert!(env.lines().all(|line| !line.starts_with(absent)), "{env}");
        }
    }
}

async fn a_screen_outlasts_its_pane_and_its_host() {
    let rig = Rig::new();
    let script = r"trap 'printf \\033[?1049l; exit' HUP; printf '\033[?1049hlast words'; read a";
    let mut pane = rig.custom(script, None).await;
    pane.shows("last words").await;
    pane.close().await;
    assert!(rig.terminals.watch(pane.id).is_none());
    let later = rig::terminals(&rig.root.path().join("data"));
    assert_eq!(later.text(pane.id).unwrap(), "last words");
    later.forget(GROUP);
    assert_eq!(rig.terminals.text(pane.id), None);
}

async fn a_missing_folder_is_named() {
    let rig = Rig::new();
    std::fs::remove_dir(&rig.work).unwrap();
    let Signal::OpenFailed(why) = rig.command("true").signal().await else { panic!("it opened") };
    assert!(why.starts_with(&format!("cannot enter {}", rig.work.display())), "{why}");
}

async fn any_data_folder_works() {
    let long = "long-".repeat(40);
    for data in [long.as_bytes(), b"it's a \"folder\"", b"a:b\n\xff"] {
        if cfg!(target_os = "linux") || data.is_ascii() {
            let rig = Rig::with_data(OsStr::from_bytes(data));
            let mut pane = rig.custom("orrerix report done", None).await;
            pane.call().await;
            assert_eq!(pane.exited().await.tail, "Taken.");
        }
    }
}
