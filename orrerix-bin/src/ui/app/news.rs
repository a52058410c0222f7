//! What the daemon and the jobs tell the UI.

use orrerix_engine::driver::Update;
use orrerix_engine::{CommandLine, Fact, FsPath, HoldReason, Notice};

use super::overlay::{Choice, Deed, Matter};
use super::{App, Desk, Opening, Overlay, Page, Popup, Question};
use crate::protocol::{Listing, Push};
use crate::ui::message::{Document, Effect, Job, Message, Topic};
use crate::ui::text::{Para, lines, span};
use crate::ui::theme::{ACCENT, DIM, PLAIN};

impl App {
    pub(super) fn hear(&mut self, news: Message) {
        match news {
            Message::Push(Push::Runs(listing)) => self.runs_changed(listing),
            Message::Push(Push::Update(update)) => self.journal_grew(*update),
            // The run's view says so too.
            Message::Push(Push::Closed { .. }) => {}
            // These are no news, and `update` deals with them.
            Message::Terminal(_) | Message::Push(Push::Screen { .. }) | Message::Parting { .. } => {
            }
            Message::Push(Push::Lost { message: why, .. }) | Message::Failed(why) => self.fail(why),
            Message::History { pane, screen } => {
                let scrollback = self.desk.as_mut().and_then(|desk| desk.scrollback.as_mut());
                if let Some(scrollback) = scrollback.filter(|it| it.pane == pane) {
                    scrollback.take_history(screen.map(|screen| *screen));
                }
            }
            Message::Disconnected => self.overlay = Some(disconnected().into()),
            Message::Acted { asked, view } => {
                let run = view.id;
                // What has been pushed is never older than this.
                self.runs.entry(run).or_insert(*view);
                self.sent = None;
                if run != asked {
                    self.open_run(run, None);
                }
            }
            Message::Untrusted { root, commands, job } => {
                self.overlay = Some(trust(root, commands, job).into());
            }
            Message::Prepared { start, remarks } => {
                self.effects.push(Effect::Start { start, remarks })
            }
            Message::Started { run, remarks } => {
                if std::mem::take(&mut self.form.starting) {
                    self.form.started = Some(run);
                }
                (self.sent, self.flash) =
                    (None, Some(remarks.join(" ")).filter(|it| !it.is_empty()));
                for control in std::mem::take(&mut self.first_controls) {
                    self.control(run, control);
                }
                self.open_run(run, None);
                self.return_if_failed();
            }
            Message::Done { words, then } => {
                self.sent.take_if(|_| then.is_empty());
                self.flash = Some(words);
                then.into_iter().for_each(|(run, control)| self.control(run, control));
            }
            Message::Stock(stock) => {
                self.sent = None;
                self.form.restock(*stock);
            }
            Message::Recipes(recipes) => self.recipes = recipes,
            Message::Read { ticket, document } => self.take_document(ticket, document),
        }
    }

    /// Tells the person why, where they can mend it: beside what they typed, if they typed.
    pub(super) fn fail(&mut self, why: String) {
        if std::mem::take(&mut self.form.starting) {
            (self.form.error, self.page) = (Some(why), Page::Form);
            return;
        }
        match (self.sent.take(), &self.overlay) {
            (Some(Overlay::Prompt(mut prompt)), None) => {
                prompt.error = Some(why);
                self.overlay = Some(Overlay::Prompt(prompt));
            }
            (Some(Overlay::CommandLine(mut line)), None) => {
                line.error = Some(why);
                self.overlay = Some(Overlay::CommandLine(line));
            }
            (_, Some(_)) => self.flash = Some(why),
            (_, None) => self.overlay = Some(Popup::new("Not done", lines(&why, PLAIN)).into()),
        }
    }

