//! The structure of shell text, by tree-sitter.
//!
//! The parser is given a copy in which all that it is known to misread has been painted over with
//! something plain of the same length. Positions in the tree are thus positions in the real text.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::ops::{ControlFlow, Range};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

use super::{Fuel, Unreadable};

/// What the parser's 100 operations between two progress reports are worth.
const FUEL_PER_REPORT: usize = 400;

/// How many bytes the parser is given at a time.
const PIECE: usize = 1_024;

/// The kinds of node that end at the end of a line.
const ONE_LINE: [&str; 6] = [
    "command",
    "declaration_command",
    "file_redirect",
    "redirected_statement",
    "unset_command",
    "variable_assignments",
];

pub(super) struct Outline {
    tree: Tree,
    /// In the tree, each is a redirect from a file. The key is the position of its `<`.
    pub(super) here_documents: BTreeMap<usize, HereDocument>,
}

pub(super) struct HereDocument {
    pub(super) body: Range<usize>,
    /// Whether its delimiter has no quotes, so that `$` and backquotes work in it.
    pub(super) expands: bool,
    /// Where its closing delimiter ends.
    end: usize,
}

impl Outline {
    pub(super) fn of(text: &str, fuel: &mut Fuel) -> Result<Self, Unreadable> {
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).map_err(|_| Unreadable)?;
        let mut copy = plain_copy(text.as_bytes());
        let mut here_documents = BTreeMap::<usize, HereDocument>::new();
        loop {
            let tree = parse(&mut parser, &copy, fuel)?;
            let delimiter = nodes(&tree).find(|node| node.kind() == "heredoc_start");
            if let Some(delimiter) = delimiter {
                let before = text.get(..delimiter.start_byte());
                let at = before.and_then(|before| before.rfind("<<")).ok_or(Unreadable)?;
                let taken = here_documents.values().next_back().map_or(0, |last| last.end + 1);
                let document = cut_here_document(text, &mut copy, at, taken).ok_or(Unreadable)?;
                here_documents.insert(at, document);
            } else if !end_joined_lines(&tree, &mut copy) {
                let sound = !tree.root_node().has_error();
                return sound.then_some(Self { tree, here_documents }).ok_or(Unreadable);
            }
        }
    }

    pub(super) fn root(&self) -> Node<'_> {
        self.tree.root_node()
    }

    /// The substitution whose opening bracket is at this position.
    pub(super) fn substitution(&self, bracket: usize) -> Option<Node<'_>> {
        let token = self.root().descendant_for_byte_range(bracket, bracket + 1)?;
        token.parent().filter(|_| matches!(token.kind(), "$(" | "<(" | ">("))
    }
}

fn parse(parser: &mut Parser, text: &[u8], fuel: &mut Fuel) -> Result<Tree, Unreadable> {
    fuel.burn(FUEL_PER_REPORT)?;
    let fuel = RefCell::new(fuel);
    let afford = |units| fuel.borrow_mut().burn(units).is_ok();
    let mut report = |_: &ParseState| {
        if afford(FUEL_PER_REPORT) { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    };
    // One operation may scan all of the text, so each piece is paid for whenever it is read.
    let read = &mut |at, _| {
        let piece = text.get(at..).and_then(|rest| rest.chunks(PIECE).next());
        piece.filter(|piece| afford(piece.len())).unwrap_or_default()
    };
    let options = ParseOptions::new().progress_callback(&mut report);
    parser.parse_with_options(read, None, Some(options)).filter(|_| afford(0)).ok_or(Unreadable)
}

/// Every node, in the order of the text.
fn nodes(tree: &Tree) -> impl Iterator<Item = Node<'_>> {
    let mut cursor = tree.walk();
    std::iter::successors(Some(cursor.node()), move |_| {
        if !cursor.goto_first_child() {
            while !cursor.goto_next_sibling() {
                cursor.goto_parent().then_some(())?;
            }
        }
        Some(cursor.node())
    })
}

