//! Time as a value. The engine never reads a clock.

use std::fmt;
use std::ops::Add;
use std::str::FromStr;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Invalid;

/// A moment, in milliseconds since the Unix epoch.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[serde(transparent)]
pub struct Timestamp(pub u64);

impl Timestamp {
    /// The time from `earlier` to this moment, or zero if `earlier` is later.
    pub fn since(self, earlier: Self) -> Span {
        Span(self.0.saturating_sub(earlier.0))
    }

    /// Keeps its distance from the present while the clock jumps `from` one reading `to` another.
    pub(crate) fn follow(&mut self, (from, to): (Self, Self)) {
        self.0 = self.0.saturating_add(to.0).saturating_sub(from.0);
    }
}

impl Add<Span> for Timestamp {
    type Output = Self;

    fn add(self, span: Span) -> Self {
        Self(self.0.saturating_add(span.0))
    }
}

/// A length of time, in milliseconds. People write it as `90s`, `45m`, `4h`, `1h30m` or as a
/// number of minutes, and it is stored the same way.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span(u64);

const UNITS: [(&str, u64); 4] = [("h", 3_600_000), ("m", 60_000), ("s", 1_000), ("ms", 1)];

impl Span {
    /// That many milliseconds.
    pub const fn millis(millis: u64) -> Self {
        Self(millis)
    }

    /// That many seconds.
    pub const fn seconds(seconds: u64) -> Self {
        Self(seconds.saturating_mul(1_000))
    }

    /// That many minutes.
    pub const fn minutes(minutes: u64) -> Self {
        Self(minutes.saturating_mul(60_000))
    }

    /// The length in milliseconds.
    pub const fn as_millis(self) -> u64 {
        self.0
    }

    /// The length without its fraction of a second, for showing to a person.
    pub const fn whole_seconds(self) -> Self {
        Self(self.0 - self.0 % 1_000)
    }

    pub(crate) const fn plus(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }

    pub(crate) const fn less(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl From<Span> for Duration {
    fn from(span: Span) -> Self {
        Self::from_millis(span.0)
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.0 == 0 {
            return f.write_str("0s");
        }
        let mut rest = self.0;
        for (unit, size) in UNITS {
            if rest >= size {
                write!(f, "{}{unit}", rest / size)?;
                rest %= size;
            }
        }
        Ok(())
    }
}

impl FromStr for Span {
    type Err = Invalid;

    fn from_str(text: &str) -> Result<Self, Invalid> {
        let wrong = || {
            Invalid::new(format!(
                "`{text}` is not a duration; write it like 90s, 45m or 4h, or as whole minutes"
            ))
        };
        let mut rest = text.trim();
        if let Ok(minutes) = rest.parse() {
            return Ok(Self::minutes(minutes));
        }
        let mut total = 0_u64;
        loop {
            let (count, after) =
                rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(0));
            let digit = after.find(|c: char| c.is_ascii_digit());
            let (unit, next) = after.split_at(digit.unwrap_or(after.len()));
            let count: u64 = count.parse().map_err(|_| wrong())?;
            let (_, size) =
                UNITS.iter().find(|(name, _)| *name == unit.trim()).ok_or_else(wrong)?;
            total = total.saturating_add(count.saturating_mul(*size));
            if next.is_empty() {
                return Ok(Self(total));
            }
            rest = next;
        }
    }
}

impl Serialize for Span {
    fn serialize<S: serde::Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

/// The two ways in which a file may give a duration.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "write a duration like \"90s\", \"45m\" or \"4h\", or whole minutes")]
enum WrittenSpan {
    Minutes(u64),
    Text(String),
}

impl<'de> Deserialize<'de> for Span {
    fn deserialize<D: serde::Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match WrittenSpan::deserialize(from)? {
            WrittenSpan::Minutes(minutes) => Ok(Self::minutes(minutes)),
            WrittenSpan::Text(text) => text.parse().map_err(serde::de::Error::custom),
        }
    }
}

impl JsonSchema for Span {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Span".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        WrittenSpan::json_schema(generator)
    }
}

/// Adds up the time for which it runs.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stopwatch {
    banked: Span,
    since: Option<Timestamp>,
}

impl Stopwatch {
    pub(crate) fn read(self, now: Timestamp) -> Span {
        Span(self.banked.0.saturating_add(self.since.map_or(0, |since| now.since(since).0)))
    }

    pub(crate) fn set_running(&mut self, running: bool, now: Timestamp) {
        if running != self.since.is_some() {
            *self = Self { banked: self.read(now), since: running.then_some(now) };
        }
    }

    pub(crate) fn follow(&mut self, jump: (Timestamp, Timestamp)) {
        self.since.iter_mut().for_each(|since| since.follow(jump));
    }

    /// When it will read `more` past `mark`, unless it is stopped.
    pub(crate) fn passes(self, mark: Span, more: Span) -> Option<Timestamp> {
        self.since.map(|since| since + mark.plus(more).less(self.banked))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_read_as_people_write_them() {
        for (text, millis) in
            [("90s", 90_000), ("45", 2_700_000), ("4h", 14_400_000), ("1h 30m", 5_400_000)]
        {
            assert_eq!(text.parse(), Ok(Span(millis)), "{text}");
        }
        for text in ["", "h", "-5", "1.5h", "5 days", "5m3", "٣m"] {
            assert!(text.parse::<Span>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_duration_reads_back_from_its_own_text() {
        for span in [0, 1, 1_500, 3_661_001, u64::MAX].map(Span) {
            assert_eq!(span.to_string().parse(), Ok(span));
        }
    }
}
