//! The order of `HashMap`, with keys that crowd its bins.

use fastrand::Rng;
use mqferry_record::{Map, TableSize, Value};

use super::{enveloped, plain};
use crate::support::{assert_no_failures, assert_same_as_connect, case_count, java, rng};

/// The two spellings of each block have one hash. UTF-8 and UTF-16 rank those of the second differently.
fn colliding_name(rng: &mut Rng, blocks: usize, prefixes: u32) -> String {
    let pairs = [["Aa", "BB"], ["\u{E000}\u{63E0}", "\u{10FFFF}"], ["Aa", "C#"]];
    let suffix: String = (0..blocks).map(|block| pairs[block % 3][rng.usize(..2)]).collect();
    format!("{}{suffix}", rng.u32(..prefixes))
}

fn keys(rng: &mut Rng) -> Vec<Value> {
    let most = rng.choice([4, 14, 30, 100, 600]).unwrap();
    let (style, shift, blocks, prefixes) = (rng.u8(..6), rng.u32(..12), rng.usize(..10), rng.u32(1..30));
    let key = |rng: &mut Rng| {
        let (small, hash) = (rng.i32(-300..300), rng.i32(0..4) << shift);
        match if style == 5 { rng.u8(1..5) } else { style } {
            0 => colliding_name(rng, blocks, prefixes).into(),
            1 => Value::Int32(small << shift),
            2 => Value::Int64(i64::from(small) << 32 | i64::from((small ^ hash).cast_unsigned())),
            3 if style == 3 => Value::Float64(f64::from(small) / 4.0),
            _ => rng.u16(..2000).to_string().into(),
        }
    };
    (0..rng.usize(..=most)).map(|_| key(rng)).collect()
}

#[test]
fn entries_are_listed_as_the_jdk_lists_them() {
    let mut rng = rng();
    let (mut questions, mut ours) = (Vec::new(), Vec::new());
    for _ in 0..case_count(2000) {
        let keys = keys(&mut rng);
        let size = if rng.bool() { keys.len() } else { rng.usize(..100) };
        let puts = keys.iter().cloned().zip((0..).map(Value::Int32)).collect();
        let (table, map) = match rng.u8(..4) {
            0 => ("default", Map::hashed(TableSize::Default, puts)),
            1 => ("capacity", Map::hashed(TableSize::Capacity(size), puts)),
            2 => ("copy", Map::hashed(TableSize::CopyOf(size), puts)),
            _ => ("linked", Map::linked(puts)),
        };
        let spelled = keys.iter().map(|key| match key {
            Value::String(text) => format!(" s{text}"),
            Value::Int32(number) => format!(" i{number}"),
            Value::Int64(number) => format!(" l{number}"),
            Value::Float64(number) => format!(" d{number}"),
            other => panic!("{other:?}"),
        });
        questions.push(format!("{table} {size}{}", spelled.collect::<String>()));
        ours.push(format!("{:?}", map.iter().map(|(_, put)| put).collect::<Vec<_>>()));
    }
    let answers = java::ask("HashMapPeer", &questions).into_iter().zip(ours).zip(&questions);
    let failures = answers.filter_map(|((jdk, ours), question)| {
        let ours = ours.replace("Int32(", "").replace(')', "");
        (jdk != ours).then(|| format!("{question}\n  JDK:     {jdk}\n  mqferry: {ours}"))
    });
    assert_no_failures(failures.collect(), questions.len());
}

#[test]
fn large_maps_come_out_the_same() {
    let mut rng = rng();
    let mut object = |key: fn(&mut Rng) -> String| {
        let members: Vec<_> = (0..20_000).map(|put| format!("\"{}\":{put}", key(&mut rng))).collect();
        format!("{{{}}}", members.join(","))
    };
    let schema = r#"{"type":"map","keys":{"type":"int64"},"values":{"type":"int8"}}"#;
    let pairs: Vec<_> = (0..20_000_i64).map(|half| format!("[{},1]", half << 32 | half)).collect();
    let cases = [
        plain(object(|rng| rng.u32(..).to_string())),
        plain(object(|rng| colliding_name(rng, 12, 40))),
        enveloped(schema, &format!("[{}]", pairs.join(","))),
    ];
    assert_eq!(assert_same_as_connect(&cases, &[])["same bytes"], cases.len());
}

/// Java ranks these by their addresses, so only the entries can be checked.
#[test]
fn colliding_collections_are_told_apart() {
    let list = |number: i32| Value::from(vec![Value::Int32(number), Value::Int32(-31 * number)]);
    let puts = (0..10_000).map(|put| (list(put % 5000), Value::Int32(put))).collect();
    let map = Map::hashed(TableSize::Default, puts);
    assert_eq!(map.len(), 5000);
    assert!(map.iter().all(|entry| matches!(entry, (key, Value::Int32(put)) if *key == list(put - 5000))));
}
