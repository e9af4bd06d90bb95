//! The usual map, whose keys are few and have hashes of their own. Its order is that of the last table
//! alone, so the growth that leads there need not be followed.

use super::table::{LONGEST_LIST, spread};
use crate::Value;

const MOST_BINS: usize = u64::BITS as usize;
const MOST_KEYS: usize = MOST_BINS * 3 / 4;
/// No smaller table holds enough keys to crowd a bin.
const FEWEST_CROWDED_BINS: usize = 16;
const NONE: u8 = u8::MAX;

/// Whether this is such a map. If so and `reorders`, its entries are now in Java's order.
#[inline]
pub(super) fn arrange(mut bins: usize, puts: &mut [(Value, Value)], reorders: bool) -> bool {
    if puts.len() > MOST_KEYS || bins > MOST_BINS {
        return false;
    }
    while puts.len() > bins * 3 / 4 {
        bins *= 2;
    }
    let (mut firsts, mut nexts, mut hashes) = ([NONE; MOST_BINS], [NONE; MOST_KEYS], [0; MOST_KEYS]);
    let (mut occupied, mut crowds) = (0_u64, [0_u8; FEWEST_CROWDED_BINS]);
    let (mut is_in_order, mut later_bin) = (true, MOST_BINS);
    for (put, (key, _)) in puts.iter().enumerate().rev() {
        let hash = spread(key);
        let bin = (hash as usize & (bins - 1)) % MOST_BINS;
        let mut other = usize::from(firsts[bin]);
        while other < MOST_KEYS {
            if hashes[other] == hash {
                return false;
            }
            other = nexts[other].into();
        }
        let crowd = &mut crowds[hash as usize % FEWEST_CROWDED_BINS];
        *crowd += 1;
        if usize::from(*crowd) > LONGEST_LIST {
            return false;
        }
        (hashes[put], nexts[put], firsts[bin]) = (hash, firsts[bin], put as u8);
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
            puts.swap(settled, place);
            moved_to[settled] = place as u8;
            (settled, put) = (settled + 1, nexts[put].into());
        }
    }
    true
}
