//! The loop: it feeds the [`App`] what happens, carries out what that asks for, and draws it.

mod background;
mod documents;
mod jobs;
mod link;
mod paint;
mod terminal;

use std::sync::Arc;
use std::time::Duration;

use crossterm::event::{Event, EventStream};
use futures::future::LocalBoxFuture;
use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use orrerix_engine::RunView;
use orrerix_pty::Screen;
use orrerix_store::Settings;
use tokio::signal::unix::{SignalKind, signal};

use self::background::Background;
use self::link::Link;
use self::terminal::Terminal;
use super::app::{App, Opening};
use super::draw::draw;
use super::message::{Effect, Message};
use crate::Result;
use crate::context::Context;
use crate::failure::Failure;
use crate::protocol::{Listing, Method, Push};

/// The requests and jobs that are under way.
type Pending = FuturesUnordered<LocalBoxFuture<'static, Option<Message>>>;

struct Host {
    context: Arc<Context>,
    app: App,
    terminal: Terminal,
    /// None while the daemon is gone.
    link: Option<Link>,
    pending: Pending,
    quitting: bool,
}

/// Shows the UI until the person leaves, and gives it as they left it.
pub(super) async fn run(context: &Context, opening: Opening) -> Result<App> {
    let settings = Settings::load(&context.home).unwrap_or_default().ui;
    let (link, runs) = Link::open(&context.home, opening.run().map(|run| run.to_string())).await?;
    let (prefix, here, stock) = (settings.prefix.into(), context.root()?, jobs::stock(context));
    let Background { theme, env, mut late } = background::ask(&context.env);
    let mut interrupts = signal(SignalKind::interrupt())?;
    let terminal = Terminal::take(settings.mouse)?;
    // From here on no change of size can be missed.
    let mut events = EventStream::new();
    let mut host = Host {
        context: Arc::new(Context { env, ..context.clone() }),
        app: App::new(prefix, here, terminal::area()?, stock, opening),
        terminal,
        link: Some(link),
        pending: Pending::new(),
        quitting: false,
    };
    let effects = host.app.begin(runs);
    host.carry_out(effects).await?;
    while !(host.quitting && host.pending.is_empty()) {
        // Keys that come faster than frames share one, so that a held key never runs on.
        if host.app.is_stale() && !crossterm::event::poll(Duration::ZERO)? {
            let rows = host.app.take_stale();
            let canvas = draw(&host.app, rows, theme);
            host.app.targets = canvas.targets;
            host.terminal.show(canvas.cells, canvas.cursor)?;
        }
        let message = tokio::select! {
            biased;
            _ = interrupts.recv() => break,
            event = events.next(), if !host.quitting => match event {
                Some(event) => Some(event?).filter(|it| !late.swallow(it)).map(Message::Terminal),
                None => break,
            },
            Some(message) = host.pending.next() => message,
            Some(push) = async { Some(host.link.as_mut()?.client.next().await) } => {
                Some(push?.map_or(Message::Disconnected, Message::Push))
            }
        };
        host.take(message).await?;
        // Whatever else has arrived goes into the same frame.
        while let Some(push) = host.link.as_mut().map_or(Ok(None), |link| link.client.try_next())? {
            host.take(Some(Message::Push(push))).await?;
        }
    }
    Ok(host.app)
}

impl Host {
    async fn take(&mut self, message: Option<Message>) -> Result<()> {
        match message {
            Some(Message::Disconnected) => self.link = None,
            Some(Message::Terminal(Event::Resize(..))) => self.terminal.forget(),
            _ => {}
        }
        let effects = message.map(|message| self.app.update(message));
        self.carry_out(effects.unwrap_or_default()).await
    }

    async fn carry_out(&mut self, effects: Vec<Effect>) -> Result<()> {
        for effect in effects {
            match effect {
                Effect::Quit => self.quitting = true,
                Effect::Copy(text) => self.terminal.copy(&text)?,
                Effect::Bell => self.terminal.ring()?,
                Effect::Job(job) => {
                    let context = self.context.clone();
                    let done = tokio::task::spawn_blocking(move || jobs::run(&context, job));
                    // The terminal has been given back by then, so the UI cannot go on.
                    let done = done.map(|done| {
                        done.map_err(|why| std::panic::resume_unwind(why.into_panic())).ok()
                    });
                    self.pending.push(done.boxed_local());
                }
                Effect::Reconnect => {
                    let (link, runs) = Link::open(&self.context.home, None).await?;
                    let runs = Message::Push(Push::Runs(Listing { runs, unreadable: Vec::new() }));
                    self.link = Some(link);
                    self.pending.push(async { Some(runs) }.boxed_local());
                }
                request => self.ask(request),
            }
        }
        if let Some(link) = &mut self.link {
            link.keep_up(self.app.wants(), &mut self.pending);
        }
        Ok(())
    }

    /// Carries out an effect that is a request to the daemon.
    fn ask(&mut self, request: Effect) {
        let Some(Link { client, .. }) = &self.link else { return };
        let failed = |why: Failure| Message::Failed(why.to_string());
        let answer = match request {
            Effect::Input(pane, bytes) => {
                // A request holds only so many values, and each byte of a paste is one.
                let send = |part: &[u8]| client.tell(Method::Input { pane, bytes: part.to_vec() });
                return bytes.chunks(1 << 19).for_each(send);
            }
            Effect::Resize(pane, size) => return client.tell(Method::Resize { pane, size }),
            Effect::History(pane) => {
                let history = client.call::<Option<Box<Screen>>>(Method::History { pane });
                history
                    .map(move |screen| {
                        Some(Message::History { pane, screen: screen.ok().flatten() })
                    })
                    .boxed_local()
            }
            Effect::Control(run, control) => {
                let env = self.context.env.clone();
                let acted = move |view: Box<RunView>| Message::Acted { asked: run, view };
                client
                    .call(Method::Control { run, control, env })
                    .map(move |view| Some(view.map_or_else(failed, acted)))
                    .boxed_local()
            }
            Effect::Start { start, remarks } => {
                let started = |run| Message::Started { run, remarks };
                client
                    .call(*start)
                    .map(move |run| Some(run.map_or_else(failed, started)))
                    .boxed_local()
            }
            Effect::Job(_) | Effect::Copy(_) | Effect::Bell | Effect::Reconnect | Effect::Quit => {
                return;
            }
        };
        self.pending.push(answer);
    }
}
