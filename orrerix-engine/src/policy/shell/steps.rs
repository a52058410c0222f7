//! From tree-sitter's nodes to steps.

use std::ops::Range;
use std::rc::Rc;

use tree_sitter::Node;

use super::outline::Outline;
use super::word::Reader;
use super::{Form, Fuel, MAX_DEPTH, Part, Redirect, Script, Step, Unreadable, Word};

/// Some shell text with its outline.
pub(super) struct Source<'a> {
    pub(super) text: &'a str,
    pub(super) outline: &'a Outline,
    pub(super) fuel: &'a mut Fuel,
}

impl<'a> Source<'a> {
    /// Lists and pipelines nest as deeply as they are long, and not as the shell groups them. They
    /// are flattened, so a redirect or a `|` belongs to the step before it.
    pub(super) fn script(
        &mut self,
        nodes: impl IntoIterator<Item = Node<'a>>,
        depth: usize,
    ) -> Result<Script, Unreadable> {
        if depth > MAX_DEPTH {
            return Err(Unreadable);
        }
        let mut script = Script::new();
        let mut pending: Vec<_> = nodes.into_iter().collect();
        pending.reverse();
        while let Some(node) = pending.pop() {
            match node.kind() {
                "program"
                | "list"
                | "pipeline"
                | "negated_command"
                | "do_group"
                | "redirected_statement" => {
                    let children = children(node);
                    if children.first().copied().is_some_and(is_redirect) {
                        script.push(step(Form::Simple(Vec::new())));
                    }
                    pending.extend(children.into_iter().rev());
                }
                "|" | "|&" => script.last_mut().ok_or(Unreadable)?.piped = true,
                _ if node.is_extra() || !node.is_named() => {}
                _ if is_redirect(node) => {
                    // `$(<file)` has no command.
                    let mut last = script.pop().unwrap_or_else(|| step(Form::Simple(Vec::new())));
                    self.redirect(node, &mut last, depth)?;
                    script.push(last);
                }
                "command" => script.push(self.command(node, depth)?),
                _ => script.push(step(self.form(node, depth)?)),
            }
        }
        Ok(script)
    }

    fn form(&mut self, node: Node<'a>, depth: usize) -> Result<Form, Unreadable> {
        let field = |name| node.child_by_field_name(name).ok_or(Unreadable);
        let text = self.text;
        let text_of = |node: Node<'_>| text.get(node.byte_range()).ok_or(Unreadable);
        let inner = depth + 1;
        Ok(match node.kind() {
            "variable_assignment"
            | "variable_assignments"
            | "declaration_command"
            | "unset_command" => Form::Simple(self.reader(node.byte_range(), depth)?.words()?),
            "test_command" => self.expression(node.byte_range(), depth)?,
            "compound_statement" if text_of(node)?.starts_with("((") => {
                self.expression(node.byte_range(), depth)?
            }
            "compound_statement" => Form::Group(self.script(children(node), inner)?),
            "subshell" => Form::Subshell(self.script(children(node), inner)?),
            "if_statement" | "elif_clause" | "else_clause" | "while_statement" => {
                Form::Branch(self.script(children(node), inner)?)
            }
            "case_statement" | "case_item" | "c_style_for_statement" => {
                let mut body = children(node);
                let last = |node: &Node<'_>| matches!(node.kind(), "in" | ")" | "))");
                let head: Vec<_> =
                    body.drain(..=body.iter().position(last).ok_or(Unreadable)?).collect();
                let mut script = vec![step(self.expression(span(&head), depth)?)];
                script.extend(self.script(body, inner)?);
                Form::Branch(script)
            }
            "for_statement" => {
                let values: Vec<_> =
                    node.children_by_field_name("value", &mut node.walk()).collect();
                Form::For {
                    name: text_of(field("variable")?)?.to_owned(),
                    values: self.reader(span(&values), depth)?.words()?,
                    body: self.script([field("body")?], inner)?,
                }
            }
            "function_definition" => {
                let name = field("name")?;
                let body = children(node).into_iter().filter(|child| *child != name);
                let body = Rc::new(self.script(body, inner)?);
                Form::Function { name: text_of(name)?.to_owned(), body }
            }
            _ => return Err(Unreadable),
        })
    }

