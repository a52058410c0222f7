//! A custom agent as a lead, and the tools that only a lead has.

use orrerix_engine::driver::Agents;
use orrerix_engine::{PaneRole, Program, Role, ToolSpec};
use serde_json::{Value, json};

use crate::rig::{self, Pane, RAW, Rig};

crate::trials![
    a_lead_is_typed_nothing_and_finds_its_instructions_and_tools,
    a_helpers_output_ends_with_its_pane_open_or_closed,
];

async fn lead(rig: &Rig, script: &str) -> Pane {
    let mut lead = rig::agent("mine", None);
    lead.role = Role::Lead;
    let mut pane = rig.open(rig.scripted("mine", script), Program::Agent(lead));
    pane.opened().await;
    pane
}

async fn a_lead_is_typed_nothing_and_finds_its_instructions_and_tools() {
    let rig = Rig::new();
    let script = format!(
        r#"{RAW} cp "$ORRERIX_INSTRUCTIONS" $ORRERIX_ROLE; orrerix tool --list >tools
        orrerix tool list_agents; dd bs=1 count=1 of=key"#
    );
    let mut pane = lead(&rig, &script).await;
    pane.call().await;
    rig.terminals.interrupt(pane.id);
    pane.exited().await;
    assert_eq!(rig.read("key"), "\x1b", "an interrupt is the first that it reads");
    assert!(rig.read("lead").starts_with("Work well."));
    let tools: Vec<ToolSpec> = serde_json::from_str(&rig.read("tools")).unwrap();
    assert_eq!(tools, ToolSpec::of(PaneRole::Lead));
}

async fn a_helpers_output_ends_with_its_pane_open_or_closed() {
    let rig = Rig::new();
    let mut helper = rig.custom("seq 500; echo; echo '───'; echo last words; read a", None).await;
    helper.shows("last words").await;
    let lines: String = (442..=500).map(|line| format!("{line}\n")).collect();
    let result = format!("Taken.\n\nIts pane ends with:\n{lines}last words");
    let script = format!("orrerix tool get_output '{}' >reply", json!({"id": helper.id}));
    for is_open in [true, false] {
        if !is_open {
            helper.close().await;
        }
        let mut pane = lead(&rig, &script).await;
        pane.call().await;
        pane.exited().await;
        let reply: Value = serde_json::from_str(&rig.read("reply")).unwrap();
        assert_eq!(reply, json!({"result": result, "id": helper.id}));
    }
}