/// Paints over characters that have no bearing on the structure.
fn plain_copy(text: &[u8]) -> Vec<u8> {
    let paint = |(at, &byte): (usize, &u8)| {
        let (before, after) = (&text[..at], &text[at + 1..]);
        let misread = match byte {
            // The grammar ends a word too early in `$a/$b.c`, and takes `$` before a space amiss.
            b'$' => !matches!(after, [b'(' | b'{' | b'\'', ..]) && !before.ends_with(b"{"),
            // It joins a line that starts with a backslash to the line before.
            b'\\' => before.ends_with(b"\n") && after.first().is_some_and(u8::is_ascii_alphabetic),
            // It has rules of its own for `[`, which is a program like any other.
            b'[' | b']' => {
                let pair = [byte, byte];
                let start = if before.ends_with(&[byte]) { at - 1 } else { at };
                let beside = if byte == b'[' { start + 2 } else { start.wrapping_sub(1) };
                !text[start..].starts_with(&pair)
                    || !text.get(beside).is_some_and(u8::is_ascii_whitespace)
            }
            // These are what is left of `$#` and `[@]` once their neighbours are painted.
            b'@' | b'*' if before.ends_with(b"[") => true,
            b'@' | b'*' | b'#' | b'?' | b'!' => before.ends_with(b"$"),
            // It drops a lone `-` before a redirect.
            b'-' => matches!(after, [b' ', b'<', ..] | [b' ', b'0'..=b'9', b'>', ..]),
            // Its scanner hands characters to C's `isdigit`, which is defined only for bytes.
            _ => !byte.is_ascii(),
        };
        if misread { b'_' } else { byte }
    };
    text.iter().enumerate().map(paint).collect()
}

/// Turns the here-document whose `<<` is at `at` into a redirect from a file, and blanks its body,
/// which starts no earlier than `taken`. The grammar ends one at any line that starts like its
/// delimiter, and allows little else on the line of the `<<`.
fn cut_here_document(text: &str, copy: &mut [u8], at: usize, taken: usize) -> Option<HereDocument> {
    let strips_tabs = text[at..].starts_with("<<-");
    let rest = text[at + 2 + usize::from(strips_tabs)..].trim_start_matches([' ', '\t']);
    let mut quote = None;
    let length = rest.find(|c| {
        if quote == Some(c) {
            quote = None;
        } else if quote.is_none() && matches!(c, '\'' | '"') {
            quote = Some(c);
        }
        quote.is_none() && " \t\n;|&<>()".contains(c)
    })?;
    let word = text.len() - rest.len()..text.len() - rest.len() + length;
    let delimiter = rest[..length].replace(['\'', '"', '\\'], "");

    let mut line_ends = text[word.end..].match_indices('\n').map(|(end, _)| word.end + end);
    let start = taken.max(line_ends.find(|end| !text[..*end].ends_with('\\'))? + 1);
    let mut line_start = start;
    for line in text.get(start..)?.split('\n') {
        let unindented = if strips_tabs { line.trim_start_matches('\t') } else { line };
        let after = unindented.strip_prefix(&delimiter);
        // In a substitution, the closing bracket may follow at once.
        if let Some(after) = after.filter(|after| after.is_empty() || after.starts_with(')')) {
            let end = line_start + line.len() - after.len();
            copy[at + 1..word.start].fill(b' ');
            copy[word].fill(b'_');
            copy[start..end].fill(b' ');
            let expands = delimiter.len() == length;
            return Some(HereDocument { body: start..line_start, expands, end });
        }
        line_start += line.len() + 1;
    }
    None
}

/// After a long pipeline, the grammar may take the next line for more arguments. This puts a `;`
/// wherever it has done so, and says whether it had to.
fn end_joined_lines(tree: &Tree, copy: &mut [u8]) -> bool {
    let mut found = false;
    for node in nodes(tree).filter(|node| ONE_LINE.contains(&node.kind())) {
        let mut cursor = node.walk();
        let children: Vec<_> = node.children(&mut cursor).filter(|n| !n.is_extra()).collect();
        for pair in children.windows(2) {
            let (end, next) = (pair[0].end_byte(), pair[1].start_byte());
            let breaks = |at: usize| copy.get(at) == Some(&b'\n') && !copy[..at].ends_with(b"\\");
            if (end..=next).any(breaks) {
                copy[end] = b';';
                found = true;
            }
        }
    }
    found
}
