//! The list of all keys.

use super::App;
use super::keyboard::PANE_SCOPES;
use crate::ui::keys::{BINDINGS, Binding, Scope};
use crate::ui::text::{Para, column, span};
use crate::ui::theme::{DIM, PLAIN, STRONG};

/// The width of the keys in the help.
const KEYS: usize = 19;

impl App {
    /// Every binding: first those of this page, dimmed where they would do nothing now, and then
    /// those that lead to the other pages.
    pub(super) fn help(&self) -> Vec<Para> {
        let (active, prefix) = (self.scopes(), self.prefix);
        let mut scopes = active.to_vec();
        let all = BINDINGS.iter().map(|binding| binding.scope);
        for scope in [Scope::Everywhere, Scope::Signs].iter().chain(PANE_SCOPES).copied().chain(all)
        {
            scopes.extend((!scopes.contains(&scope)).then_some(scope));
        }
        let row = |binding: &Binding| {
            let keys: Vec<_> = binding.keys.iter().map(ToString::to_string).collect();
            let fitting = (1..=keys.len())
                .map(|count| keys[..count].join(" "))
                .rfind(|keys| keys.chars().count() <= KEYS);
            let idle = active.contains(&binding.scope) && !self.allows(binding.action);
            let (key_style, style) = if idle { (DIM, DIM) } else { (STRONG, PLAIN) };
            let keys = column(&fitting.unwrap_or_default(), KEYS, key_style);
            Para { lead: vec![keys, span(" ", PLAIN)], ..Para::new(binding.about, style) }
        };
        let section = |scope: Scope| {
            let rows = BINDINGS.iter().filter(move |binding| binding.scope == scope).map(row);
            [Para::default(), Para::heading(scope.title())].into_iter().chain(rows)
        };
        let first = format!(
            "In a live pane every key goes to the agent, so press {prefix} before these. Twice \
             sends {prefix} itself."
        );
        [Para::new(first, PLAIN)].into_iter().chain(scopes.into_iter().flat_map(section)).collect()
    }
}
