//! UTF-8, with its faults counted as Java counts them.

use std::borrow::Cow;

pub(crate) fn decode<E>(
    bytes: &[u8],
    on_fault: impl Fn(usize) -> Result<char, E>,
) -> Result<Cow<'_, str>, E> {
    if let Ok(text) = str::from_utf8(bytes) {
        return Ok(text.into());
    }
    let mut text = String::with_capacity(bytes.len());
    let mut rest = bytes;
    while let Some(chunk) = rest.utf8_chunks().next() {
        text.push_str(chunk.valid());
        rest = &rest[chunk.valid().len()..];
        // To Java an encoded surrogate is one fault, and to Rust one for each byte.
        let length = match rest {
            [] => break,
            [0xED, 0xA0..=0xBF, 0x80..=0xBF, ..] => 3,
            [0xED, 0xA0..=0xBF, ..] => 2,
            _ => chunk.invalid().len(),
        };
        text.push(on_fault(bytes.len() - rest.len())?);
        rest = &rest[length..];
    }
    Ok(text.into())
}
