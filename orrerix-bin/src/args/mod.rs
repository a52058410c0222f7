//! The command line.

mod acp;
mod run;
mod workflow;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use clap::{Parser, Subcommand};
use orrerix_engine::{AgentSpec, Note, RunId};

pub(crate) use self::acp::AcpArgs;
pub(crate) use self::run::{Chat, Instructions, RunArgs, Way};
pub(crate) use self::workflow::{WorkflowCommand, WorkflowRun};
use crate::failure::Failure;

/// Has the agent CLIs you already use plan, do and review one coding task, in real terminals,
/// until it is approved or needs you.
#[derive(Debug, Parser)]
#[command(name = "orrerix", version, max_term_width = 100, after_help = AFTER_HELP)]
pub(crate) struct Args {
    /// Act as if started in DIR
    #[arg(short = 'C', value_name = "DIR", global = true, display_order = 900)]
    pub(crate) dir: Option<PathBuf>,
    /// Print one JSON document on stdout
    #[arg(long, global = true, display_order = 901)]
    pub(crate) json: bool,
    #[command(subcommand)]
    pub(crate) command: Option<Command>,
}

const AFTER_HELP: &str = "With no command, the terminal UI opens.\n\
                          New here? `orrerix demo` shows a whole run and needs no account.";

/// A run that a command only reads.
#[derive(Debug, clap::Args)]
pub(crate) struct Read {
    /// A run's id, or the start of one [default: this project's newest run]
    pub(crate) run: Option<String>,
}

/// A run that a command changes.
#[derive(Debug, clap::Args)]
pub(crate) struct Changed {
    /// A run's id, or the start of one [default: this project's only run that qualifies]
    pub(crate) run: Option<String>,
}

/// One of the workspaces of a lead's helpers.
#[derive(Debug, clap::Args)]
pub(crate) struct Branch {
    /// Of a lead's run, the work on this branch, or of this helper [default: the latest]
    #[arg(long, value_name = "NAME")]
    pub(crate) branch: Option<String>,
}

/// A run that may be left out, and then a word or a text that may not.
#[derive(Debug, clap::Args)]
pub(crate) struct Then {
    #[arg(hide = true)]
    first: Option<OsString>,
    #[arg(hide = true)]
    second: Option<OsString>,
}

