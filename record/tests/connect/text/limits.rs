//! Inputs on which Java is slow, overflows its stack or loses the value.

use std::thread;

use bigdecimal::BigDecimal;
use bigdecimal::num_bigint::BigInt;
use bytes::Bytes;
use mqferry_record::java::number::{MOST_DIGITS, decimal_to_long, parse_decimal, parse_double};
use mqferry_record::java::text::{connect_string, infer, to_string};
use mqferry_record::{Field, Schema, Shape, Struct, Value};

#[test]
fn a_thousand_levels_fit_a_small_stack_and_more_are_refused() {
    let check = || {
        for (open, close) in [("[", "]"), ("{1:", "}"), ("{0:0,1:", "}")] {
            let nested = |levels| format!("{}1{}", open.repeat(levels), close.repeat(levels));
            let value = infer(nested(1000).into()).unwrap().value;
            assert_eq!(connect_string(value.clone()).unwrap().to_str(), nested(1000));
            let refusals = [infer(nested(1001).into()).map(drop), to_string(vec![value].into()).map(drop)];
            for refusal in refusals {
                assert!(refusal.unwrap_err().to_string().contains("1000 levels"));
            }
        }
        let key = format!("{}{}", "[".repeat(999), "]".repeat(999));
        let repeated = infer(format!("{{{key}:1,{key}:2}}").into()).unwrap().value;
        assert_eq!(connect_string(repeated).unwrap().to_str(), format!("{{{key}:2}}"));
    };
    thread::Builder::new().stack_size(crate::SMALL_STACK).spawn(check).unwrap().join().unwrap();
}

#[test]
fn a_decimal_has_a_limit_and_a_longer_header_stays_text() {
    let longest = "9".repeat(MOST_DIGITS);
    let value = infer(longest.as_str().into()).unwrap().value;
    assert!(matches!(value, Value::Decimal(_)));
    assert_eq!(to_string(value).unwrap().to_str(), longest);

    for text in [longest + "9", "9".repeat(1 << 20)] {
        assert_eq!(parse_decimal(&text), None);
        assert_eq!(parse_double(&text), Some(f64::INFINITY));
        assert_eq!(infer(text.as_str().into()).unwrap().value, text.into());
    }
    let vast = BigDecimal::from(BigInt::from(1) << 80_000_000);
    assert!(to_string(vast.into()).unwrap_err().to_string().contains("10000 digits"));
}

#[test]
fn a_huge_exponent_is_never_multiplied_out() {
    // The first is a multiple of 2^64, and the second has no whole part.
    for text in ["7e2147483647", "7e-2147483647"] {
        assert_eq!(decimal_to_long(&parse_decimal(text).unwrap()), 0);
    }
}

#[test]
fn a_text_that_repeats_its_schema_has_a_limit() {
    let field = Field { name: "n".repeat(1 << 20).into(), schema: Schema::required(Shape::Boolean) };
    let item = Struct { schema: Schema::required(Shape::Struct(vec![field])), values: [true.into()].into() };
    let refusal = to_string(vec![Value::from(item); 100_000].into()).unwrap_err();
    assert!(refusal.to_string().contains("512 MiB"));
}

#[test]
fn bytes_in_a_collection_are_kept_as_base64() {
    // The pair is from RFC 4648.
    assert_eq!(to_string(vec![Value::from(Bytes::from("foobar"))].into()).unwrap().to_str(), "[Zm9vYmFy]");
}

#[test]
fn maps_within_keys_have_a_limit() {
    let nested = |levels| format!("{}{{}}{}", "{".repeat(levels), ":1}".repeat(levels));
    assert_eq!(connect_string(infer(nested(8).into()).unwrap().value).unwrap().to_str(), nested(8));
    assert!(infer(nested(9).into()).unwrap_err().to_string().contains("8 levels"));
    let braces = "{".repeat(50);
    assert_eq!(infer(braces.as_str().into()).unwrap().value, braces.into());
}

#[test]
fn keys_that_share_a_hash_are_all_kept() {
    // Java hashes each of these lists alike, and cannot order them.
    let entries: Vec<_> = (0..20_000).map(|first| format!("[{first},{}]:1", -31 * first)).collect();
    let text = format!("{{{}}}", entries.join(","));
    assert_eq!(connect_string(infer(text.as_str().into()).unwrap().value).unwrap().to_str(), text);
}
