//! The workflow flow.

mod endings;
mod pacing;

use std::collections::BTreeMap;

use insta::assert_snapshot;
use orrerix_engine::testing::World;
use orrerix_engine::{
    Action, Attempt, Control, Event, Exit, HoldReason, Intent, PaneId, Profile, Refusal, Reply,
    Report, ReportOutcome, RunState, Signal, Span, ToolCall, Usage, Verdict, WorkflowSpec,
};
use serde_json::{Value, json};

use crate::support::{Blocked, Done, Run, assert_has, assert_lacks, specs};
use crate::transcripts::transcript;

fn start_with(options: Value, mut file: Value, library: &[Value]) -> Run {
    let (group, steps) = specs(options);
    file["name"] = "flow".into();
    let uses_target = file.to_string().contains("{{args.target}}");
    let args =
        BTreeMap::from_iter(uses_target.then(|| ("target".to_owned(), "src/{{x}}".to_owned())));
    let spec = WorkflowSpec::new(
        serde_json::from_value(file).unwrap(),
        args,
        Profile::built_in(&steps.work.agent),
    );
    let library = library.iter().map(|file| serde_json::from_value(file.clone()).unwrap());
    let mut world =
        World::start_workflow(group.in_place(), spec.unwrap().with_library(library.collect()));
    world.settle();
    Run(world)
}

fn start(file: Value) -> Run {
    start_with(json!({}), file, &[])
}

/// A step with a task, and with these keys.
fn step(id: &str, mut keys: Value) -> Value {
    (keys["id"], keys["task"]) = (id.into(), format!("Do {id}.").into());
    keys
}

fn plain(id: &str) -> Value {
    step(id, json!({}))
}

impl Run {
    #[track_caller]
    fn step_pane(&self, id: &str) -> PaneId {
        self.view().panes.iter().rfind(|pane| pane.step.as_deref() == Some(id)).unwrap().id
    }

    fn step_calls(&mut self, id: &str, call: ToolCall) -> Result<Reply, Refusal> {
        let pane = self.step_pane(id);
        self.send_and_settle(Event::Call(pane, call))
    }

    fn says(&mut self, id: &str, outcome: ReportOutcome, answer: &str) -> Result<Reply, Refusal> {
        self.step_calls(id, ToolCall::Report(Report::new(outcome, answer)))
    }

    #[track_caller]
    fn completes(&mut self, id: &str) {
        self.says(id, Done, &format!("Answer of {id}.")).unwrap();
    }

    fn gives(&mut self, id: &str, signal: Signal) {
        let pane = self.step_pane(id);
        self.send_and_settle(Event::Signal(pane, signal)).unwrap();
    }

    fn tries(&mut self, id: &str, command: &str) -> Reply {
        let (tool, intent, patience) =
            ("Bash".into(), Intent::Command(command.into()), Span::minutes(5));
        let attempt = Attempt {
            tool,
            intent,
            digest: String::new(),
            cwd: "/repo".into(),
            home: None,
            scratch: Vec::new(),
            patience,
        };
        let pane = self.step_pane(id);
        self.send_and_settle(Event::Attempt(pane, Box::new(attempt))).unwrap()
    }

    fn nests(&mut self, id: &str, arguments: Value) -> Result<Reply, Refusal> {
        self.step_calls(id, ToolCall::parse("run_workflow", arguments).unwrap())
    }

    fn briefs(&self, id: &str) -> Vec<&str> {
        self.texts_to(Some(self.step_pane(id)))
    }

    /// Each step as `id:status`.
    fn statuses(&self) -> String {
        let steps =
            self.view().steps.into_iter().map(|step| format!("{}:{}", step.id, step.status));
        steps.collect::<Vec<_>>().join(" ")
    }

    fn error(&self, id: &str) -> String {
        self.view().steps.into_iter().find(|step| step.id == id).unwrap().error.unwrap()
    }
}

#[test]
fn a_gate_two_reviews_and_a_report() {
    let mut run = start(json!({ "steps": [
        { "id": "inspect", "task": "Inspect {{args.target}} and {{other}}.", "gate": "Review {{target}}?" },
        step("left", json!({ "agent": "reviewer", "input_from": ["inspect"] })),
        step("right", json!({ "agent": "edit", "needs": ["inspect"] })),
        { "id": "test", "run": "make test", "needs": ["right"] },
        step("report", json!({ "input_from": ["left", "test"], "result_schema": { "type": "object" } })),
    ]}));
    assert_eq!(run.held_on(HoldReason::Gate), "Review src/{{x}}?");
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    run.completes("inspect");
    assert_eq!(run.chip(), "workflow 1/5 · running");
    assert_lacks(run.briefs("right")[0], "Answer of inspect.");
    run.files.edit("src/login.rs");
    ["right", "left"].iter().for_each(|id| run.completes(id));
    run.end_command(0, "3 passed");
    run.says("report", Done, "```json\n{}\n```").unwrap();
    assert_eq!(&**run.documents()["answer.md"], "# report\n\n{}\n\n");
    assert!(run.group().is_settled());
    assert_snapshot!("workflow_transcript", transcript(&run));
    assert_snapshot!(
        "workflow_briefs",
        ["inspect", "report"].map(|id| run.briefs(id)[0]).join("\n\n════════\n\n")
    );
}

