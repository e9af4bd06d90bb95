//! Comparisons with the JDK and IBM's client. `MQFERRY_CASES` and `MQFERRY_SEED` vary the generated ones.

mod peer;

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use fastrand::Rng;
use peer::Peer;

use super::*;

/// One JVM for all tests. It ends with its input, when this process does.
fn java() -> MutexGuard<'static, Peer> {
    static PEER: LazyLock<Mutex<Peer>> = LazyLock::new(|| Mutex::new(Peer::start()));
    PEER.lock().unwrap_or_else(PoisonError::into_inner)
}

fn setting(variable: &str, default: u64) -> u64 {
    std::env::var(variable)
        .ok()
        .filter(|value| !value.is_empty())
        .map_or(default, |value| value.parse().unwrap())
}

/// Fewer for a single-byte set, in which no byte bears on the next.
fn generate<T>(charset: Charset, mut case: impl FnMut(&mut Rng) -> T) -> Vec<T> {
    let mut rng = Rng::with_seed(setting("MQFERRY_SEED", 1) ^ u64::from(charset.0) << 32);
    let is_single_byte = matches!(charset.definition().form, Form::Page(Page { pairs: None, .. }));
    let count = setting("MQFERRY_CASES", 2000) / if is_single_byte { 20 } else { 1 };
    (0..count).map(|_| case(&mut rng)).collect()
}

fn named(name: &str) -> Charset {
    Charset::named(name).unwrap()
}

/// For a failure's message, since an input may hold all of Unicode.
fn head<T>(items: &[T]) -> &[T] {
    &items[..items.len().min(40)]
}

fn compare_decoding(charset: Charset, inputs: &[Vec<u8>]) {
    let outcomes = java().decode(charset.name(), inputs);
    for (input, java) in inputs.iter().zip(outcomes) {
        let (lossy, shown) = (charset.decode_lossy(input), head(input));
        let expected = String::from_utf16_lossy(&java.lenient);
        assert!(lossy == expected, "{charset} {shown:02X?}: Java gives {:04X?}", head(&java.lenient));
        let strict = charset.decode(input).map_err(|error| error.offset);
        if expected.contains(char::REPLACEMENT_CHARACTER) && String::from_utf16(&java.lenient).is_err() {
            // Java lets a lone surrogate out of UTF-32, and a `str` cannot hold one.
            assert!(charset.name().contains("UTF-32") && strict.is_err(), "{charset} {shown:02X?}");
        } else {
            assert!(strict == java.fault.map_or(Ok(lossy), Err), "{charset} {shown:02X?}: {:?}", java.fault);
        }
    }
}

/// Gives Java's bytes.
fn compare_encoding(charset: Charset, texts: &[Vec<u16>]) -> Vec<Vec<u8>> {
    let outcomes = java().encode(charset.name(), texts);
    for (units, java) in texts.iter().zip(&outcomes) {
        let (bytes, shown) = (&java.lenient, head(units));
        let Ok(text) = String::from_utf16(units) else {
            assert_eq!(&charset.encode_utf16_lossy(units.iter().copied()), bytes, "{charset} {shown:04X?}");
            continue;
        };
        assert!(*charset.encode_lossy(&text) == **bytes, "{charset} {shown:04X?}: {:02X?}", head(bytes));
        let strict = charset.encode(&text).map_err(|error| text[..error.offset].encode_utf16().count());
        assert!(
            strict == java.fault.map_or(Ok(bytes.into()), Err),
            "{charset} {shown:04X?}: {:?}",
            java.fault
        );
    }
    outcomes.into_iter().map(|java| java.lenient).collect()
}

#[test]
fn names_and_aliases_are_those_of_the_jdk() {
    let sets = java().sets();
    for set in &sets {
        let charset = Charset::all().find(|charset| charset.name() == set.name);
        assert!(charset.is_some() || !set.is_single_byte, "{} is missing", set.name);
        assert_eq!(Charset::named(&set.name.to_lowercase()), charset);
        for alias in &set.aliases {
            assert_eq!(Charset::named(&alias.to_uppercase()), charset, "{alias}");
        }
        assert!(charset.is_none_or(|charset| charset.names().count() == set.aliases.len() + 1));
    }
    for name in ["", " UTF-8", "UTF-8 ", "UTF-99", "\u{212A}OI8-R"] {
        assert_eq!(Charset::named(name), None);
    }
}

#[test]
fn the_constants_are_what_they_are_called() {
    let constants =
        [Charset::UTF_8, Charset::UTF_16, Charset::UTF_16LE_BOM, Charset::UTF_16BE, Charset::UTF_16LE];
    assert_eq!(constants.map(Charset::name), ["UTF-8", "UTF-16", "x-UTF-16LE-BOM", "UTF-16BE", "UTF-16LE"]);
}

