//! What the form's fields hold, from the person's defaults to a run's options.

use std::cell::Cell;
use std::fmt::Display;
use std::str::FromStr;

use orrerix_engine::Role::{Lead, Planner, Reviewer, Worker};
use orrerix_engine::{AgentSpec, FsPath, Preset, Role, RunOptions, StartMode};

use super::{Field, Form};
use crate::prepare::no_cli;
use crate::ui::keys::round_the_ring;
use crate::ui::message::{Job, Stock};
use crate::ui::text::Editor;

const STEPS: [Role; 3] = [Planner, Worker, Reviewer];
const ROLES: [Role; 4] = [Lead, Planner, Worker, Reviewer];
const NO_PRESET: &str = "none";

pub(crate) enum Input {
    Text(Editor),
    Choice { options: Vec<String>, at: usize },
    Switch(bool),
}

/// The field to mend, and how.
pub(in crate::ui::app) type Mistake = (Field, String);

impl Input {
    fn choice<T: Display>(options: impl IntoIterator<Item = T>, wanted: impl Display) -> Self {
        let options: Vec<_> = options.into_iter().map(|option| option.to_string()).collect();
        let at = options.iter().position(|option| *option == wanted.to_string()).unwrap_or(0);
        Self::Choice { options, at }
    }

    /// An empty line, which shows what applies if it stays so.
    fn optional(default: Option<impl Display>, otherwise: &str) -> Self {
        Self::Text(Editor::line("").or(default.map_or(otherwise.to_owned(), |it| it.to_string())))
    }
}

impl Form {
    pub(in crate::ui::app) fn new(here: FsPath, stock: Stock, chosen: RunOptions) -> Self {
        let mut usual = chosen.clone().over(stock.defaults.clone());
        if let Some(preset) = usual.preset.as_ref().and_then(|name| stock.presets.get(name)) {
            usual = usual.with_preset(preset.clone());
        }
        let (approves, mode) = (
            usual.approve_plan == Some(true),
            usual.approval_mode.unwrap_or(StartMode::AutoReview),
        );
        let checks = usual.check.iter().flatten().map(|check| check.as_str()).collect::<Vec<_>>();
        let mut inputs = vec![
            (Field::Repository, Input::Text(Editor::line(&here.to_string()))),
            (Field::How, Input::choice(["Describe it", "Steps"], "")),
            (Field::Task, Input::Text(Editor::lines("").or("What do you want done?"))),
            (Field::Plan, Input::Switch(approves || usual.plan == Some(true))),
            (Field::ApprovePlan, Input::Switch(approves)),
            (Field::Review, Input::Switch(usual.no_review != Some(true))),
            (Field::Rounds, Input::choice(1..=3, usual.rounds.unwrap_or_default())),
            (Field::TimeBound, Input::optional(usual.time_bound, "240 minutes")),
            (Field::Base, Input::optional(usual.base.as_ref(), "the default branch")),
            (Field::Permissions, Input::choice(StartMode::ALL, mode)),
            (
                Field::Check,
                Input::optional(
                    (!checks.is_empty()).then(|| checks.join("; ")),
                    "the project's own",
                ),
            ),
            (Field::MaxAgents, Input::optional(Some(usual.max_agents.unwrap_or_default()), "")),
            (Field::IdleKill, Input::optional(usual.idle_kill, "never")),
            (Field::Spawns, Input::optional(usual.max_spawns_per_hour, "no limit")),
            (Field::Tokens, Input::optional(usual.max_tokens, "no limit")),
            (Field::Preset, Input::choice([usual.preset.as_deref().unwrap_or(NO_PRESET)], "")),
        ];
        let general = usual.cli.as_ref().or(usual.work_cli.as_ref());
        for (role, agent, effort, instructions) in [
            (Lead, &usual.cli, &usual.effort, &None),
            (Planner, &usual.plan_cli, &usual.plan_effort, &usual.plan_instructions),
            (Worker, &usual.work_cli, &usual.work_effort, &usual.work_instructions),
            (Reviewer, &usual.review_cli, &usual.review_effort, &usual.review_instructions),
        ] {
            let agent = agent.as_ref().or(general);
            let model = agent.and_then(|agent| agent.model.as_ref()).map_or("", |it| it.as_str());
            let words = Editor::lines(instructions.as_deref().unwrap_or_default());
            inputs.extend([
                (Field::Cli(role), Input::choice(agent.map(|agent| &agent.cli), "")),
                (Field::Model(role), Input::Text(Editor::line(model).or("its own"))),
                (
                    Field::Effort(role),
                    Input::optional(effort.as_ref().or(usual.effort.as_ref()), "its own"),
                ),
                (Field::Instructions(role), Input::Text(words.or("none"))),
            ]);
        }
        let mut form = Self {
            inputs: inputs.into_iter().collect(),
            focus: Field::How,
            error: None,
            starting: false,
            top: Cell::new(0),
            started: None,
            here,
            chosen,
            presets: stock.presets.clone(),
            expected: None,
        };
        form.restock(stock);
        form
    }

