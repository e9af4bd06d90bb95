//! JSON without a schema, and the ways in which it really arrives.

use mqferry_record::converter::json;
use mqferry_record::{Datum, Value};

use super::generate::{damaged, encoded, pick, value};
use super::plain;
use crate::support::{SILENT_DAMAGE, STRING, assert_same_as_connect, case_count, rng};

#[test]
fn generated_documents_come_out_the_same() {
    let mut rng = rng();
    let cases: Vec<_> = (0..case_count(1500))
        .map(|_| {
            let text = value(&mut rng, 3);
            let padded = text.clone() + pick(&mut rng, &["", "  ", "\r\n", "\0", " \0\0\0", "\0 \0"]);
            match rng.u8(..8) {
                0 => plain(&text).out("value.converter.schemas.enable", "true"),
                1 => plain(&text).out("value.converter", STRING),
                2..5 => plain(encoded(&mut rng, &padded)),
                _ => plain(text),
            }
        })
        .collect();
    let tally = assert_same_as_connect(&cases, &[]);
    assert!(tally["same bytes"] > cases.len() * 3 / 4);
}

/// `MQFERRY_CASES=1000` tries every amount that has a way of its own to be printed.
#[test]
fn amounts_come_out_the_same() {
    let amounts = |block: usize| {
        let first = block * 331 % 1000 * 10_000;
        let amounts = (first..=first + 10_000).map(|cents| format!("{}.{:02}", cents / 100, cents % 100));
        plain(format!("[{}]", amounts.collect::<Vec<_>>().join(",")))
    };
    let cases: Vec<_> = (0..case_count(10).min(1000)).map(amounts).collect();
    assert_eq!(assert_same_as_connect(&cases, &[])["same bytes"], cases.len());
}

#[test]
fn damaged_documents_are_refused_or_read_alike() {
    let mut rng = rng();
    let cases: Vec<_> = (0..case_count(4000))
        .map(|_| {
            let depth = rng.usize(..3);
            let text = value(&mut rng, depth);
            let bytes = if rng.u8(..4) == 0 { encoded(&mut rng, &text) } else { text.into() };
            plain(damaged(&mut rng, &bytes))
        })
        .collect();
    let tally = assert_same_as_connect(&cases, SILENT_DAMAGE);
    assert!(tally["same bytes"].min(tally["both refused the record"]) > cases.len() / 20);
}

#[test]
fn odd_sequences_in_strings_and_names_are_read_alike() {
    let pieces: &[&[u8]] = &[
        b"",
        b"a",
        b"\xC0\x80",
        b"\xC0\xA2",
        b"\xE0\x80\xAF",
        b"\xED\xA0\xBD",
        b"\xED\xBA\x9A",
        b"\xF0\x80\x80\xAF",
        b"\xF0\x8F\xBF\xBF",
        b"\xF0\x9F\x9A\x9A",
        b"\xF4\x90\x80\x80",
        b"\xF7\xBF\xBF\xBF",
        b"\xF8\x88\x80\x80\x80",
        b"\xC3",
        b"\x80",
        br"\ud83d",
        br"\ude9a",
        br"\u0000",
        br"\n",
        br"\x",
        br"\u12",
    ];
    let mut cases = Vec::new();
    for (first, second) in pieces.iter().flat_map(|first| pieces.iter().map(move |second| (first, second))) {
        let string = [b"\"", *first, *second, b"\""].concat();
        let object = [b"{", &string[..], b":1}"].concat();
        if let Ok(text) = str::from_utf8(&object) {
            cases.push(plain(text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()));
        }
        cases.extend([plain(string), plain(object)]);
    }
    assert_same_as_connect(&cases, &[]);
}

#[test]
fn every_short_start_is_taken_for_the_same_encoding() {
    let mut starts = vec![Vec::new()];
    for index in 0.. {
        if starts[index].len() == 4 {
            break;
        }
        let longer = b"\0 1\xEF\xBB\xBF\xFE\xFF".map(|byte| [&starts[index][..], &[byte]].concat());
        starts.extend(longer);
    }
    assert_same_as_connect(&starts.iter().map(plain).collect::<Vec<_>>(), SILENT_DAMAGE);
}

#[test]
fn an_error_has_the_cause_and_offset_but_no_payload() {
    let errors: &[(&[u8], &str)] = &[
        (br#"{"secret":1} {"secret":2}"#, "more text follows the first value (byte 13)"),
        (br#"{"secret":9223372036854775808}"#, "an integer does not fit int64 (byte 10)"),
        (br#"{"secret":1e9999999999}"#, "exponent does not fit 32 bits (byte 10)"),
        (br#"{"secret":"secret"#, "it ends within a string (byte 17)"),
        (b"{\"secret\":\0\0\0", "a NUL where the value is not complete (byte 10)"),
        (b"\xEF\xBB\xBF[\"secret\xE9\"]", "a string is not UTF-8 (byte 11)"),
        (b"\xFF\xFE[\0\"\0\xAC\x20\"\0x\0", "expected a comma or ] (byte 10)"),
        (b"\xEF\xBB\xBF", "only a byte-order mark"),
    ];
    for (payload, cause) in errors {
        let error = json::schemaless().read(Some(payload.to_vec().into())).unwrap_err().to_string();
        assert!(error.contains(cause) && !error.contains("secret"), "{error}");
    }
}

#[test]
fn a_long_string_shares_the_payload() {
    let payload = bytes::Bytes::from(format!("\"{}\"", "é".repeat(100)));
    let Datum { value: Value::String(text), .. } = json::schemaless().read(Some(payload.clone())).unwrap()
    else {
        panic!("it is no string");
    };
    assert_eq!(text.as_wtf8().as_ptr(), payload[1..].as_ptr());
}