#[test]
fn a_round_waits_for_the_one_before_unless_the_schedule_is_eager() {
    for (schedule, expected) in [("rounds", "pending"), ("eager", "running")] {
        let steps = [plain("slow"), plain("quick"), step("next", json!({ "needs": ["quick"] }))];
        let mut run = start(json!({ "schedule": schedule, "steps": steps }));
        run.completes("quick");
        assert_eq!(run.statuses(), format!("slow:running quick:completed next:{expected}"));
    }
}

#[test]
fn steps_beyond_the_concurrency_or_the_live_agents_wait_their_turn() {
    for (options, budget) in [(json!({}), 2), (json!({ "max_agents": 2 }), 4)] {
        let file = json!({ "budget": { "max_concurrency": budget }, "steps": (["a", "b", "c"].map(plain)) });
        let mut run = start_with(options, file, &[]);
        assert_eq!(run.statuses(), "a:running b:running c:pending");
        run.completes("b");
        assert_eq!(
            (run.statuses().as_str(), run.state()),
            ("a:running b:completed c:running", RunState::Running)
        );
    }
}

#[test]
fn a_failure_skips_its_dependants_and_a_retry_keeps_the_other_answers() {
    let after = |id, need| step(id, json!({ "input_from": [need, "good"] }));
    let mut run = start(
        json!({ "steps": [plain("good"), plain("bad"), after("then", "bad"), after("last", "then")] }),
    );
    run.says("bad", Blocked, "No such folder.").unwrap();
    run.completes("good");
    assert_eq!(
        (run.state(), run.statuses().as_str()),
        (RunState::Failed, "good:completed bad:failed then:skipped last:skipped")
    );
    assert_has(&run.announced()[0].body, "bad: it is blocked: No such folder.");
    assert!(matches!(run.control(Control::Resume { agent: None }), Err(Refusal::Ended(..))));

    run.control(Control::Retry).unwrap();
    assert_eq!(run.statuses(), "good:completed bad:running then:pending last:pending");
    run.completes("bad");
    assert_has(run.briefs("then")[0], "Answer of good.");
    ["then", "last"].iter().for_each(|id| run.completes(id));
    assert_has(&run.control(Control::Retry).unwrap_err().to_string(), "nothing to retry");
}

#[test]
fn a_gate_blocks_only_its_own_step_and_stops_the_clock_once_nothing_else_moves() {
    let steps = [step("gated", json!({ "gate": "Go?" })), plain("free")];
    let mut run = start(json!({ "budget": { "timeout_secs": 100 }, "steps": steps }));
    assert_eq!((run.state(), run.announced().len()), (RunState::Running, 1));
    run.wait(Span::seconds(60));
    run.completes("free");
    run.wait(Span::minutes(600));
    run.held_on(HoldReason::Gate);
    assert_eq!(run.announced().len(), 1);
    run.control(Control::Approve { request: None, fresh: false }).unwrap();
    run.wait(Span::seconds(39));
    run.pause();
    run.wait(Span::minutes(600));
    run.resume();
    assert_eq!(run.state(), RunState::Running);
    run.wait(Span::seconds(1));
    assert_eq!(
        (run.state(), run.error("gated").as_str()),
        (RunState::Failed, "the budget of 1m40s is spent")
    );
}

#[test]
fn the_clock_runs_at_a_tool_request_which_names_its_step() {
    let file = json!({ "budget": { "timeout_secs": 100 }, "steps": [step("mend", json!({ "agent": "edit" }))] });
    let mut run = start(file);
    assert!(matches!(run.tries("mend", "sudo make install"), Reply::Pending(..)));
    assert_has(&run.held_on(HoldReason::Approval), "The step `mend` (agent) asks to");
    run.wait(Span::seconds(100));
    assert_eq!(run.state(), RunState::Failed);
}

