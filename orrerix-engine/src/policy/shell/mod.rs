//! Shell text as a small syntax tree, which keeps only what decides a command's effects.
//!
//! tree-sitter finds the structure: it does not recurse, and can be stopped. Its grammar was made
//! for editors and misreads some everyday commands, so `outline` steers it round those, and `word`
//! reads each simple command again and fails where the two disagree.

mod outline;
mod steps;
mod word;

use std::rc::Rc;

/// The most bytes in a command.
pub(super) const MAX_LENGTH: usize = 256 << 10;

/// How deeply blocks, substitutions and inner shells may nest.
pub(super) const MAX_DEPTH: usize = 24;

/// The text is not shell that we understand, or is past a limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Unreadable;

/// The work that one command may still cause, in units of about a byte parsed. It stands in for a
/// time limit, which would make a verdict depend on the machine's load.
#[derive(Debug)]
pub(super) struct Fuel(usize);

impl Fuel {
    pub(super) const fn full() -> Self {
        Self(16 * MAX_LENGTH)
    }

    pub(super) fn burn(&mut self, units: usize) -> Result<(), Unreadable> {
        self.0 = self.0.saturating_sub(units);
        if self.0 == 0 { Err(Unreadable) } else { Ok(()) }
    }
}

/// Commands in the order in which they are written, whichever of `;`, `&`, `&&` and `||` join them.
pub(super) type Script = Vec<Step>;

#[derive(Debug)]
pub(super) struct Step {
    pub(super) form: Form,
    pub(super) redirects: Vec<Redirect>,
    /// Whether its output is the next step's input.
    pub(super) piped: bool,
}

#[derive(Debug)]
pub(super) enum Form {
    /// Assignments, a program and its arguments.
    Simple(Vec<Word>),
    /// Something that runs only the substitutions in it, such as `[[ ]]`.
    Expression(Word),
    Group(Script),
    Subshell(Script),
    /// Commands that may or may not run.
    Branch(Script),
    For {
        name: String,
        values: Vec<Word>,
        body: Script,
    },
    Function {
        name: String,
        body: Rc<Script>,
    },
}

#[derive(Debug)]
pub(super) enum Redirect {
    /// Input from a file.
    From(Word),
    /// Input from a here-document or a here-string.
    Text(Word),
    /// Standard output to a file.
    Output(Word),
    /// Another descriptor to a file.
    Other(Word),
}

#[derive(Debug, Default)]
pub(super) struct Word {
    /// The variable, if the word starts like an assignment. `parts` is then what follows the `=`.
    pub(super) assigns: Option<String>,
    pub(super) parts: Vec<Part>,
    /// Whether it has a `{` outside quotes.
    pub(super) braces: bool,
}

#[derive(Debug)]
pub(super) enum Part {
    Text(String),
    /// What stands between double quotes, and so is not split into words.
    Quoted(Vec<Part>),
    /// `$name`, `${name:-fallback}`, or `~` for `$HOME`.
    Variable {
        name: String,
        fallback: Option<Vec<Part>>,
    },
    /// `$( )` or backquotes.
    Output(Script),
    /// `<( )` or `>( )`.
    Pipe(Script),
    /// A value that is not worked out, such as arithmetic. Substitutions in it still run.
    Opaque(Vec<Part>),
}

/// Parses text that is nested `depth` deep already.
pub(super) fn parse(text: &str, depth: usize, fuel: &mut Fuel) -> Result<Script, Unreadable> {
    if text.len() > MAX_LENGTH || depth > MAX_DEPTH || text.contains('\0') {
        return Err(Unreadable);
    }
    let outline = outline::Outline::of(text, fuel)?;
    steps::Source { text, outline: &outline, fuel }.script([outline.root()], depth)
}
