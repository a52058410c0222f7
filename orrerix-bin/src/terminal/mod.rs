//! The person's own terminal.

pub(crate) mod keyboard;
pub(crate) mod print;
pub(crate) mod story;
