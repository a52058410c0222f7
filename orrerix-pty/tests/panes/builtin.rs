//! The machinery behind the built-in CLIs. A script that only shows its keys stands in the pane as
//! claude, and the test plays claude's part by running the hooks that the launch set up.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use orrerix_engine::driver::{Agents, Caller};
use orrerix_engine::{AgentLaunch, Attempt, Intent, Program, Signal, Usage, Verdict};
use serde_json::{Value, json};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, Command};
use tokio::sync::oneshot;

use crate::rig::{self, Pane, RAW, Rig, Told};

crate::trials![
    texts_are_typed_and_nothing_private_is_an_argument,
    a_long_brief_is_typed_whole,
    a_gate_gives_the_engines_verdict,
    a_gate_denies_when_its_pane_goes_away_or_is_gone,
    a_gate_denies_before_the_clis_timeout,
    a_gate_denies_what_it_cannot_read,
    another_copy_of_the_cli_does_not_speak_for_the_pane,
    only_new_tokens_count_and_the_last_come_before_the_exit,
    a_session_that_is_missing_is_lost,
    the_users_arguments_come_last_and_a_rejected_launch_is_quoted,
];

const SESSION: &str = "11111111-1111-4111-8111-111111111111";

struct Claude {
    rig: Rig,
    pane: Pane,
    args: Vec<String>,
    settings: Value,
}

fn reopened(brief: &str) -> AgentLaunch {
    let mut launch = rig::agent("claude", Some(brief));
    launch.session = SESSION.parse().ok();
    launch
}

impl Claude {
    async fn open(brief: &str, env: &[(&str, &str)]) -> Self {
        let rig = Rig::new();
        let script = format!(
            r#"printf '%s\0' "$@" >args; printf %s "$ORRERIX_PANE" >credential
            {RAW} printf '\033]0;◐ claude\007up\n'; tee keys | cat -v"#
        );
        let caller = rig.scripted("claude", &script);
        let more = env.iter().map(|(name, value)| (name.as_ref(), value.as_ref()));
        let env = caller.env.iter().chain(more).collect();
        let mut pane = rig.open(Caller { env, ..caller }, Program::Agent(reopened(brief)));
        pane.opened().await;
        pane.shows("up").await;
        let args: Vec<_> = rig.read("args").split_terminator('\0').map(str::to_owned).collect();
        let settings = &args[args.iter().position(|arg| arg == "--settings").unwrap() + 1];
        let settings = serde_json::from_slice(&fs::read(settings).unwrap()).unwrap();
        Self { rig, pane, args, settings }
    }

    async fn working(env: &[(&str, &str)]) -> Self {
        let mut claude = Self::open("Fix it.", env).await;
        claude.hook("SessionStart", json!({"source": "resume"})).await;
        claude.accept_first().await;
        claude
    }

    async fn accept_first(&mut self) {
        self.pane.shows("^[[201~^M").await;
        self.hook("UserPromptSubmit", json!({"prompt": "From orrerix:\nFix it."})).await;
        assert_eq!(self.pane.signal().await, Signal::Session(SESSION.parse().unwrap()));
        self.pane.delivered(1).await;
    }

