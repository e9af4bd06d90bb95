//! A step changes little of a state, so the rest is neither copied nor hashed again.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::ops::Deref;
use std::sync::Arc;

pub fn fingerprint(value: &impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}

#[derive(Clone, Debug)]
pub struct Shared<T> {
    value: Arc<T>,
    /// `None` between an edit and [`Self::seal`].
    fingerprint: Option<u64>,
}

impl<T: Clone + Hash> Shared<T> {
    pub fn new(value: T) -> Self {
        Self { value: Arc::new(value), fingerprint: None }
    }

    pub fn edit(&mut self) -> &mut T {
        self.fingerprint = None;
        Arc::make_mut(&mut self.value)
    }

    pub fn seal(&mut self) {
        self.fingerprint.get_or_insert_with(|| fingerprint(&self.value));
    }
}

impl<T> Deref for Shared<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: Hash> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        self.fingerprint.unwrap_or_else(|| fingerprint(&self.value)).hash(hasher);
    }
}

impl<T: PartialEq> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}
