//! The usual map, whose keys are a few distinct names that crowd no bin. Its order is that of the last table
//! alone, so the growth that leads there need not be followed.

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

/// Whether this is such a map. If so and `reorders`, its entries are now in Java's order.
#[inline]
pub(super) fn arrange(mut bins: usize, puts: &mut [(Value, Value)], reorders: bool) -> bool {
    if puts.len() > MOST_KEYS || bins > MOST_BINS {
        return false;
    }
    while puts.len() > bins * 3 / 4 {
        bins *= 2;
    }
    let mut hashes = [0; MOST_KEYS];
    for (hash, (key, _)) in hashes.iter_mut().zip(&mut *puts) {
        let Value::String(name) = key else { return false };
        *hash = low_bits_of_hash(name);
    }
    let (mut firsts, mut nexts) = ([NONE; MOST_BINS], [NONE; MOST_KEYS]);
    // `crowds` has a counter of four bits for each bin of the smallest table that can be crowded.
    let (mut occupied, mut crowds) = (0_u64, 0_u64);
    let (mut is_in_order, mut later_bin) = (true, MOST_BINS);
    for (put, &hash) in hashes[..puts.len()].iter().enumerate().rev() {
        let bin = (hash as usize & (bins - 1)) % MOST_BINS;
        if occupied & 1 << bin != 0 {
            nexts[put] = firsts[bin];
            let mut other = usize::from(firsts[bin]);
            while other < MOST_KEYS {
                if hashes[other] == hash && puts[other].0 == puts[put].0 {
                    return false;
                }
                other = nexts[other].into();
            }
        }
        let counter = 4 * (hash as usize % FEWEST_CROWDED_BINS);
        if (crowds >> counter & 15) as usize == LONGEST_LIST {
            return false;
        }
        crowds += 1 << counter;
        firsts[bin] = put as u8;
        occupied |= 1 << bin;
        is_in_order &= bin <= later_bin;
        later_bin = bin;
    }
    if is_in_order || !reorders {
        return true;
    }
    // Each swap settles one place, and notes where the entry that was there has gone.
    let (mut settled, mut moved_to) = (0, [0_u8; MOST_KEYS]);
    while occupied != 0 {
        let mut put = usize::from(firsts[occupied.trailing_zeros() as usize]);
        occupied &= occupied - 1;
        while put < MOST_KEYS {
            let mut place = put;
            while place < settled {
                place = moved_to[place].into();
            }
            if place != settled {
                puts.swap(settled, place);
            }
            moved_to[settled] = place as u8;
            (settled, put) = (settled + 1, nexts[put].into());
        }
    }
    true
}