#[test]
fn a_rejected_gate_stays_shut_through_crashes_and_resumes() {
    let steps = [
        step("ship", json!({ "gate": "Ship?" })),
        step("tell", json!({ "needs": ["ship"] })),
        plain("other"),
    ];
    let mut run = start(json!({ "steps": steps }));
    run.control(Control::Reject { request: None, why: "Not today.".parse().ok() }).unwrap();
    for _ in 0..3 {
        run.crash(Span::minutes(1));
        run.settle();
        run.resume();
    }
    run.completes("other");
    assert_eq!(
        (run.state(), run.statuses().as_str()),
        (RunState::Failed, "ship:failed tell:skipped other:completed")
    );
    assert_eq!(run.view().steps.iter().map(|step| step.attempts).collect::<Vec<_>>(), [0, 0, 1]);
    assert_eq!(run.error("ship"), "you rejected its gate: Not today.");
}

#[test]
fn only_passing_troubles_are_retried_and_each_attempt_is_a_child() {
    let steps =
        [plain("flaky"), plain("signed-out"), step("last", json!({ "needs": ["signed-out"] }))];
    let mut run = start(json!({ "budget": { "max_children": 4 }, "steps": steps }));
    run.gives("flaky", Signal::Faltered("529 overloaded".into()));
    run.wait(Span::seconds(1));
    run.gives("flaky", Signal::Exited(Exit::default()));
    run.wait(Span::seconds(2));
    run.gives("signed-out", Signal::Failed("Invalid API key".into()));
    assert_has(&run.held_on(HoldReason::AgentError), "[signed-out]");
    run.resume();
    assert_eq!(
        [run.briefs("flaky").len(), run.briefs("signed-out").len()],
        [3, 2],
        "the step at work is left alone"
    );
    run.gives("flaky", Signal::Faltered("529 overloaded".into()));
    run.completes("signed-out");
    assert_has(&run.error("flaky"), "529 overloaded");
    assert_eq!(run.error("last"), "the budget of 4 agents is spent");
}

#[test]
fn a_step_that_passes_its_time_limit_fails_alone() {
    let mut run =
        start(json!({ "steps": [step("slow", json!({ "timeout_secs": 30 })), plain("other")] }));
    run.wait(Span::seconds(30));
    assert_eq!(run.statuses(), "slow:failed other:running");
    assert!(run.actions().any(|action| *action == Action::Close(run.step_pane("slow"))));
}

#[test]
fn the_token_budget_keeps_its_total_across_a_pause_and_flags_what_it_cannot_count() {
    let mut run =
        start(json!({ "budget": { "max_tokens": 1_000 }, "steps": (["a", "b"].map(plain)) }));
    let used = || Signal::Used(Usage { output: 500, ..Usage::default() });
    run.completes("a");
    assert_has(&transcript(&run), "the token budget cannot count");
    run.gives("b", used());
    run.pause();
    run.resume();
    run.gives("b", used());
    assert_eq!(run.statuses(), "a:completed b:failed");
    assert_has(&run.announced().last().unwrap().body, "at least 1000 tokens");
}

