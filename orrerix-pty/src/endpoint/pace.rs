//! How often an agent may call our tools. Each call that is taken is a write to the store.

use std::time::{Duration, Instant};

const CALLS: u32 = 1_000;
const MINUTE: Duration = Duration::from_secs(60);

/// The calls of one pane in the present minute.
#[derive(Debug, Default)]
pub(crate) struct Pace {
    began: Option<Instant>,
    /// Counted apart, so that a loop over another tool does not keep a turn from ending.
    reports: u32,
    others: u32,
}

impl Pace {
    /// Counts a call of this tool, or gives the reason to refuse it.
    pub(super) fn admit(&mut self, tool: &str, now: Instant) -> Result<(), String> {
        if self.began.is_none_or(|began| now >= began + MINUTE) {
            *self = Self { began: Some(now), ..Self::default() };
        }
        let count = if tool == "report" { &mut self.reports } else { &mut self.others };
        if *count >= CALLS {
            return Err(format!(
                "you may make {CALLS} calls in a minute; end the loop that makes them, and wait"
            ));
        }
        *count += 1;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loop_is_refused_for_the_rest_of_its_minute_and_a_report_still_passes() {
        let (mut pace, start) = (Pace::default(), Instant::now());
        assert_eq!((0..5_000).filter(|_| pace.admit("write_tasks", start).is_ok()).count(), 1_000);
        assert!(pace.admit("read_tasks", start + MINUTE / 2).is_err());
        assert!(pace.admit("report", start + MINUTE / 2).is_ok());
        assert!(pace.admit("write_tasks", start + MINUTE).is_ok());
    }
}
