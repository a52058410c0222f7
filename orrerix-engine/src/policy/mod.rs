//! What an agent may do with its CLI's own tools: decided here once, for every CLI.
//!
//! An attempt becomes a set of effects, and `rules` weighs those by role and mode. For a command,
//! `shell` parses the text, `trace` follows it as a shell would, and `programs` knows what each
//! program does with its arguments. All of it works on text alone: it stops accidents, and is no
//! sandbox.

mod effect;
mod expand;
mod foreign;
mod places;
mod programs;
mod rules;
mod shell;
#[cfg(test)]
mod tests;
mod trace;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use self::effect::Effect;
use self::places::{Places, tidy};
use crate::{ApprovalMode, FsPath, Role, Span, Workspace};

const FOREIGN: &str = "use a tool that orrerix does not know";

/// What a tool call would do, as far as the rules care.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Intent {
    /// It touches no file and runs nothing: our own tools, a to-do list, a web search.
    /// Saving to the CLI's own memory, outside the workspace, counts as this too.
    Harmless,
    /// It starts one of the CLI's own subagents, whose calls are judged one by one.
    Delegate,
    /// It reads or searches these paths, which are absolute and have their links resolved.
    Read(Vec<FsPath>),
    /// It writes or removes these paths, which are absolute and have their links resolved.
    Edit(Vec<FsPath>),
    /// It runs this shell text.
    Command(String),
    /// It belongs to one of the user's own MCP servers, or the adapter does not know it.
    Foreign,
}

/// A tool call that an agent's CLI is about to run.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attempt {
    /// The tool, as the CLI names it.
    pub tool: String,
    /// What it would do.
    pub intent: Intent,
    /// A digest of the arguments that matter. An approval given late is spent on the next call
    /// that has the same tool, intent, folder and digest.
    pub digest: String,
    /// The folder that relative paths in a command start from.
    pub cwd: FsPath,
    /// The home folder in the pane's environment.
    pub home: Option<FsPath>,
    /// The temporary and cache folders that the pane's environment names.
    pub scratch: Vec<FsPath>,
    /// How long the CLI can wait for a person. The call is denied once this has passed.
    pub patience: Span,
}

/// The answer that a CLI waits for before it runs a tool.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    /// Run it.
    Allow,
    /// Do not run it, and give the model this reason.
    Deny(String),
}

/// Who makes an attempt, and where.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Standing<'a> {
    pub(crate) role: Role,
    pub(crate) mode: ApprovalMode,
    pub(crate) workspace: &'a Workspace,
    /// The run's documents, which every role may read and none may change unasked.
    pub(crate) documents: &'a Path,
    pub(crate) default_branch: Option<&'a str>,
}

/// What the rules say of an attempt.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Ruling {
    Allow,
    /// A person decides. The text completes "asks to …", such as "force-push".
    Ask(String),
    /// Nobody is asked. The text tells the model why, and what to do instead.
    Deny(String),
    /// It is denied for as long as Plan mode is on.
    Park,
}

/// Whether Plan mode lets an attempt through to be judged.
pub(crate) fn only_reads(attempt: &Attempt, standing: &Standing<'_>) -> bool {
    match &attempt.intent {
        Intent::Harmless | Intent::Read(_) => true,
        Intent::Delegate | Intent::Edit(_) => false,
        Intent::Foreign => foreign::only_reads(&attempt.tool),
        Intent::Command(_) => {
            let as_planner = Standing { role: Role::Planner, ..*standing };
            !matches!(judge(attempt, &as_planner), Ruling::Deny(_))
        }
    }
}

pub(crate) fn judge(attempt: &Attempt, standing: &Standing<'_>) -> Ruling {
    let places = Places::new(attempt, standing);
    let each = |paths: &[FsPath], effect: fn(PathBuf) -> Effect| {
        paths.iter().map(|path| effect(tidy(path))).collect()
    };
    let (effects, plainly) = match &attempt.intent {
        Intent::Harmless | Intent::Delegate => return Ruling::Allow,
        Intent::Read(paths) => (each(paths, Effect::Search), "read files"),
        // An edit that names no file is still an edit.
        Intent::Edit(paths) if paths.is_empty() => {
            (vec![Effect::Write(tidy(&attempt.cwd))], "edit files")
        }
        Intent::Edit(paths) => (each(paths, Effect::Write), "edit files"),
        Intent::Command(text) => {
            (trace::effects(text, &attempt.cwd, &places, standing), "run a command")
        }
        Intent::Foreign => match foreign::effect(&attempt.tool, standing.role, &places.workspace) {
            Effect::Run(_) if standing.role == Role::Lead && foreign::only_reads(&attempt.tool) => {
                return Ruling::Allow;
            }
            // It may well only read, and a person can tell.
            Effect::Run(_) if matches!(standing.role, Role::Planner | Role::Lead) => {
                let asks = standing.mode != ApprovalMode::Yolo;
                return if asks { Ruling::Ask(FOREIGN.to_owned()) } else { Ruling::Allow };
            }
            effect => (vec![effect], FOREIGN),
        },
    };
    rules::rule(effects, plainly, &places, standing)
}
