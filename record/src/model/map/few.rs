//! The usual map, whose keys are a few distinct names that crowd no bin. Its order is that of the last table
//! alone, so the growth that leads there need not be followed.

use std::mem;

use super::table::{LONGEST_LIST, spread};
use crate::java::hash;
use crate::{Text, Value};

const MOST_BINS: usize = u64::BITS as usize;
const MOST_KEYS: usize = MOST_BINS * 3 / 4;
/// No smaller table holds enough keys to crowd a bin.
const FEWEST_CROWDED_BINS: usize = 16;
const NONE: u8 = u8::MAX;

/// Seven of them, under a set bit.
#[inline(always)]
fn low_bits_of_hash(name: &mut Text) -> u8 {
    match *name.memo() {
        0 => {
            let bits = spread(hash::of_text(name)) as u8 | 0x80;
            *name.memo() = bits;
            bits
        }
        known => known,
    }
}

/// A mask for the bins of the last table, if the keys are few.
#[inline(always)]
fn mask_after_growth(mut bins: usize, count: usize) -> Option<u8> {
    if count > MOST_KEYS || bins > MOST_BINS {
        return None;
    }
    while count > bins * 3 / 4 {
        bins *= 2;
    }
    Some((bins - 1) as u8)
}

/// How many keys each bin has in the smallest table that can be crowded.
#[derive(Default)]
struct Lengths([u8; FEWEST_CROWDED_BINS]);

impl Lengths {
    /// Whether the bin is still not crowded.
    #[inline(always)]
    fn count(&mut self, hash: u8) -> bool {
        let length = &mut self.0[usize::from(hash) % FEWEST_CROWDED_BINS];
        *length += 1;
        usize::from(*length) <= LONGEST_LIST
    }
}

/// Whether these distinct keys are such a map's, and now in Java's order. It moves only the last of them,
/// since after most transforms every key is in order but perhaps a new one.
#[inline(always)]
pub(super) fn settle_last(bins: usize, puts: &mut [(Value, Value)]) -> bool {
    let Some(mask) = mask_after_growth(bins, puts.len()) else { return false };
    let Some(((Value::String(last), _), others)) = puts.split_last_mut() else { return false };
    let (last, mut lengths) = (low_bits_of_hash(last), Lengths::default());
    let (mut earlier_bin, mut place) = (0, 0);
    for (key, _) in &mut *others {
        let Value::String(name) = key else { return false };
        let hash = *name.memo();
        if hash == 0 || hash & mask < earlier_bin || !lengths.count(hash) {
            return false;
        }
        earlier_bin = hash & mask;
        place += usize::from(earlier_bin <= last & mask);
    }
    if !lengths.count(last) {
        return false;
    }
    if place < others.len() {
        puts[place..].rotate_right(1);
    }
    true
}

/// The bin of each key of such a map. It is filled in place, because a move would stall the processor.
pub(super) struct Few {
    hashes: [u8; MOST_KEYS],
    count: usize,
    mask: u8,
}

impl Few {
    #[inline(always)]
    pub fn new() -> Self {
        Self { hashes: [0; MOST_KEYS], count: 0, mask: 0 }
    }

    /// Whether this is such a map.
    #[inline(always)]
    pub fn survey(&mut self, bins: usize, puts: &mut [(Value, Value)]) -> bool {
        let Some(mask) = mask_after_growth(bins, puts.len()) else { return false };
        (self.count, self.mask) = (puts.len(), mask);
        let (mut lengths, mut seen) = (Lengths::default(), [0_u64; 2]);
        for put in 0..puts.len() {
            let Value::String(name) = &mut puts[put].0 else { return false };
            let hash = low_bits_of_hash(name);
            self.hashes[put] = hash;
            let (word, bit) = (&mut seen[usize::from(hash >> 6 & 1)], 1 << (hash & 63));
            if (puts.len() > LONGEST_LIST && !lengths.count(hash))
                || (*word & bit != 0 && self.is_repeat(puts, put))
            {
                return false;
            }
            *word |= bit;
        }
        true
    }

    #[inline(never)]
    fn is_repeat(&self, puts: &[(Value, Value)], put: usize) -> bool {
        let (hash, key) = (self.hashes[put], &puts[put].0);
        self.hashes[..put].iter().zip(puts).any(|(earlier, (other, _))| *earlier == hash && other == key)
    }

    /// The entries in Java's order. Nulls are left in their place.
    #[inline(always)]
    pub fn take_in_order(&self, puts: &mut [(Value, Value)]) -> Box<[(Value, Value)]> {
        let (mut firsts, mut nexts, mut occupied) = ([NONE; MOST_BINS], [NONE; MOST_KEYS], 0_u64);
        for (put, hash) in self.hashes[..self.count].iter().enumerate().rev() {
            let bin = usize::from(hash & self.mask) % MOST_BINS;
            nexts[put] = mem::replace(&mut firsts[bin], put as u8);
            occupied |= 1 << bin;
        }
        let mut entries = Vec::with_capacity(puts.len());
        while occupied != 0 {
            let mut put = usize::from(firsts[occupied.trailing_zeros() as usize]);
            occupied &= occupied - 1;
            while put < MOST_KEYS {
                // Checked here, so that nothing can fail between the take and the push.
                assert!(entries.len() < entries.capacity());
                entries.push(mem::take(&mut puts[put]));
                put = nexts[put].into();
            }
        }
        entries.into()
    }
}
