//! The real agent CLIs against a scripted model. Run it with `.ci/real-clis`.
//!
//! To add a CLI, write its profile and add a line to the table at the end.

// A test fails by panicking, and its helpers do too.
#![allow(clippy::expect_used, clippy::panic, clippy::print_stderr, clippy::unwrap_used)]
#![expect(dead_code, unused_imports, reason = "the scenarios that run orrerix use the rest")]

mod machine;
mod model;
mod profile;
mod scenarios;
mod wait;

/// One module for each CLI, with one test for each scenario.
macro_rules! table {
    ($($cli:ident: $profile:ident,)*) => {$(
        mod $cli {
            table! { @tests $profile:
                bare::the_profile_fits_the_bare_cli,
            }
        }
    )*};
    (@tests $profile:ident: $($file:ident::$scenario:ident,)*) => {$(
        #[test]
        fn $scenario() {
            crate::scenarios::$file::$scenario(&crate::profile::$profile);
        }
    )*};
}

table! {
    claude: Claude,
    codex: Codex,
    copilot: Copilot,
    gemini: Gemini,
    opencode: Opencode,
    pi: Pi,
}
