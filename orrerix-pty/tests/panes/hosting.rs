//! What a host needs besides panes: finding CLIs, sockets, and its own executable.

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::{PermissionsExt, symlink};

use orrerix_engine::driver::{Caller, CliSettings};
use orrerix_engine::{Program, Signal};
use orrerix_pty::{Config, Terminals, installed, locate, socket};

use crate::rig::{self, Rig};

crate::trials![
    a_cli_that_cannot_run_is_refused_with_the_cause,
    a_socket_is_private_at_any_length_and_replaces_only_a_dead_one,
    a_host_that_is_removed_goes_on_working,
    a_host_that_does_not_intercept_is_told_so,
];

async fn a_cli_that_cannot_run_is_refused_with_the_cause() {
    let rig = Rig::new();
    symlink("/bin/sh", rig.root.path().join("agent")).unwrap();
    fs::write(rig.root.path().join("plain"), "").unwrap();
    let commands =
        [("good", "~/agent"), ("gone", "no-such-program"), ("near", "./a"), ("plain", "~/plain")];
    let clis = commands.map(|(name, program)| {
        let command = vec![program.to_owned()];
        (name.parse().unwrap(), CliSettings { command, ..CliSettings::default() })
    });
    let env = [("HOME", rig.root.path()), ("PATH", &rig.work)].into_iter().collect();
    let caller = Caller { env, clis: clis.into(), trusts_folder: false };
    assert_eq!(installed(&caller), ["good".parse().unwrap()]);
    for (name, cause) in [
        ("gone", "`no-such-program` is not on your PATH"),
        ("near", "is a relative path"),
        ("plain", "is not an executable file"),
        ("other", "`other` is not a known agent CLI"),
    ] {
        let why = locate(&name.parse().unwrap(), &caller).unwrap_err().to_string();
        assert!(why.contains(cause) && why.contains(&format!("[cli.{name}]")), "{why}");
        let mut pane = rig.open(caller.clone(), Program::Agent(rig::agent(name, None)));
        assert_eq!(pane.signal().await, Signal::OpenFailed(why));
    }
}

async fn a_socket_is_private_at_any_length_and_replaces_only_a_dead_one() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("long".repeat(60)).join("socket");
    fs::create_dir(path.parent().unwrap()).unwrap();
    let listener = socket::bind(&path).unwrap();
    assert_eq!(fs::metadata(&path).unwrap().permissions().mode() & 0o777, 0o600);
    assert_eq!(socket::bind(&path).unwrap_err().kind(), ErrorKind::AddrInUse);
    listener.set_nonblocking(true).unwrap();
    let listener = tokio::net::UnixListener::from_std(listener).unwrap();
    let _client = socket::connect(&path).unwrap();
    assert_eq!(socket::accept(&listener).await.unwrap().1, Some(std::process::id()));
    drop(listener);
    // A process that another test is just starting can hold the listener until its exec.
    while socket::connect(&path).is_ok() {
        tokio::task::yield_now().await;
    }
    socket::bind(&path).unwrap();
}

async fn a_host_that_is_removed_goes_on_working() {
    let mut rig = Rig::inside(tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap(), "data");
    let host = rig.root.path().join("host");
    fs::hard_link(std::env::current_exe().unwrap(), &host).unwrap();
    let config = Config::new(rig.root.path().join("other"), &host);
    rig.terminals = Terminals::new(config).unwrap();
    fs::remove_file(host).unwrap();
    rig.custom("orrerix report done", None).await.call().await;
}

async fn a_host_that_does_not_intercept_is_told_so() {
    let mut rig = Rig::new();
    let host = rig.root.path().join("host");
    let written = tokio::process::Command::new("sh")
        .args(["-c", r#"echo '#!/bin/sh' >"$0"; chmod +x "$0""#])
        .arg(&host)
        .status();
    assert!(written.await.unwrap().success());
    rig.terminals = Terminals::new(Config::new(rig.root.path().join("other"), host)).unwrap();
    let signal = rig.command("true").signal().await;
    assert!(matches!(signal, Signal::OpenFailed(why) if why.contains("orrerix_pty::intercept")));
}
