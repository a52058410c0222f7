//! A built-in CLI in its pane: brings its hooks, transcript and screen through its translator to
//! the rules in [`Conduct`].

use std::sync::Mutex;
use std::time::{Duration, Instant};

use orrerix_engine::{Attempt, Exit, Signal};
use tokio::sync::{mpsc, oneshot};

use super::attempt::Surroundings;
use super::conduct::Conduct;
use super::json::well_formed;
use super::transcript::Transcript;
use super::{Effects, Message, Occupant, OpenGate, text};
use crate::cli::{Cli, Heard, Sign};
use crate::lock;
use crate::screen::{Emulator, Glance};

/// How long output may go unlooked at, while nothing is about to be typed.
const LOOK_AFTER: Duration = Duration::from_millis(50);
/// When the transcript is read after the last output or hook. A CLI draws whatever it records,
/// but may draw it first.
const READS: [Duration; 3] =
    [Duration::from_millis(250), Duration::from_secs(1), Duration::from_secs(4)];

/// Whose a transcript is.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writer {
    Agent,
    Subagent,
}

pub(super) struct Session {
    cli: Box<dyn Cli>,
    conduct: Conduct,
    surroundings: Surroundings,
    is_reopened: bool,
    messages: mpsc::UnboundedSender<Message>,
    transcripts: Vec<(Writer, Transcript)>,
    /// The last output or hook, and how many of [`READS`] have been made since.
    stirred: Option<(Instant, usize)>,
    /// When output that has not been looked at must be.
    look_at: Option<Instant>,
    glance: Glance,
    /// What the rules last said of when they have something to do.
    due: Option<Instant>,
    /// Gates whose tools may run once no Enter of ours is about to be sent.
    allowed: Vec<oneshot::Sender<()>>,
    listener: Option<oneshot::Sender<String>>,
}

impl Session {
    pub(super) fn new(
        cli: Box<dyn Cli>,
        conduct: Conduct,
        surroundings: Surroundings,
        is_reopened: bool,
        messages: mpsc::UnboundedSender<Message>,
    ) -> Self {
        Self {
            cli,
            conduct,
            surroundings,
            is_reopened,
            messages,
            transcripts: Vec::new(),
            stirred: None,
            look_at: None,
            glance: Glance::default(),
            due: Some(Instant::now()),
            allowed: Vec::new(),
            listener: None,
        }
    }

    fn hear(
        &mut self,
        now: Instant,
        event: &str,
        payload: &str,
        out: &mut Effects,
    ) -> serde_json::Result<(Heard, bool)> {
        self.read_transcripts(now, out);
        // What a screen means can depend on the hooks that have been heard.
        self.printed(now);
        let mut heard = self.cli.hook(event, &well_formed(payload)).inspect_err(|why| {
            // The error's own words can quote the payload, and the log is for sharing.
            let (kind, column) = (why.classify(), why.column());
            tracing::warn!("cannot read the hook `{event:.40}`: {kind:?} error at column {column}");
        })?;
        let is_switch = heard.signs.contains(&Sign::Switched);
        let is_ours = heard.session.take().is_none_or(|id| self.conduct.claims(id, is_switch, out));
        for sign in heard.signs.drain(..).filter(|sign| is_ours || matches!(sign, Sign::Used(_))) {
            self.sign(now, sign, is_switch, out);
        }
        Ok((heard, is_ours))
    }

    fn sign(&mut self, now: Instant, sign: Sign, is_switch: bool, out: &mut Effects) {
        let (writer, path) = match sign {
            Sign::Transcript(path) => (Writer::Agent, path),
            Sign::SubagentTranscript(path) => (Writer::Subagent, path),
            sign => return self.conduct.sign(now, sign, out),
        };
        if self.transcripts.iter().all(|(_, transcript)| transcript.path != path) {
            let mut transcript = Transcript::new(path);
            if self.is_reopened || is_switch {
                transcript.read(|line| drop(self.cli.transcript(line)));
            }
            self.transcripts.push((writer, transcript));
        }
    }

    fn read_transcripts(&mut self, now: Instant, out: &mut Effects) {
        for (writer, transcript) in &mut self.transcripts {
            let counts = |sign: &Sign| *writer == Writer::Agent || matches!(sign, Sign::Used(_));
            transcript.read(|line| {
                for sign in self.cli.transcript(line).into_iter().filter(counts) {
                    // What a screen means can depend on the transcript too.
                    self.look_at.get_or_insert(now);
                    self.conduct.sign(now, sign, out);
                }
            });
        }
    }

