//! Every key binding. Dispatch, the hints, the run menu and `?` all read this one table.

use crossterm::event::KeyCode::{
    self, BackTab, Down, End, Enter, Esc, F, Home, Left, PageDown, PageUp, Right, Tab, Up,
};
use crossterm::event::KeyModifiers;

use super::{Key, Motion};

/// Where a binding applies. Several scopes are active at a time.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Scope {
    Question,
    Menu,
    Prompt,
    CommandLine,
    Popup,
    Form,
    Scrollback,
    List,
    Document,
    Moving,
    Tabs,
    Panes,
    Control,
    Run,
    Everywhere,
    Signs,
}

impl Scope {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Question => "In a question",
            Self::Menu => "In a menu",
            Self::Prompt => "In a text box",
            Self::CommandLine => "On the command line",
            Self::Popup => "In a pop-up",
            Self::Form => "In the form",
            Self::Scrollback => "In a pane's scrollback",
            Self::List => "In a list",
            Self::Document => "In the plan, the findings and the diff",
            Self::Moving => "Moving through a list or a text",
            Self::Tabs => "Between tabs",
            Self::Panes => "Panes",
            Self::Control => "Controlling the run",
            Self::Run => "Looking at the run",
            Self::Everywhere => "Everywhere; in the form, after the prefix",
            Self::Signs => "Everywhere but in a text field",
        }
    }
}

/// What can be done to a run.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RunAction {
    Answer,
    Resume,
    ResumeWith,
    HandToReviewer,
    HandToWorker,
    Note,
    Pause,
    Permissions,
    Restore,
    Apply,
    FollowUp,
    Retry,
    Reopen,
    Dismiss,
    ClosePane,
    Stop,
}

/// What a key does. Those up to `Complete` mean what the page or pop-up on top makes of them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Action {
    Move(Motion),
    /// To the next or previous field, choice, pane or tab.
    Step(isize),
    Enter,
    Back,
    Yes,
    No,
    NewLine,
    Complete,
    Create,
    /// To the next or previous value of a field.
    Change(isize),
    Mark,
    Copy,
    Details,
    /// To the next or previous file or heading.
    Skip(isize),
    Round(isize),
    Workspace,
    Reload,
    /// To a tab, by its place.
    Tab(usize),
    Zoom,
    Scrollback,
    FollowTurn,
    Run(RunAction),
    Menu,
    Task,
    Plan,
    Findings,
    Diff,
    Log,
    Board,
    Form,
    Runs,
    Inbox,
    /// Opens the command line with this typed.
    Command(&'static str),
    Help,
    Quit,
}

pub(crate) struct Binding {
    pub(crate) scope: Scope,
    /// The first is the one that hints and menus show.
    pub(crate) keys: &'static [Key],
    pub(crate) action: Action,
    /// Its word on the bottom line, if it gets one. Earlier rows of the table come first there.
    pub(crate) hint: &'static str,
    pub(crate) about: &'static str,
}

const fn key(code: KeyCode) -> Key {
    Key { code, with: KeyModifiers::NONE }
}

const fn ch(key: char) -> Key {
    Key { code: KeyCode::Char(key), with: KeyModifiers::NONE }
}

const fn ctrl(key: char) -> Key {
    Key { code: KeyCode::Char(key), with: KeyModifiers::CONTROL }
}

const SHIFT_ENTER: Key = Key { code: Enter, with: KeyModifiers::SHIFT };
const ALT_ENTER: Key = Key { code: Enter, with: KeyModifiers::ALT };
const CTRL_ENTER: Key = Key { code: Enter, with: KeyModifiers::CONTROL };

macro_rules! bindings {
    ($($scope:ident { $([$($key:expr),+] $action:expr, $hint:literal, $about:literal;)+ })+) => {{
        use {Action as A, Motion as M, RunAction as R};
        &[$($(Binding {
            scope: Scope::$scope,
            keys: &[$($key),+],
            action: $action,
            hint: $hint,
            about: $about,
        },)+)+]
    }};
}

