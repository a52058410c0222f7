//! Where a key goes: to a binding, a text field or an agent.

use super::overlay::Deed;
use super::{App, Field, Input, Overlay, Page};
use crate::ui::keys::{Action, BINDINGS, Binding, Key, Scope};
use crate::ui::text::Editor;

pub(super) const PANE_SCOPES: &[Scope] =
    &[Scope::Panes, Scope::Control, Scope::Run, Scope::Everywhere, Scope::Signs];

impl App {
    /// Whether the bindings are reached only through the prefix.
    pub(crate) fn needs_prefix(&self) -> bool {
        let Some(desk) = &self.desk else { return false };
        matches!(self.page, Page::Panes)
            && self.overlay.is_none()
            && desk.takes_keys(self.current())
    }

    /// The scopes whose keys apply, after the prefix if that is needed. Earlier ones win.
    pub(crate) fn scopes(&self) -> &'static [Scope] {
        use Scope::{Control, Document, Everywhere, List, Moving, Run, Signs, Tabs};
        let scrolled = self.desk.as_ref().is_some_and(|desk| desk.scrollback.is_some());
        match (&self.overlay, &self.page) {
            (Some(Overlay::Question(_)), _) => &[Scope::Question, Moving],
            (Some(Overlay::Menu(menu)), _) if menu.run.is_some() => {
                &[Scope::Menu, Moving, Control, Run]
            }
            (Some(Overlay::Menu(_)), _) => &[Scope::Menu, Moving],
            (Some(Overlay::Prompt(_)), _) => &[Scope::Prompt],
            (Some(Overlay::CommandLine(_)), _) => &[Scope::CommandLine],
            (Some(Overlay::Popup(_)), _) => &[Scope::Popup, Moving],
            (None, Page::Form) if self.prefixed => &[Everywhere, Signs],
            (None, Page::Form) if self.form.editor().is_some() => &[Scope::Form],
            // Someone who starts to type their task must not be taken to another page.
            (None, Page::Form) => &[Scope::Form, Signs],
            (None, Page::Panes) if scrolled && !self.prefixed && !self.needs_prefix() => {
                &[Scope::Scrollback, Moving, Everywhere, Signs]
            }
            (None, Page::Panes) => PANE_SCOPES,
            (None, Page::Browser(browser)) if browser.tab.is_list() => {
                &[List, Moving, Tabs, Control, Run, Everywhere, Signs]
            }
            (None, Page::Browser(_)) => &[Document, Moving, Tabs, Control, Run, Everywhere, Signs],
        }
    }

    /// The bindings that would do something now, in the order of the table.
    pub(crate) fn bindings(&self) -> impl Iterator<Item = &'static Binding> {
        let scopes = self.scopes();
        BINDINGS.iter().filter(|it| scopes.contains(&it.scope) && self.allows(it.action))
    }

    /// A binding's word, where what it acts on has a better one than the table.
    pub(crate) fn hint_for(&self, binding: &Binding) -> &'static str {
        let presses =
            self.form.focus != Field::Create && !self.form.inputs.contains_key(&self.form.focus);
        match (binding.scope, binding.action, &self.overlay) {
            (Scope::Form, Action::Enter, _) if presses => "press",
            (Scope::Form, Action::Back, _) if self.desk.is_none() => "runs",
            (_, Action::Back, Some(Overlay::Question(question))) if question.is_plan() => {
                "keep planning"
            }
            (_, Action::Back, Some(Overlay::Question(question)))
                if matches!(question.escape, Deed::Quit { .. }) =>
            {
                "quit"
            }
            _ => binding.hint,
        }
    }

    /// What a key can mean here, the first meaning first.
    fn meanings(&self, key: Key) -> impl Iterator<Item = &'static Binding> + use<> {
        self.scopes().iter().flat_map(move |scope| {
            BINDINGS.iter().filter(move |it| it.scope == *scope && it.keys.contains(&key))
        })
    }

    pub(super) fn press(&mut self, key: Key) {
        self.stale |= self.flash.take().is_some() || self.prefixed;
        let is_prefix = key == self.prefix && self.overlay.is_none();
        if is_prefix && !self.prefixed {
            (self.prefixed, self.stale) = (true, true);
        } else if (is_prefix && matches!(self.page, Page::Panes))
            || (self.needs_prefix() && !self.prefixed)
        {
            self.prefixed = false;
            self.key_to_pane(key);
        } else {
            self.stale = true;
            let meanings: Vec<_> = self.meanings(key).collect();
            let action = meanings.iter().map(|it| it.action).find(|it| self.allows(*it));
            let prefixed = std::mem::take(&mut self.prefixed);
            self.desk.iter_mut().for_each(super::Desk::commanded);
            match (action, meanings.first()) {
                (Some(action), _) => self.act(action),
                (None, Some(Binding { scope: Scope::Control, about, .. })) => {
                    let about = about.trim_end_matches('…');
                    self.flash = Some(format!("“{about}” does not apply now."));
                }
                // In the form, Enter adds a line to a box by not being bound there.
                (None, _) if !prefixed => self.edit(|editor| editor.key(key)),
                (None, _) => {}
            }
        }
    }

    pub(super) fn paste(&mut self, text: &str) {
        (self.prefixed, self.stale) = (false, true);
        match self.needs_prefix() {
            true => self.paste_to_pane(text),
            false => self.edit(|editor| editor.paste(text)),
        }
    }

    /// Changes the text that has the cursor, if any has.
    pub(super) fn edit(&mut self, change: impl FnOnce(&mut Editor)) {
        match (&mut self.overlay, &self.page) {
            (Some(Overlay::Prompt(prompt)), _) => change(&mut prompt.editor),
            (Some(Overlay::CommandLine(line)), _) => line.edit(change),
            (None, Page::Form) => {
                if let Some(Input::Text(editor)) = self.form.focused_mut() {
                    change(editor);
                }
            }
            _ => {}
        }
    }
}
