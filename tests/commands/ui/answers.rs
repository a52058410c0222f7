//! Holds, plans and gates.

use orrerix_engine::RunState;

use super::at_work;
use crate::support::window::{DOWN, ESC, Window};
use crate::support::{Rig, assert_has, write};

#[test]
fn a_hold_is_explained_answered_and_resumed() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task --no-review");
    worker.report("blocked", "Which file is meant?");
    window.sees("quick · held: blocked").sees("Which file is meant?").sees("1 needs you");
    window.command("a").sees("[ Reply… ]").press("\r").sees("Reply and resume").press("app.txt\r");
    assert_has(&worker.brief(), "app.txt");

    window.sees("quick · working").command("P").sees("held: paused").command("r");
    worker.work("echo x > x");
    window.sees("quick · done");
}

#[test]
fn the_run_menu_offers_what_the_engine_allows_as_that_changes() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task");
    worker.sh("echo x > x");
    let menu = window.click(2, "━ worker").sees("Hand to the reviewer now").text();
    assert!(!menu.contains("Resume") && !menu.contains("Send back") && !menu.contains("Follow up"));
    rig.ok("pause");
    window.sees("Resume the run").loses("Pause the run").click(0, "Hand to the reviewer now");
    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();
    window.sees("━ reviewer").command("m").sees("Send back to the worker now");
    window.press("X").sees("Stop the run?").press("\r").loses("Stop the run?");
    assert_eq!(rig.status().state, RunState::Reviewing);
}

#[test]
fn a_plan_comes_up_whole_and_only_a_choice_approves_it() {
    let rig = Rig::new();
    rig.start("Task --approve-plan");
    let mut window = Window::open(&rig, "");
    let steps: String = (1..=200).map(|step| format!("{step}. Do a part of it.\n")).collect();
    rig.agent("planner").answer("done", &format!("# Rewrite it all\n\n{steps}"));
    window.sees("[ Keep planning ]").loses("It is in").press("G").sees("200. Do a part");
    window.press("y\r").sees("What should change").press("Too much.\r");
    assert_has(&rig.agent("planner").answer("done", "Add one line."), "Too much.");

    window.sees("[ Keep planning ]").press(ESC).sees("What should change").press(ESC);
    window.loses("What should change").command("a").sees("[ Approve ]").press("\t\r");
    let mut worker = rig.agent("worker");
    assert_has(&worker.brief(), "Add one line.");
    window.sees("━ worker").command("p").sees("Add one line.").press("[").sees("Rewrite it all");
}

#[test]
fn a_recipe_is_run_from_the_command_line_and_its_gates_are_answered() {
    let rig = Rig::new();
    let recipe = "[[steps]]\nid = 'look'\ntask = 'Look at {{args.target}}'\ngate = 'Look at {{args.target}}?'\n\
                  [[steps]]\nid = 'mend'\ntask = 'Mend it'\nneeds = ['look']\ngate = 'Mend it?'\n";
    write(&rig.dir.join(".orrerix/workflows/tidy.toml"), recipe);
    let mut window = Window::open(&rig, "");
    window.sees("Quick task").press("%ti").sees("%tidy").press("\t\r").sees("target");
    window.press("app.txt\r").sees("look waits at its gate").sees("○ mend");
    window.press("a").sees("[ Not now ]").press("y");
    let mut step = rig.agent("step");
    step.sh(r"printf 'in the pane' > /dev/tty");
    assert_has(&step.answer("done", "It has **six** lines."), "Look at app.txt");

    window
        .sees("mend waits at its gate")
        .command("w")
        .sees("✓ look")
        .press(" ")
        .sees("It has six lines.");
    window.press(ESC).press("\r").sees("in the pane");
    window.command("i").sees("mend waits at its gate").press(DOWN).press("\r").sees("[ Reject… ]");
    window.press("n").sees("Why not?").press("Leave it.\r").sees("failed");
    assert_has(&rig.ok("status"), "Leave it.");
}

#[test]
fn words_that_fit_no_one_input_of_a_recipe_are_refused_with_its_inputs() {
    let rig = Rig::new();
    let recipe = "[[steps]]\nid = 'look'\ntask = '{{args.focus}} in {{args.target}}'";
    write(&rig.dir.join(".orrerix/workflows/tidy.toml"), recipe);
    let mut window = Window::open(&rig, "");
    window.sees("Quick task").press("%tidy some words\r").sees("focus=VALUE target=VALUE");
}

#[test]
fn runs_of_several_repositories_are_in_one_list_and_a_question_goes_once_it_is_answered() {
    let rig = Rig::new();
    let (mut window, _worker) = at_work(&rig, "Here");
    rig.sh("git clone -q . ../other");
    window.command("s").sees("All repositories");
    let other = rig.start("Elsewhere -C ../other").id;
    rig.agent("worker").answer("blocked", "No access.");
    window.sees("Elsewhere").sees("other").sees("held: blocked").press("2\r").sees("[ Reply… ]");
    rig.ok(&format!("resume {other}"));
    window.loses("[ Reply… ]").sees("Nothing needs you.").press("1g\r").sees("other › Elsewhere");
}
