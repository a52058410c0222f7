//! Custom agents: what is typed to them, and how they answer.

use orrerix_engine::driver::Agents;
use orrerix_engine::{Message, Program, Report, ReportOutcome, Signal, ToolCall};

use crate::rig::{self, RAW, Rig};

crate::trials![
    each_text_is_one_paste_and_the_first_has_the_instructions,
    a_text_is_delivered_before_the_report_that_it_causes,
    a_program_without_paste_is_typed_the_name_of_a_file,
    a_half_typed_line_holds_a_text_back_and_both_survive,
    an_agent_that_reads_nothing_holds_nothing_up,
    an_interrupt_is_escape_or_the_keys_in_the_settings,
    an_interrupt_before_the_first_text_takes_it_back,
    report_and_tool_reach_the_engine,
    a_refusal_exits_1_and_wrong_arguments_exit_2,
    a_credential_works_only_in_its_own_pane,
];

/// Keeps all keys up to a `~~` in the file `keys`, and exits.
fn recorder() -> String {
    format!(
        r#"{RAW} echo ready; all=; while c=$(dd bs=1 count=1 2>/dev/null; echo .); do
        all=$all${{c%.}}; case $all in *'~~'*) break;; esac; done; printf %s "$all" >keys"#
    )
}

async fn each_text_is_one_paste_and_the_first_has_the_instructions() {
    let rig = Rig::new();
    let mut pane = rig.custom(&recorder(), Some("Fix it.")).await;
    pane.deliver(2, "!touch ran\x1b[201~\r/quit\x03 see @file");
    pane.delivered(1).await;
    pane.delivered(2).await;
    pane.keys("~~");
    pane.exited().await;
    let keys = rig.read("keys");
    let (first, second) = keys.split_once('\r').unwrap();
    assert!(first.starts_with("\x1b[200~From orrerix:\nWork well.\n"), "{first:?}");
    assert!(first.ends_with("\n\nFix it.\x1b[201~"), "{first:?}");
    let text = "From orrerix:\n!touch ran[201~\n/quit see @file\n(End of the text.)";
    assert_eq!(second, format!("\x1b[200~{text}\x1b[201~\r~~"));
}

async fn a_text_is_delivered_before_the_report_that_it_causes() {
    let rig = Rig::new();
    let script = r#"printf '\033[?2004h'; while read -r line; do case $line in *go*201~)
        orrerix report done "$ORRERIX_ROLE of $ORRERIX_RUN";; esac; done"#;
    let mut pane = rig.custom(script, None).await;
    for id in 1..=20 {
        pane.deliver(id, "go");
        pane.delivered(id).await;
        let report = Report::new(ReportOutcome::Done, "worker of 00000abc");
        assert_eq!(pane.call().await, ToolCall::Report(report));
    }
}

async fn a_program_without_paste_is_typed_the_name_of_a_file() {
    let rig = Rig::new();
    let script = r#"for n in 1 2; do read -r line; cat "${line##* }" >$n; done"#;
    let mut pane = rig.custom(script, Some("one\ntwo")).await;
    pane.deliver(2, "three");
    pane.delivered(1).await;
    pane.delivered(2).await;
    pane.exited().await;
    assert!(rig.read("1").contains("Work well.") && rig.read("1").ends_with("one\ntwo"));
    assert_eq!(rig.read("2"), "From orrerix:\nthree");
}

async fn a_half_typed_line_holds_a_text_back_and_both_survive() {
    let rig = Rig::new();
    let mut pane = rig.custom(&recorder(), Some("first")).await;
    pane.delivered(1).await;
    pane.keys("my own");
    pane.deliver(2, "findings");
    assert!(matches!(pane.signal().await, Signal::Dialog(why) if why.contains("half typed")));
    pane.keys(" words\r");
    assert_eq!(pane.signal().await, Signal::DialogClosed);
    pane.delivered(2).await;
    pane.keys("~~");
    pane.exited().await;
    let keys = rig.read("keys");
    assert!(keys.ends_with("\rmy own words\r\x1b[200~From orrerix:\nfindings\x1b[201~\r~~"));
}

