//! Any keys and clicks, at any size, while the runs change underneath.

use crossterm::event::{Event, KeyEvent, KeyModifiers, MouseButton, MouseEvent, MouseEventKind};
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::Config;

use super::{Scene, runs, screens};
use crate::terminal::print::acts_on_terminal;
use crate::ui::draw::draw;
use crate::ui::keys::BINDINGS;
use crate::ui::message::Message;
use crate::ui::text::{Patch, Text, markdown};
use crate::ui::theme::Theme;

#[derive(Debug, Clone)]
enum Happening {
    Event(Event),
    Prefixed(Event),
    Screens(String),
    /// The run on the desk becomes like this sample.
    Change(usize),
}

const ODD: &str = "[a \t\n#>*`|@+\\-0-9\u{1b}\u{9b}\u{202e}\u{301}日😀]{0,60}";

fn happening() -> impl Strategy<Value = Happening> {
    let keys = BINDINGS.iter().flat_map(|binding| binding.keys);
    let key =
        select(keys.map(|key| Event::Key(KeyEvent::new(key.code, key.with))).collect::<Vec<_>>());
    let kinds = [MouseEventKind::Down, MouseEventKind::Drag, MouseEventKind::Up]
        .map(|it| it(MouseButton::Left));
    let others = [
        MouseEventKind::Down(MouseButton::Right),
        MouseEventKind::ScrollUp,
        MouseEventKind::ScrollDown,
    ];
    let mouse = (select([kinds, others].concat()), 0..100_u16, 0..30_u16).prop_map(
        |(kind, column, row)| {
            Event::Mouse(MouseEvent { kind, column, row, modifiers: KeyModifiers::NONE })
        },
    );
    prop_oneof![
        6 => key.clone().prop_map(Happening::Event),
        4 => key.prop_map(Happening::Prefixed),
        4 => mouse.prop_map(Happening::Event),
        1 => ODD.prop_map(|text| Happening::Event(Event::Paste(text))),
        1 => (0..160_u16, 0..36_u16).prop_map(|(width, height)| Happening::Event(Event::Resize(width, height))),
        4 => ODD.prop_map(Happening::Screens),
        1 => (0..5_usize).prop_map(Happening::Change),
    ]
}

proptest! {
    #![proptest_config(Config { failure_persistence: None, cases: 48, ..Config::default() })]

    #[test]
    fn the_screen_is_never_stale_and_no_cell_acts_on_the_terminal(first in 0..5_usize, all in prop::collection::vec(happening(), 0..80)) {
        let samples = runs::all();
        let mut scene = Scene::on(samples[first].clone());
        scene.send(screens::recipes());
        for happening in all {
            match happening {
                Happening::Event(event) => scene.send(Message::Terminal(event)),
                Happening::Prefixed(event) => scene.press("^").send(Message::Terminal(event)),
                Happening::Screens(words) => scene.fill_panes(&words),
                Happening::Change(like) => {
                    let mut view = samples[like].clone();
                    view.id = samples[first].id;
                    scene.changes(view)
                }
            };
            let whole = draw(&scene.app, scene.app.area, Theme::Dark).cells;
            prop_assert_eq!(&scene.shown, &whole);
            prop_assert!(!whole.content.iter().any(|cell| cell.symbol().contains(acts_on_terminal)));
        }
    }

    #[test]
    fn any_text_is_laid_out_within_its_width(parts in prop::collection::vec(ODD, 0..12)) {
        let patch = Patch::new(format!("diff --git {}", parts.join("\n@@ ")));
        let texts: [&dyn Text; 2] = [&patch, &markdown::render(&parts.concat())];
        for text in texts {
            let rows = (0..text.len()).flat_map(|at| text.para(at).wrap(140));
            prop_assert!(rows.map(|row| row.width()).all(|width| width <= 140));
        }
    }
}