    fn command(&mut self, node: Node<'a>, depth: usize) -> Result<Step, Unreadable> {
        let children = children(node);
        // The grammar does not know `time` as a keyword, and takes what follows for arguments.
        if let [name, subshell] = children[..]
            && self.text.get(name.byte_range()) == Some("time")
            && subshell.kind() == "subshell"
        {
            return self.form(subshell, depth).map(step);
        }
        let mut step = step(Form::Simple(Vec::new()));
        for run in children.chunk_by(|a, b| !is_redirect(*a) && !is_redirect(*b)) {
            if is_redirect(run[0]) {
                self.redirect(run[0], &mut step, depth)?;
            } else {
                add_words(&mut step, self.reader(span(run), depth)?.words()?)?;
            }
        }
        Ok(step)
    }

    fn redirect(&mut self, node: Node<'a>, to: &mut Step, depth: usize) -> Result<(), Unreadable> {
        let operator = children(node).into_iter().find(|child| !child.is_named());
        let operator = operator.ok_or(Unreadable)?;
        let rest = operator.end_byte()..node.end_byte();
        if let Some(document) = self.outline.here_documents.get(&operator.start_byte()) {
            let body = self.text.get(document.body.clone()).ok_or(Unreadable)?;
            let parts = if document.expands {
                self.reader(document.body.clone(), depth)?.document()?
            } else {
                vec![Part::Text(body.to_owned())]
            };
            to.redirects.push(Redirect::Text(Word { parts, ..Word::default() }));
            let arguments = children(node).into_iter().skip_while(|child| *child != operator);
            let arguments: Vec<_> = arguments.skip(2).collect();
            return add_words(to, self.reader(span(&arguments), depth)?.words()?);
        }
        let mut words = self.reader(rest, depth)?.words()?.into_iter();
        if !operator.kind().ends_with("&-") {
            let target = words.next().ok_or(Unreadable)?;
            let is_descriptor =
                matches!(&target.parts[..], [Part::Text(text)] if text.parse::<u8>().is_ok());
            let descriptor = self.text.get(node.start_byte()..operator.start_byte());
            to.redirects.extend(match operator.kind() {
                "<&" | ">&" if is_descriptor => None,
                "<" | "<&" => Some(Redirect::From(target)),
                "<<<" => Some(Redirect::Text(target)),
                _ if matches!(descriptor, Some("" | "1")) => Some(Redirect::Output(target)),
                _ => Some(Redirect::Other(target)),
            });
        }
        // The words after the target are the command's.
        add_words(to, words.collect())
    }

    fn expression(&mut self, range: Range<usize>, depth: usize) -> Result<Form, Unreadable> {
        let parts = self.reader(range, depth)?.expression()?;
        Ok(Form::Expression(Word { parts, ..Word::default() }))
    }

    fn reader(&mut self, range: Range<usize>, depth: usize) -> Result<Reader<'_, 'a>, Unreadable> {
        let rest = self.text.get(range.clone()).ok_or(Unreadable)?;
        Ok(Reader { source: self, rest, end: range.end, depth })
    }
}

pub(super) fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn step(form: Form) -> Step {
    Step { form, redirects: Vec::new(), piped: false }
}

fn add_words(step: &mut Step, more: Vec<Word>) -> Result<(), Unreadable> {
    match &mut step.form {
        Form::Simple(words) => words.extend(more),
        _ if more.is_empty() => {}
        _ => return Err(Unreadable),
    }
    Ok(())
}

fn is_redirect(node: Node<'_>) -> bool {
    matches!(node.kind(), "file_redirect" | "herestring_redirect")
}

fn span(nodes: &[Node<'_>]) -> Range<usize> {
    nodes
        .first()
        .zip(nodes.last())
        .map_or(0..0, |(first, last)| first.start_byte()..last.end_byte())
}
