//! Where everything goes on the screen.

use orrerix_engine::{PaneId, PaneView};
use ratatui::layout::{Constraint, Layout, Rect};

use super::{App, Page};
use crate::ui::text::cells;

/// The least room in which an agent CLI is pleasant to use.
const COLUMN_WIDTH: u16 = 70;
const PANE_HEIGHT: u16 = 14;
/// A run with more panes than this shows only those that are open.
const FEW_PANES: usize = 6;

pub(crate) struct Regions {
    pub(crate) title: Rect,
    pub(crate) page: Rect,
    pub(crate) checklist: Rect,
    /// Always there, so that a request does not resize the panes.
    pub(crate) status: Rect,
    pub(crate) hints: Rect,
}

pub(crate) struct Tile<'a> {
    pub(crate) pane: &'a PaneView,
    pub(crate) header: Rect,
    /// Empty if the pane is folded into its header.
    pub(crate) body: Rect,
    /// How many panes of its column have no room even for a header.
    pub(crate) hidden: usize,
}

impl App {
    pub(crate) fn regions(&self) -> Regions {
        let zoomed = self.desk.as_ref().is_some_and(|desk| desk.zoomed);
        let pinned = self.current().and_then(|view| view.checklist.as_ref());
        let pinned = pinned.filter(|_| matches!(self.page, Page::Panes) && !zoomed);
        let tasks = pinned.map_or(0, |list| match list.summary {
            Some(_) => 1,
            None => 1 + cells(list.tasks.len()).min(self.area.height / 7),
        });
        let (one, tasks) = (Constraint::Length(1), Constraint::Length(tasks));
        let [title, page, checklist, status, hints] =
            Layout::vertical([one, Constraint::Fill(1), tasks, one, one]).areas(self.area);
        Regions { title, page, checklist, status, hints }
    }

    /// The panes that the person can step through.
    pub(super) fn listed_panes(&self) -> Vec<&PaneView> {
        let Some((desk, view)) = self.desk.as_ref().zip(self.current()) else { return Vec::new() };
        let few = view.panes.len() <= FEW_PANES;
        let listed = |pane: &&PaneView| few || pane.pid.is_some() || Some(pane.id) == desk.focus;
        view.panes.iter().filter(listed).collect()
    }

    /// Where a pane's picture is, if the pane is on the screen.
    pub(super) fn body_of(&self, pane: PaneId) -> Option<Rect> {
        self.tiles().iter().find(|tile| tile.pane.id == pane).map(|tile| tile.body)
    }

    /// Agents stand side by side where there is room, and the others are folded among them.
    pub(crate) fn tiles(&self) -> Vec<Tile<'_>> {
        let Some(desk) = self.desk.as_ref().filter(|_| matches!(self.page, Page::Panes)) else {
            return Vec::new();
        };
        let (mut panes, area) = (self.listed_panes(), self.regions().page);
        panes.retain(|pane| !desk.zoomed || Some(pane.id) == desk.focus);
        let agents = panes.iter().filter(|pane| needs_room(pane)).count();
        let count = usize::from((area.width + 1) / (COLUMN_WIDTH + 1)).min(agents).clamp(1, 3);
        let (mut columns, mut seen) = (vec![Vec::new(); count], 0);
        for pane in panes {
            seen += usize::from(needs_room(pane));
            // The first agent, which is the lead or the worker, has its column to itself.
            let column = match seen {
                2.. if count > 1 => 1 + (seen - 2) * (count - 1) / (agents - 1),
                _ => 0,
            };
            columns[column].push(pane);
        }
        let areas = Layout::horizontal(vec![Constraint::Fill(1); count]).spacing(1).split(area);
        let stacks = columns.iter().zip(areas.iter());
        stacks.flat_map(|(panes, area)| stack(panes, desk.focus, *area)).collect()
    }
}

fn needs_room(pane: &PaneView) -> bool {
    pane.pid.is_some() && (pane.cli.is_some() || pane.step.is_some())
}

/// Shares a column among as many of its agents as get enough, the focused and the working first.
fn stack<'a>(panes: &[&'a PaneView], focus: Option<PaneId>, area: Rect) -> Vec<Tile<'a>> {
    let rank = |pane: &PaneView| (Some(pane.id) == focus, needs_room(pane), pane.working);
    let Some(first) = (0..panes.len()).max_by_key(|at| rank(panes[*at])) else { return Vec::new() };
    let most = usize::from(area.height / 4).clamp(1, panes.len());
    let start = first.saturating_sub(most / 2).min(panes.len() - most);
    let (shown, first) = (&panes[start..start + most], panes[first]);
    let mut agents: Vec<_> =
        shown.iter().filter(|it| needs_room(first) && needs_room(it)).collect();
    agents.sort_by_key(|pane| rank(pane));
    let fitting = usize::from(area.height.saturating_sub(cells(most)) / PANE_HEIGHT);
    let open = &agents[agents.len().saturating_sub(fitting)..];
    let heights = shown.iter().map(|pane| {
        match pane.id == first.id || open.iter().any(|it| it.id == pane.id) {
            true => Constraint::Fill(1),
            false => Constraint::Length(1),
        }
    });
    let tile = |(pane, area): (&&'a PaneView, &Rect)| {
        let [header, body] =
            Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(*area);
        let hidden = if pane.id == first.id { panes.len() - most } else { 0 };
        Tile { pane, header, body, hidden }
    };
    shown.iter().zip(Layout::vertical(heights).split(area).iter()).map(tile).collect()
}