    /// Takes the CLIs and presets that there are now, and keeps what is picked. A CLI that the
    /// person named stays although it is missing, so that starting says how to install it.
    pub(in crate::ui::app) fn restock(&mut self, Stock { clis, presets, problem, .. }: Stock) {
        for field in ROLES.map(Field::Cli) {
            let picked = self.text(field);
            let mut options: Vec<_> = clis.iter().map(ToString::to_string).collect();
            options
                .extend((!picked.is_empty() && !options.contains(&picked)).then(|| picked.clone()));
            self.inputs.insert(field, Input::choice(options, picked));
        }
        let picked = self.expected.take().unwrap_or_else(|| self.text(Field::Preset));
        let names = [NO_PRESET].into_iter().chain(presets.keys().map(String::as_str));
        self.inputs.insert(Field::Preset, Input::choice(names, picked));
        self.presets = presets;
        self.error = problem.or(clis.is_empty().then(|| no_cli().to_string()));
    }

    pub(in crate::ui::app) fn expect_preset(&mut self, name: &str) {
        self.expected = Some(name.to_owned());
    }

    fn text(&self, field: Field) -> String {
        match self.inputs.get(&field) {
            Some(Input::Text(editor)) => editor.text(),
            Some(Input::Choice { options, at }) => options.get(*at).cloned().unwrap_or_default(),
            _ => String::new(),
        }
    }

    pub(super) fn set_text(&mut self, field: Field, text: &str) {
        if let Some(Input::Text(editor)) = self.inputs.get_mut(&field) {
            editor.set(text);
        }
    }

    pub(super) fn is_on(&self, field: Field) -> bool {
        matches!(self.inputs.get(&field), Some(Input::Switch(true) | Input::Choice { at: 1.., .. }))
    }

    pub(super) fn is_steps(&self) -> bool {
        self.is_on(Field::How)
    }

    pub(in crate::ui::app) fn has_unsent_task(&self) -> bool {
        self.started.is_none() && !self.starting && !self.text(Field::Task).trim().is_empty()
    }

    pub(in crate::ui::app) fn installed(&self) -> &[String] {
        match self.inputs.get(&Field::Cli(Lead)) {
            Some(Input::Choice { options, .. }) => options,
            _ => &[],
        }
    }

    pub(in crate::ui::app) fn preset(&self) -> Option<&str> {
        let picked = self.presets.get_key_value(&self.text(Field::Preset));
        picked.filter(|_| self.is_on(Field::Preset)).map(|(name, _)| name.as_str())
    }

    pub(in crate::ui::app) fn instructions(&self) -> Preset {
        let [plan, work, review] = STEPS.map(|role| self.text(Field::Instructions(role)));
        Preset { plan, work, review }
    }

