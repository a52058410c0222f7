//! Live panes.

use alacritty_terminal::term::cell::Flags;
use alacritty_terminal::vte::ansi::{Color, NamedColor, Rgb};
use orrerix_engine::HoldReason;

use super::at_work;
use crate::support::window::{PREFIX, RIGHT, UP, Window};
use crate::support::{Rig, assert_has};

#[test]
fn every_key_but_the_prefix_goes_to_the_agent() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task");
    worker.sh(r"printf '\e[?1h\e[?1004hmodes' > /dev/tty");
    let (shift_enter, focus_lost) = ("\x1b[13;2u", "\x1b[O");
    window.sees("modes").press("q?é\x03\t").press(PREFIX).press(PREFIX).press(UP);
    window.press(shift_enter).press(focus_lost).press("\x1b[200~two\rlines\x1b[201~\r");
    let typed = worker.sh(r"typed_until $'~\r'");
    assert_eq!(typed, "q?é\x03\t\x1d\x1bOA\n\x1b[O\x1b[200~two\rlines\x1b[201~\r");
}

#[test]
fn the_prefix_is_a_setting() {
    let rig = Rig::new();
    rig.configure("[defaults]\ncli = 'puppet'\n[ui]\nprefix = 'ctrl-g'", "");
    let (mut window, mut worker) = at_work(&rig, "Task");
    window.sees("Ctrl-G then").press(PREFIX).press("t\r\x07t").sees("The task");
    assert_eq!(worker.sh(r"typed_until $'\r'"), "\x1dt\r");
}

#[test]
fn colours_wide_characters_and_the_cursor_come_through_and_escapes_do_not() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "'Task \x1b]2;from the task\x07'");
    let escapes = r"\e]52;c;c2VjcmV0\a\e]2;title\a\e]8;;file:///x\a\eP+q\e\\";
    worker.sh(&format!(r"printf '{escapes}\e[1;38;2;1;2;3mblue\e[m 日本語!' > /dev/tty"));
    let blue = window.sees("blue 日本語!").cell_of("blue");
    assert_eq!((blue.fg, blue.flags), (Color::Spec(Rgb { r: 1, g: 2, b: 3 }), Flags::BOLD));
    assert_eq!(window.cursor(), Some((12, 3)));

    worker.report("blocked", "\x1b]52;c;c2VjcmV0\x07 \u{9b}2J \u{202e}end");
    window
        .sees("held: blocked")
        .command("t")
        .sees(r"\u{1b}]52")
        .press("q")
        .command("l")
        .sees("Log");
    let written = String::from_utf8_lossy(&window.written);
    for escape in ["\x1b]52", "\x1b]2", "\x1b]8", "\x1bP", "\u{9b}", "\u{202e}"] {
        assert!(!written.contains(escape), "{escape:?} reached the terminal");
    }
}

#[test]
fn the_focus_follows_the_turn_and_panes_fit_the_window() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task");
    assert!(window.cell_of("quick 1/3").flags.contains(Flags::INVERSE));
    assert_eq!(worker.sh("echo x > x; stty size < /dev/tty"), "20 80");
    worker.report("done", "");
    let mut reviewer = rig.agent("reviewer");
    reviewer.brief();
    window.sees("─ worker puppet [quick 1/3 · reviewing]").sees("━ reviewer").resize(161, 40);
    window.sees("│━ reviewer").press("\r");
    assert_eq!(reviewer.sh(r"typed_until $'\r' > /dev/null; stty size < /dev/tty"), "36 80");
    window.command("z").sees("zoomed").press("\r");
    assert_eq!(reviewer.sh(r"typed_until $'\r' > /dev/null; stty size < /dev/tty"), "36 161");

    reviewer.report("approved", "");
    window.sees("quick · approved");
    assert_eq!(reviewer.sh("echo open"), "open", "panes stay open while they are shown");
    assert_eq!(window.command("q").ends(), Some(0));
    assert_has(&window.text(), "orrerix apply");
    [worker, reviewer].into_iter().for_each(|agent| agent.ends());
    Window::open(&rig, "attach --role worker")
        .sees("ready")
        .sees("closed")
        .press("t")
        .sees("The task");
}

