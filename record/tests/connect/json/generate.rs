//! Seeded JSON, as text, so that its spelling varies too.

use fastrand::Rng;

pub fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.usize(..choices.len())]
}

pub fn list(rng: &mut Rng, most: usize, mut item: impl FnMut(&mut Rng) -> String) -> String {
    let comma = pick(rng, &[",", ",", ", ", "\r\n\t,"]);
    (0..rng.usize(..=most)).map(|_| item(rng)).collect::<Vec<_>>().join(comma)
}

pub fn string(rng: &mut Rng) -> String {
    const PIECES: &str = r#"a|b|id|Aa|BB|null| |customer name|é|€|🚚|\"|\\|\/|\b|\f|\n|\r|\t|\u0000|\u001f|\u007F|\u00e9|\uFFFF|\u2028|\ud83d\ude9a"#;
    let pieces: Vec<_> = PIECES.split('|').collect();
    let mut content: String = (0..rng.usize(..5)).map(|_| pick(rng, &pieces)).collect();
    if rng.u8(..150) == 0 {
        content += pick(rng, &[r"\ud800", r"\udc00", r"\udc00\ud800", r"\ud800x", r"\ud800\ud800\udc00"]);
    }
    format!("\"{content}\"")
}

pub fn integer(rng: &mut Rng, bits: u32) -> String {
    let number =
        rng.choice([i64::MIN, i64::MAX, 0]).filter(|_| rng.u8(..8) == 0).unwrap_or_else(|| rng.i64(..));
    let number = number >> (64 - if rng.bool() { bits } else { rng.u32(1..=bits) });
    if rng.u8(..20) == 0 { format!("{number:07}") } else { number.to_string() }
}

pub fn real(rng: &mut Rng) -> String {
    let digits = |rng: &mut Rng| (0..=rng.usize(..12)).map(|_| rng.digit(10)).collect::<String>();
    match rng.u8(..6) {
        0 => {
            pick(rng, &["-0.0", "0e5", "-0E-3", "1e999", "-1e999", "-1e-999", "2e23", "1.10", "00.5", "1E+2"])
                .into()
        }
        1 => format!("{:e}", f64::from_bits(rng.u64(..0x7FF0 << 48))),
        2 => format!("{}.{}E{}", digits(rng), digits(rng), rng.i8(-50..50)),
        3 => format!("-{}.{}", digits(rng), digits(rng)),
        _ => format!("{}.{:02}", rng.u16(..), rng.u8(..100)),
    }
}

pub fn value(rng: &mut Rng, depth: usize) -> String {
    match rng.u8(..if depth == 0 { 5 } else { 10 }) {
        0 => pick(rng, &["null", "true", "false"]).into(),
        1 => integer(rng, 64),
        2 => real(rng),
        3 | 4 => string(rng),
        5 => format!("[{}]", list(rng, 4, |rng| value(rng, depth - 1))),
        _ => {
            let most = if depth == 1 { 16 } else { 5 };
            format!("{{{}}}", list(rng, most, |rng| format!("{}:{}", string(rng), value(rng, depth - 1))))
        }
    }
}

/// One or two bytes are changed, added or dropped, or the end is cut off.
pub fn damaged(rng: &mut Rng, text: &[u8]) -> Vec<u8> {
    const BYTES: &[u8] =
        b"\0\t\n\x1E \"'+,-./0159:E[\\]eflnu{}\x7F\x80\xA0\xBF\xC0\xC3\xE0\xED\xEF\xF0\xF4\xF7\xF8\xFF";
    let mut bytes = text.to_vec();
    for _ in 0..rng.u8(1..3) {
        let (at, byte) = (rng.usize(..=bytes.len()), BYTES[rng.usize(..BYTES.len())]);
        match rng.u8(..7) {
            0 => bytes.truncate(at),
            1 if at < bytes.len() => drop(bytes.remove(at)),
            2..5 if at < bytes.len() => bytes[at] = byte,
            _ => bytes.insert(at, byte),
        }
    }
    bytes
}

/// In UTF-8, 16 or 32, either way round, and perhaps with a byte-order mark.
pub fn encoded(rng: &mut Rng, text: &str) -> Vec<u8> {
    let text = if rng.bool() { format!("\u{FEFF}{text}") } else { text.into() };
    match rng.u8(..5) {
        0 => text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        1 => text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        2 => text.chars().flat_map(|c| u32::from(c).to_be_bytes()).collect(),
        3 => text.chars().flat_map(|c| u32::from(c).to_le_bytes()).collect(),
        _ => text.into(),
    }
}