    async fn start(&self, event: &str, fields: Value) -> Child {
        let mut payload = json!({
            "session_id": SESSION,
            "transcript_path": self.rig.work.join("transcript"),
            "cwd": self.rig.work,
            "hook_event_name": event,
        });
        payload.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
        let mut hook = Command::new("sh")
            .args(["-c", self.settings["hooks"][event][0]["hooks"][0]["command"].as_str().unwrap()])
            .env("ORRERIX_PANE", self.rig.read("credential"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        hook.stdin.take().unwrap().write_all(payload.to_string().as_bytes()).await.unwrap();
        hook
    }

    async fn hook(&self, event: &str, fields: Value) {
        assert!(self.start(event, fields).await.wait().await.unwrap().success());
    }

    async fn gate(&self) -> Child {
        let input = json!({"file_path": "src/../a.txt", "content": ""});
        self.start("PreToolUse", json!({"tool_name": "Write", "tool_input": input})).await
    }

    async fn attempt(&mut self) -> (Attempt, oneshot::Sender<Verdict>) {
        match self.pane.told().await {
            Told::Attempt(attempt, verdict) => (attempt, verdict),
            other => panic!("expected an attempt, and got {other:?}"),
        }
    }

    fn use_tokens(&self, id: &str, input: u64) {
        let usage = json!({"input_tokens": input, "output_tokens": 0});
        let line =
            json!({"type": "assistant", "message": {"id": id, "usage": usage, "content": []}});
        let path = self.rig.work.join("transcript");
        writeln!(fs::File::options().create(true).append(true).open(path).unwrap(), "{line}")
            .unwrap();
    }
}

/// The reason, if the gate denied.
async fn denial(gate: Child) -> Option<String> {
    let output = gate.wait_with_output().await.unwrap();
    assert!(output.status.success());
    let ruling: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let ruling = &ruling["hookSpecificOutput"];
    (ruling["permissionDecision"] == "deny").then(|| ruling["permissionDecisionReason"].to_string())
}

async fn texts_are_typed_and_nothing_private_is_an_argument() {
    let mut claude = Claude::working(&[]).await;
    assert!(!claude.args.concat().contains("Fix it."));
    assert!(!claude.args.concat().contains(&claude.rig.read("credential")));
    claude.pane.deliver(2, "/a note now");
    claude.pane.shows("/a note now^[[201~^M").await;
    claude.hook("UserPromptSubmit", json!({"prompt": "From orrerix:\n/a note now"})).await;
    claude.pane.delivered(2).await;
}

async fn a_long_brief_is_typed_whole() {
    let brief = "line\n".repeat(30_000) + "end";
    let mut claude = Claude::open(&brief, &[]).await;
    claude.hook("SessionStart", json!({"source": "resume"})).await;
    claude.accept_first().await;
    let typed = format!("\x1b[200~From orrerix:\n{brief}\x1b[201~\r");
    while claude.rig.read("keys").len() < typed.len() {
        tokio::task::yield_now().await;
    }
    assert!(claude.rig.read("keys") == typed);
}

async fn a_gate_gives_the_engines_verdict() {
    let mut claude = Claude::working(&[]).await;
    for reason in [None, Some("Not that.")] {
        let gate = claude.gate().await;
        let (attempt, verdict) = claude.attempt().await;
        assert_eq!(attempt.intent, Intent::Edit(vec![claude.rig.work.join("a.txt").into()]));
        verdict.send(reason.map_or(Verdict::Allow, |why| Verdict::Deny(why.to_owned()))).unwrap();
        assert_eq!(denial(gate).await, reason.map(|why| json!(why).to_string()));
    }
}

async fn a_gate_denies_when_its_pane_goes_away_or_is_gone() {
    let mut claude = Claude::working(&[]).await;
    let waiting = claude.gate().await;
    let (_, verdict) = claude.attempt().await;
    claude.pane.close().await;
    verdict.send(Verdict::Allow).unwrap();
    assert!(denial(waiting).await.unwrap().contains("closed"));

    // A host that dies takes the connection with it, and then leaves a socket that nobody serves.
    let socket = claude.rig.root.path().join("dying");
    let host = tokio::net::UnixListener::bind(&socket).unwrap();
    let credential = format!("{}:0:{}", claude.pane.id, socket.display());
    fs::write(claude.rig.work.join("credential"), credential).unwrap();
    let waiting = claude.gate().await;
    drop((host.accept().await.unwrap(), host));
    assert!(denial(waiting).await.unwrap().contains("cannot be reached"));
    assert!(denial(claude.gate().await).await.unwrap().contains("cannot be reached"));

    // The worst case: not even the host's executable is left.
    fs::remove_file(claude.rig.root.path().join("data/bin/orrerix")).unwrap();
    let line = claude.settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let gate = Command::new("sh").args(["-c", line]).output().await.unwrap();
    assert_eq!(gate.status.code(), Some(2));
}

async fn a_gate_denies_before_the_clis_timeout() {
    let mut claude = Claude::working(&[("ORRERIX_HOOK_TIMEOUT", "5")]).await;
    assert_eq!(claude.settings["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"], 5);
    let gate = claude.gate().await;
    let (attempt, _unanswered) = claude.attempt().await;
    assert!(attempt.patience.as_millis() < 4_000);
    assert!(denial(gate).await.unwrap().contains("did not answer in time"));
}

async fn a_gate_denies_what_it_cannot_read() {
    let claude = Claude::working(&[]).await;
    assert!(denial(claude.start("PreToolUse", json!({"tool_name": 7})).await).await.is_some());
}

async fn another_copy_of_the_cli_does_not_speak_for_the_pane() {
    let mut claude = Claude::working(&[]).await;
    claude.hook("SessionStart", json!({"session_id": "other", "source": "startup"})).await;
    claude.hook("UserPromptSubmit", json!({"session_id": "other", "prompt": "hi"})).await;
    let failure = json!({"session_id": "other", "error": "server_error"});
    claude.hook("StopFailure", failure).await;
    // The exit is the next signal, so none came of those.
    claude.pane.close().await;
}

async fn only_new_tokens_count_and_the_last_come_before_the_exit() {
    let mut claude = Claude::open("Fix it.", &[]).await;
    claude.use_tokens("from the last launch", 1_000);
    claude.hook("SessionStart", json!({"source": "resume"})).await;
    claude.accept_first().await;
    claude.use_tokens("new", 7);
    claude.rig.terminals.close(claude.pane.id);
    assert_eq!(claude.pane.signal().await, Signal::Used(Usage { input: 7, ..Usage::default() }));
    claude.pane.exited().await;
}

async fn a_session_that_is_missing_is_lost() {
    let rig = Rig::new();
    let caller = rig.scripted("claude", "echo No conversation found with session ID; exit 1");
    let mut pane = rig.open(caller.clone(), Program::Agent(reopened("go")));
    pane.opened().await;
    assert_eq!(pane.signal().await, Signal::SessionLost);
    let mut fresh = rig.open(caller, Program::Agent(rig::agent("claude", Some("go"))));
    assert_eq!(fresh.exited().await.code, Some(1));
}

async fn the_users_arguments_come_last_and_a_rejected_launch_is_quoted() {
    let rig = Rig::new();
    let mut caller =
        rig.scripted("claude", r#"printf '%s\n' "$@" >args; echo no such option; exit 2"#);
    caller.clis.values_mut().for_each(|cli| cli.args = vec!["--mine".to_owned()]);
    let exit = rig.open(caller, Program::Agent(rig::agent("claude", Some("go")))).exited().await;
    assert_eq!((exit.code, &*exit.tail), (Some(2), "no such option"));
    assert!(rig.read("args").ends_with("\n--mine\n"));
}
