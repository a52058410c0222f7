//! Following a run as it goes, and asking a person at the terminal what it needs.

use std::io::IsTerminal;

use orrerix_engine::driver::{Cursor, Update};
use orrerix_engine::{
    Control, ControlKind, HoldReason, NoticeId, PlanMode, RequestId, RunId, RunState, RunView,
};
use orrerix_store::Home;
use tokio::signal::unix::{SignalKind, signal};

use super::{attach, control, pick};
use crate::Result;
use crate::args::Read;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::protocol::{Method, Push};
use crate::terminal::keyboard::Keyboard;
use crate::terminal::{print, story};
use crate::ui::Opening;

/// How far to follow a run, if it does not end first.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Until {
    /// Its first agent runs.
    Started,
    /// It needs a person who is not at the terminal, or whose answer is to leave it.
    Answered,
}

/// A run's updates, also across the death of a daemon.
pub(super) struct Feed<'a> {
    home: &'a Home,
    pub(super) client: Client,
    run: RunId,
    cursor: Cursor,
}

impl<'a> Feed<'a> {
    pub(super) async fn open(home: &'a Home, client: Client, run: RunId) -> Result<Self> {
        let cursor = Cursor::default();
        client.call::<()>(Method::Follow { run, cursor }).await?;
        Ok(Self { home, client, run, cursor })
    }

    /// The next update, or nothing if the daemon has gone. Dropping the future loses nothing.
    async fn receive(&mut self) -> Result<Option<Update>> {
        while let Some(push) = self.client.next().await? {
            match push {
                Push::Update(update) => {
                    self.cursor = update.cursor;
                    return Ok(Some(*update));
                }
                Push::Lost { message, .. } => return Err(Failure::new(message)),
                _ => {}
            }
        }
        Ok(None)
    }

    /// Goes on with a new daemon, which holds the run and so has the true end of the story.
    async fn reconnect(&mut self) -> Result<()> {
        self.client = Client::connect(self.home).await?;
        self.client.call(Method::Follow { run: self.run, cursor: self.cursor }).await
    }

    pub(super) async fn next(&mut self) -> Result<Update> {
        loop {
            match self.receive().await? {
                Some(update) => return Ok(update),
                None => self.reconnect().await?,
            }
        }
    }
}

pub(super) async fn wait(context: &Context, run: Read) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let run = pick::to_read(context, &mut client, run).await?.id;
    let mut feed = Feed::open(&context.home, client, run).await?;
    let mut latest = None;
    loop {
        let update = feed.next().await?;
        update.entries.iter().filter(|_| latest.is_some()).for_each(story::progress);
        story::outage(latest.as_ref(), update.view.as_ref());
        latest = update.view.or(latest);
        if let Some(view) = latest.as_ref().filter(|view| view.is_at_rest()) {
            return conclude(context, view);
        }
    }
}

/// Prints the last lines of a command that followed a run.
pub(crate) fn conclude(context: &Context, view: &RunView) -> Result {
    if context.json {
        view.failure.iter().for_each(|failure| print::error(failure));
        print::json(view)?;
    } else {
        print::progress("");
        story::answers(view);
        story::tell(view, &check_hint(view));
    }
    match &story::next_steps(view)[..] {
        [(command, why), ..] if context.json => {
            print::progress(format_args!("Next: {command}  ({why})"))
        }
        steps if !context.json => story::suggest(steps),
        _ => {}
    }
    Ok(Exit::of(view))
}

fn check_hint(view: &RunView) -> Vec<(&'static str, String)> {
    let unchecked = view.checks.is_empty()
        && view.workdir.is_some()
        && matches!(view.state, RunState::Approved | RunState::Done);
    let usual = unchecked.then(|| orrerix_git::usual_check(&view.project.root)).flatten();
    let hint = usual
        .map(|check| format!("to have such work checked, add --check {}", print::quoted(check)));
    hint.map(|hint| ("Hint", hint)).into_iter().collect()
}

/// What a person at the terminal has been asked.
struct Question {
    /// The needs-you items that stood then. Once they change, the question is moot.
    about: Vec<NoticeId>,
    view: RunView,
}