#[test]
fn ccsids_are_those_of_ibms_client() {
    let known: HashMap<_, _> = java().ccsids().into_iter().collect();
    for (&ccsid, name) in &known {
        assert_eq!(Charset::from_ccsid(ccsid), Charset::named(name), "{ccsid}");
    }
    for set in java().sets() {
        let Some(charset) = Charset::named(&set.name) else { continue };
        assert_eq!(
            charset.ccsid(),
            set.ccsid.filter(|ccsid| known.get(ccsid) == Some(&set.name)),
            "{charset}"
        );
        assert!(charset.definition().ccsids.iter().all(|&ccsid| known[&ccsid.into()] == set.name));
    }
    let promised =
        [37, 273, 277, 278, 280, 284, 285, 297, 367, 437, 500, 819, 850, 871, 932, 943, 1047, 1200, 1208];
    for ccsid in promised.into_iter().chain(1140..=1149).chain(1250..=1258) {
        assert_eq!(Charset::from_ccsid(ccsid).and_then(Charset::ccsid), Some(ccsid));
    }
    for ccsid in [0, -2, 0x1_0000 + 1208] {
        assert_eq!(Charset::from_ccsid(ccsid), None);
    }
}

#[test]
fn every_byte_and_every_pair_decodes_as_in_the_jdk() {
    for charset in Charset::all() {
        let mut inputs: Vec<_> = (0..=0xFF).map(|byte| vec![byte]).collect();
        if let Form::Utf8 | Form::Page(Page { pairs: Some(_), .. }) = charset.definition().form {
            inputs.extend((0x8000..=0xFFFF_u16).map(|pair| pair.to_be_bytes().to_vec()));
        }
        compare_decoding(charset, &inputs);
    }
}

#[test]
fn every_character_encodes_as_in_the_jdk() {
    let basic: Vec<u16> = (0..0xD800).chain(0xE000..=0xFFFF).collect();
    let astral = |step| ('\u{10000}'..=char::MAX).step_by(step).collect::<String>().encode_utf16().collect();
    // The pages have none of these, and the Unicode forms only compute.
    let astral: Vec<u16> = astral(if setting("MQFERRY_CASES", 0) > 0 { 1 } else { 257 });
    for charset in Charset::all() {
        let repertoire = java().repertoire(charset.name());
        let encoded = compare_encoding(charset, &[repertoire, astral.clone(), basic.clone()]);
        compare_decoding(charset, &encoded[..2]);
    }
}

#[test]
fn malformed_bytes_decode_as_in_the_jdk() {
    const UTF_8_EDGES: &[u8] =
        b"a\x7F\x80\x8F\x90\x9F\xA0\xBF\xC0\xC1\xC2\xDF\xE0\xE1\xED\xEF\xF0\xF1\xF4\xF5\xF8\xFF";
    const UNITS: &[u32] =
        &[0, 0x61, 0xD800, 0xDBFF, 0xDC00, 0xDFFF, 0xFEFF, 0xFFFE, 0xFFFD, 0x10_FFFF, 0x11_0000, 0xFFFE_0000];
    for charset in Charset::all() {
        let inputs = generate(charset, |rng| {
            let (mut bytes, is_reversed) = (Vec::new(), rng.bool());
            for _ in 0..rng.usize(..9) {
                match &charset.definition().form {
                    _ if rng.u8(..12) == 0 => bytes.push(rng.u8(..)),
                    Form::Utf8 => bytes.push(*rng.choice(UTF_8_EDGES).unwrap()),
                    Form::Page(_) => bytes.push(rng.u8(0x30..)),
                    Form::Wide(wide) => {
                        let mut unit = rng.choice(UNITS).unwrap().to_le_bytes()[..wide.width].to_vec();
                        if is_reversed {
                            unit.reverse();
                        }
                        bytes.extend(unit);
                    }
                }
            }
            bytes
        });
        compare_decoding(charset, &inputs);
    }
}

#[test]
fn missing_characters_and_lone_surrogates_encode_as_in_the_jdk() {
    for charset in Charset::all() {
        let unit = |rng: &mut Rng| match rng.u8(..12) {
            0 => rng.u16(0xD800..0xDC00),
            1 => rng.u16(0xDC00..0xE000),
            2 => *rng.choice(&[0xFEFF, 0xFFFD, 0xFFFE, 0xFFFF, 0x20AC, 0x3042]).unwrap(),
            3 => rng.u16(..),
            4 | 5 => rng.u16(..0x100),
            _ => rng.u16(..0x80),
        };
        compare_encoding(charset, &generate(charset, |rng| (0..rng.usize(..7)).map(|_| unit(rng)).collect()));
    }
}

#[test]
fn text_that_needs_no_change_is_borrowed() {
    let ascii =
        ["US-ASCII", "ISO-8859-1", "windows-1252", "IBM850", "KOI8-R", "Shift_JIS", "x-IBM943C", "GBK"];
    for (name, text) in ascii.map(|name| (name, "a\\~\n")).into_iter().chain([("UTF-8", "\u{FEFF}é🚚")]) {
        let charset = named(name);
        for decoded in [charset.decode(text.as_bytes()).unwrap(), charset.decode_lossy(text.as_bytes())] {
            assert!(matches!(decoded, Cow::Borrowed(same) if same == text), "{name}");
        }
        for encoded in [charset.encode(text).unwrap(), charset.encode_lossy(text)] {
            assert!(matches!(encoded, Cow::Borrowed(same) if same == text.as_bytes()), "{name}");
        }
    }
}

#[test]
fn errors_give_the_offset_and_not_the_text() {
    let malformed = Charset::UTF_8.decode(b"secret\xFF").unwrap_err();
    assert_eq!(malformed.to_string(), "the text is not valid UTF-8 at byte 6");
    let missing = named("cp037").encode("sécret€").unwrap_err();
    assert_eq!(missing.to_string(), "IBM037 lacks the character at byte 7 of the text");
}
