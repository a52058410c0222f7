//! The mouse.

use crossterm::event::MouseButton::{Left, Right};
use crossterm::event::MouseEventKind::{Down, Drag, Moved, ScrollDown, ScrollUp, Up};
use crossterm::event::{KeyCode, KeyEvent, MouseEvent};
use orrerix_engine::PaneId;
use orrerix_pty::Mouse;
use ratatui::layout::{Position, Rect};

use super::overlay::Deed;
use super::{App, Field, Item, Overlay, Page, Tab, top_row};
use crate::ui::keys::{Action, Motion, encode};

/// How many rows one notch of the wheel moves.
const NOTCH: isize = 3;

/// Something on the screen that can be clicked.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Target {
    Action(Action),
    Header(PaneId),
    Body(PaneId),
    Tab(Tab),
    Item(Item),
    Field(Field),
    /// One of a question's choices, a menu's entries or the completions.
    Choice(usize),
    Overlay,
    /// All that lies beside an overlay.
    Outside,
}

impl App {
    pub(super) fn mouse(&mut self, event: MouseEvent) {
        let at = Position::new(event.column, event.row);
        // A drag belongs to the pane that it began in, wherever it goes.
        let origin = self.pressed.filter(|_| matches!(event.kind, Drag(_) | Up(_)));
        self.pressed = match event.kind {
            Down(_) => Some(at),
            Up(_) => None,
            _ => self.pressed,
        };
        let hit =
            self.targets.iter().rfind(|(area, _)| area.contains(origin.unwrap_or(at))).cloned();
        let Some((area, target)) = hit else { return };
        if let Target::Body(pane) = target {
            return self.mouse_in_pane(pane, area, event, origin);
        }
        self.stale |= !matches!(event.kind, Moved | Drag(_) | Up(_));
        match event.kind {
            Down(Left) => self.click(target),
            Down(Right) if self.overlay.is_none() => self.right_click(target, at),
            ScrollUp | ScrollDown => {
                let is_list = matches!(&self.page, Page::Browser(it) if it.tab.is_list());
                let by_row = match &self.overlay {
                    Some(overlay) => matches!(overlay, Overlay::Menu(_)),
                    None => is_list || matches!(self.page, Page::Form),
                };
                let rows = if by_row { 1 } else { NOTCH };
                let rows = if event.kind == ScrollUp { -rows } else { rows };
                self.perform(Deed::Act(Action::Move(Motion::Rows(rows))));
            }
            _ => {}
        }
    }

    fn click(&mut self, target: Target) {
        (self.flash, self.prefixed) = (None, false);
        match target {
            Target::Action(action) => self.perform(Deed::Act(action)),
            Target::Header(pane) => self.desk.iter_mut().for_each(|desk| desk.choose(pane)),
            Target::Tab(tab) => self.open_tab(tab),
            Target::Item(item) => {
                let before =
                    self.browser().and_then(|browser| browser.marked.replace(item.clone()));
                if before == Some(item) {
                    self.act(Action::Enter);
                }
            }
            Target::Field(field) => self.click_field(field),
            Target::Choice(at) => self.take_choice(at),
            // A stray click must not answer a question or drop a text.
            Target::Outside => {
                self.overlay.take_if(|it| matches!(it, Overlay::Menu(_) | Overlay::Popup(_)));
            }
            Target::Body(_) | Target::Overlay => {}
        }
    }

    fn right_click(&mut self, target: Target, at: Position) {
        match target {
            Target::Header(pane) | Target::Body(pane) => {
                self.desk.iter_mut().for_each(|desk| desk.choose(pane));
            }
            Target::Item(item) => {
                self.browser().into_iter().for_each(|it| it.marked = Some(item.clone()))
            }
            _ => {}
        }
        self.open_run_menu(Some(at));
    }

    fn mouse_in_pane(
        &mut self,
        pane: PaneId,
        body: Rect,
        event: MouseEvent,
        origin: Option<Position>,
    ) {
        let at = Position::new(event.column, event.row);
        let inside = |at: Position| Position {
            x: at.x.saturating_sub(body.x).min(body.width.saturating_sub(1)),
            y: at.y.saturating_sub(body.y).min(body.height.saturating_sub(1)),
        };
        let Some(desk) = &mut self.desk else { return };
        let Some(screen) = desk.screens.get(&pane) else { return };
        let (modes, cut_off) = (screen.modes, top_row(screen, body.height));
        let scrolled = desk.scrollback.as_ref().is_some_and(|it| it.pane == pane);
        let wheel = match event.kind {
            ScrollUp => -NOTCH,
            ScrollDown => NOTCH,
            _ => 0,
        };
        if event.kind == Down(Left) && desk.focus != Some(pane) {
            // The click that picks a pane is not also a click in it.
            desk.choose(pane);
            (self.stale, self.pressed) = (true, self.pressed.filter(|_| modes.mouse == Mouse::Off));
            return;
        }
        if !scrolled && modes.mouse != Mouse::Off {
            let Position { x, y } = inside(at);
            let at = Position { x, y: y.saturating_add(cut_off.try_into().unwrap_or(0)) };
            if origin.is_some() || !matches!(event.kind, Drag(_) | Up(_)) {
                self.send_to_pane(pane, |modes| {
                    encode::mouse(event.kind, event.modifiers, at, modes)
                });
            }
            return;
        }
        self.stale |= event.kind != Moved;
        match (event.kind, origin, desk.scrollback.as_mut().filter(|_| scrolled)) {
            (ScrollUp | ScrollDown, _, Some(scrollback)) => {
                scrollback.go(Motion::Rows(wheel));
                desk.scrollback.take_if(|it| wheel > 0 && it.by_mouse && it.rows_back() == 0);
            }
            (ScrollUp | ScrollDown, ..) if modes.alternate_scroll => {
                let arrow = KeyEvent::from(if wheel < 0 { KeyCode::Up } else { KeyCode::Down });
                self.send_to_pane(pane, |modes| {
                    encode::key(arrow.into(), modes).repeat(NOTCH.unsigned_abs())
                });
            }
            (ScrollUp, ..) => self.scroll_back(pane, true, Motion::Rows(wheel)),
            (Drag(Left), Some(origin), Some(scrollback)) => {
                scrollback.drag(inside(origin), inside(at))
            }
            (Drag(Left), Some(origin), None) => {
                let mut frozen = self.freeze(pane, true);
                frozen.iter_mut().for_each(|it| it.drag(inside(origin), inside(at)));
                self.desk.iter_mut().for_each(|desk| desk.scrollback = frozen.take());
            }
            (Up(Left), _, Some(scrollback)) if scrollback.is_selecting() => self.copy_selection(),
            (Down(Right), ..) => self.right_click(Target::Body(pane), at),
            _ => {}
        }
    }
}