/// Shows a run's progress. Ctrl-C pauses it, and a closed terminal leaves it running.
pub(crate) async fn follow(
    context: &Context,
    client: Client,
    run: RunId,
    until: Until,
) -> Result<RunView> {
    let mut interrupts = signal(SignalKind::interrupt())?;
    let mut feed = Feed::open(&context.home, client, run).await?;
    let mut keyboard = Keyboard::open().filter(|_| until == Until::Answered && !context.json);
    let (mut latest, mut question) = (None::<RunView>, None::<Question>);
    // Updates that were already on their way can still show what has been answered.
    let (mut answered, mut interrupted) = (None, false);
    let mut untold = Vec::new();
    loop {
        let asking = keyboard.as_ref().zip(question.as_ref());
        tokio::select! {
            update = feed.receive() => {
                let Some(update) = update? else {
                    feed.reconnect().await?;
                    continue;
                };
                untold.extend(update.entries);
                story::outage(latest.as_ref(), update.view.as_ref());
                latest = update.view;
            }
            _ = interrupts.recv() => {
                (keyboard, question, interrupted) = (None, None, true);
            }
            line = async { Some(asking?.0.line().await) }, if asking.is_some() => {
                let (Some(asked), Some(keys)) = (question.take(), &keyboard) else { continue };
                let line = line.transpose()?.flatten();
                let response = tokio::select! {
                    response = respond(context, &mut feed.client, keys, &asked.view, line) => response,
                    // It comes at a further question, and leaves the first one unanswered.
                    _ = interrupts.recv() => Ok(Response::Leave),
                };
                match response {
                    Ok(Response::Acted) => answered = Some(asked.about),
                    Ok(Response::AskAgain) => {}
                    Ok(Response::Leave) => return Ok(asked.view),
                    Err(why) => drop(why.report()),
                }
            }
        }
        let about: Vec<_> =
            latest.iter().flat_map(|view| &view.needs_you).map(|notice| notice.id).collect();
        let is_asking = question.as_ref().is_some_and(|asked| asked.about == about);
        // Progress would land in the line where the person types their answer.
        if !is_asking {
            untold.drain(..).for_each(|entry| story::progress(&entry));
        }
        let Some(view) = latest.clone() else { continue };
        if std::mem::take(&mut interrupted) && !view.is_at_rest() {
            // It can only be refused if the run has just come to rest by itself.
            let _ = control::send(context, &feed.client, &view, Control::Pause).await;
        }
        let started = view
            .panes
            .iter()
            .any(|pane| (pane.cli.is_some() || pane.step.is_some()) && pane.pid.is_some());
        if view.is_at_rest() && (!view.is_unfinished() || keyboard.is_none())
            || started && until == Until::Started
        {
            return Ok(view);
        }
        match &keyboard {
            Some(_) if is_asking => {}
            Some(keys)
                if (view.is_at_rest() || !view.requests.is_empty())
                    && answered.as_ref() != Some(&about) =>
            {
                question = ask(context, keys, view, about.clone()).await?;
                answered = question.is_none().then_some(about);
            }
            _ => question = None,
        }
    }
}

async fn ask(
    context: &Context,
    keys: &Keyboard,
    view: RunView,
    about: Vec<NoticeId>,
) -> Result<Option<Question>> {
    let at_dialog = view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::Dialog);
    if at_dialog && view.controls.contains(&ControlKind::Close) && std::io::stdout().is_terminal() {
        let after = attach::visit(context, &view, Opening::Dialog).await?;
        if after.needs_you != view.needs_you {
            return Ok(None);
        }
    }
    print::progress("");
    story::tell(&view, &[]);
    keys.ask(if awaits_plan_mode(&view) {
        "Turn Plan mode off? [y]es, [a]ttach, [s]top, or [l]eave it?"
    } else if !view.controls.contains(&ControlKind::Resume) && proposal(&view).is_some() {
        "Approve? [y]es, yes in a [f]resh conversation, [n]o, [a]ttach, [s]top, or [l]eave it?"
    } else if view.controls.contains(&ControlKind::Resume) || view.requests.is_empty() {
        "[r]esume, add a [n]ote, [a]ttach, [s]top, or [l]eave it held?"
    } else {
        "Approve? [y]es, [n]o, [a]ttach, [s]top, or [l]eave it?"
    });
    Ok(Some(Question { about, view }))
}

fn awaits_plan_mode(view: &RunView) -> bool {
    view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::PlanMode)
}

fn proposal(view: &RunView) -> Option<RequestId> {
    view.lead.as_ref()?.proposal
}

enum Response {
    Acted,
    AskAgain,
    Leave,
}

async fn respond(
    context: &Context,
    client: &mut Client,
    keys: &Keyboard,
    view: &RunView,
    line: Option<String>,
) -> Result<Response> {
    let request = proposal(view).or(view.requests.first().map(|request| request.id));
    let request = request.filter(|_| !view.controls.contains(&ControlKind::Resume));
    let control = match (line.map(|line| line.to_lowercase()).as_deref(), request) {
        (None | Some("l" | "leave" | "q"), _) => return Ok(Response::Leave),
        (Some("s" | "stop"), _) => Control::Stop,
        (Some("r" | "resume"), None) => Control::Resume { agent: None },
        (Some("y" | "yes"), _) if awaits_plan_mode(view) => Control::Plan { mode: PlanMode::Exit },
        (Some("f" | "fresh"), Some(_)) if request == proposal(view) => {
            Control::Approve { request, fresh: true }
        }
        (Some("y" | "yes"), Some(_)) => Control::Approve { request, fresh: false },
        (Some("n" | "no"), Some(_)) => {
            keys.ask("Why not? The agent is told:");
            Control::Reject { request, why: keys.line().await?.and_then(|why| why.parse().ok()) }
        }
        (Some("n" | "note"), None) => {
            keys.ask("Your note:");
            let text = keys.line().await?.unwrap_or_default().parse()?;
            control::send(context, client, view, Control::Note { text }).await?;
            return Ok(Response::AskAgain);
        }
        (Some("a" | "attach"), _) => {
            let after = attach::visit(context, view, Opening::Visit).await?;
            let moved = after.needs_you != view.needs_you;
            return Ok(if moved { Response::Acted } else { Response::AskAgain });
        }
        _ => return Ok(Response::AskAgain),
    };
    control::send(context, client, view, control).await?;
    Ok(Response::Acted)
}
