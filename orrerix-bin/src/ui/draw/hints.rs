//! The bottom line: the keys that apply now, as many as fit.

use ratatui::layout::Rect;
use ratatui::text::{Line, Span};

use super::{Canvas, cells};
use crate::ui::app::{App, Page, Tab, Target};
use crate::ui::keys::{Action, Binding, RunAction};
use crate::ui::text::span;
use crate::ui::theme::{DIM, HEADING, MARKED, PLAIN, WAITING};

fn hint(binding: &Binding, words: &str) -> Line<'static> {
    let key = binding.keys.first().map(ToString::to_string).unwrap_or_default();
    let urgent = matches!(binding.action, Action::Run(RunAction::Answer));
    let (key_style, style) = if urgent { (WAITING.bold(), WAITING) } else { (HEADING, PLAIN) };
    vec![span(format!(" {key}"), key_style), span(format!(" {words} "), style)].into()
}

fn leads_here(app: &App, action: Action) -> bool {
    let Page::Browser(browser) = &app.page else { return false };
    match action {
        Action::Board => browser.tab.row().contains(&Tab::Overview),
        Action::Diff => browser.tab == Tab::Diff,
        Action::Runs => browser.tab == Tab::Runs,
        Action::Inbox => browser.tab == Tab::Inbox,
        _ => false,
    }
}

pub(super) fn draw(app: &App, mut row: Rect, canvas: &mut Canvas) {
    if app.prefixed || app.needs_prefix() {
        let key: Span<'_> =
            span(format!(" {} ", app.prefix), if app.prefixed { MARKED.bold() } else { HEADING });
        canvas.left(vec![key, span(if app.prefixed { "    " } else { "then" }, DIM)], &mut row);
    }
    for (action, words) in [(Action::Help, "keys"), (Action::Quit, "quit")] {
        if let Some(binding) = app.bindings().filter(|it| it.action == action).last() {
            let taken = canvas.right(hint(binding, words), &mut row);
            canvas.hit(taken, Target::Action(action));
        }
    }
    // A menu shows the keys of its entries itself.
    let is_hint = |binding: &&Binding| {
        !binding.hint.is_empty()
            && !leads_here(app, binding.action)
            && (app.overlay.is_none() || binding.scope == app.scopes()[0])
    };
    let mut said = Vec::new();
    for binding in app.bindings().filter(is_hint) {
        let words = app.hint_for(binding);
        let line = hint(binding, words);
        if !said.contains(&words) && cells(line.width()) <= row.width {
            said.push(words);
            let taken = canvas.left(line, &mut row);
            canvas.hit(taken, Target::Action(binding.action));
        }
    }
}
