//! `StringConverter` against Connect's. The `charset` crate compares the sets themselves with the JDK's.

use bytes::Bytes;
use fastrand::Rng;
use mqferry_charset::Charset;
use mqferry_config::{Config, Findings};
use mqferry_record::{Datum, Role, converter};

use crate::support::{
    Answer, BYTE_ARRAY, Case, Difference, JSON, STRING, ask_mqferry, assert_same_as_connect, case_count, rng,
};

const ROLES: [&str; 3] = ["key.converter", "value.converter", "header.converter"];

const SURROGATE_IN_UTF_32: Difference = Difference {
    name: "a lone surrogate in UTF-32 is replaced",
    explains: |case, connect, ours| {
        let is_surrogate = |unit: &[u8; 4]| matches!(unit, [0, 0, 0xD8..=0xDF, _] | [_, 0xD8..=0xDF, 0, 0]);
        case.config.values().any(|name| name.contains("UTF-32"))
            && case.record.value.as_ref().is_some_and(|bytes| bytes.as_chunks().0.iter().any(is_surrogate))
            && matches!((connect, ours), (Answer::Record(_), Answer::Record(_)))
    },
};

/// `bytes` as the key, the value and a header, each read and written by `StringConverter`.
fn in_every_role(bytes: &[u8]) -> Case {
    let case = Case::new(STRING, STRING).config("header.converter", STRING).out("header.converter", STRING);
    case.config("key.converter", STRING)
        .out("key.converter", STRING)
        .key(bytes)
        .value(bytes)
        .header("h", bytes)
}

fn with_encodings(case: Case, reads: &str, writes: &str) -> Case {
    ROLES.iter().fold(case, |case, role| {
        let key = format!("{role}.converter.encoding");
        case.config(&key, reads).out(&key, writes)
    })
}

/// Half of them are Unicode forms, which are few among the sets.
fn any_charset(rng: &mut Rng) -> Charset {
    let is_unicode = rng.bool();
    let sets = Charset::all().filter(|charset| charset.name().contains("UTF") == is_unicode);
    rng.choice(sets.collect::<Vec<_>>()).unwrap()
}

#[test]
fn text_is_read_and_written_as_in_connect() {
    let mut rng = rng();
    let letters: Vec<_> = "aZ0 [\\~!?\0\n\u{85}¥éß€Жאあ漢한ｱ\u{FEFF}\u{FFFD}🚚".chars().collect();
    let mut cases =
        vec![Case::new(STRING, STRING), with_encodings(Case::new(STRING, STRING), "UTF-16", "UTF-16")];
    cases.extend((0..case_count(600)).map(|_| {
        let (reads, writes) = (any_charset(&mut rng), any_charset(&mut rng));
        let text: String = (0..rng.usize(..30)).map(|_| rng.choice(&letters).unwrap()).collect();
        let mut bytes = reads.encode_lossy(&text).into_owned();
        for _ in 0..rng.usize(..3) {
            let at = rng.usize(..=bytes.len());
            if rng.bool() { bytes.insert(at, rng.u8(..)) } else { bytes.truncate(at) }
        }
        with_encodings(in_every_role(&bytes), reads.name(), writes.name())
    }));
    let tally = assert_same_as_connect(&cases, &[SURROGATE_IN_UTF_32]);
    assert!(tally["same bytes"] > cases.len() * 9 / 10);
}

#[test]
fn each_role_takes_the_keys_that_it_takes_in_connect() {
    let keys = [
        "converter.encoding",
        "converter.type",
        "encoding",
        "serializer.encoding",
        "deserializer.encoding",
        "key.serializer.encoding",
        "key.deserializer.encoding",
        "value.serializer.encoding",
        "value.deserializer.encoding",
        "header.serializer.encoding",
        "header.deserializer.encoding",
    ];
    let names = ["latin1", "CP037", "utf-16", "sjis", "default", " ibm500\t", "", "UTF-99", "a b", "key"];
    let mut rng = rng();
    let cases: Vec<_> = (0..case_count(1000))
        .map(|_| {
            let (role, is_out) = (rng.choice(ROLES).unwrap(), rng.bool());
            (0..rng.usize(1..8)).fold(in_every_role("aé[".as_bytes()), |case, _| {
                let (key, name) =
                    (format!("{role}.{}", rng.choice(keys).unwrap()), rng.choice(names).unwrap());
                if is_out { case.out(key, name) } else { case.config(key, name) }
            })
        })
        .chain([in_every_role(b"a")
            .config("key.converter.converter.encoding", "UTF-99")
            .config("key.converter.key.serializer.encoding", "UTF-8")
            .config("key.converter.key.deserializer.encoding", "IBM037")])
        .collect();
    let tally = assert_same_as_connect(&cases, &[]);
    assert!(tally["same bytes"] > cases.len() / 4 && tally["both refused the config"] > cases.len() / 10);
}

#[test]
fn lone_surrogates_and_other_values_are_written_as_in_connect() {
    let values =
        [r#""a\ud800b\udc00\ud83d\ude9a?\ud800""#, r#"{"é":[1,"\udfff"]}"#, "1.5", "true", "null", r#""""#];
    let mut cases = Vec::new();
    for name in ["UTF-8", "UTF-16", "UTF-32LE", "US-ASCII", "ISO-8859-1", "IBM037", "Shift_JIS"] {
        let case = Case::new(JSON, STRING).config("value.converter.schemas.enable", "false");
        let case = case.out("value.converter.converter.encoding", name);
        cases.extend(values.map(|value| case.clone().value(value)));
    }
    assert_eq!(assert_same_as_connect(&cases, &[])["same bytes"], cases.len());
}

#[test]
fn bytes_are_written_unchanged_whatever_the_encoding() {
    let case =
        Case::new(BYTE_ARRAY, STRING).out("value.converter.converter.encoding", "UTF-16").value(b"\0\xFFa");
    assert_eq!(ask_mqferry(&case).record(), Some(&case.record));
}

#[test]
fn an_unknown_set_is_refused_with_its_key_and_name() {
    let answer =
        ask_mqferry(&Case::new(STRING, STRING).config("value.converter.converter.encoding", "UTF-99"));
    assert!(answer.is_refusal_saying("value.converter.converter.encoding"), "{answer}");
    assert!(answer.is_refusal_saying("no character set named \"UTF-99\""), "{answer}");
}

#[test]
fn text_passes_through_without_a_copy() {
    for (name, text) in [("UTF-8", "é🚚"), ("windows-1252", "ascii")] {
        let config = [("c", STRING), ("c.converter.encoding", name)];
        let config = Config::from(config.map(|(key, value)| (key.to_owned(), value.to_owned())));
        let string = converter::configure(&config, "c", Role::Value, &mut Findings::default()).unwrap();
        let bytes = Bytes::from(text.repeat(20));
        for datum in [
            string.read(Some(bytes.clone())).unwrap(),
            Datum::schemaless(converter::decode_utf8(bytes.clone())),
        ] {
            assert_eq!(string.write(datum).unwrap().unwrap().as_ptr_range(), bytes.as_ptr_range(), "{name}");
        }
    }
}
