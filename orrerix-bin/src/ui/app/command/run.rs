//! What each command does.

use orrerix_engine::{
    Control, ControlKind, Fact, HelperStatus, Note, PlanMode, RunView, StepStatus, When,
};

use super::parse::{Command, Verb, split};
use crate::ui::app::overlay::{Choice, Deed};
use crate::ui::app::{App, Item, Menu, Overlay, Tab, control};
use crate::ui::message::Job;

type Outcome<T = ()> = Result<T, String>;

fn plan_controls(mode: PlanMode, text: Option<Note>) -> Vec<Control> {
    let request = text.map(|text| Control::Say { text, when: When::NextTurn });
    [Control::Plan { mode }].into_iter().chain(request).collect()
}

impl App {
    pub(super) fn run_command(&mut self, command: Command<'_>) -> Outcome {
        let view = self.subject().ok_or("that needs a run; open one first".to_owned());
        let lead = self.subject().filter(|view| view.lead.is_some());
        let lead =
            lead.ok_or("that needs a Describe it run, which has an agent to tell".to_owned());
        let is_live = self.subject().is_some_and(|view| !view.state.has_ended());
        let (run, controls) = match command {
            Command::Plan(PlanMode::Enter, text) if !is_live => return self.open_planning(text),
            Command::Say(when, text) if lead.is_ok() => {
                (lead?.id, vec![Control::Say { text, when }])
            }
            Command::Say(_, text) => (view?.id, vec![Control::Note { text }]),
            Command::Plan(mode, text) => {
                (if text.is_some() { lead } else { view }?.id, plan_controls(mode, text))
            }
            Command::Permissions(Some(mode)) => (view?.id, vec![Control::Mode { mode }]),
            Command::CloseAgent(id) => (lead?.id, vec![Control::CloseHelper { id: id.to_owned() }]),
            Command::AutoContinue { on, persist } => {
                let state = lead.clone().ok().and_then(|view| view.lead.as_ref());
                let on = on.unwrap_or(!state.is_some_and(|lead| lead.auto_continue.on));
                let run = lead.map(|view| view.id);
                if persist {
                    self.job(Job::SaveAutoContinue(on));
                }
                match run {
                    Err(_) if persist => return Ok(()),
                    run => (run?, vec![Control::AutoContinue { on }]),
                }
            }
            Command::Permissions(None) => {
                self.overlay = Some(Overlay::Menu(control::permissions(view?)));
                return Ok(());
            }
            Command::Recipe { name, request } => {
                let lead = lead.ok().filter(|view| view.controls.contains(&ControlKind::Say));
                let (name, request) = (name.to_owned(), request.to_owned());
                let (root, lead) = (self.root(), lead.map(|it| it.id));
                self.start(Job::Workflow { root, lead, name, request }, Vec::new());
                return Ok(());
            }
            Command::Workflow(verb, words) => return self.steer_workflow(verb, words),
            Command::Detail(which) => return view.map(drop).and_then(|()| self.detail(which)),
            Command::Board | Command::Open(_) | Command::Act(_) => {
                match command {
                    Command::Act(action) => self.act(action),
                    Command::Open(tab) => self.open_tab(tab),
                    _ if view.is_ok() => self.open_board(),
                    _ => self.open_tab(Tab::Recipes),
                }
                self.sent = None;
                return Ok(());
            }
        };
        controls.into_iter().for_each(|control| self.control(run, control));
        Ok(())
    }

    /// With no run to plan in, a lead is opened as the form has it, in the project at hand.
    fn open_planning(&mut self, text: Option<Note>) -> Outcome {
        let mut job = self.form.job(false).map_err(|(_, why)| why)?;
        if let (Job::Prepare { dir, .. }, Some(view)) = (&mut job, self.subject()) {
            *dir = view.project.root.to_path_buf();
        }
        self.start(job, plan_controls(PlanMode::Enter, text));
        Ok(())
    }

