//! What a pane shows.

mod bounded;
mod emulator;
mod palette;
mod viewer;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::emulator::{Emulator, Glance};
pub use self::palette::is_light;
pub use self::viewer::Viewer;

/// The size of a terminal, in cells.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Size {
    /// Its width. A pane has 20 to 400.
    pub cols: u16,
    /// Its height. A pane has 4 to 200.
    pub rows: u16,
}

impl Size {
    /// The nearest size that a pane may have.
    #[must_use]
    pub fn nearest(self) -> Self {
        Self { cols: self.cols.clamp(20, 400), rows: self.rows.clamp(4, 200) }
    }
}

/// The size of a pane until a viewer gives it another.
impl Default for Size {
    fn default() -> Self {
        Self { cols: 140, rows: 45 }
    }
}

/// A picture of a pane, for any frontend to draw.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Screen {
    /// Its size.
    pub size: Size,
    /// Its rows from the top. What no run covers is blank.
    pub rows: Vec<Vec<Run>>,
    /// The rows, in order, whose line was too long and goes on in the next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wrapped: Vec<usize>,
    /// The cursor, unless it is hidden.
    pub cursor: Option<Cursor>,
    /// How the program wants its input.
    pub modes: Modes,
}

/// Neighbouring cells of one style.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Run {
    /// The column of the first, from 0.
    pub col: u16,
    /// Their characters. A wide one covers two cells, and ends its run.
    pub text: String,
    /// How they look.
    #[serde(default, skip_serializing_if = "is_default")]
    pub style: Style,
}

/// How a cell looks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Style {
    /// The colour of the text, if not the terminal's own.
    #[serde(skip_serializing_if = "is_default")]
    pub fg: Option<Color>,
    /// The colour behind it, if not the terminal's own.
    #[serde(skip_serializing_if = "is_default")]
    pub bg: Option<Color>,
    /// Heavy.
    #[serde(skip_serializing_if = "is_default")]
    pub bold: bool,
    /// Faint.
    #[serde(skip_serializing_if = "is_default")]
    pub dim: bool,
    /// Slanted.
    #[serde(skip_serializing_if = "is_default")]
    pub italic: bool,
    /// Underlined, in any manner.
    #[serde(skip_serializing_if = "is_default")]
    pub underline: bool,
    /// With the two colours swapped.
    #[serde(skip_serializing_if = "is_default")]
    pub inverse: bool,
    /// Struck through.
    #[serde(skip_serializing_if = "is_default")]
    pub strike: bool,
}

/// A colour.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged)]
pub enum Color {
    /// One of the terminal's 256.
    Indexed(u8),
    /// Red, green and blue.
    Rgb(u8, u8, u8),
}

/// Where the next character goes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Cursor {
    /// Its column, from 0.
    pub col: u16,
    /// Its row, from 0.
    pub row: u16,
    /// Its shape, if not the terminal's own.
    #[serde(default, skip_serializing_if = "is_default")]
    pub shape: Option<CursorShape>,
}

/// The shape of a cursor.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum CursorShape {
    /// It covers the cell.
    Block,
    /// It lies under the cell.
    Underline,
    /// It stands before the cell.
    Bar,
}

/// How a program wants keys, pastes and the mouse to be sent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Modes {
    /// Arrow keys start with `ESC O`.
    pub application_cursor: bool,
    /// The wheel sends arrow keys, unless the program is told of the mouse.
    pub alternate_scroll: bool,
    /// Pastes come between markers.
    pub bracketed_paste: bool,
    /// It is told when the window gains and loses focus.
    pub focus: bool,
    /// What it is told of the mouse.
    pub mouse: Mouse,
    /// Mouse reports are in the SGR form.
    pub sgr_mouse: bool,
}

/// What a program is told of the mouse.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Mouse {
    /// Nothing.
    #[default]
    Off,
    /// Buttons and the wheel.
    Clicks,
    /// Those, and movement with a button down.
    Drags,
    /// Those, and all movement.
    Motion,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
