//! An agent as the step of a workflow.

use orrerix_engine::ReportOutcome::Done;
use orrerix_engine::{HoldReason, RunState};

use crate::machine::{Folder, Machine};
use crate::profile::Profile;
use crate::run::Run;
use crate::wait::eventually;

pub(crate) fn a_step_names_only_the_call_that_was_cut_short(cli: &'static dyn Profile) {
    let machine = Machine::new(&[cli], Folder::Trusted);
    let file = "[[steps]]\nid = 'seed'\nagent = 'edit'\ntask = 'Seed the data.'\n";
    machine.commit([(".orrerix/workflows/seed.toml", file)]);
    let run = Run::start_by(machine, &["workflow", "run", "seed", "--detach", "--cli", cli.name()]);
    let step = run.model.asked_bare("Seed the data.");
    assert!(step.tools.iter().any(|tool| tool.name == cli.our_tool("run_workflow")));
    let step = step.shell("echo finished-$ORRERIX_STEP").showing("finished-seed");
    step.begin(cli.shell("touch began; sleep 600"));
    let began = run.path("began");
    eventually("the command has begun", || began.exists());
    run.kill_daemon();
    let detail = run.held(HoldReason::Interrupted).detail;
    assert!(detail.contains("sleep 600") && !detail.contains("finished"), "{detail}");
    run.control("resume", &[]);
    run.model.asked_bare("cut short inside").report(Done, "Seeded.");
    assert_eq!(run.ended(RunState::Completed).steps[0].answer.as_deref(), Some("Seeded."));
}

pub(crate) fn a_built_in_runs_to_its_end(cli: &'static dyn Profile) {
    let arguments =
        ["workflow", "run", "code_audit", "the Makefile", "--detach", "--max-agents", "1"];
    let run = Run::start_by(
        Machine::new(&[cli], Folder::Trusted),
        &[&arguments[..], &["--cli", cli.name()]].concat(),
    );
    let count = run.view().steps.len();
    for number in 1..=count {
        let step = run.model.asked_bare("of the workflow `code_audit`").showing("the Makefile");
        assert_eq!(step.news.contains("Answer number"), number > 1, "{}", step.news);
        step.report(Done, &format!("Answer number {number}."));
    }
    let ended = run.ended(RunState::Completed);
    assert!(
        ended.usage.is_some() && ended.work.stat.is_some_and(|stat| stat.files == 0),
        "{ended:?}"
    );
}
