//! `attach`: one pane on the person's own terminal, above a line that says where the run stands.
//!
//! The pane is drawn from the daemon's screen, so nothing that an agent prints reaches the
//! terminal as an escape, and its queries are answered once however many people watch.

use std::io::{self, IsTerminal, Write};

use orrerix_engine::driver::Cursor;
use orrerix_engine::{HoldReason, PaneId, PaneView, RunView};
use orrerix_pty::{Screen, Size};
use tokio::signal::unix::{SignalKind, signal};

use super::pick;
use crate::Result;
use crate::args::Read;
use crate::client::Client;
use crate::context::Context;
use crate::failure::{Exit, Failure};
use crate::protocol::{Method, Push};
use crate::terminal::keyboard::{Keyboard, RawMode};
use crate::terminal::print::harmless;
use crate::terminal::story;

/// Ctrl-], as terminals send it: plainly, and in the two extended keyboard modes.
const PREFIX: [&[u8]; 3] = [b"\x1d", b"\x1b[93;5u", b"\x1b[27;5;93~"];

/// Which pane to show, and for how long.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stay {
    /// Whichever has the turn.
    Following,
    /// This one.
    On(PaneId),
    /// The one that shows a dialog, until that has been answered.
    WhileDialog,
}

pub(super) async fn command(context: &Context, run: Read, role: Option<String>) -> Result {
    let mut client = Client::connect(&context.home).await?;
    let view = pick::to_read(context, &mut client, run).await?;
    let pane = role.map(|role| pick::pane(&view, &role).map(|pane| pane.id)).transpose()?;
    let keyboard = Keyboard::open().filter(|_| io::stdout().is_terminal()).ok_or_else(|| {
        Failure::new(format!("attach needs a terminal; `orrerix screen {}` prints a pane", view.id))
    })?;
    let view = attach(context, &keyboard, view, pane.map_or(Stay::Following, Stay::On)).await?;
    story::tell(&view, &[]);
    story::suggest(&story::next_steps(&view));
    Ok(Exit::Success)
}

/// Shows the run until the person leaves, and gives it as it then stands.
pub(super) async fn attach(
    context: &Context,
    keyboard: &Keyboard,
    view: RunView,
    stay: Stay,
) -> Result<RunView> {
    if view.is_at_rest() && view.panes.iter().all(|pane| pane.pid.is_none()) {
        let id = view.id;
        return Err(Failure::new(format!(
            "run {id} has no open pane; `orrerix screen {id}` prints the last"
        )));
    }
    let client = Client::connect(&context.home).await?;
    client.call::<()>(Method::Show { group: view.id.group }).await?;
    client.call::<()>(Method::Follow { run: view.id, cursor: Cursor::default() }).await?;
    let mut resizes = signal(SignalKind::window_change())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let _display = Display::enter()?;
    let mut window = Window { client, view, stay, shown: None, screen: None, prefixed: false };
    loop {
        window.choose_pane().await?;
        window.draw_bar();
        tokio::select! {
            push = window.client.next() => match push? {
                Some(Push::Update(update)) => window.view = update.view.unwrap_or(window.view),
                Some(Push::Screen { pane, screen }) => window.draw(pane, *screen),
                Some(Push::Runs(_) | Push::Closed { .. }) => {}
                Some(Push::Lost { .. }) | None => {
                    return Err(Failure::new("the daemon has gone, and its panes with it"));
                }
            },
            keys = keyboard.read() => if !window.take_keys(&keys?).await? { break },
            _ = resizes.recv() => window.shown = None,
            _ = terminate.recv() => break,
        }
        let at_dialog =
            window.view.hold.as_ref().is_some_and(|hold| hold.reason == HoldReason::Dialog);
        if window.stay == Stay::WhileDialog && !at_dialog {
            break;
        }
    }
    Ok(window.view)
}

