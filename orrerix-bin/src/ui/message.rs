//! What passes between the [`App`](super::app::App), which only thinks, and its host.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use crossterm::event::Event;
use orrerix_engine::driver::Cursor;
use orrerix_engine::{
    CliName, CommandLine, Control, FsPath, GroupId, PaneId, Preset, RunId, RunOptions, RunView,
    Task,
};
use orrerix_pty::{Screen, Size};
use orrerix_store::Found;

use super::text::Text;
use crate::protocol::{Method, Push};

/// Something has happened.
pub(super) enum Message {
    Terminal(Event),
    Push(Push),
    /// The daemon has gone.
    Disconnected,
    /// A control or a job has failed, for this reason.
    Failed(String),
    /// A control was taken. For one that starts a run, this is the new run.
    Acted {
        asked: RunId,
        view: Box<RunView>,
    },
    /// This job needs the person to trust these commands first.
    Untrusted {
        root: FsPath,
        commands: Vec<CommandLine>,
        job: Box<Job>,
    },
    /// A run can start with this request.
    Prepared {
        start: Box<Method>,
        remarks: Vec<String>,
    },
    Started {
        run: RunId,
        remarks: Vec<String>,
    },
    /// A job is done. The person is told so, and these controls follow from it.
    Done {
        words: String,
        then: Vec<(RunId, Control)>,
    },
    Stock(Box<Stock>),
    Recipes(Recipes),
    Read {
        ticket: u64,
        document: Document,
    },
    /// What a closed pane last showed.
    Parting {
        pane: PaneId,
        screen: Box<Screen>,
    },
    /// A pane's scrollback, unless it has closed meanwhile.
    History {
        pane: PaneId,
        screen: Option<Box<Screen>>,
    },
}

/// Something is to be done.
#[derive(Debug)]
pub(super) enum Effect {
    Input(PaneId, Vec<u8>),
    Resize(PaneId, Size),
    History(PaneId),
    Control(RunId, Control),
    Start {
        start: Box<Method>,
        remarks: Vec<String>,
    },
    Job(Job),
    Copy(String),
    Bell,
    Reconnect,
    /// Leave, once all that was asked for is done.
    Quit,
}

/// What the daemon should be keeping open and sending now.
#[derive(Debug, Default)]
pub(super) struct Wants {
    pub(super) groups: BTreeSet<GroupId>,
    /// A run's journal, and how much of it is here already.
    pub(super) journal: Option<(RunId, Cursor)>,
    /// Each pane on the screen, with its pid and the room that it has.
    pub(super) panes: BTreeMap<PaneId, (Option<u32>, Size)>,
}

/// Work on files and repositories, which is done off the UI's thread.
#[derive(Debug, Clone)]
pub(super) enum Job {
    /// A Steps run if it has a task, and otherwise a lead.
    Prepare {
        dir: PathBuf,
        options: Box<RunOptions>,
        task: Option<Task>,
    },
    /// Has the lead run a workflow, or with no lead starts it.
    Workflow {
        root: FsPath,
        lead: Option<RunId>,
        name: String,
        request: String,
    },
    Trust {
        root: FsPath,
        commands: Vec<CommandLine>,
        then: Box<Job>,
    },
    Apply(Box<RunView>),
    /// Answers can overtake each other, and a later request has a higher ticket.
    Read {
        ticket: u64,
        view: Box<RunView>,
        topic: Topic,
        version: Option<usize>,
    },
    Stock,
    Recipes(FsPath),
    SavePreset(String, Preset),
    DeletePreset(String),
    SaveAutoContinue(bool),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Topic {
    Plan,
    Findings,
    Diff,
}

/// One version of a plan, the findings or the diff.
pub(super) struct Document {
    pub(super) topic: Topic,
    /// The names of all that there are, such as `round 2`.
    pub(super) versions: Vec<String>,
    pub(super) version: usize,
    pub(super) text: Box<dyn Text>,
}

/// What the form offers.
#[derive(Debug, Clone, Default)]
pub(super) struct Stock {
    pub(super) defaults: RunOptions,
    pub(super) clis: Vec<CliName>,
    pub(super) presets: BTreeMap<String, Preset>,
    /// Why some of that could not be read.
    pub(super) problem: Option<String>,
}

#[derive(Debug, Default)]
pub(super) struct Recipes {
    pub(super) found: Vec<Found>,
    /// What is wrong with each file that cannot be used.
    pub(super) broken: Vec<String>,
}
