//! What is measured, and the rounds from which a figure is taken.

use std::fmt;
use std::time::{Duration, Instant};

use crate::Result;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Figure {
    Time(Duration),
    Bytes(u64),
    Count(u64),
}

impl Figure {
    /// In seconds, bytes or ones.
    pub(crate) fn amount(self) -> f64 {
        match self {
            Self::Time(time) => time.as_secs_f64(),
            Self::Bytes(amount) | Self::Count(amount) => amount as f64,
        }
    }
}

impl fmt::Display for Figure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (amount, unit) = match (self, self.amount()) {
            (Self::Count(count), _) => return write!(f, "{count}"),
            (Self::Bytes(_), bytes) => (bytes / f64::from(1 << 20), "MiB"),
            (Self::Time(_), seconds @ 1.0..) => (seconds, "s"),
            (Self::Time(_), seconds @ 1e-4..) => (seconds * 1e3, "ms"),
            (Self::Time(_), seconds) => (seconds * 1e6, "µs"),
        };
        write!(f, "{} {unit}", rounded(amount))
    }
}

/// With three digits or so.
pub(crate) fn rounded(amount: f64) -> String {
    let decimals = usize::from(amount < 100.0) + usize::from(amount < 10.0);
    format!("{amount:.decimals$}")
}

/// How long some work takes, and what it gives.
pub(crate) fn timed<T>(work: impl FnOnce() -> Result<T>) -> Result<(Duration, T)> {
    let start = Instant::now();
    let made = work()?;
    Ok((start.elapsed(), made))
}

pub(crate) fn time<T>(work: impl FnOnce() -> Result<T>) -> Result<Figure> {
    Ok(Figure::Time(timed(work)?.0))
}

/// The one that so many hundredths of them are below. There must be some.
pub(crate) fn percentile<T: Ord + Copy>(samples: &mut [T], percent: usize) -> T {
    *samples.select_nth_unstable(samples.len() * percent / 100).1
}

/// One contestant, which gives some figures each time that it is run.
pub(crate) type Side<'a, const FIGURES: usize> = &'a mut dyn FnMut() -> Result<[Figure; FIGURES]>;

/// Runs every side once a round, with another one going first each time. Gives their medians.
pub(crate) fn race<const SIDES: usize, const FIGURES: usize>(
    rounds: usize,
    sides: [Side<'_, FIGURES>; SIDES],
) -> Result<[[Figure; FIGURES]; SIDES]> {
    let mut samples = [const { Vec::new() }; SIDES];
    for side in (0..rounds).flat_map(|round| (round..round + SIDES).map(|turn| turn % SIDES)) {
        samples[side].push(sides[side]()?);
    }
    Ok(samples.map(|rounds| {
        std::array::from_fn(|at| {
            percentile(&mut rounds.iter().map(|figures| figures[at]).collect::<Vec<_>>(), 50)
        })
    }))
}

pub(crate) fn median(rounds: usize, mut take: impl FnMut() -> Result<Figure>) -> Result<Figure> {
    let [[median]] = race(rounds, [&mut || Ok([take()?])])?;
    Ok(median)
}
