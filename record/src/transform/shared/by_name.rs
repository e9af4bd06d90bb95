//! Looks a payload's names up among those of a config, without hashing them.

use crate::Text;

/// Sorted by length first, which settles most comparisons.
#[derive(Debug)]
pub struct ByName<T>(Vec<(Text, T)>);

fn rank(name: &Text) -> (usize, &[u8]) {
    let bytes = name.as_wtf8();
    (bytes.len(), bytes)
}

impl<T> ByName<T> {
    /// A repeated name keeps its last entry.
    pub fn new(entries: impl IntoIterator<Item = (Text, T)>) -> Self {
        let mut entries = Vec::from_iter(entries);
        entries.reverse();
        entries.sort_by(|(one, _), (other, _)| rank(one).cmp(&rank(other)));
        entries.dedup_by(|(one, _), (other, _)| one == other);
        Self(entries)
    }

    #[inline(always)]
    pub fn get(&self, name: &Text) -> Option<&T> {
        const QUICKER_TO_SCAN: usize = 4;
        if self.0.len() <= QUICKER_TO_SCAN {
            for (known, entry) in &self.0 {
                if known == name {
                    return Some(entry);
                }
            }
            return None;
        }
        self.search(name)
    }

    fn search(&self, name: &Text) -> Option<&T> {
        let wanted = rank(name);
        let index = self.0.binary_search_by(|(known, _)| rank(known).cmp(&wanted)).ok()?;
        self.0.get(index).map(|(_, entry)| entry)
    }

    #[inline(always)]
    pub fn has(&self, name: &Text) -> bool {
        self.get(name).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl ByName<()> {
    pub fn set(names: &[Text]) -> Self {
        Self::new(names.iter().map(|name| (name.clone(), ())))
    }
}
