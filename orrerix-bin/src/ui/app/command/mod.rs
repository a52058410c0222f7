//! The command line.

mod parse;
mod run;

use orrerix_engine::HelperStatus;

use super::{App, Overlay};
use crate::ui::keys::{Action, round_the_ring};
use crate::ui::text::Editor;

pub(crate) struct CommandLine {
    pub(crate) editor: Editor,
    /// The completion that the person has moved to. Without one, Tab takes the first.
    pub(crate) marked: Option<usize>,
    pub(crate) error: Option<String>,
}

/// Whole words that can be typed, and what they do.
pub(crate) struct Completion {
    pub(crate) words: String,
    pub(crate) about: String,
}

/// Every command, and every fixed word that can follow one.
const COMMANDS: &[(&str, &str)] = &[
    ("/plan", "Enter Plan mode; words after it go to the agent"),
    ("/plan exit", "Leave Plan mode without approving anything"),
    ("/plan clear", "Leave it, and forget the approved plan"),
    ("/permissions", "Change when agents must ask"),
    ("/permissions default", "Ask before edits and commands"),
    ("/permissions auto_review", "Ask only about risky commands"),
    ("/permissions yolo", "Never ask"),
    ("/steer", "Tell the agent something now, in the middle of its turn"),
    ("/auto-continue", "Have the agent go on with its checklist by itself"),
    ("/auto-continue on", "For this conversation"),
    ("/auto-continue off", "Stop at the end of each turn"),
    ("/auto-continue persist", "Also save the choice in your settings"),
    ("/auto-continue persist on", "For this conversation and all later ones"),
    ("/auto-continue persist off", "For this conversation and all later ones"),
    ("/workflow", "List, run and steer workflows"),
    ("/workflow list", "The saved and the built-in recipes"),
    ("/workflow run", "Run a recipe, as %name does"),
    ("/workflow status", "The steps of a run"),
    ("/workflow approve", "Open a gate"),
    ("/workflow reject", "Fail the step at a gate"),
    ("/workflow pause", "Interrupt a run and hold it"),
    ("/workflow resume", "Let a held run go on"),
    ("/workflow cancel", "End a workflow"),
    ("/workflow retry", "Run the unfinished steps again"),
    ("/workflows", "Overview, tasks, runs and agents, recipes"),
    ("/workflows run", "Run a recipe, as %name does"),
    ("/sessions", "Reopen an earlier conversation"),
    ("/detail", "The latest result of a step or a helper"),
    ("/detail list", "Pick an earlier one"),
    ("/agent", "Act on a helper"),
    ("/agent close", "Close a helper without waking the agent"),
    ("/help", "Show the keys"),
    ("/quit", "Quit; runs can go on without you"),
];

impl CommandLine {
    pub(super) fn new(text: &str) -> Self {
        let editor = Editor::line(text).or("Words for the agent, /command or %recipe");
        Self { editor, marked: None, error: None }
    }

    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Editor)) {
        change(&mut self.editor);
        (self.marked, self.error) = (None, None);
    }
}

impl App {
    /// What the word that is being typed can become.
    pub(crate) fn completions(&self, typed: &str) -> Vec<Completion> {
        let mut all: Vec<_> =
            COMMANDS.iter().map(|(words, about)| (words.to_string(), *about)).collect();
        for workflow in self.recipes.found.iter().map(|found| &found.workflow) {
            let starts = ["%", "/workflow run ", "/workflows run "];
            all.extend(
                starts.map(|start| (format!("{start}{}", workflow.name()), workflow.description())),
            );
        }
        let view = self.subject();
        for helper in view.iter().flat_map(|view| &view.helpers) {
            let open = helper.status != HelperStatus::Closed;
            let close = if helper.role.is_some() { "/agent close" } else { "/workflow cancel" };
            all.push((format!("/detail {}", helper.id), &helper.title));
            all.extend(open.then(|| (format!("{close} {}", helper.id), helper.title.as_str())));
        }
        for step in view.iter().flat_map(|view| &view.steps) {
            all.push((format!("/detail {}", step.id), step.status.as_str()));
        }
        for request in view.iter().flat_map(|view| &view.requests).filter(|it| it.pane.is_none()) {
            let verbs =
                request.step.iter().flat_map(|step| ["approve", "reject"].map(|verb| (verb, step)));
            all.extend(
                verbs.map(|(verb, step)| {
                    (format!("/workflow {verb} {step}"), request.text.as_str())
                }),
            );
        }
        let rest = |words: &str| words.strip_prefix(typed).is_some_and(|rest| !rest.contains(' '));
        let fitting = all.into_iter().filter(|(words, _)| !typed.is_empty() && rest(words));
        fitting.map(|(words, about)| Completion { words, about: about.to_owned() }).collect()
    }

    pub(super) fn complete(&mut self, at: Option<usize>) {
        let Some(Overlay::CommandLine(line)) = &self.overlay else { return };
        let taken =
            self.completions(&line.editor.text()).into_iter().nth(at.or(line.marked).unwrap_or(0));
        if let Some(Completion { words, .. }) = taken {
            self.edit(|editor| editor.set(&format!("{words} ")));
        }
    }

    pub(super) fn command_line_action(&mut self, action: Action) {
        let Some(Overlay::CommandLine(line)) = &self.overlay else { return };
        let (typed, marked) = (line.editor.text(), line.marked);
        match action {
            Action::Step(direction) => {
                let count = self.completions(&typed).len();
                let from =
                    marked.unwrap_or(if direction > 0 { count.saturating_sub(1) } else { 0 });
                if let Some(Overlay::CommandLine(line)) = &mut self.overlay {
                    line.marked = (count > 0).then(|| round_the_ring(from, direction, count));
                }
            }
            Action::Enter if marked.is_none() => {
                self.sent = self.overlay.take();
                let asked = self.effects.len();
                match parse::command(&typed).and_then(|command| self.run_command(command)) {
                    Err(why) => self.fail(why),
                    // Nothing is left that could be refused.
                    Ok(()) if self.effects.len() == asked => self.sent = None,
                    Ok(()) => {}
                }
            }
            Action::Enter | Action::Complete => self.complete(None),
            _ => {}
        }
    }
}