#[test]
fn a_wrong_answer_gets_its_reasons_no_other_tool_and_three_chances() {
    let schema = json!({ "required": ["on"], "properties": { "on": { "format": "date" } } });
    let typed = |id| step(id, json!({ "result_schema": schema }));
    let mut run = start(json!({ "steps": [typed("mends"), typed("never")] }));
    assert_eq!(run.tries("mends", "ls"), Reply::Verdict(Verdict::Allow));
    assert_has(&run.says("mends", Done, r#"{"on": "soon"}"#).unwrap_err().to_string(), "date");
    assert!(matches!(run.tries("mends", "ls"), Reply::Verdict(Verdict::Deny(_))));
    assert!(run.nests("mends", json!({ "steps": [plain("a")] })).is_err());
    run.says("mends", Done, r#"{"on": "2027-01-02"}"#).unwrap();
    for _ in 0..4 {
        assert_eq!(run.statuses(), "mends:completed never:running");
        run.says("never", Done, "No JSON.").unwrap_err();
    }
    assert_eq!(run.statuses(), "mends:completed never:failed");
}

#[test]
fn a_step_that_is_cut_short_inside_a_command_holds_and_names_it() {
    let tester = |id| step(id, json!({ "agent": "tester" }));
    let mut run =
        start(json!({ "steps": [tester("a"), tester("b"), { "id": "c", "run": "make deploy" }] }));
    run.tries("a", "make seed");
    run.tries("b", "make test");
    run.gives("b", Signal::CallsEnded);
    run.crash(Span::minutes(1));
    run.settle();
    let detail = run.held_on(HoldReason::Interrupted);
    ["[a] was cut short inside `make seed`", "`make deploy`"]
        .iter()
        .for_each(|it| assert_has(&detail, it));
    assert_lacks(&detail, "make test");
    run.resume();
    assert_has(run.briefs("a")[1], "cut short inside `make seed`");

    run.tries("a", "make seed");
    run.gives("a", Signal::Exited(Exit::default()));
    run.wait(Span::minutes(5));
    run.held_on(HoldReason::Interrupted);
    assert_eq!((run.briefs("a").len(), run.view().steps[0].attempts), (2, 1));
}

#[test]
fn a_step_can_start_a_workflow_even_with_room_for_one_agent() {
    let library = [
        json!({ "name": "look", "steps": [{ "id": "a", "task": "Look at {{args.what}}." }, plain("b")] }),
    ];
    let file =
        json!({ "budget": { "max_concurrency": 1, "max_children": 3 }, "steps": [plain("top")] });
    let mut run = start_with(json!({ "max_agents": 1 }), file, &library);
    assert_has(
        &run.nests("top", json!({ "name": "lock" })).unwrap_err().to_string(),
        "you can start: look",
    );
    run.nests("top", json!({ "name": "look", "args": { "what": "this" } })).unwrap();
    assert_has(run.briefs("top/a")[0], "Look at this.");
    run.pause();
    assert!(run.actions().any(|action| *action == Action::Interrupt(run.step_pane("top/a"))));
    run.resume();
    run.completes("top/a");
    run.says("top/b", Blocked, "It is gone.").unwrap();
    ["has failed", "Answer of top/a.", "It is gone."]
        .iter()
        .for_each(|it| assert_has(run.briefs("top")[1], it));

    run.nests("top", json!({ "steps": [plain("c")] })).unwrap();
    assert_eq!(run.error("top/c"), "the budget of 3 agents is spent");
    run.completes("top");
    assert_eq!((run.state(), run.view().steps[0].attempts), (RunState::Completed, 1));
}

#[test]
fn a_nested_workflow_gets_no_more_rights_no_commands_and_a_limited_depth() {
    let mut run = start(json!({ "steps": [plain("a")] }));
    let edit = json!({ "steps": [step("b", json!({ "agent": "edit" }))] });
    assert_has(
        &run.nests("a", edit).unwrap_err().to_string(),
        "the profiles open to you are: explore",
    );
    assert!(run.nests("a", json!({ "steps": [{ "id": "b", "run": "rm -rf ." }] })).is_err());
    for id in ["a", "a/a", "a/a/a"] {
        run.nests(id, json!({ "steps": [plain("a")] })).unwrap();
    }
    assert_has(
        &run.nests("a/a/a/a", json!({ "steps": [plain("a")] })).unwrap_err().to_string(),
        "3 deep",
    );
}

#[test]
fn another_cli_takes_over_from_the_one_at_its_limit() {
    let mut run = start(json!({ "steps": [plain("a"), step("b", json!({ "needs": ["a"] }))] }));
    run.gives("a", Signal::UsageLimit { words: String::new(), resets_at: None });
    run.control(Control::Resume { agent: "other".parse().ok() }).unwrap();
    run.completes("a");
    assert!(run.view().panes.iter().all(|pane| pane.cli == "other".parse().ok()));
}

#[test]
fn many_long_answers_share_the_room_in_a_brief() {
    let ids: Vec<_> = (0..10).map(|number| format!("s{number}")).collect();
    let mut steps: Vec<_> = ids.iter().map(|id| plain(id)).collect();
    steps.push(step("sum", json!({ "input_from": ids })));
    let mut run = start(json!({ "steps": steps }));
    ids.iter().for_each(|id| drop(run.says(id, Done, &"x".repeat(15_000)).unwrap()));
    assert!(run.briefs("sum")[0].len() < 103_000);
    assert_eq!(run.documents()["answer-9.md"].len(), 15_000);
}

#[test]
fn an_event_changes_as_few_bytes_in_a_long_workflow_as_in_a_short_one() {
    let written = |count: usize| {
        let mut run = start(
            json!({ "steps": (0..count).map(|it| plain(&format!("s{it}"))).collect::<Vec<_>>() }),
        );
        let (pane, report) = (run.step_pane("s0"), ToolCall::Report(Report::new(Done, "")));
        run.send(Event::Call(pane, report)).unwrap();
        let changed = &run.history().last().unwrap().outcome.changed;
        serde_json::to_string(
            &changed.iter().map(|key| run.group().record(*key)).collect::<Vec<_>>(),
        )
        .unwrap()
        .len()
    };
    assert!(written(300) < written(10) + 100);
}