    fn runs_changed(&mut self, Listing { runs, unreadable }: Listing) {
        let subject = self.subject().map(|view| view.id);
        let concerned = runs.iter().any(|view| Some(view.id) == subject);
        let work = self.subject().map(|view| (view.state, view.work.clone()));
        let waits = |app: &Self| app.current().map(|view| view.needs_you.len());
        let waited = waits(self);
        let is_new = |notice: &Notice| {
            self.runs
                .get(&notice.run)
                .is_none_or(|it| it.needs_you.iter().all(|old| old.id != notice.id))
        };
        // Over SSH no desktop notice reaches them, and tmux marks the window that rings.
        if self.away && runs.iter().flat_map(|view| &view.needs_you).any(is_new) {
            self.effects.push(Effect::Bell);
        }
        self.runs.extend(runs.into_iter().map(|view| (view.id, view)));
        // An old remark must not hide what the run now waits for.
        if waited.is_some() && waits(self) > waited {
            self.flash = None;
        }
        self.flash = unreadable.into_iter().next().or(self.flash.take());
        self.return_if_failed();
        self.keep_selection();
        match &self.overlay {
            Some(Overlay::Question(question)) => {
                let open = |(run, matter): (_, Matter)| {
                    self.runs.get(&run).is_some_and(|view| matter.is_open(view))
                };
                match question.about.is_none_or(open) {
                    true => self.read_plan(),
                    false => self.overlay = None,
                }
            }
            Some(Overlay::Menu(menu)) if menu.run.is_some() => {
                match menu.run == self.subject().map(|view| view.id) {
                    true => self.open_run_menu(menu.anchor),
                    false => self.overlay = None,
                }
            }
            _ => {}
        }
        if concerned {
            self.refresh(work != self.subject().map(|view| (view.state, view.work.clone())));
        }
        if let Opening::Dialog(run) = self.opening {
            let hold = self.runs.get(&run).and_then(|view| view.hold.as_ref());
            if hold.is_none_or(|hold| hold.reason != HoldReason::Dialog) {
                self.effects.push(Effect::Quit);
            }
        }
    }

    fn journal_grew(&mut self, update: Update) {
        let is_new = |desk: &&mut Desk| desk.run == update.run && desk.cursor < update.cursor;
        let Some(desk) = self.desk.as_mut().filter(is_new) else { return };
        let is_news = !desk.journal.is_empty();
        for entry in &update.entries {
            if is_news && matches!(entry.fact, Fact::Remark { .. }) {
                self.flash = Some(entry.to_string());
            }
        }
        desk.cursor = update.cursor;
        desk.journal.extend(update.entries);
        self.refresh(false);
    }

    /// A run from the form whose first agent could not be started.
    fn return_if_failed(&mut self) {
        let started = self.form.started.and_then(|run| self.runs.get(&run));
        if let Some(why) = started.and_then(|view| view.failure.clone()) {
            (self.form.started, self.form.error) = (None, Some(why));
            (self.page, self.desk, self.flash) = (Page::Form, None, None);
        }
    }

    fn take_document(&mut self, ticket: u64, document: Document) {
        match (&mut self.overlay, &mut self.page) {
            (Some(Overlay::Question(question)), _)
                if question.awaits <= ticket && document.topic == Topic::Plan =>
            {
                question.awaits = ticket;
                if !document.versions.is_empty() {
                    question.body.replace(document.text);
                }
            }
            (_, Page::Browser(browser)) => browser.take(ticket, document),
            _ => {}
        }
    }
}

fn disconnected() -> Question {
    let words = "It was stopped, or it crashed, and its panes have gone with it. No work is lost: \
                 a new daemon holds the runs that were working, for you to resume.";
    let quit = Deed::Quit { pausing: Vec::new() };
    let choices =
        vec![Choice::new("Start a new one", Deed::Reconnect), Choice::new("Quit", quit.clone())];
    Question { escape: quit, ..Question::new("The daemon has gone", lines(words, PLAIN), choices) }
}

fn trust(root: FsPath, commands: Vec<CommandLine>, then: Box<Job>) -> Question {
    let words = format!("{root} supplies new commands, which would run as you:");
    let mut body = vec![Para::new(words, PLAIN), Para::default()];
    for command in &commands {
        let lines = lines(command.as_str(), ACCENT).into_iter().enumerate();
        body.extend(lines.map(|(at, line)| Para {
            lead: vec![span(if at == 0 { "$ " } else { "  " }, DIM)],
            ..line
        }));
    }
    let choices = vec![
        Choice::new("Cancel", Deed::Distrust),
        Choice::new("Trust them", Deed::Job(Job::Trust { root, commands, then })),
    ];
    let question = Question::new("Trust this project's commands?", body, choices);
    Question { escape: Deed::Distrust, yes: Some(1), no: Some(0), ..question }
}
