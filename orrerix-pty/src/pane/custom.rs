//! The rules for a custom agent, which gives no signs: a text is delivered once it is written.

use std::collections::VecDeque;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use orrerix_engine::{AgentLaunch, Delivery, PaneRole, ReportOutcome, Signal};

use super::draft::{self, Draft};
use super::{Effects, Message, Occupant, text};
use crate::screen::Emulator;
use crate::{Error, folders, lock};

/// How long a text waits for bracketed paste, before a line that names a file is typed instead.
const PASTE_WITHIN: Duration = Duration::from_secs(10);
/// The pause after an interrupt, so that its Escape is not read as the start of what follows.
const AFTER_INTERRUPT: Duration = Duration::from_millis(100);

pub(super) struct Custom {
    queue: VecDeque<Delivery>,
    /// The role's instructions, until a text has carried them.
    instructions: Option<String>,
    interrupt: String,
    folder: String,
    draft: Draft,
    told_of_draft: bool,
    has_called: bool,
    /// It has turned bracketed paste on at some time, and so is past its start-up questions.
    has_started: bool,
    /// When the text in front stops waiting for bracketed paste.
    paste_by: Option<Instant>,
    /// The last text went as a line, so the next need not wait to find that out.
    reads_lines: bool,
    not_before: Option<Instant>,
}

impl Custom {
    pub(super) fn new(
        agent: &AgentLaunch,
        role: PaneRole,
        interrupt: Option<String>,
        folder: String,
    ) -> Self {
        let outcomes: Vec<_> = ReportOutcome::of(role).iter().map(|o| o.as_str()).collect();
        let instructions = format!(
            "{}\n\nIf you have no such MCP server, run `orrerix report {} SUMMARY` in a shell \
             instead; `-` for the summary reads it from standard input. Call any other tool \
             with `orrerix tool NAME JSON`; `orrerix tool --list` describes them.",
            agent.instructions,
            outcomes.join("|"),
        );
        Self {
            queue: agent.brief.iter().cloned().collect(),
            instructions: Some(instructions),
            interrupt: interrupt.unwrap_or_else(|| "\x1b".to_owned()),
            folder,
            draft: Draft::for_any_program(),
            told_of_draft: false,
            has_called: false,
            has_started: false,
            paste_by: None,
            reads_lines: false,
            not_before: None,
        }
    }

    /// Writes the role's instructions for a program that a person speaks to before any brief, and
    /// gives the file's path.
    pub(super) fn save_instructions(&self) -> Result<String, Error> {
        let path = format!("{}/instructions.md", self.folder);
        folders::write(path.as_ref(), self.instructions.as_deref().unwrap_or_default().as_bytes())?;
        Ok(path)
    }

    fn withdraw(&mut self) {
        self.queue.clear();
        self.paste_by = None;
    }

    fn keys_for(&mut self, delivery: &Delivery) -> Result<Vec<u8>, Error> {
        let text = match &self.instructions {
            Some(instructions) => text::safe(&format!("{instructions}\n\n{}", delivery.text)),
            None => text::safe(&delivery.text),
        };
        let mut keys = if self.reads_lines {
            let path = format!("{}/brief-{}.md", self.folder, delivery.id.0);
            folders::write(path.as_ref(), text.as_bytes())?;
            format!("{} read and follow the brief in {path}", text::PREFIX).into_bytes()
        } else {
            text::paste(&text)
        };
        keys.push(b'\r');
        self.instructions = None;
        Ok(keys)
    }
}

impl Occupant for Custom {
    fn take(&mut self, now: Instant, message: Message, out: &mut Effects) {
        match message {
            Message::Deliver(delivery) => self.queue.push_back(delivery),
            Message::Withdraw => self.withdraw(),
            Message::Interrupt => {
                self.withdraw();
                // An agent that has neither had a text nor called a tool has nothing to stop.
                if self.instructions.is_none() || self.has_called {
                    out.keys.extend(self.interrupt.as_bytes());
                    self.not_before = Some(now + AFTER_INTERRUPT);
                }
            }
            Message::Keys(keys) => {
                self.draft.follow(&keys);
                out.keys.extend(keys);
            }
            Message::Calling { reply, .. } => {
                self.has_called = true;
                out.replies.push(reply);
            }
            _ => {}
        }
    }

    fn advance(
        &mut self,
        now: Instant,
        screen: &Mutex<Emulator>,
        is_flushed: bool,
        out: &mut Effects,
    ) -> Option<Instant> {
        let takes_paste = lock(screen).takes_paste();
        if takes_paste && !std::mem::replace(&mut self.has_started, true) {
            // A key that answered such a question is no line.
            self.draft = Draft::for_any_program();
        }
        let is_blocked = !self.queue.is_empty() && !self.draft.is_empty();
        if std::mem::replace(&mut self.told_of_draft, is_blocked) != is_blocked {
            out.signals.push(if is_blocked {
                let shows = lock(screen).glance().view().quote();
                Signal::Dialog(format!("{} It shows:\n{shows}", draft::WAITS))
            } else {
                Signal::DialogClosed
            });
        }
        if self.queue.is_empty() || is_blocked || !is_flushed {
            return None;
        }
        if let Some(later) = self.not_before.filter(|later| *later > now) {
            return Some(later);
        }
        let paste_by = *self.paste_by.get_or_insert(now + PASTE_WITHIN);
        if !takes_paste && !self.reads_lines && now < paste_by {
            return Some(paste_by);
        }
        (self.reads_lines, self.paste_by) = (!takes_paste, None);
        let delivery = self.queue.pop_front()?;
        match self.keys_for(&delivery) {
            Ok(keys) => {
                out.signals.push(Signal::Delivered(delivery.id));
                out.keys.extend(keys);
                None
            }
            Err(why) => {
                out.signals.push(Signal::Failed(why.to_string()));
                Some(now)
            }
        }
    }
}
