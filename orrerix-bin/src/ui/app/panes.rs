//! Typing into panes, and moving between them.

use crossterm::event::{KeyCode, KeyModifiers};
use orrerix_engine::PaneId;
use orrerix_pty::{Modes, Screen, Size};
use ratatui::layout::Rect;

use super::desk::Typing;
use super::{App, Scrollback, top_row};
use crate::ui::keys::{Action, Key, Motion, encode, round_the_ring};
use crate::ui::message::Effect;

impl App {
    /// Only the rows that differ are drawn again, which is what keeps an echo quick.
    pub(super) fn take_screen(&mut self, pane: PaneId, screen: Screen) {
        let body = self.body_of(pane);
        let Some(desk) = self.desk.as_mut().filter(|desk| desk.run.group == pane.group) else {
            return;
        };
        let band = desk.screens.get(&pane).zip(body).map(|(before, body)| {
            let tops = [before, &screen].map(|it| top_row(it, body.height));
            let differs = |y: &u16| {
                let row = usize::from(y - body.y);
                before.rows.get(tops[0] + row) != screen.rows.get(tops[1] + row)
            };
            let mut rows = (body.top()..body.bottom()).filter(differs);
            let (first, last) = (rows.next(), rows.next_back());
            let height = first.map_or(0, |first| last.unwrap_or(first) - first + 1);
            Rect { y: first.unwrap_or(body.y), height, ..self.area }
        });
        desk.screens.insert(pane, screen);
        match band.filter(|_| self.overlay.is_none()) {
            Some(band) => self.stale_rows = Some(self.stale_rows.map_or(band, |it| it.union(band))),
            None => self.stale = true,
        }
    }

    pub(super) fn key_to_pane(&mut self, key: Key) {
        let Some(desk) = &mut self.desk else { return };
        let pane = self.runs.get(&desk.run).and_then(|view| desk.focused(view));
        let before = desk.typing;
        desk.typing = match (key.code, key.with) {
            // One letter can answer a dialog.
            _ if pane.is_some_and(|pane| pane.asking) => Typing::Lines,
            (KeyCode::Enter | KeyCode::Esc, KeyModifiers::NONE)
            | (KeyCode::Char('c' | 'u'), KeyModifiers::CONTROL) => Typing::Lines,
            (KeyCode::Char(_), KeyModifiers::NONE) => Typing::MidLine,
            _ if desk.typing == Typing::MidLine => Typing::MidLine,
            _ => Typing::Lines,
        };
        // It changes which keys apply only where the pane is not the one that works.
        self.stale |= before != desk.typing && !pane.is_some_and(|pane| pane.working);
        self.type_into_pane(|modes| encode::key(key, modes));
    }

    pub(super) fn paste_to_pane(&mut self, text: &str) {
        self.desk.iter_mut().for_each(|desk| desk.typing = Typing::MidLine);
        self.type_into_pane(|modes| encode::paste(text, modes));
    }

    fn type_into_pane(&mut self, encode: impl FnOnce(Modes) -> Vec<u8>) {
        let Some(desk) = &mut self.desk else { return };
        self.stale |= desk.scrollback.take().is_some();
        let Some(pane) = desk.focus else { return };
        let size = desk.screens.get(&pane).map(|screen| screen.size);
        // Of several people who watch a pane, the one who types has it fit their window.
        let room = self.body_of(pane).map(|body| Size { cols: body.width, rows: body.height });
        if let Some(room) = room.filter(|room| size.is_some_and(|size| size != room.nearest())) {
            self.effects.push(Effect::Resize(pane, room));
        }
        self.send_to_pane(pane, encode);
    }

    pub(super) fn send_to_pane(&mut self, pane: PaneId, encode: impl FnOnce(Modes) -> Vec<u8>) {
        let screen = self.desk.as_ref().and_then(|desk| desk.screens.get(&pane));
        let bytes = encode(screen.map(|screen| screen.modes).unwrap_or_default());
        self.effects.extend((!bytes.is_empty()).then_some(Effect::Input(pane, bytes)));
    }

