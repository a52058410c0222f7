//! A map that remembers which of its rows were written.

use std::collections::BTreeMap;

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Table<K, V> {
    rows: BTreeMap<K, V>,
    written: Vec<K>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self { rows: BTreeMap::new(), written: Vec::new() }
    }
}

impl<K: Ord + Copy, V> Table<K, V> {
    pub(crate) fn get(&self, key: K) -> Option<&V> {
        self.rows.get(&key)
    }

    pub(crate) fn get_mut(&mut self, key: K) -> Option<&mut V> {
        let row = self.rows.get_mut(&key)?;
        self.written.push(key);
        Some(row)
    }

    pub(crate) fn insert(&mut self, key: K, row: V) {
        self.rows.insert(key, row);
        self.written.push(key);
    }

    /// Adds a row that is stored already.
    pub(crate) fn load(&mut self, key: K, row: V) {
        self.rows.insert(key, row);
    }

    pub(crate) fn remove(&mut self, key: K) -> Option<V> {
        let row = self.rows.remove(&key)?;
        self.written.push(key);
        Some(row)
    }

    pub(crate) fn keys(&self) -> impl Iterator<Item = K> {
        self.rows.keys().copied()
    }

    pub(crate) fn values(&self) -> impl Iterator<Item = &V> {
        self.rows.values()
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// The keys written since the last call, each once.
    pub(crate) fn take_written(&mut self) -> impl Iterator<Item = K> {
        self.written.sort_unstable();
        self.written.dedup();
        self.written.drain(..)
    }
}
