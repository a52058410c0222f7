//! What is asked of every CLI. Each scenario takes the CLI's profile.

pub(crate) mod bare;
