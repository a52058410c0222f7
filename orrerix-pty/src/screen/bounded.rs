//! Stands between the parser and the terminal, which would let a few bytes of output take any
//! amount of memory or time.

use alacritty_terminal::event::EventListener;
use alacritty_terminal::index::Column;
use alacritty_terminal::term::Term;
use alacritty_terminal::vte::ansi::{
    Attr, CharsetIndex, ClearMode, CursorShape, CursorStyle, Handler, LineClearMode, Mode,
    PrivateMode, Rgb, StandardCharset, TabulationClearMode,
};

/// In bytes. A program can have the terminal keep 4,096 copies of its title.
const LONGEST_TITLE: usize = 1_024;
/// How many combining marks one cell may gather.
const MOST_MARKS: usize = 32;
/// How many more characters than bytes one piece of output may draw, by asking to repeat them.
const MOST_REPEATS: usize = 1 << 17;

pub(super) struct Bounded<'a, T> {
    term: &'a mut Term<T>,
    /// How many more characters are drawn.
    room: usize,
}

impl<'a, T> Bounded<'a, T> {
    /// For a piece of output of this many bytes.
    pub(super) fn new(term: &'a mut Term<T>, bytes: usize) -> Self {
        Self { term, room: bytes + MOST_REPEATS }
    }
}

macro_rules! pass_on {
    ($($name:ident($($argument:ident: $type:ty),*);)*) => {$(
        #[inline]
        fn $name(&mut self, $($argument: $type),*) {
            self.term.$name($($argument),*);
        }
    )*};
}

/// What is not passed on is ignored: links, which no frontend is given and each cell could keep one
/// of, and the bell, the clipboard and the extended keyboard modes.
impl<T: EventListener> Handler for Bounded<'_, T> {
    #[inline]
    fn input(&mut self, c: char) {
        let Some(room) = self.room.checked_sub(1) else { return };
        self.room = room;
        self.term.input(c);
        if !c.is_ascii() {
            let cursor = self.term.grid().cursor.point;
            let row = &mut self.term.grid_mut()[cursor.line];
            for column in cursor.column.saturating_sub(2)..=cursor.column.0 {
                if row[..][column].zerowidth().is_some_and(|marks| marks.len() > MOST_MARKS) {
                    row[Column(column)].extra = None;
                }
            }
        }
    }

    fn set_title(&mut self, title: Option<String>) {
        let cut = |title: String| title[..title.floor_char_boundary(LONGEST_TITLE)].to_owned();
        self.term.set_title(title.map(cut));
    }

    pass_on! {
        set_cursor_style(a: Option<CursorStyle>); set_cursor_shape(a: CursorShape);
        goto(a: i32, b: usize); goto_line(a: i32); goto_col(a: usize); insert_blank(a: usize);
        move_up(a: usize); move_down(a: usize); identify_terminal(a: Option<char>);
        device_status(a: usize); move_forward(a: usize); move_backward(a: usize);
        move_down_and_cr(a: usize); move_up_and_cr(a: usize); put_tab(a: u16); backspace();
        carriage_return(); linefeed(); substitute(); newline(); set_horizontal_tabstop();
        scroll_up(a: usize); scroll_down(a: usize); insert_blank_lines(a: usize);
        delete_lines(a: usize); erase_chars(a: usize); delete_chars(a: usize);
        move_backward_tabs(a: u16); move_forward_tabs(a: u16); save_cursor_position();
        restore_cursor_position(); clear_line(a: LineClearMode); clear_screen(a: ClearMode);
        clear_tabs(a: TabulationClearMode); reset_state(); reverse_index();
        terminal_attribute(a: Attr); set_mode(a: Mode); unset_mode(a: Mode); report_mode(a: Mode);
        set_private_mode(a: PrivateMode); unset_private_mode(a: PrivateMode);
        report_private_mode(a: PrivateMode); set_scrolling_region(a: usize, b: Option<usize>);
        set_keypad_application_mode(); unset_keypad_application_mode();
        set_active_charset(a: CharsetIndex); configure_charset(a: CharsetIndex, b: StandardCharset);
        set_color(a: usize, b: Rgb); dynamic_color_sequence(a: String, b: usize, c: &str);
        reset_color(a: usize); decaln(); push_title(); pop_title(); text_area_size_pixels();
        text_area_size_chars();
    }
}
