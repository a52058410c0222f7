//! Made-up inputs, which are the same in every run.

pub(crate) mod graph;
pub(crate) mod output;
pub(crate) mod source;

const WORDS: [&str; 8] = ["run", "pane", "hold", "brief", "gate", "turn", "tree", "note"];

/// A fixed sequence for each seed.
pub(crate) struct Random(pub(crate) u64);

impl Random {
    pub(crate) fn below(&mut self, limit: usize) -> usize {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.0 >> 33) as usize % limit
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.below(WORDS.len())]
    }

    pub(crate) fn words(&mut self, count: usize) -> String {
        (0..count).map(|_| self.word()).collect::<Vec<_>>().join(" ")
    }
}
