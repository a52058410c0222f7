//! Suites that tell whether an adapter keeps its port's contract. Call one from a test:
//!
//! ```
//! use std::sync::Arc;
//!
//! use orrerix_engine::testing::{MemoryStore, conformance};
//!
//! # tokio::runtime::Builder::new_current_thread().build()?.block_on(async {
//! let store = Arc::new(MemoryStore::default());
//! conformance::store(async || store.clone()).await
//! # })?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! They cannot cut the power, so whether a commit is whole and synced is for your own tests.

#![allow(clippy::disallowed_methods, reason = "adapters are judged by the files that they leave")]

mod store;
mod workspaces;

use std::fmt::{Debug, Display};

pub use self::store::{documents, store};
pub use self::workspaces::workspaces;

/// The first rule that an adapter broke.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("the adapter breaks the rule that {rule}: {found}")]
#[non_exhaustive]
pub struct Breach {
    /// What should hold.
    pub rule: &'static str,
    /// What was found in its place.
    pub found: String,
}

type Checked<T = ()> = Result<T, Breach>;

/// A rule, with the ways to check it.
#[derive(Clone, Copy)]
struct Rule(&'static str);

impl Rule {
    fn broken(self, found: impl Display) -> Breach {
        Breach { rule: self.0, found: found.to_string() }
    }

    fn ok<T>(self, result: Result<T, impl Display>) -> Checked<T> {
        result.map_err(|why| self.broken(format_args!("it failed: {why}")))
    }

    fn holds(self, holds: bool, found: impl Debug) -> Checked {
        if holds {
            Ok(())
        } else {
            Err(self.broken(format_args!("found {:.2000}", format!("{found:?}"))))
        }
    }

    fn same<T: PartialEq + Debug>(self, found: T, expected: T) -> Checked {
        if found == expected {
            return Ok(());
        }
        let (found, expected) = (format!("{found:?}"), format!("{expected:?}"));
        Err(self.broken(format_args!("found {found:.2000}, and expected {expected:.2000}")))
    }
}
