//! From a typed line to a command.

use orrerix_engine::{ApprovalMode, Note, PlanMode, When};

use super::COMMANDS;
use crate::ui::app::Tab;
use crate::ui::keys::Action;

#[derive(Debug, PartialEq)]
pub(super) enum Command<'a> {
    Say(When, Note),
    Plan(PlanMode, Option<Note>),
    Permissions(Option<ApprovalMode>),
    /// Without `on`, it is turned the other way.
    AutoContinue {
        on: Option<bool>,
        persist: bool,
    },
    Recipe {
        name: &'a str,
        request: &'a str,
    },
    /// The words after the verb can name a run, a lead's workflow or a gate.
    Workflow(Verb, &'a str),
    Detail(&'a str),
    CloseAgent(&'a str),
    Open(Tab),
    Board,
    Act(Action),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Verb {
    Status,
    Approve,
    Reject,
    Pause,
    Resume,
    Cancel,
    Retry,
}

/// The first word, and the rest.
pub(super) fn split(text: &str) -> (&str, &str) {
    let (word, rest) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
    (word, rest.trim_start())
}

pub(super) fn command(line: &str) -> Result<Command<'_>, String> {
    let note = |text: &str| text.parse::<Note>().map_err(|why| why.to_string());
    let (word, rest) = split(line);
    let (second, after) = split(rest);
    let switch =
        |word| [("on", true), ("off", false)].into_iter().find(|it| it.0 == word).map(|it| it.1);
    Ok(match (word, second) {
        ("/plan", "") => Command::Plan(PlanMode::Enter, None),
        ("/plan", "exit") if after.is_empty() => Command::Plan(PlanMode::Exit, None),
        ("/plan", "clear") if after.is_empty() => Command::Plan(PlanMode::Clear, None),
        ("/plan", _) => Command::Plan(PlanMode::Enter, Some(note(rest)?)),
        ("/permissions", "") => Command::Permissions(None),
        ("/permissions", "plan") => Command::Plan(PlanMode::Enter, None),
        ("/permissions", _) => {
            Command::Permissions(Some(rest.parse().map_err(|why| format!("{why}"))?))
        }
        ("/steer", _) => Command::Say(When::Now, note(rest)?),
        ("/auto-continue", "" | "on" | "off") if after.is_empty() => {
            Command::AutoContinue { on: switch(second), persist: false }
        }
        ("/auto-continue", "persist") if switch(after).is_some() => {
            Command::AutoContinue { on: switch(after), persist: true }
        }
        ("/auto-continue", _) => return Err("say on, off, persist on or persist off".to_owned()),
        ("/workflow" | "/workflows", _) => workflow(second, after)?,
        ("/sessions", _) => Command::Open(Tab::Sessions),
        ("/detail", _) => Command::Detail(rest),
        ("/agent", "close") if !after.is_empty() => Command::CloseAgent(after),
        ("/agent", _) => return Err("name the helper, as in /agent close worker-1".to_owned()),
        ("/help", _) => Command::Act(Action::Help),
        ("/quit", _) => Command::Act(Action::Quit),
        ("%", _) => Command::Open(Tab::Recipes),
        _ if word.starts_with('%') => Command::Recipe { name: &word[1..], request: rest },
        _ if word.starts_with('/') => {
            let mut known = COMMANDS.iter().map(|(words, _)| *words);
            return Err(match known.find(|known| known.starts_with(word) && word != "/") {
                Some(likely) => format!("there is no command {word}; Tab completes it to {likely}"),
                None => format!(
                    "there is no command {word}; the agent's own commands are typed in its pane"
                ),
            });
        }
        _ => Command::Say(When::NextTurn, note(line)?),
    })
}

fn workflow<'a>(verb: &str, rest: &'a str) -> Result<Command<'a>, String> {
    let verb = match verb {
        "" => return Ok(Command::Board),
        "list" => return Ok(Command::Open(Tab::Recipes)),
        "run" if rest.is_empty() => return Ok(Command::Open(Tab::Recipes)),
        "run" => {
            let (name, request) = split(rest);
            return Ok(Command::Recipe { name, request });
        }
        "status" | "show" => Verb::Status,
        "approve" => Verb::Approve,
        "reject" => Verb::Reject,
        "pause" => Verb::Pause,
        "resume" => Verb::Resume,
        "cancel" | "stop" => Verb::Cancel,
        "retry" => Verb::Retry,
        _ => {
            let verbs = "list, run, status, approve, reject, pause, resume, cancel or retry";
            return Err(format!("a workflow cannot `{verb}`; say {verbs}"));
        }
    };
    Ok(Command::Workflow(verb, rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_completion_is_a_command_or_asks_for_more() {
        let needs_more = ["/steer", "/auto-continue persist", "/agent", "/agent close"];
        for (words, _) in COMMANDS {
            assert_eq!(command(words).is_err(), needs_more.contains(words), "{words}");
        }
    }

    #[test]
    fn a_plan_about_an_exit_is_still_a_plan() {
        let request = "exit codes for the parser".parse().ok();
        assert_eq!(
            command("/plan exit codes for the parser"),
            Ok(Command::Plan(PlanMode::Enter, request))
        );
        assert_eq!(command(" /plan  exit "), Ok(Command::Plan(PlanMode::Exit, None)));
    }
}
