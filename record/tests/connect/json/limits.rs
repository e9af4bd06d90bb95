//! The largest and deepest JSON that passes.

use mqferry_record::converter::json;
use mqferry_record::java::hash;

use super::{envelope, enveloped, plain};
use crate::support::{ask_mqferry, assert_same_as_connect};

fn nested(open: &str, inner: &str, close: &str, levels: usize) -> String {
    [open.repeat(levels), inner.into(), close.repeat(levels)].concat()
}

#[test]
fn the_limits_are_those_of_jackson() {
    let mut cases = Vec::new();
    for count in 996..=1002 {
        let digits = "1".repeat(count);
        for number in ["-#.5", "0.#", "000#.5", "#e1", "#.1e+01", "[#.0]"] {
            cases.push(plain(number.replace('#', &digits)));
        }
        cases.push(enveloped(r#"{"type":"double"}"#, &format!("-00{digits}")));
        for deep in [nested("[", "", "]", count), nested("{\"a\":", "1", "}", count)] {
            cases.extend([plain(&deep).out("value.converter.schemas.enable", "true"), plain(deep)]);
        }
    }
    for exponent in ["2147483646", "2147483647", "2147483648", "2147483649", "99999999999", "000000000001"] {
        for number in ["1e#", "1e-#", "1.5e#", "1.5e-#", "0e#", "0.0e-#"] {
            let number = number.replace('#', exponent);
            let decimal = r#"{"type":"bytes","name":"org.apache.kafka.connect.data.Decimal"}"#;
            cases.push(enveloped(decimal, &number).out("value.converter.decimal.format", "NUMERIC"));
            cases.push(plain(number));
        }
    }
    for length in [49_999, 50_000, 50_001, 50_004] {
        for name in ["a".repeat(length), "é".repeat(length / 2), r"\n".repeat(length)] {
            cases.push(plain(format!("{{\"{name}\":1}}")));
        }
    }
    assert_same_as_connect(&cases, &[]);
}

#[test]
fn the_deepest_values_fit_a_small_stack() {
    let int8 = r#"{"type":"int8"}"#;
    let under = |schema: (&str, &str), payload: (&str, &str), levels| {
        let (schema, payload) =
            (nested(schema.0, int8, schema.1, levels), nested(payload.0, "1", payload.1, levels));
        envelope(&schema, &payload)
    };
    let structs = nested(r#"{"field":"a","type":"struct","fields":["#, "", "]}", 499);
    let payloads = [
        (json::schemaless(), nested("[", "", "]", 1000)),
        (json::schemaless(), nested("{\"a\":", "1", "}", 1000)),
        (json::enveloped(), under((r#"{"type":"array","items":"#, "}"), ("[", "]"), 998)),
        (
            json::enveloped(),
            under((r#"{"type":"map","keys":{"type":"string"},"values":"#, "}"), ("{\"a\":", "}"), 998),
        ),
        (
            json::enveloped(),
            under((r#"{"type":"map","values":{"type":"int8"},"keys":"#, "}"), ("[[", ",1]]"), 499),
        ),
        (json::enveloped(), envelope(&structs, &nested("{\"a\":", "{}", "}", 498))),
    ];
    let check = move || {
        for (converter, payload) in payloads {
            let datum = converter.read(Some(payload.into())).unwrap();
            let again = json::enveloped();
            let reader = if datum.schema.is_some() { &again } else { &converter };
            let copy = reader.read(converter.write(datum.clone()).unwrap()).unwrap();
            assert!(copy == datum && hash::equals(&copy.value, &datum.value));
            assert_eq!(hash::hash_code(&copy.value), hash::hash_code(&datum.value));
            assert_eq!(hash::fingerprint(&copy.value), hash::fingerprint(&datum.value));
            datum.schema.iter().for_each(|schema| schema.validate(&copy.value).unwrap());
        }
    };
    std::thread::Builder::new().stack_size(crate::SMALL_STACK).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_schema_cannot_multiply_a_payload_without_end() {
    let long = "x".repeat(1 << 20);
    let default = format!(r#"{{"type":"string","default":"{long}"}}"#);
    let name =
        format!(r#"{{"type":"struct","fields":[{{"type":"int8","optional":true,"field":"{long}"}}]}}"#);
    for (items, item) in [(default, "null"), (name, "{}")] {
        let case = enveloped(
            &format!(r#"{{"type":"array","items":{items}}}"#),
            &format!("[{}]", [item; 1000].join(",")),
        );
        assert!(ask_mqferry(&case).is_refusal_saying("absent fields and defaults would add more"));
    }
}
