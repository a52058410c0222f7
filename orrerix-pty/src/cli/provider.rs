//! Providers' errors, for the CLIs that pass them on as they came.

use orrerix_engine::Timestamp;

use super::Sign;

/// How providers say that an allowance is used up, in lower case.
const SPENT: [&str; 8] = [
    "usage limit",
    "usage_limit",
    "usagelimit",
    "insufficient_quota",
    "exceeded your current quota",
    "quota exceeded",
    "credit balance",
    "out of budget",
];

/// Whether a provider's error says that trying again soon is of no use.
pub(super) fn is_spent(words: &str) -> bool {
    let words = words.to_lowercase();
    // Google words its limit per minute like a spent quota, and adds when to retry.
    SPENT.iter().any(|wording| words.contains(wording)) && !words.contains("please retry in")
}

/// A time that a CLI has named, as the engine keeps it.
pub(super) fn moment(at: jiff::Timestamp) -> Option<Timestamp> {
    at.as_millisecond().try_into().ok().map(Timestamp)
}

/// How providers and CLIs speak of an overload or a broken connection, in lower case.
const PASSING: [&str; 11] = [
    "overloaded",
    "at capacity",
    "high demand",
    "internal server error",
    "bad gateway",
    "service unavailable",
    "timed out",
    "connection",
    "disconnected",
    "fetch failed",
    "waiting for network",
];

/// Whether an error, in lower case, is one that a later attempt may well not meet.
pub(crate) fn may_pass(words: &str) -> bool {
    let has = |statuses: &[&str]| {
        words.split(|c: char| !c.is_ascii_alphanumeric()).any(|it| statuses.contains(&it))
    };
    let passing =
        has(&["500", "502", "503", "504", "529"]) || PASSING.iter().any(|it| words.contains(it));
    passing && !has(&["400", "401", "403", "404"])
}

/// The sign for an error that a CLI has given up on, with its HTTP status if it had one.
pub(super) fn failure(words: String, status: Option<u16>, resets_at: Option<Timestamp>) -> Sign {
    if matches!(status, Some(402 | 429)) || is_spent(&words) {
        Sign::Limit { words, resets_at }
    } else {
        Sign::Failed(words)
    }
}

#[cfg(test)]
mod passing {
    use super::may_pass;

    #[test]
    fn only_overloads_and_broken_connections_may_pass() {
        for words in
            ["repeated 529 overloaded errors", "currently experiencing high demand", "error: 503"]
        {
            assert!(may_pass(words), "{words}");
        }
        for words in ["invalid api key", "connection failed: status 401", "no model gpt-5001"] {
            assert!(!may_pass(words), "{words}");
        }
    }
}