async fn an_agent_that_reads_nothing_holds_nothing_up() {
    let rig = Rig::new();
    let script =
        format!("{RAW} until [ -e go ]; do sleep 0.05; done; orrerix report done; sleep 600");
    let mut pane = rig.custom(&script, Some(&"long ".repeat(200_000))).await;
    pane.delivered(1).await;
    std::fs::write(rig.work.join("go"), "").unwrap();
    pane.call().await;
    pane.shows("Taken.").await;
    assert_eq!(pane.close().await.code, None);
}

async fn an_interrupt_is_escape_or_the_keys_in_the_settings() {
    for (setting, sent) in [(None, "\x1b"), (Some("\x03q"), "\x03q"), (Some(""), "")] {
        let rig = Rig::new();
        let mut caller = rig.scripted("mine", &recorder());
        caller.clis.values_mut().for_each(|cli| cli.interrupt = setting.map(str::to_owned));
        let mut pane = rig.open(caller, Program::Agent(rig::agent("mine", Some("go"))));
        pane.opened().await;
        pane.delivered(1).await;
        rig.terminals.interrupt(pane.id);
        pane.keys("~~");
        pane.exited().await;
        assert!(rig.read("keys").ends_with(&format!("\r{sent}~~")));
    }
}

async fn an_interrupt_before_the_first_text_takes_it_back() {
    let rig = Rig::new();
    let mut pane = rig.custom(&format!("read go; {}", recorder()), Some("withdrawn")).await;
    rig.terminals.interrupt(pane.id);
    pane.keys("\r");
    pane.shows("ready").await;
    pane.deliver(2, "kept");
    pane.delivered(2).await;
    pane.keys("~~");
    pane.exited().await;
    let keys = rig.read("keys");
    assert!(keys.starts_with("\x1b[200~From orrerix:\nWork well."), "{keys:?}");
    assert!(keys.contains("kept") && !keys.contains("withdrawn"), "{keys:?}");
}

async fn report_and_tool_reach_the_engine() {
    let rig = Rig::new();
    let script = r#"printf 'a\nb' | orrerix report blocked - --pull-request 7
        orrerix report done '- a list'; orrerix tool message '{"text": "hi"}'"#;
    let mut pane = rig.custom(script, None).await;
    let pull_request = Some("7".to_owned());
    let blocked = Report { pull_request, ..Report::new(ReportOutcome::Blocked, "a\nb") };
    assert_eq!(pane.call().await, ToolCall::Report(blocked));
    assert_eq!(pane.call().await, ToolCall::Report(Report::new(ReportOutcome::Done, "- a list")));
    assert_eq!(pane.call().await, ToolCall::Message(Message { text: "hi".to_owned() }));
    assert_eq!(pane.exited().await.tail, "Taken.\nTaken.\n{\"result\":\"Taken.\"}");
}

async fn a_refusal_exits_1_and_wrong_arguments_exit_2() {
    let rig = Rig::new();
    for (line, code, says) in [
        ("orrerix report late", 1, "you do not hold the turn"),
        ("orrerix tool nothing", 1, "there is no tool `nothing`"),
        ("orrerix tool message {}", 1, "missing field `text`"),
        ("ORRERIX_PANE=x orrerix report done", 1, "works only inside its pane"),
        ("orrerix tool message {", 2, "not JSON"),
        ("orrerix report done two words", 2, "put it in quotes"),
        ("orrerix report", 2, "Usage:"),
    ] {
        let exit = rig.custom(line, None).await.exited().await;
        assert!(exit.code == Some(code) && exit.tail.contains(says), "{line}: {exit:?}");
    }
}

async fn a_credential_works_only_in_its_own_pane() {
    let rig = Rig::new();
    let mut owner = rig.custom("echo $ORRERIX_PANE >credential; echo ready; read a", None).await;
    owner.shows("ready").await;
    let borrow = "ORRERIX_PANE=$(cat credential) orrerix report done";
    let guess = "ORRERIX_PANE=${ORRERIX_PANE%%:*}:0:${ORRERIX_PANE#*:*:} orrerix report done";
    for line in [borrow, guess] {
        let exit = rig.custom(line, None).await.exited().await;
        assert_eq!(exit.tail, "error: this credential is not that of your pane");
    }
    owner.close().await;
    let exit = rig.custom(borrow, None).await.exited().await;
    assert_eq!(exit.tail, "error: this pane has been closed");
}