    pub(super) fn window_focus(&mut self, gained: bool) {
        self.away = !gained;
        if let Some(pane) = self.desk.as_ref().and_then(|desk| desk.focus) {
            self.send_to_pane(pane, |modes| encode::focus(gained, modes));
        }
    }

    pub(super) fn panes_allow(&self, action: Action) -> bool {
        self.desk.as_ref().is_some_and(|desk| match action {
            Action::Step(_) => self.listed_panes().len() > 1,
            Action::Zoom => {
                desk.zoomed || self.tiles().len() > 1 || !self.regions().checklist.is_empty()
            }
            Action::FollowTurn => self.current().is_some_and(|view| {
                let left_behind =
                    view.lead.is_none() && desk.focused(view).is_some_and(|it| !it.working);
                !view.state.has_ended()
                    && (!desk.follows || (left_behind && desk.typing == Typing::MidLine))
            }),
            Action::Scrollback => desk.focus.is_some_and(|pane| desk.screens.contains_key(&pane)),
            _ => desk.scrollback.is_some(),
        })
    }

    pub(super) fn pane_action(&mut self, action: Action) {
        let panes: Vec<_> = self.listed_panes().iter().map(|pane| pane.id).collect();
        let Some(desk) = &mut self.desk else { return };
        match (action, &mut desk.scrollback) {
            (Action::Step(direction), _) => {
                let at = panes.iter().position(|pane| Some(*pane) == desk.focus).unwrap_or(0);
                let next = panes.get(round_the_ring(at, direction, panes.len()));
                next.into_iter().for_each(|pane| desk.choose(*pane));
            }
            (Action::Zoom, _) => desk.zoomed = !desk.zoomed,
            (Action::FollowTurn, _) => (desk.follows, desk.typing) = (true, Typing::Commands),
            (Action::Scrollback, _) => {
                if let Some(pane) = desk.focus {
                    self.scroll_back(pane, false, Motion::Rows(0));
                }
            }
            (Action::Move(motion), Some(scrollback)) => scrollback.go(motion),
            (Action::Mark, Some(scrollback)) => scrollback.mark(),
            (Action::Copy, Some(_)) => self.copy_selection(),
            (Action::Back, _) => desk.scrollback = None,
            _ => {}
        }
    }

    /// Holds the pane's picture still, and asks for what lies above it.
    pub(super) fn scroll_back(&mut self, pane: PaneId, by_mouse: bool, first: Motion) {
        let Some(mut scrollback) = self.freeze(pane, by_mouse) else { return };
        let panes = self.current().into_iter().flat_map(|view| &view.panes);
        // All of a closed pane's text is here already.
        if panes.into_iter().any(|it| it.id == pane && it.pid.is_some()) {
            scrollback.await_history();
            self.effects.push(Effect::History(pane));
        }
        scrollback.go(first);
        self.desk.iter_mut().for_each(|desk| desk.scrollback = Some(scrollback.clone()));
    }

    pub(super) fn fit_scrollback(&mut self) {
        let pane = self.desk.as_ref().and_then(|desk| Some(desk.scrollback.as_ref()?.pane));
        let body = pane.and_then(|pane| self.body_of(pane));
        let scrollback = self.desk.as_mut().and_then(|desk| desk.scrollback.as_mut());
        scrollback.zip(body).into_iter().for_each(|(it, body)| it.fit(body.height));
    }

    pub(super) fn freeze(&self, pane: PaneId, by_mouse: bool) -> Option<Scrollback> {
        let screen = self.desk.as_ref()?.screens.get(&pane)?.clone();
        Some(Scrollback::new(pane, screen, self.body_of(pane)?.height, by_mouse))
    }

    pub(super) fn copy_selection(&mut self) {
        if let Some(scrollback) = self.desk.as_mut().and_then(|desk| desk.scrollback.take()) {
            self.copy(scrollback.selected_text());
        }
    }

    pub(super) fn copy(&mut self, text: String) {
        let (count, noun) = match text.lines().count() {
            0 => return,
            1 => (text.chars().count(), "characters"),
            lines => (lines, "lines"),
        };
        self.flash = Some(format!("Copied {count} {noun}."));
        self.effects.push(Effect::Copy(text));
    }
}
