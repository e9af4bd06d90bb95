//! Where Java's `HashMap` puts each key: its bins, and when they double.

use std::cmp::Ordering;

use super::tree::Branch;
use crate::Value;
use crate::java::hash;

/// The number of a `put`, which stands for its key.
pub(super) type Id = u32;
pub(super) const NONE: Id = Id::MAX;

/// A bin with more keys becomes a tree, or doubles a table that is too small for trees.
pub(super) const LONGEST_LIST: usize = 8;
const FEWEST_BINS_FOR_TREES: usize = 64;
/// Part of a split tree stays a tree only with more keys than this.
const LONGEST_SPLIT_LIST: usize = 6;

/// The hash whose low bits choose a key's bin.
#[inline]
pub(super) fn spread(code: i32) -> i32 {
    code ^ (code.cast_unsigned() >> 16).cast_signed()
}

pub(super) struct Table<'a> {
    puts: &'a [(Value, Value)],
    /// The first key of each bin. In a tree, that is the root.
    pub bins: Vec<Id>,
    pub links: Vec<Link>,
    /// Empty until a bin becomes a tree.
    pub branches: Vec<Branch>,
    /// Empty unless some key is no string or number.
    fingerprints: Vec<u64>,
    length: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Link {
    hash: i32,
    pub next: Id,
}

impl<'a> Table<'a> {
    pub fn new(bins: usize, puts: &'a [(Value, Value)]) -> Self {
        let keys = puts.iter().map(|(key, _)| key);
        let links = keys.clone().map(|key| Link { hash: spread(hash::hash_code(key)), next: NONE }).collect();
        let are_comparable = keys.clone().all(hash::is_comparable);
        let fingerprints = if are_comparable { Vec::new() } else { keys.map(hash::fingerprint).collect() };
        Self { puts, bins: vec![NONE; bins], links, branches: Vec::new(), fingerprints, length: 0 }
    }

    /// Gives the earlier put of the same key, if there is one.
    pub fn put(&mut self, put: usize) -> Option<usize> {
        let (id, hash) = (put as Id, self.links[put].hash);
        let bin = hash as usize & (self.bins.len() - 1);
        let first = self.bins[bin];
        if first == NONE {
            self.bins[bin] = id;
        } else if let Some(earlier) = self.put_in_occupied(bin, id) {
            return Some(earlier as usize);
        }
        self.length += 1;
        if self.length > self.bins.len() * 3 / 4 {
            self.double();
        }
        None
    }

    fn put_in_occupied(&mut self, bin: usize, id: Id) -> Option<Id> {
        if self.is_tree(self.bins[bin]) {
            return self.put_in_tree(bin, id);
        }
        let (mut last, mut length) = (NONE, 1);
        for known in self.list(self.bins[bin]) {
            if self.is_same_key(known, id) {
                return Some(known);
            }
            (last, length) = (known, length + 1);
        }
        self.links[last as usize].next = id;
        if length > LONGEST_LIST {
            if self.bins.len() < FEWEST_BINS_FOR_TREES { self.double() } else { self.make_tree(bin) }
        }
        None
    }

    /// The keys, as the map lists them.
    pub fn order(&self) -> Vec<Id> {
        let mut order = Vec::with_capacity(self.length);
        for &first in &self.bins {
            self.list(first).for_each(|id| order.push(id));
        }
        order
    }

    fn list(&self, first: Id) -> impl Iterator<Item = Id> {
        let (links, mut next) = (&self.links[..], first);
        std::iter::from_fn(move || {
            let link = links.get(next as usize)?;
            Some(std::mem::replace(&mut next, link.next))
        })
    }

    /// Each bin splits in two, and both parts keep their order.
    fn double(&mut self) {
        let old = self.bins.len();
        self.bins.resize(old * 2, NONE);
        for low in 0..old {
            let mut id = std::mem::replace(&mut self.bins[low], NONE);
            let was_tree = self.is_tree(id);
            let (mut lasts, mut lengths) = ([NONE; 2], [0; 2]);
            while let Some(link) = self.links.get_mut(id as usize) {
                let half = usize::from(link.hash as usize & old != 0);
                let next = std::mem::replace(&mut link.next, NONE);
                match lasts[half] {
                    NONE => self.bins[low + half * old] = id,
                    last => self.links[last as usize].next = id,
                }
                (lasts[half], lengths[half], id) = (id, lengths[half] + 1, next);
            }
            if was_tree {
                self.settle_part_of_tree(low, lengths[0], lengths[1]);
                self.settle_part_of_tree(low + old, lengths[1], lengths[0]);
            }
        }
    }

    fn settle_part_of_tree(&mut self, bin: usize, length: usize, other_length: usize) {
        if length <= LONGEST_SPLIT_LIST {
            let mut id = self.bins[bin];
            while id != NONE {
                self.branches[id as usize] = Branch::OUTSIDE;
                id = self.links[id as usize].next;
            }
        } else if other_length > 0 {
            self.make_tree(bin);
        }
    }

    pub fn is_same_key(&self, a: Id, b: Id) -> bool {
        let (a, b) = (a as usize, b as usize);
        self.links[a].hash == self.links[b].hash
            && self.fingerprints.get(a) == self.fingerprints.get(b)
            && hash::equals(&self.puts[a].0, &self.puts[b].0)
    }

    /// A tree's order. Where Java would go by the keys' addresses, this goes by their fingerprints.
    pub fn compare(&self, a: Id, b: Id) -> Ordering {
        let (a, b) = (a as usize, b as usize);
        (self.links[a].hash.cmp(&self.links[b].hash))
            .then_with(|| hash::compare(&self.puts[a].0, &self.puts[b].0))
            .then_with(|| self.fingerprints.get(a).cmp(&self.fingerprints.get(b)))
    }
}
