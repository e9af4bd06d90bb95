//! Java's parsers of numbers, and `BigDecimal`.

use fastrand::Rng;
use mqferry_record::java::number::{
    decimal_to_double, decimal_to_float, decimal_to_long, parse_decimal, parse_double, parse_float,
    parse_long, write_decimal, write_double, write_float,
};

use super::{assert_same_as_java, mutate, pick, written};
use crate::support::{case_count, rng};

const EDGES: &str = "|.|+|-|e1|1e|1e+|.e1|1.e1|.5|5.|-0|-0.0|0e5|0e-9|+-1|1_0|NaN|-NaN|+NaN|NaNd|nan|inf|Infinity|\
    -Infinity|Infinityf|infinity| 1 |1 d|1dd|0x1|0x1p|0xp1|0x.p1|0x1.p1|0x.8p1f|0x1fp1|0x1p-1074|0x1p-1075|\
    0x1.1p-1075|0x1p-150|0x1.000001p-150|0x1.fffffffffffff8p1023|0x1.ffffffp127|0x1.000001p0|0x1.000003p0|\
    0x1.00000000000008000000000001p0|0x1p99999999999999999999|0x0p99999999999|0x1p-99999999999|127|128|-128|\
    -129|32767|32768|2147483647|2147483648|-2147483649|9223372036854775807|9223372036854775808|\
    -9223372036854775808|-9223372036854775809|1e19|1e18|9223372036854775807.0|9223372036854775808.0|\
    3.4028235e38|3.4028236e38|1.7976931348623158e308|1.7976931348623159e308|2.4703282292062327e-324|\
    2.4703282292062328e-324|1e2147483647|1e2147483648|1e-2147483647|1e-2147483648|0.1e2147483648|\
    0.1e-2147483647|123e2147483647|0e2147483647|1e00000000000000000001|1e99999999999999999999|-1e-999|\
    9007199254740993|16777217|1.00000017881393421514957253748434595763683319091796875001|٣|1e٣|１２.５|𝟏";
const NOISE: &str = " |\t|\0|\u{A0}|+|-|.|e|E|f|D|L|x|p|0|9|٣|７|²|,";

fn digits(rng: &mut Rng, radix: u32) -> String {
    let longest = [2, 4, 9, 22, 45][rng.usize(..5)];
    let common = rng.choice([None, None, Some('0'), char::from_digit(radix - 1, radix)]).unwrap();
    (0..rng.usize(..=longest))
        .map(|_| common.filter(|_| rng.u8(..8) > 0).unwrap_or(rng.digit(radix)))
        .collect()
}

pub(super) fn numeral(rng: &mut Rng) -> String {
    if rng.u8(..8) == 0 {
        return pick(rng, EDGES).into();
    }
    let is_hexadecimal = rng.u8(..6) == 0;
    let (radix, prefix, letter) = if is_hexadecimal { (16, "0x|0X", "p|P") } else { (10, "", "e|E") };
    let mut text = [pick(rng, "||-|+"), pick(rng, prefix), &digits(rng, radix)].concat();
    if rng.bool() {
        text = format!("{text}.{}", digits(rng, radix));
    }
    if is_hexadecimal || rng.u8(..3) == 0 {
        let largest = [5, 50, 170, 340, 1100][rng.usize(..5)];
        text = format!("{text}{}{}{}", pick(rng, letter), pick(rng, "|-|+"), rng.u32(..largest));
    }
    if rng.u8(..5) == 0 { mutate(rng, &text, NOISE) } else { text }
}

fn numerals() -> Vec<String> {
    let (mut rng, zeros) = (rng(), "0".repeat(2000));
    let long = [
        format!("9007199254740993.{zeros}"),
        format!("9007199254740993.{zeros}1"),
        format!("-16777217{zeros}1e-2001"),
        format!("{zeros}7"),
        format!("0.{zeros}"),
        format!("0.{}15e700001", "0".repeat(700_000)),
        format!("0x1{zeros}p-8000"),
    ];
    let random = (0..case_count(10_000)).map(|_| numeral(&mut rng));
    EDGES.split('|').map(String::from).chain(long).chain(random).collect()
}

#[test]
fn longs_are_parsed_as_in_java_in_every_script() {
    let characters = ('\0'..='\u{FFFF}').chain(('\u{10000}'..).take(0x10000).filter(|c| c.is_numeric()));
    let inputs: Vec<_> = characters.map(String::from).chain(numerals()).collect();
    assert_same_as_java("parseLong", &inputs, |text| Some(parse_long(text)?.to_string()));
}

#[test]
fn doubles_and_floats_are_parsed_as_in_java() {
    let inputs = numerals();
    assert_same_as_java("parseDouble", &inputs, |text| Some(format!("{:x}", parse_double(text)?.to_bits())));
    assert_same_as_java("parseFloat", &inputs, |text| Some(format!("{:x}", parse_float(text)?.to_bits())));
}

#[test]
fn decimals_are_parsed_printed_and_converted_as_in_java() {
    assert_same_as_java("decimal", &numerals(), |text| {
        let decimal = parse_decimal(text)?;
        let (text, scale) = (written(write_decimal, &decimal), decimal.fractional_digit_count());
        let double = written(write_double, decimal_to_double(&decimal));
        let float = written(write_float, decimal_to_float(&decimal));
        let long =
            if scale.abs() <= 5000 { format!(" {}", decimal_to_long(&decimal)) } else { String::new() };
        Some(format!("{text} {scale} {double} {float}{long}"))
    });
}
