//! Bytes in JSON, and the decimals that are written as bytes.

use base64::Engine;
use base64::engine::general_purpose::{GeneralPurpose, PAD};
use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;

use crate::{Definition, java};

const BASE64: GeneralPurpose =
    GeneralPurpose::new(&base64::alphabet::STANDARD, PAD.with_decode_allow_trailing_bits(true));

/// Jackson needs the padding, but takes it after any group of four, and blanks between groups.
pub(super) fn decode(mut text: &[u8]) -> Result<Vec<u8>, &'static str> {
    const INVALID: &str = "it is not base64 with padding";
    if let Ok(bytes) = BASE64.decode(text) {
        return Ok(bytes);
    }
    let mut bytes = Vec::new();
    while let Some(start) = text.iter().position(|byte| *byte > b' ') {
        let (group, rest) = text[start..].split_at_checked(4).ok_or(INVALID)?;
        BASE64.decode_vec(group, &mut bytes).map_err(|_| INVALID)?;
        text = rest;
    }
    Ok(bytes)
}

pub(super) fn write(bytes: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    // In pieces, so that a large value is not held twice. Only the last has padding.
    for piece in bytes.chunks(3 << 12) {
        out.extend_from_slice(BASE64.encode(piece).as_bytes());
    }
    out.push(b'"');
}

pub(super) fn to_decimal(schema: &Definition, bytes: &[u8]) -> Result<BigDecimal, &'static str> {
    if bytes.is_empty() {
        return Err("a decimal needs at least one byte");
    }
    let number = BigDecimal::new(BigInt::from_signed_bytes_be(bytes), scale(schema)?);
    java::number::check_digits(&number).map_err(|_| "a decimal has more than 10000 digits")?;
    Ok(number)
}

pub(super) fn from_decimal(schema: &Definition, number: &BigDecimal) -> Result<Vec<u8>, String> {
    match (number.as_bigint_and_scale(), scale(schema)?) {
        ((unscaled, found), wanted) if found == wanted => Ok(unscaled.to_signed_bytes_be()),
        ((_, found), wanted) => Err(format!("the decimal's scale is {found}, but its schema says {wanted}")),
    }
}

fn scale(schema: &Definition) -> Result<i64, &'static str> {
    // Each value asks again, so the search must be short even when a payload brings the schema.
    const MOST_PARAMETERS: usize = 1000;
    const LONGEST_SCALE: usize = 100;
    let mut parameters = schema.parameters.iter().take(MOST_PARAMETERS);
    let (_, scale) =
        parameters.find(|(name, _)| name == "scale").ok_or("the decimal's schema has no scale")?;
    let scale = (scale.as_wtf8().len() <= LONGEST_SCALE).then(|| java::number::parse_long(&scale.to_str()));
    scale.flatten().filter(|scale| i32::try_from(*scale).is_ok()).ok_or("the decimal's scale is not an int32")
}