impl Then {
    /// `what` names the second, for when it is missing.
    pub(crate) fn split(self, what: &str) -> Result<(Changed, OsString), Failure> {
        let is_run =
            |word: &OsString| word.to_str().is_some_and(|word| word.parse::<RunId>().is_ok());
        match (self.first, self.second) {
            (Some(run), Some(rest)) => {
                Ok((Changed { run: Some(run.to_string_lossy().into()) }, rest))
            }
            (Some(rest), None) if !is_run(&rest) => Ok((Changed { run: None }, rest)),
            _ => Err(Failure::invalid(format!("{what} is missing; give it last"))),
        }
    }
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Watch a scripted agent mend a scratch project; needs no account
    Demo,
    /// Have a task planned, done and reviewed, and follow it until it ends or needs you
    Run(Box<RunArgs>),
    /// Talk a task through with one agent, which opens its own helpers
    Chat(Box<Chat>),
    /// List the runs that have not ended, in every project
    List {
        /// Also list the runs that have ended
        #[arg(long)]
        all: bool,
    },
    /// Show where a run stands
    Status(Read),
    /// Follow a run until it ends or needs you
    Wait(Read),
    /// Print what has happened in a run
    Log {
        #[command(flatten)]
        run: Read,
        /// Go on printing until the run ends or needs you
        #[arg(long, short)]
        follow: bool,
    },
    /// Show what needs you: holds, requests and endings
    Inbox {
        /// Take the endings off the list
        #[arg(long)]
        clear: bool,
    },
    /// Open the terminal UI on a run's panes
    Attach {
        #[command(flatten)]
        run: Read,
        /// Stay on this role's or step's pane, and do not follow the turn
        #[arg(long)]
        role: Option<String>,
    },
    /// Print the text of a pane, open or closed
    Screen {
        #[command(flatten)]
        run: Read,
        /// planner, worker, reviewer, lead, setup, check, or a step's or helper's id [default: the pane that has the turn]
        #[arg(long)]
        role: Option<String>,
    },
    /// Interrupt a run's agent, stop its clocks and hold it
    Pause(Changed),
    /// Let a held run go on, with its time and tokens granted afresh
    Resume {
        #[command(flatten)]
        run: Changed,
        /// Give the turn to another CLI, which gets the task, the plan and the findings
        #[arg(long, value_name = "CLI[:MODEL]")]
        cli: Option<AgentSpec>,
    },
    /// End a run; its work stays where it is
    Stop(Changed),
    /// Tell the working agent something, and the agents of the later steps too
    #[command(override_usage = "orrerix note [RUN] <TEXT | ->")]
    Note(Then),
    /// Say something to a lead, for its next turn; it resumes a held run
    #[command(override_usage = "orrerix say [OPTIONS] [RUN] <TEXT | ->")]
    Say {
        #[command(flatten)]
        words: Then,
        /// Steer the turn that it is in, and do not wait for that to end
        #[arg(long)]
        now: bool,
    },
    /// Pass the turn on without waiting for a report
    #[command(override_usage = "orrerix hand [RUN] <worker | reviewer>")]
    Hand(Then),
    /// End the processes of one pane, or of all of a run's
    Close {
        #[command(flatten)]
        run: Changed,
        /// A pane's role or id, or a helper's id
        pane: Option<String>,
    },
    /// Say yes to a plan, a step's gate or a tool request
    Approve {
        #[command(flatten)]
        run: Changed,
        /// A request's id or a step's name; needed when several are open
        id: Option<String>,
        /// Have a lead start on its plan in a new conversation
        #[arg(long)]
        fresh: bool,
    },
    /// Say no to a plan, a step's gate or a tool request
    Reject {
        #[command(flatten)]
        run: Changed,
        /// A request's id or a step's name; needed when several are open
        id: Option<String>,
        /// The reason, for the agent
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        why: Option<Note>,
    },
    /// Change when a run's agents must ask, or turn Plan mode on
    #[command(override_usage = "orrerix mode [RUN] <plan | default | auto_review | yolo>")]
    Mode(Then),
    /// Turn Plan mode on, or off without approving a plan; `clear` also forgets the approved plan
    #[command(override_usage = "orrerix plan [RUN] <enter | exit | clear>")]
    Plan(Then),
    /// Print a run's work as a patch
    Diff {
        #[command(flatten)]
        run: Read,
        /// Only what changed in this round
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        round: Option<u32>,
        #[command(flatten)]
        branch: Branch,
    },
    /// Bring approved work into this checkout, uncommitted
    Apply {
        #[command(flatten)]
        run: Changed,
        #[command(flatten)]
        branch: Branch,
    },
    /// Put the worker's last snapshot back, after saving what it replaces
    Restore {
        #[command(flatten)]
        run: Changed,
        /// The work as it stood in this round; 0 is before any work
        #[arg(long, value_name = "N")]
        round: Option<u32>,
        /// Any snapshot that `orrerix log` names
        #[arg(long, value_name = "ID", conflicts_with = "round")]
        snapshot: Option<String>,
        #[command(flatten)]
        branch: Branch,
        /// Go ahead although the work is in your own folder
        #[arg(long)]
        force: bool,
    },
    /// Start a new run on an ended run's branch, worktree and sessions
    #[command(override_usage = "orrerix follow-up [OPTIONS] [RUN] <TASK | ->")]
    FollowUp {
        #[command(flatten)]
        words: Then,
        /// Return as soon as the run has started
        #[arg(long)]
        detach: bool,
    },
    /// Remove the worktrees and snapshots of runs whose work has been merged or applied
    Clean {
        /// Remove this run whatever has become of its work; its last snapshot is kept
        #[arg(long, value_name = "RUN")]
        force: Option<String>,
    },
    /// List, check and run saved workflows
    #[command(subcommand)]
    Workflow(WorkflowCommand),
    /// Keep instructions for the three steps under a name
    #[command(subcommand)]
    Preset(PresetCommand),
    /// Allow this repository's commands, and let the agent CLIs trust its folder
    Trust {
        /// A workflow file of the repository's that lies outside its workflow folders
        file: Option<String>,
        /// Answer both questions with yes
        #[arg(long, short)]
        yes: bool,
        /// Take back all trust in this project
        #[arg(long, conflicts_with = "yes")]
        revoke: bool,
    },
    /// Check git, the settings, the agent CLIs and this project
    Doctor,
    /// Print the JSON Schema of a file, an output or the protocol
    Schema {
        /// The format
        name: SchemaName,
    },
    /// Print the completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
    /// Print the manual page, or write the pages of all commands into a folder
    Man {
        /// The folder, such as ~/.local/share/man/man1
        folder: Option<PathBuf>,
    },
    /// Let an editor talk to a lead, over the Agent Client Protocol on stdin and stdout
    Acp(Box<AcpArgs>),
    /// Start, inspect or stop the background process that owns the runs
    #[command(subcommand)]
    Daemon(DaemonCommand),
    /// For an agent in a pane: end your turn
    #[command(
        override_usage = "orrerix report <done | blocked | approved | request-changes> [SUMMARY | -] [--pull-request URL]"
    )]
    Report(Words),
    /// For an agent in a pane: call one of your tools with JSON arguments
    #[command(override_usage = "orrerix tool <NAME> [JSON | -]")]
    Tool(Words),
    #[command(hide = true)]
    ScriptedAgent,
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub(crate) enum SchemaName {
    /// A workflow file
    Workflow,
    /// Your config.toml
    Settings,
    /// A project's .orrerix/config.toml
    Project,
    /// The run object that --json prints
    Run,
    /// A line of `log --json`
    Entry,
    /// An item of the needs-you list, as `inbox --json` and notify.command get it
    Notice,
    /// The messages on the daemon's socket
    Protocol,
    /// The tools of each role
    Tools,
}