pub(crate) const BINDINGS: &[Binding] = bindings! {
    Question {
        [key(Enter)] A::Enter, "confirm", "Take the marked choice";
        [key(Tab), key(Right)] A::Step(1), "choose", "Mark the next choice";
        [key(BackTab), key(Left)] A::Step(-1), "", "Mark the previous choice";
        [ch('y')] A::Yes, "yes", "Say yes";
        [ch('n')] A::No, "no", "Say no";
        [key(Esc), ctrl('c')] A::Back, "cancel", "Change nothing";
    }
    Menu {
        [key(Enter)] A::Enter, "do it", "Take the marked entry";
        [key(Esc), ch('q'), ctrl('c')] A::Back, "close", "Close the menu";
    }
    Prompt {
        [key(Enter)] A::Enter, "send", "Send the text";
        [ctrl('j'), SHIFT_ENTER, ALT_ENTER] A::NewLine, "new line", "Add a line";
        [key(Esc), ctrl('c')] A::Back, "cancel", "Send nothing";
    }
    CommandLine {
        [key(Enter)] A::Enter, "run", "Run the command; other words go to the agent";
        [key(Tab)] A::Complete, "complete", "Take the marked completion";
        [key(Down), ctrl('n')] A::Step(1), "next", "Mark the next completion";
        [key(Up), key(BackTab), ctrl('p')] A::Step(-1), "", "Mark the previous completion";
        [key(Esc), ctrl('c')] A::Back, "cancel", "Close the command line";
    }
    Popup {
        [key(Esc), ch('q'), key(Enter), ch(' '), ch('?'), ctrl('c')] A::Back, "close", "Close it";
        [ch('y')] A::Copy, "copy", "Copy its text";
    }
    Form {
        [key(Enter)] A::Enter, "create", "Create the run, press a button, or add a line to a box";
        [ctrl('s'), CTRL_ENTER, ALT_ENTER] A::Create, "create", "Create the run, from any field";
        [key(Right), ch(' ')] A::Change(1), "change", "The next value";
        [key(Left)] A::Change(-1), "", "The previous value";
        [key(Tab)] A::Step(1), "next field", "The next field";
        [key(BackTab)] A::Step(-1), "", "The previous field";
        [key(Down)] A::Move(M::Rows(1)), "", "The next row";
        [key(Up)] A::Move(M::Rows(-1)), "", "The previous row";
        [key(Esc)] A::Back, "back", "To the run, or the list of runs; the form keeps its text";
        [key(F(1))] A::Help, "", "Show the keys, from a text field too";
        [ctrl('c')] A::Quit, "", "Quit, from a text field too";
    }
    Scrollback {
        [ch('v'), ch(' ')] A::Mark, "select", "Start or drop a selection";
        [ch('y'), key(Enter)] A::Copy, "copy", "Copy the selection, or else the line";
        [key(Esc), ch('q'), ctrl('c')] A::Back, "back to the pane", "Back to the live pane";
    }
    List {
        [key(Enter)] A::Enter, "open", "Open the run or pane, answer the item, or run the recipe";
        [ch(' ')] A::Details, "details", "Show all of it: a step's answer, a task's linked work";
    }
    Control {
        [ch('a')] A::Run(R::Answer), "answer", "Answer…";
        [ch('r')] A::Run(R::Resume), "resume", "Resume the run";
        [ch('C')] A::Run(R::ResumeWith), "", "Resume on another CLI…";
        [ch('R')] A::Run(R::HandToReviewer), "", "Hand to the reviewer now";
        [ch('W')] A::Run(R::HandToWorker), "", "Send back to the worker now";
        [ch('N')] A::Run(R::Note), "", "Add a note to the run…";
        [ch('P')] A::Run(R::Pause), "", "Pause the run";
        [ch('M')] A::Run(R::Permissions), "", "Change the permissions…";
        [ch('U')] A::Run(R::Restore), "", "Put the work back…";
        [ch('A')] A::Run(R::Apply), "apply", "Apply the work to your checkout…";
        [ch('F')] A::Run(R::FollowUp), "follow up", "Follow up…";
        [ch('T')] A::Run(R::Retry), "retry", "Retry the unfinished steps";
        [ch('O')] A::Run(R::Reopen), "reopen", "Reopen the conversation";
        [ch('x')] A::Run(R::ClosePane), "", "Close this pane…";
        [ch('X')] A::Run(R::Stop), "", "Stop the run…";
    }
    Document {
        [ch(']'), key(Right)] A::Round(1), "round", "The next round";
        [ch('['), key(Left)] A::Round(-1), "", "The previous round";
        [ch('}'), ch('n')] A::Skip(1), "skip", "The next file or heading";
        [ch('{')] A::Skip(-1), "", "The previous file or heading";
        [ch('b')] A::Workspace, "branch", "The next helper's branch";
        [ch('y')] A::Copy, "", "Copy the text";
        [ctrl('r')] A::Reload, "", "Read it again";
    }
    Moving {
        [key(Down), ch('j')] A::Move(M::Rows(1)), "", "Down";
        [key(Up), ch('k')] A::Move(M::Rows(-1)), "", "Up";
        [key(PageDown), ctrl('d'), ctrl('f')] A::Move(M::Pages(1)), "", "A page down";
        [key(PageUp), ctrl('u'), ctrl('b')] A::Move(M::Pages(-1)), "", "A page up";
        [key(Home), ch('g')] A::Move(M::Start), "", "To the start";
        [key(End), ch('G')] A::Move(M::End), "", "To the end";
    }
    Tabs {
        [key(Tab)] A::Step(1), "next tab", "The next tab";
        [key(BackTab)] A::Step(-1), "", "The previous tab";
        [ch('1')] A::Tab(0), "", "The first tab";
        [ch('2')] A::Tab(1), "", "The second tab";
        [ch('3')] A::Tab(2), "", "The third tab";
        [ch('4')] A::Tab(3), "", "The fourth tab";
        [key(Esc)] A::Back, "back", "Back";
    }
    Run {
        [ch('m')] A::Menu, "menu", "The run menu: what can be done to it now";
        [ch('d')] A::Diff, "diff", "The diff";
    }
    Panes {
        [key(Tab), ch('o'), key(Right), key(Down)] A::Step(1), "pane", "The next pane";
        [key(BackTab), key(Left), key(Up)] A::Step(-1), "", "The previous pane";
        [ch('.')] A::FollowTurn, "follow", "Follow the turn from pane to pane again";
        [ch('z')] A::Zoom, "zoom", "Give this pane all the room, or give it back";
        [ch('['), key(PageUp)] A::Scrollback, "", "Scroll back and copy";
    }
    Control {
        [ch('D')] A::Run(R::Dismiss), "dismiss", "Take it off the needs-you list";
    }
    Run {
        [ch('t')] A::Task, "task", "The task, and why the run is held";
    }
    Signs {
        [ch('/')] A::Command("/"), "command", "The command line";
    }
    Run {
        [ch('p')] A::Plan, "", "The plan";
        [ch('f')] A::Findings, "", "The reviewer's findings";
        [ch('l')] A::Log, "", "The log";
        [ch('w')] A::Board, "workflows", "Overview, tasks, runs and agents, recipes";
    }
    Everywhere {
        [ch('s')] A::Runs, "runs", "The runs of all repositories";
        [ch('i')] A::Inbox, "needs you", "The needs-you list";
        [ch('c')] A::Form, "new task", "A new quick task";
        [ch('q'), ctrl('c')] A::Quit, "", "Quit; runs can go on without you";
    }
    Signs {
        [ch('%')] A::Command("%"), "", "Run a recipe";
        [ch(':')] A::Command(""), "", "Say something to the agent, such as `continue`";
        [ch('?')] A::Help, "", "Show the keys";
    }
};