    fn gate(
        &mut self,
        now: Instant,
        event: &str,
        payload: &str,
        out: &mut Effects,
    ) -> Result<(Attempt, OpenGate), String> {
        let (heard, is_ours) = self
            .hear(now, event, payload, out)
            .map_err(|why| format!("orrerix cannot read this CLI's request ({why})"))?;
        let tool = heard.tool.ok_or("this CLI's request names no tool")?;
        if !self.conduct.open_gate(now, is_ours, out) {
            return Err("you have been interrupted; stop, and wait for your next brief".to_owned());
        }
        Ok((self.surroundings.attempt(tool), OpenGate(self.messages.clone())))
    }

    fn read_at(&self) -> Option<Instant> {
        let (since, made) = self.stirred.filter(|_| !self.transcripts.is_empty())?;
        READS.get(made).map(|after| since + *after)
    }
}

impl Occupant for Session {
    fn take(&mut self, now: Instant, message: Message, out: &mut Effects) {
        self.due = Some(now);
        match message {
            Message::Deliver(delivery) => {
                self.conduct.deliver(delivery.id, self.cli.escape(text::safe(&delivery.text)));
            }
            Message::Withdraw => self.conduct.withdraw(),
            Message::Interrupt => self.conduct.interrupt(now),
            Message::Keys(keys) => self.conduct.keys(now, &keys, out),
            Message::Equipped => self.conduct.equipped(now),
            Message::Calling { is_report, reply } => {
                self.read_transcripts(now, out);
                self.conduct.calling(now, is_report, out);
                out.replies.push(reply);
            }
            Message::ReportRefused => self.conduct.report_refused(),
            Message::Hook { event, payload, reply } => {
                let heard = self.hear(now, &event, &payload, out);
                let _ = reply.send(heard.map(|(heard, _)| heard.reply).unwrap_or_default());
            }
            Message::Gate { event, payload, reply } => {
                let _ = reply.send(self.gate(now, &event, &payload, out));
            }
            Message::Allowed { payload, reply } => {
                self.cli.allowed(&well_formed(&payload));
                self.allowed.push(reply);
            }
            Message::GateClosed => self.conduct.close_gate(now),
            Message::Listen(reply) => self.listener = Some(reply),
            Message::Close | Message::Resize(_) => {}
        }
    }

    fn printed(&mut self, now: Instant) {
        self.look_at.get_or_insert(now + LOOK_AFTER);
        self.stirred = Some((now, 0));
    }

    fn advance(
        &mut self,
        now: Instant,
        screen: &Mutex<Emulator>,
        is_flushed: bool,
        out: &mut Effects,
    ) -> Option<Instant> {
        let is_due = |at: Option<Instant>| at.is_some_and(|at| at <= now);
        if self.conduct.set_flushed(now, is_flushed)
            || [self.due, self.look_at, self.read_at()].into_iter().any(is_due)
        {
            if is_due(self.read_at()) {
                self.stirred = self.stirred.map(|(since, made)| (since, made + 1));
            }
            self.read_transcripts(now, out);
            // The rules never act on a screen that is out of date.
            if self.look_at.take().is_some() {
                let glance = lock(screen).glance();
                let has_changed = glance.view().rows != self.glance.view().rows;
                self.glance = glance;
                self.conduct.looked(now, self.cli.look(&self.glance.view()), has_changed, out);
            }
            self.listener.take_if(|listener| listener.is_closed());
            self.due = self.conduct.advance(now, &self.glance.view(), &mut self.listener, out);
        }
        if self.conduct.lets_tools_run() {
            out.replies.append(&mut self.allowed);
        }
        [self.due, self.look_at, self.read_at()].into_iter().flatten().min()
    }

    fn exited(&mut self, exit: Exit, out: &mut Effects) -> Signal {
        self.read_transcripts(Instant::now(), out);
        if self.is_reopened && !self.conduct.was_prompted() && self.cli.lost_session(&exit) {
            Signal::SessionLost
        } else {
            Signal::Exited(exit)
        }
    }
}
