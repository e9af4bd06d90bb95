//! `Values.parseString`, and the two texts of what it gives.

use fastrand::Rng;
use mqferry_record::java::text::{connect_string, infer, to_string};
use mqferry_record::{Datum, Schema, Shape, Value};

use super::numerals::numeral;
use super::{assert_same_as_java, mutate, pick};
use crate::support::{case_count, rng};

const NOISE: &str = " | |\t|\n|\\|\\\\|\"|:|,|[|]|{|}|null|1|0|-|a|é|🚚|٣|Z|\u{A0}";
const SCALARS: [&str; 7] = [
    "0|1|-1|1.0|127|300|70000|86400000|86400001|-70000|5000000000|9007199791611905",
    "1|300|0.5|0.1|16777217|16777216.5|1e39|1e-50|-1e-50|5000000000",
    "1|70000|2024-02-29|1970-01-02|\"2024-02-30\"|10:15:30.250Z|10\\:15\\:30.250Z|2024-02-29T10:15:30.250Z",
    "\"a\"|\"\"|\" \"|\"a, ,b\"|\"a\\\"b\"|\"a\\\\\"|\"[1]\"|\"é🚚\"|\" a \"|\"null\"|\"12\"|\"10:15:30.250Z\"",
    "true|false|true|false|null|TRUE|a b",
    "99999999999999999999|1e400|1.0e400|10e399|-99999999999999999999|1",
    "2024-1-1 x|2024-13-45|0001-01-01|1582-10-10|25:61:61.999Z|1:2:3.456789Z|2024-02-29T10:15:30Z|\
     2024-02-29T10\\:15\\:30.250Z|\"-024-01-01\"|\" 024-01-01\"|٢٠٢٤-٠٢-٢٩|2024-1-1🚚|1e3-01-011|12:30",
];

fn element(rng: &mut Rng, family: usize, depth: u32) -> String {
    let family = if rng.u8(..8) == 0 { rng.usize(..SCALARS.len()) } else { family };
    let inner = |rng: &mut Rng, family| {
        let depth = if rng.bool() { 0 } else { depth - 1 };
        [pick(rng, "||| "), &element(rng, family, depth), pick(rng, "||| ")].concat()
    };
    match rng.u8(..10) {
        0 => numeral(rng),
        1..5 if depth > 0 => {
            let items: Vec<_> = (0..rng.u8(..5)).map(|_| inner(rng, family)).collect();
            format!("[{}]", items.join(","))
        }
        5..9 if depth > 0 => {
            let keys = rng.usize(..SCALARS.len());
            let entries: Vec<_> =
                (0..rng.u8(..5)).map(|_| format!("{}:{}", inner(rng, keys), inner(rng, family))).collect();
            format!("{{{}}}", entries.join(pick(rng, ",|,|,| ")))
        }
        _ => pick(rng, SCALARS[family]).into(),
    }
}

pub(super) fn header_text(rng: &mut Rng) -> String {
    if rng.u8(..10) == 0 {
        return (0..rng.u8(..7)).map(|_| pick(rng, NOISE)).collect();
    }
    let (family, depth) = (rng.usize(..SCALARS.len()), rng.u32(..4));
    let text = element(rng, family, depth);
    (0..rng.u8(..5).saturating_sub(2)).fold(text, |text, _| mutate(rng, &text, NOISE))
}

fn describe(schema: Option<&Schema>) -> String {
    let Some(schema) = schema else { return "none".into() };
    let inner = match (&schema.shape, &schema.name) {
        (Shape::Array(items), _) => describe(items.as_ref()),
        (Shape::Map(keys, values), _) => format!("{},{}", describe(keys.as_ref()), describe(values.as_ref())),
        (_, Some(name)) => format!("{name}{}", schema.version.unwrap()),
        (_, None) => String::new(),
    };
    let parameters: String =
        schema.parameters.iter().map(|(name, value)| format!("{name}={value}")).collect();
    format!("{}{}({inner}){{{parameters}}}", schema.shape.name(), if schema.optional { "?" } else { "" })
}

fn typed(value: &Value) -> String {
    let class = match value {
        Value::Array(items) => return format!("[{}]", items.iter().map(typed).collect::<Vec<_>>().join(",")),
        Value::Map(map) => {
            let entries = map.iter().map(|(key, value)| format!("{}:{}", typed(key), typed(value)));
            return format!("{{{}}}", entries.collect::<Vec<_>>().join(","));
        }
        Value::Date(millis) => return millis.to_string(),
        Value::Null => "null",
        Value::Boolean(_) => "Boolean",
        Value::Int8(_) => "Byte",
        Value::Int16(_) => "Short",
        Value::Int32(_) => "Integer",
        Value::Int64(_) => "Long",
        Value::Float32(_) => "Float",
        Value::Float64(_) => "Double",
        Value::String(_) => "String",
        Value::Decimal(_) => "BigDecimal",
        Value::Bytes(_) | Value::Struct(_) => panic!("{} is never inferred", value.kind()),
    };
    class.into()
}

fn texts(value: Value) -> Option<String> {
    Some(format!("{} | {}", to_string(value.clone()).ok()?, connect_string(value).ok()?))
}

#[test]
fn types_are_inferred_as_in_connect() {
    let corners = "{1:null,1:2}|{1:2,1.5:3,1:4}|{16777217:1,16777216:2,0.5:3,16777217:4}|{{1:2,3:4}:1,{3:4,1:2}:2}|\
        [1,]|[,]|[1]x| [1|{\"a\":1\"b\":2}|{\"a\":}|{\"a\":1,,}|[[1],[\"a\"]]|[1,\"a\",null]|[null]|true}| null ";
    let mut rng = rng();
    let random = (0..case_count(15_000)).map(|_| header_text(&mut rng));
    let inputs: Vec<_> = corners.split('|').map(String::from).chain(random).collect();
    let answers = assert_same_as_java("infer", &inputs, |text| {
        let Datum { schema, value } = infer(text.into()).ok()?;
        if schema.is_none() && value.is_null() {
            return Some("none".into());
        }
        Some(format!("{} | {} | {}", describe(schema.as_ref()), typed(&value), texts(value)?))
    });
    for kind in ["array", "map", "string", "int", "float"] {
        let count = answers.iter().filter(|answer| answer.starts_with(kind)).count();
        assert!(count >= answers.len() / 100, "only {count} inputs gave {kind}");
    }
}

#[test]
fn dates_are_printed_as_in_java_and_connect() {
    const DAY: i64 = 86_400_000;
    let mut rng = rng();
    let edges = [i64::MIN, i64::MAX, -1, 0, DAY - 1, DAY, -62_135_769_600_001, -12_219_292_800_001];
    let random =
        (0..case_count(3000)).map(|_| rng.i64(..) >> rng.u32(..40)).flat_map(|at| [at, at / DAY * DAY]);
    let inputs: Vec<_> = edges.into_iter().chain(random).map(|millis| millis.to_string()).collect();
    assert_same_as_java("date", &inputs, |millis| texts(Value::Date(millis.parse().ok()?)));
}
