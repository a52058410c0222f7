//! How many helpers, workflows, worktrees and finished tasks one conversation has.
//!
//! These histories are long, so they go to a bare group, with no invariants checked on the way.

use orrerix_engine::{Group, RunView};

use super::*;

struct Bare {
    group: Group,
    run: Run,
}

impl Bare {
    fn new() -> Self {
        let run = asked(json!({}));
        Self { group: run.group().clone(), run }
    }

    fn tool(&mut self, name: &str, arguments: Value) -> Result<Reply, Refusal> {
        let call = ToolCall::parse(name, arguments).unwrap();
        self.group.handle(self.run.now(), Event::Call(self.run.pane(LEAD).unwrap(), call)).reply
    }

    /// Opens a helper and closes it again, before any pane has opened for it.
    fn pass_through(&mut self, tool: &str, arguments: Value) -> Result<(), Refusal> {
        let Reply::Tool(reply) = self.tool(tool, arguments)? else { panic!("no tool's reply") };
        self.tool("close_agent", json!({ "id": reply.id })).map(drop)
    }

    fn view(&self) -> RunView {
        self.group.view(self.run.view().id, self.run.now()).unwrap()
    }

    fn ids(&self) -> Vec<String> {
        self.view().helpers.into_iter().map(|helper| helper.id).collect()
    }
}

fn worker() -> Value {
    json!({ "role": "worker", "task": "Work" })
}

fn workflow() -> Value {
    json!({ "steps": [{ "id": "a", "task": "Look" }] })
}

#[test]
fn a_conversation_has_a_hundred_worktrees_and_then_only_those() {
    let mut lead = Bare::new();
    (0..100).for_each(|_| lead.pass_through("spawn_agent", worker()).unwrap());
    let writing = json!({ "steps": [{ "id": "a", "task": "Work", "agent": "edit" }] });
    for (tool, arguments) in [("spawn_agent", worker()), ("run_workflow", writing)] {
        assert_has(&lead.tool(tool, arguments).unwrap_err().to_string(), "100 worktrees");
    }
    lead.tool("run_workflow", workflow()).unwrap();
    lead.tool("spawn_agent", json!({ "role": "worker", "task": "Work", "in": "worker-9" }))
        .unwrap();
    lead.tool("spawn_agent", json!({ "role": "reviewer", "task": "Review" })).unwrap();
}

#[test]
fn of_more_than_a_hundred_helpers_the_oldest_that_is_closed_is_forgotten() {
    let mut lead = Bare::new();
    lead.tool("spawn_agent", worker()).unwrap();
    let beside = || json!({ "role": "worker", "task": "Work", "in": "worker-1" });
    (0..100).for_each(|_| lead.pass_through("spawn_agent", beside()).unwrap());
    let ids = lead.ids();
    assert_eq!((ids.len(), &ids[..2]), (100, &["worker-1", "worker-3"].map(String::from)[..]));
}

#[test]
fn eight_workflows_run_at_once_and_a_ninth_takes_the_place_of_one_that_has_ended() {
    let mut lead = Bare::new();
    lead.pass_through("spawn_agent", worker()).unwrap();
    lead.tool("spawn_agent", worker()).unwrap();
    (0..8).for_each(|_| drop(lead.tool("run_workflow", workflow()).unwrap()));
    assert_has(&lead.tool("run_workflow", workflow()).unwrap_err().to_string(), "8 workflows");
    lead.tool("close_agent", json!({ "id": "workflow-2" })).unwrap();
    lead.tool("spawn_agent", worker()).unwrap();
    assert_eq!(lead.ids().len(), 11);
    lead.tool("run_workflow", workflow()).unwrap();
    assert_eq!(lead.ids()[..4], ["worker-1", "worker-2", "workflow-1", "workflow-3"]);
}

#[test]
fn the_last_twenty_finished_tasks_stay_on_the_list() {
    let mut lead = Bare::new();
    let report = || json!({ "outcome": "done", "summary": "Done." });
    (0..22).for_each(|_| drop(lead.tool("report", report()).unwrap()));
    assert_eq!(lead.view().needs_you.len(), 20);
}

#[test]
fn a_helper_that_has_been_closed_needs_a_place_again_and_one_that_is_open_does_not() {
    let mut run = asked(json!({ "max_agents": 1 }));
    run.spawn("planner");
    run.tool("close_agent", json!({ "id": "planner-1" }));
    run.spawn("planner");
    run.reports("planner-2", Done, "A plan.");
    let more = json!({ "id": "planner-1", "text": "More" });
    assert_has(&run.refused("send_input", more), "at most 1 helpers");
    run.send_input("planner-2", "More");
}
