//! The variable-length strings that an MQOD or an MQSD points to, in the caller's memory.

use libmqm_sys::{self as mqi, MQCHARV};

use super::native::{Versioned, fill, slice, update};
use crate::described::{Described, HasStrings, LONGEST_STRING, Strings, decode};
use crate::{Outcome, Reason, require};

const RESOLVED: Reason = mqi::MQRC_RES_OBJECT_STRING_ERROR;

/// As `update`, with the structure's strings. Those that `call` changes are written back.
///
/// # Safety
/// As for `update`, and each string is as long, and its buffer as large, as its MQCHARV says.
pub unsafe fn update_described<S: Versioned + HasStrings>(
    address: *mut S,
    call: impl FnOnce(&mut Described<S>) -> Outcome,
) -> Outcome {
    let with_strings = |fields: &mut S| {
        let mut given = Strings::default();
        let mut originals = Vec::new();
        for (field, text, invalid) in fields.slots(&mut given) {
            let start = start_of(address.cast(), field).ok_or(invalid)?;
            if invalid == RESOLVED {
                require(field.VSBufSize <= 0 || !start.is_null(), invalid)?;
            } else {
                // SAFETY: as this function requires.
                *text = unsafe { read(start, field) }.ok_or(invalid)?;
            }
            originals.push((*field, text.clone(), start));
        }
        let mut described = Described { fields: *fields, strings: given };
        let outcome = call(&mut described);
        *fields = described.fields;
        for ((field, text, kind), (original, before, start)) in
            fields.slots(&mut described.strings).into_iter().zip(originals)
        {
            *field = original;
            if outcome.is_ok() && (kind == RESOLVED || *text != before) {
                field.VSLength = text.len() as i32;
                let room = if start.is_null() { 0 } else { text.len().min(field.VSBufSize.max(0) as usize) };
                // Of a topic that does not fit, MQ returns the end.
                let skipped = if kind == RESOLVED { text.len() - room } else { 0 };
                // SAFETY: the buffer has at least this much room.
                unsafe { fill(start, &text.as_bytes()[skipped..][..room]) };
            }
        }
        outcome
    };
    // SAFETY: as this function requires.
    unsafe { update(address, with_strings) }
}

/// The MQI takes a pointer or an offset, but not both.
fn start_of(structure: *mut u8, field: &MQCHARV) -> Option<*mut u8> {
    match field.VSOffset {
        0 => Some(field.VSPtr.cast()),
        offset => field.VSPtr.is_null().then(|| structure.wrapping_offset(offset as isize)),
    }
}

/// # Safety
/// `start` is null, or leads to the string that `field` describes.
unsafe fn read(start: *const u8, field: &MQCHARV) -> Option<String> {
    let length = match field.VSLength {
        0 => return Some(String::new()),
        _ if start.is_null() => return None,
        // SAFETY: the search ends at the string's terminator.
        mqi::MQVS_NULL_TERMINATED => (0..=LONGEST_STRING).find(|&at| unsafe { *start.add(at) } == 0)?,
        length => usize::try_from(length).ok().filter(|&length| length <= LONGEST_STRING)?,
    };
    // SAFETY: the string is this long.
    decode(unsafe { slice(start, length) }, field.VSCCSID, cfg!(target_endian = "little"))
}