/// The terminal, taken over until this is dropped.
struct Display(#[expect(dead_code, reason = "it acts when dropped")] RawMode);

impl Display {
    fn enter() -> io::Result<Self> {
        let raw = RawMode::enter()?;
        put(b"\x1b[?1049h\x1b[H\x1b[2J");
        Ok(Self(raw))
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        put(Screen::RESET);
        put(b"\x1b[?1049l");
    }
}

fn put(bytes: &[u8]) {
    // If the terminal is gone, reading from it fails next.
    let mut stdout = io::stdout().lock();
    let _ = stdout.write_all(bytes).and_then(|()| stdout.flush());
}

/// The room for a pane: all but the last row.
fn room() -> Size {
    let known = rustix::termios::tcgetwinsize(io::stdout()).ok().filter(|size| size.ws_row > 1);
    known.map_or(Size { cols: 80, rows: 23 }, |size| Size {
        cols: size.ws_col,
        rows: size.ws_row - 1,
    })
}

struct Window {
    client: Client,
    view: RunView,
    stay: Stay,
    /// The pane being watched, and the program that it had then.
    shown: Option<(PaneId, Option<u32>)>,
    screen: Option<Screen>,
    /// Whether the last key was the prefix.
    prefixed: bool,
}

impl Window {
    fn pane(&self, id: PaneId) -> Option<&PaneView> {
        self.view.panes.iter().find(|pane| pane.id == id)
    }

    async fn choose_pane(&mut self) -> Result<()> {
        let current = self.shown.and_then(|(id, _)| self.pane(id));
        let asking = self.view.panes.iter().filter(|pane| pane.asking);
        let mut candidates = asking.chain(current).chain(&self.view.panes);
        let working = candidates.find(|pane| pane.working && pane.pid.is_some());
        let wanted = match self.stay {
            Stay::On(id) => self.pane(id),
            _ => working.or(current).or_else(|| pick::foremost_pane(&self.view)),
        };
        let Some((pane, pid)) = wanted.map(|pane| (pane.id, pane.pid)) else { return Ok(()) };
        // A pane that closes keeps its last screen; one that reopens is watched anew.
        if self
            .shown
            .is_some_and(|shown| shown == (pane, pid) || (shown.0 == pane && pid.is_none()))
        {
            return Ok(());
        }
        (self.shown, self.screen) = (Some((pane, pid)), None);
        put(b"\x1b[0m\x1b[2J");
        self.client.call::<()>(Method::Resize { pane, size: room() }).await?;
        self.client.call::<bool>(Method::Watch { pane }).await.map(drop)
    }

    fn draw(&mut self, pane: PaneId, screen: Screen) {
        if self.shown.is_some_and(|(shown, _)| shown == pane) {
            put(&screen.paint(self.screen.as_ref()));
            self.screen = Some(screen);
        }
    }

    fn draw_bar(&self) {
        let Size { cols, rows } = room();
        let pane =
            self.shown.and_then(|(id, _)| self.pane(id)).map_or("opening".to_owned(), |pane| {
                let mark = if pane.working { "●" } else { "○" };
                let closed = if pane.pid.is_some() { "" } else { " (closed)" };
                format!("{mark} {}{closed}", pick::pane_name(pane))
            });
        let keys = match self.prefixed {
            true => "d detach · n next pane · f follow the turn",
            false => "Ctrl-] then d to detach",
        };
        let text = format!(" {pane} │ {} │ {keys} │ {}", self.view.chip, self.view.title);
        let text = harmless(&text);
        // Wrapping is off while it is drawn, so a wide title cannot scroll the pane away.
        let (row, width) = (rows + 1, usize::from(cols));
        put(format!("\x1b7\x1b[?7l\x1b[{row};1H\x1b[0;7m{text:width$}\x1b[0m\x1b[?7h\x1b8")
            .as_bytes());
    }

    /// Passes keys to the pane, but for the prefix and the key after it. Says whether to stay.
    async fn take_keys(&mut self, mut keys: &[u8]) -> Result<bool> {
        let (mut bytes, mut stay) = (Vec::new(), !keys.is_empty());
        while let Some((&key, rest)) = keys.split_first().filter(|_| stay) {
            let prefix = PREFIX.into_iter().find(|prefix| keys.starts_with(prefix));
            keys = prefix.map_or(rest, |prefix| &keys[prefix.len()..]);
            match (std::mem::take(&mut self.prefixed), prefix, key) {
                (false, Some(_), _) => self.prefixed = true,
                (true, Some(prefix), _) => bytes.extend(prefix),
                (false, None, key) => bytes.push(key),
                (true, None, b'd' | b'q') => stay = false,
                (true, None, b'n') => self.stay = self.next_pane().map_or(self.stay, Stay::On),
                (true, None, b'f') => self.stay = Stay::Following,
                // The rest of an escape sequence must not be typed as text.
                (true, None, _) => break,
            }
        }
        if let Some((pane, _)) = self.shown.filter(|_| !bytes.is_empty()) {
            self.client.tell(Method::Input { pane, bytes });
        }
        Ok(stay)
    }

    fn next_pane(&self) -> Option<PaneId> {
        let open = || self.view.panes.iter().filter(|pane| pane.pid.is_some()).map(|pane| pane.id);
        open().find(|id| self.shown.is_none_or(|(shown, _)| *id > shown)).or_else(|| open().next())
    }
}
