//! Asking the terminal whether it is light or dark.

use crossterm::event::{Event, KeyCode, KeyModifiers};
use orrerix_engine::driver::Environment;
use terminal_colorsaurus::{Error, QueryOptions, ThemeMode};

use crate::ui::keys::Key;
use crate::ui::theme::Theme;

pub(super) struct Background {
    pub(super) theme: Theme,
    /// The person's environment, in which the panes are told of it too.
    pub(super) env: Environment,
    pub(super) late: LateAnswers,
}

pub(super) fn ask(env: &Environment) -> Background {
    let unasked = |theme, owed| Background {
        theme,
        env: env.clone(),
        late: LateAnswers { owed, within: false },
    };
    if env.get("NO_COLOR").is_some_and(|value| !value.is_empty()) {
        return unasked(Theme::NoColor, 0);
    }
    let (theme, colors) = match terminal_colorsaurus::theme_mode(QueryOptions::default()) {
        Ok(ThemeMode::Light) => (Theme::Light, "0;15"),
        Ok(ThemeMode::Dark) => (Theme::Dark, "15;0"),
        Err(why) => {
            let theme = if orrerix_pty::is_light(env) { Theme::Light } else { Theme::Dark };
            return unasked(theme, if matches!(why, Error::Timeout(_)) { 2 } else { 0 });
        }
    };
    let env = env.iter().chain([("COLORFGBG".as_ref(), colors.as_ref())]).collect();
    Background { env, ..unasked(theme, 0) }
}

/// Over a slow link, the two colours come after the wait for them is over. They then look like
/// keys: Alt-], `11;rgb:1e1e/1e1e/1e1e`, and Ctrl-G or Alt-\.
pub(super) struct LateAnswers {
    owed: u8,
    within: bool,
}

impl LateAnswers {
    /// Whether this is a part of one.
    pub(super) fn swallow(&mut self, event: &Event) -> bool {
        let Event::Key(key) = event else { return false };
        let Key { code, with } = Key::from(*key);
        match (std::mem::take(&mut self.within), code, with) {
            (false, KeyCode::Char(']'), KeyModifiers::ALT) if self.owed > 0 => self.owed -= 1,
            (true, KeyCode::Char(part), KeyModifiers::NONE)
                if part.is_ascii_hexdigit() || "rg;:/#".contains(part) => {}
            (true, KeyCode::Char('g'), KeyModifiers::CONTROL)
            | (true, KeyCode::Char('\\'), KeyModifiers::ALT) => return true,
            _ => return false,
        }
        self.within = true;
        true
    }
}