#[test]
fn a_half_typed_line_keeps_the_focus_and_findings_wait_visibly_for_it() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task");
    window.press("half a");
    worker.sh("typed_until 'half a'; echo x > x");
    worker.report("done", "");
    let mut reviewer = rig.agent("reviewer");
    window.sees("─ reviewer").press(" li");
    reviewer.answer("request-changes", "The findings.");
    rig.held_on(HoldReason::Dialog);
    window.sees("waits for you").press("ne\r");
    assert_eq!(worker.sh(r"typed_until $'\r'"), " line\r");
    assert_has(&worker.brief(), "The findings.");
}

#[test]
fn scrollback_is_read_and_copied_by_key_and_by_mouse() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task");
    worker.sh(r"{ printf '%090d\r\n' 7; printf 'line %s\r\n' {1..100}; } > /dev/tty");
    window.sees("line 100").command("[g").sees("ready").press("jvjjy").sees("Copied 2 lines");
    assert_eq!(window.clipboard.take(), Some(format!("{:090}\nline 1", 7)));

    let (col, row) = window.place_of("line 99");
    window.mouse(0, (col + 5, row), 'M').mouse(32, (col + 3, row + 1), 'M').mouse(
        0,
        (col + 3, row + 1),
        'm',
    );
    window.until("a copy", |window| window.clipboard.is_some());
    assert_eq!(window.clipboard.take().as_deref(), Some("99\nline"));

    window.mouse(64, (9, 9), 'M').sees("scrollback: 3 up").press("x\r").loses("scrollback:");
    assert_eq!(worker.sh(r"typed_until $'\r'"), "x\r");
    worker.sh(r"printf '\e[?1000h\e[?1006hmouse' > /dev/tty");
    window.sees("mouse").mouse(64, (9, 9), 'M').mouse(0, (4, 2), 'M').mouse(0, (4, 2), 'm');
    assert_eq!(worker.sh("typed_until m"), "\x1b[<64;10;8M\x1b[<0;5;1M\x1b[<0;5;1m");
}

#[test]
fn two_windows_watch_one_run_and_it_fits_the_one_that_types() {
    let rig = Rig::new();
    let (mut small, mut worker) = at_work(&rig, "Task");
    let mut large = Window::open(&rig, "attach");
    large.sees("ready").resize(120, 40);
    large
        .until("a full row", |it| it.text().lines().any(|row| row.chars().count() == 120))
        .press("\r");
    assert_eq!(worker.sh(r"typed_until $'\r' > /dev/null; stty size < /dev/tty"), "36 120");
    worker.sh(r"printf '\e[36Hat the bottom' > /dev/tty");
    large.sees("at the bottom");
    small.sees("at the bottom").press("\r");
    assert_eq!(worker.sh(r"typed_until $'\r' > /dev/null; stty size < /dev/tty"), "20 80");
}

#[test]
fn agents_learn_of_a_light_terminal_and_no_color_leaves_the_shapes() {
    let rig = Rig::new();
    let mut light = Window::open_with(&rig, "", &[], 255);
    light.sees("Quick task").press(RIGHT).press("\tTask\x13");
    let mut worker = rig.agent("worker");
    worker.brief();
    let reply = worker.sh(r"printf '\e[31mred\e]11;?\a' > /dev/tty; typed_until $'\a'");
    assert_eq!(reply, "\x1b]11;rgb:ffff/ffff/ffff\x07");

    let mut plain = Window::open_with(&rig, "", &[("NO_COLOR", "1")], 0);
    let (red, chip) = (plain.cell_of("red"), plain.cell_of("quick 1/3"));
    assert_eq!([red.fg, chip.fg], [Color::Named(NamedColor::Foreground); 2]);
    assert!(chip.flags.contains(Flags::INVERSE));
}

#[test]
fn nothing_is_drawn_until_something_changes() {
    let rig = Rig::new();
    let (mut window, mut worker) = at_work(&rig, "Task");
    // The pane has taken the window's size by the time that it gets a key.
    window.sees("worker opened").press("\r");
    worker.sh(r"typed_until $'\r'; printf '<' > /dev/tty");
    window.sees("<").written.clear();
    window.mouse(35, (3, 3), 'M').mouse(35, (0, 0), 'M').press("\r");
    worker.sh(r"typed_until $'\r'; printf '\e]2;a title\a>' > /dev/tty");
    let written = String::from_utf8_lossy(&window.sees("<>").written).into_owned();
    assert_eq!(written.matches("\x1b[?2026h").count(), 1, "{written:?}");
    assert!(written.len() < 100, "{written:?}");
}