    /// The run that the first word names, with the words after it, or else the one at hand.
    fn named<'a>(&self, words: &'a str) -> Outcome<(&RunView, &'a str)> {
        let (word, rest) = split(words);
        let exact = word.parse().ok().and_then(|run| self.runs.get(&run));
        let mut fitting =
            self.runs.values().filter(|it| word.len() > 3 && it.id.to_string().starts_with(word));
        match exact.or(fitting.next().filter(|_| fitting.next().is_none())) {
            Some(view) => Ok((view, rest)),
            None => Ok((self.subject().ok_or("name a run, or open one first")?, words)),
        }
    }

    fn steer_workflow(&mut self, verb: Verb, words: &str) -> Outcome {
        let (view, words) = self.named(words)?;
        let (run, (name, rest)) = (view.id, split(words));
        let workflows = || view.helpers.iter().filter(|helper| helper.role.is_none());
        let named = workflows().find(|helper| helper.id == name);
        let control = match verb {
            Verb::Approve | Verb::Reject => {
                let gates = view.requests.iter().filter(|request| request.pane.is_none());
                let fits = |step: &str| {
                    name.is_empty()
                        || step == name
                        || step.strip_prefix(name).is_some_and(|it| it.starts_with('/'))
                };
                let mut gates = gates
                    .filter(|it| it.step.as_deref().is_some_and(fits) || it.id.to_string() == name);
                let request = match (gates.next(), gates.next()) {
                    (Some(gate), None) => Some(gate.id),
                    (Some(_), Some(_)) => {
                        return Err("several gates are open; name the step".to_owned());
                    }
                    (None, _) => return Err("no such gate is open".to_owned()),
                };
                match verb {
                    Verb::Approve => Control::Approve { request, fresh: false },
                    _ => Control::Reject { request, why: rest.parse().ok() },
                }
            }
            _ if !name.is_empty() && named.is_none() => {
                return Err(format!("there is no run or workflow `{name}`"));
            }
            // A lead goes on without its workflow.
            Verb::Cancel if view.lead.is_some() => {
                let running = workflows().rfind(|helper| helper.status == HelperStatus::Working);
                Control::CloseHelper {
                    id: named.or(running).ok_or("no workflow is running")?.id.clone(),
                }
            }
            Verb::Cancel => Control::Stop,
            Verb::Pause => Control::Pause,
            Verb::Resume => Control::Resume { agent: None },
            Verb::Retry => Control::Retry,
            Verb::Status => {
                self.open_run(run, None);
                self.open_tab(Tab::Agents);
                return Ok(());
            }
        };
        self.control(run, control);
        Ok(())
    }

    /// The steps and agents that have a result, the latest first.
    fn results(&self) -> Vec<Item> {
        let mut results = Vec::new();
        for entry in self.desk.iter().flat_map(|desk| &desk.journal).rev() {
            let item = match (&entry.fact, &entry.step) {
                (
                    Fact::Step { status: StepStatus::Completed | StepStatus::Failed, .. },
                    Some(step),
                ) => Item::Step(step.clone()),
                (Fact::Helper { id, status: HelperStatus::Idle | HelperStatus::Failed, .. }, _) => {
                    Item::Helper(id.clone())
                }
                (Fact::Reported { pane, .. }, None) => Item::Pane(*pane),
                _ => continue,
            };
            results.extend((results.len() < 200 && !results.contains(&item)).then_some(item));
        }
        results
    }

    fn detail(&mut self, which: &str) -> Outcome {
        let results = self.results();
        let item = match which {
            "" | "list" if results.is_empty() => return Err("nothing has a result yet".to_owned()),
            "" => results[0].clone(),
            "list" => {
                let entry = |item| Some(Choice::new(self.details(&item)?.0, Deed::Show(item)));
                let entries = results.into_iter().filter_map(entry).collect();
                self.overlay = Some(Overlay::Menu(Menu::new("Results, the latest first", entries)));
                return Ok(());
            }
            id => {
                let mut items =
                    [Item::Step(id.to_owned()), Item::Helper(id.to_owned())].into_iter();
                let found = items.find(|item| self.details(item).is_some());
                found
                    .ok_or_else(|| format!("there is no step or helper `{id}`; try /detail list"))?
            }
        };
        self.show_details(&item);
        Ok(())
    }
}
