//! The daemon and its socket.

use std::collections::BTreeSet;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use crate::support::{Rig, Running, assert_has, write};

#[test]
fn status_starts_no_daemon_and_commands_that_race_start_one() {
    let rig = Rig::new();
    assert_eq!(
        rig.orrerix("daemon status --json").json::<Value>(),
        json!({ "running": false, "pid": null })
    );
    let starts: Vec<_> = (0..8).map(|_| rig.spawn("daemon start --json")).collect();
    let answers: BTreeSet<_> = starts.into_iter().map(|start| start.end().with(0).stdout).collect();
    assert_eq!(answers.len(), 1, "{answers:?}");
    let mode = rig.socket().parent().unwrap().metadata().unwrap().permissions().mode();
    assert_eq!(mode & 0o077, 0, "the data folder is private");
}

#[test]
fn it_keeps_no_pipe_of_the_command_that_started_it() {
    let rig = Rig::new();
    let script = format!("'{}' run Task --detach 7>&1 2>&1 | cat", crate::support::ORRERIX);
    assert_has(&rig.sh(&script), "is working");
    rig.agent("worker").brief();
}

#[test]
fn a_data_folder_deeper_than_a_socket_address_works() {
    let rig = Rig::new();
    let home = rig.root.join("d".repeat(150));
    write(&home.join("config.toml"), "[notify]\ndesktop = false\n");
    let deep = |line| Running::start(rig.command(line).env("ORRERIX_HOME", &home)).end();
    let demo = deep("demo");
    deep("daemon stop").with(0);
    demo.with(0);
}

#[test]
fn a_store_that_cannot_be_opened_is_named_and_left_alone() {
    let rig = Rig::new();
    rig.ok("list");
    rig.ok("daemon stop");
    let store = rig.sh(&format!("ls '{}'/*.db", rig.socket().parent().unwrap().display()));
    rig.sh(&format!("rm -f '{store}'-*; echo 'this is no database, only some text' > '{store}'"));
    assert_has(&rig.fails("list", 1), &store);
    assert_eq!(crate::support::read(store), "this is no database, only some text\n");
}