#[derive(Debug, Subcommand)]
pub(crate) enum PresetCommand {
    /// Show the presets
    List,
    /// Save a preset, replacing any of that name
    Save {
        /// Its name
        name: String,
        #[command(flatten)]
        instructions: Instructions,
    },
    /// Remove a preset
    Delete {
        /// Its name
        name: String,
    },
}

#[derive(Debug, Subcommand)]
pub(crate) enum DaemonCommand {
    /// Start the daemon; any command that needs it does so
    Start,
    /// Say whether it runs, without starting it
    Status,
    /// Stop it and its agents; working runs are held until you resume them
    Stop,
    #[command(hide = true)]
    Serve {
        #[arg(long)]
        detach: bool,
    },
}

/// Arguments that the pane library reads itself.
#[derive(Debug, clap::Args)]
pub(crate) struct Words {
    #[arg(allow_hyphen_values = true, trailing_var_arg = true, hide = true)]
    words: Vec<OsString>,
}

impl Words {
    pub(crate) fn answer(mut self, command: &str) -> ExitCode {
        self.words.insert(0, command.into());
        orrerix_pty::answer(&self.words)
    }
}

/// Reads one of an enum's words, which help and completion then list.
fn one_of<T>(all: &'static [T], word: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: std::str::FromStr<Err = orrerix_engine::Invalid> + Copy + Send + Sync,
{
    PossibleValuesParser::new(all.iter().map(|value| word(*value))).try_map(|word| word.parse())
}

/// Reads the process's arguments, and exits if they are wrong or ask for help.
pub(crate) fn parse() -> Args {
    let words: Vec<_> = std::env::args_os().collect();
    Args::try_parse_from(&words).unwrap_or_else(|error| {
        let unknown = error.kind() == ErrorKind::UnknownArgument;
        with_prose_last(&words).filter(|_| unknown).unwrap_or_else(|| error.exit())
    })
}

/// A task such as `- mend the list` starts like an option, but no option has a space in its name.
fn with_prose_last(words: &[OsString]) -> Option<Args> {
    let is_prose = |word: &OsString| {
        let name = word.as_encoded_bytes().split(|byte| *byte == b'=').next().unwrap_or_default();
        name.starts_with(b"-") && name.iter().any(u8::is_ascii_whitespace)
    };
    (0..words.len()).filter(|at| is_prose(&words[*at])).find_map(|at| {
        let mut words = words.to_vec();
        let prose = words.remove(at);
        Args::try_parse_from(words.into_iter().chain(["--".into(), prose])).ok()
    })
}
