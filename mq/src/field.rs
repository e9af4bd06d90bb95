//! The MQI's fixed-width, blank-padded character fields.

use libmqm_sys::MQCHAR;

/// Pads `text` with blanks. Names are checked for length where they enter, so nothing is cut here.
pub(crate) fn padded<const N: usize>(text: impl AsRef<[u8]>) -> [MQCHAR; N] {
    let text = text.as_ref();
    std::array::from_fn(|at| text.get(at).copied().unwrap_or(b' ') as MQCHAR)
}

pub(crate) fn bytes<const N: usize>(field: &[MQCHAR; N]) -> [u8; N] {
    field.map(|c| c as u8)
}

/// Every character, padding included. MQ's own are ASCII, and any other byte is read as Latin-1.
pub(crate) fn text(field: &[MQCHAR]) -> String {
    field.iter().map(|&c| char::from(c as u8)).collect()
}

/// Without the padding, which starts at a NUL if there is one.
pub(crate) fn name(field: &[MQCHAR]) -> String {
    text(field).split('\0').next().unwrap_or_default().trim_end_matches(' ').into()
}
