//! A page with tabs: a list above or beside its marked row's details, or a text.

use ratatui::layout::{Constraint, Layout, Margin, Rect};

use super::{Canvas, cells, rows, take_rows};
use crate::ui::app::{App, Browser, Listed, Tab, Target};
use crate::ui::keys::Action;
use crate::ui::text::{Pager, span};
use crate::ui::theme::{DIM, HEADING, MARKED, PLAIN, STRONG};

/// From this width on, details stand beside their list.
const WIDE: u16 = 130;

pub(super) fn draw(app: &App, browser: &Browser, mut area: Rect, canvas: &mut Canvas) {
    let mut row = take_rows(&mut area, 1).inner(Margin::new(1, 0));
    for (at, tab) in browser.tab.row().iter().enumerate() {
        let words = format!("{} {}", at + 1, tab.title());
        let label = match *tab == browser.tab {
            true => span(format!(" {words} "), MARKED.bold()),
            false => span(format!("[{words}]"), PLAIN),
        };
        let taken = canvas.left(vec![label, span(" ", PLAIN)], &mut row);
        canvas.hit(taken, Target::Tab(*tab));
    }
    let mut rule = take_rows(&mut area, 1);
    if browser.tab.is_list() {
        canvas.fill(&span("─", DIM), rule);
        return list(app, browser, area, canvas);
    }
    canvas.pager(&browser.pager, area.inner(Margin::new(1, 0)));
    if let Some(percent) = browser.pager.progress() {
        canvas.right(span(format!(" {percent}% ─"), DIM), &mut rule);
    }
    let branch = app
        .current()
        .filter(|_| browser.tab == Tab::Diff)
        .and_then(|it| app.narrowed(it).branch.clone());
    branch.into_iter().for_each(|branch| _ = canvas.right(span(branch, DIM), &mut row));
    // Of many versions, those up to the one that is shown.
    let first = browser.version.saturating_sub(usize::from(area.width / 16));
    for (at, version) in browser.versions.iter().enumerate().skip(first) {
        let style = if at == browser.version { HEADING.underlined() } else { DIM };
        let taken =
            canvas.left(vec![span("─ ", DIM), span(version, style), span(" ", DIM)], &mut rule);
        let steps = at.cast_signed() - browser.version.cast_signed();
        canvas.hit(taken, Target::Action(Action::Round(steps)));
    }
    canvas.fill(&span("─", DIM), rule);
}

fn list(app: &App, browser: &Browser, area: Rect, canvas: &mut Canvas) {
    let listed = app.listed(browser.tab);
    let height = |listed: &Listed| usize::from(rows::height(browser.tab, listed));
    let Some(marked) = listed.iter().position(|it| Some(&it.item) == browser.marked.as_ref())
    else {
        return canvas.line(span(when_empty(browser.tab), DIM), area.inner(Margin::new(1, 1)));
    };
    let [mut left, mut right] = if area.width >= WIDE {
        let parts = [Constraint::Fill(5), Constraint::Length(1), Constraint::Fill(4)];
        let [left, line, right] = Layout::horizontal(parts).areas(area);
        canvas.fill(&span("│", DIM), line);
        // The details have their title in the rule under the tabs.
        canvas.fill(&span("┬", DIM), Rect { y: line.y - 1, height: 1, ..line });
        [left, Rect { y: right.y - 1, height: right.height + 1, ..right }]
    } else {
        let rows = cells(listed.iter().map(height).sum()).min(area.height * 3 / 5);
        Layout::vertical([Constraint::Length(rows), Constraint::Fill(1)]).areas(area)
    };
    let mut used = 0_usize;
    let lowest = listed[..=marked].iter().rposition(|it| {
        used += height(it);
        used > usize::from(left.height)
    });
    let top = browser.top.get().min(marked).max(lowest.map_or(0, |lowest| lowest + 1).min(marked));
    browser.top.set(top);
    for (at, listed) in listed.iter().enumerate().skip(top) {
        let rows = rows::height(browser.tab, listed);
        if rows > left.height {
            break;
        }
        let area = take_rows(&mut left, rows);
        rows::draw(app, browser.tab, listed, at == marked, area, canvas);
        canvas.hit(area, Target::Item(listed.item.clone()));
    }
    let Some((title, body)) = app.details(&listed[marked].item) else { return };
    let (mut rule, room) = (take_rows(&mut right, 1), right.inner(Margin::new(1, 0)));
    let details = Pager::from(body);
    canvas.pager(&details, room);
    let more = if details.progress().is_some() { " · Space shows all" } else { "" };
    canvas.right(span(format!(" {} of {}{more} ─", marked + 1, listed.len()), DIM), &mut rule);
    canvas.left(vec![span("─ ", DIM), span(title + " ", STRONG)], &mut rule);
    canvas.fill(&span("─", DIM), rule);
}

fn when_empty(tab: Tab) -> &'static str {
    match tab {
        Tab::Runs => "There are no runs yet.",
        Tab::Inbox => "Nothing needs you.",
        Tab::Sessions => "There has been no Describe it run yet.",
        Tab::Tasks => "There is no checklist. Ask a Describe it agent to track its work in one.",
        Tab::Agents => "No agent has been opened yet.",
        _ => "",
    }
}
