//! Message, correlation and group ids, which JMS holds as text and MQ as 24 bytes.

pub(crate) type Id = [u8; 24];

pub(crate) const NONE: Id = [0; 24];

/// `ID:` and lower-case hex.
pub(crate) fn spell(bytes: &[u8]) -> String {
    let mut text = String::from("ID:");
    text.extend(hex(bytes));
    text
}

/// Cut, or padded with zeros.
pub(super) fn fit(bytes: &[u8]) -> Id {
    std::array::from_fn(|at| bytes.get(at).copied().unwrap_or(0))
}

/// The bytes that `ID:` and hex spell, or else the text's UTF-8. `None` if other text follows `ID:`.
pub(super) fn bytes_of(text: &str) -> Option<Vec<u8>> {
    text.strip_prefix("ID:").map_or_else(|| Some(text.into()), from_hex)
}

pub(super) fn hex(bytes: &[u8]) -> impl Iterator<Item = char> {
    bytes
        .iter()
        .flat_map(|byte| [byte >> 4, byte & 15])
        .filter_map(|digit| char::from_digit(digit.into(), 16))
}

pub fn from_hex(text: &str) -> Option<Vec<u8>> {
    let (pairs, []) = text.as_bytes().as_chunks::<2>() else { return None };
    let digit = |byte: u8| char::from(byte).to_digit(16);
    pairs.iter().map(|&[high, low]| Some((digit(high)? << 4 | digit(low)?) as u8)).collect()
}