    /// Gives the focused field its next or previous value.
    pub(super) fn change(&mut self, direction: isize) {
        let (field, before) = (self.focus, self.text(self.focus));
        // The agents that run on the same CLI as the first go along with it.
        let leads = field == Field::Cli(if self.is_steps() { Worker } else { Lead });
        let along = ROLES.into_iter().filter(|role| {
            Field::Cli(*role) == field || (leads && self.text(Field::Cli(*role)) == before)
        });
        let along: Vec<_> = along.collect();
        match self.focused_mut() {
            Some(Input::Switch(on)) => *on = !*on,
            Some(Input::Choice { options, at }) => {
                *at = round_the_ring(*at, direction, options.len())
            }
            _ => {}
        }
        let now = self.text(field);
        for role in along.into_iter().filter(|_| now != before) {
            if let Some(Input::Choice { options, at }) = self.inputs.get_mut(&Field::Cli(role)) {
                *at = options.iter().position(|option| *option == now).unwrap_or(*at);
            }
            // They were named for the other CLI.
            self.set_text(Field::Model(role), "");
            self.set_text(Field::Effort(role), "");
        }
        let preset = self.preset().and_then(|name| self.presets.get(name));
        if let Some(Preset { plan, work, review }) =
            preset.filter(|_| field == Field::Preset).cloned()
        {
            for (role, words) in STEPS.into_iter().zip([plan, work, review]) {
                self.set_text(Field::Instructions(role), &words);
            }
        }
    }

    fn required<T: FromStr<Err: Display>>(&self, field: Field) -> Result<T, Mistake> {
        self.text(field).trim().parse().map_err(|why: T::Err| (field, why.to_string()))
    }

    fn optional<T: FromStr<Err: Display>>(&self, field: Field) -> Result<Option<T>, Mistake> {
        (!self.text(field).trim().is_empty()).then(|| self.required(field)).transpose()
    }

    fn count<T: FromStr<Err: Display>>(&self, field: Field) -> Result<Option<T>, Mistake> {
        let mend = "give a whole number from 1 up, or leave it empty for no limit";
        self.optional(field)
            .map_err(|_| (field, format!("`{}` is no limit; {mend}", self.text(field))))
    }

    fn agent(&self, role: Role) -> Result<Option<AgentSpec>, Mistake> {
        let (cli, model) = (self.optional(Field::Cli(role))?, self.optional(Field::Model(role))?);
        Ok(cli.map(|cli| AgentSpec { cli, model, effort: None }))
    }

    /// What starts a Steps run or else a lead with these values, or the first thing that is wrong.
    pub(in crate::ui::app) fn job(&self, steps: bool) -> Result<Job, Mistake> {
        let dir = match self.text(Field::Repository).trim() {
            "" => {
                return Err((
                    Field::Repository,
                    "the repository is empty; name a folder".to_owned(),
                ));
            }
            // Its name may hold bytes that are not text.
            typed if typed == self.here.to_string().trim() => self.here.to_path_buf(),
            typed => typed.into(),
        };
        let task = steps.then(|| self.required(Field::Task)).transpose()?;
        let mut options = RunOptions {
            plan_cli: self.agent(Planner)?,
            work_cli: self.agent(Worker)?,
            review_cli: self.agent(Reviewer)?,
            plan_effort: self.optional(Field::Effort(Planner))?,
            work_effort: self.optional(Field::Effort(Worker))?,
            review_effort: self.optional(Field::Effort(Reviewer))?,
            rounds: self.optional(Field::Rounds)?,
            time_bound: self.optional(Field::TimeBound)?,
            base: self.optional(Field::Base)?,
            approval_mode: self.optional(Field::Permissions)?,
            check: self.optional(Field::Check)?.map(|check| vec![check]),
            max_agents: self.optional(Field::MaxAgents)?,
            idle_kill: self.optional(Field::IdleKill)?,
            max_spawns_per_hour: self.count(Field::Spawns)?,
            max_tokens: self.count(Field::Tokens)?,
            ..RunOptions::default()
        };
        if steps {
            options.plan = Some(self.is_on(Field::Plan));
            options.approve_plan = Some(self.is_on(Field::Plan) && self.is_on(Field::ApprovePlan));
            options.no_review = Some(!self.is_on(Field::Review));
            options = options.with_preset(self.instructions());
        } else {
            (options.cli, options.effort) =
                (self.agent(Lead)?, self.optional(Field::Effort(Lead))?);
        }
        Ok(Job::Prepare { dir, options: Box::new(options.over(self.chosen.clone())), task })
    }
}
