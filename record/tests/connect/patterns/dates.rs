use fastrand::Rng;
use mqferry_record::java::date_format::DateFormat;

use super::{ERROR, Question, REFUSED, ask_jdk, pick};
use crate::support::{assert_no_failures, case_count, rng};

const DAY: i64 = 86_400_000;
const YEAR: i64 = 31_556_952_000;
const OCTOBER_15_1582: i64 = -12_219_292_800_000;
const ZONES: &str = "EST,EDT,CST,CDT,MST,MDT,PST,pdt,HST,BST,CET,CEST,EET,EEST,SAST,JST,AEST,AEDT,GMT,utc,\
    Eastern Standard Time,Eastern Daylight Time,Central Standard Time,Central Daylight Time,\
    Mountain Standard Time,Mountain Daylight Time,Pacific Standard Time,Pacific Daylight Time,\
    Hawaii-Aleutian Standard Time,Greenwich Mean Time,British Summer Time,Central European Standard Time,\
    Central European Summer Time,Eastern European Standard Time,Eastern European Summer Time,\
    South Africa Standard Time,Japan Standard Time,Australian Eastern Standard Time,\
    Australian Eastern Daylight Time,Coordinated Universal Time";

fn compare(command: &str, questions: &[Question]) {
    let mut failures = Vec::new();
    for ((pattern, inputs), answers) in questions.iter().zip(ask_jdk(command, questions)) {
        let answer = |format: &DateFormat, input: &String| match command {
            "format" => format.format(input.parse().unwrap()),
            _ => format.parse(input).map_or(ERROR.into(), |millis| millis.to_string()),
        };
        let ours = match DateFormat::new(pattern) {
            Ok(format) => inputs.iter().map(|input| answer(&format, input)).collect(),
            Err(_) => vec![REFUSED.to_owned()],
        };
        let difference =
            inputs.iter().zip(answers.iter().zip(&ours)).find(|(_, (theirs, ours))| theirs != ours);
        failures.extend(difference.map(|(input, (theirs, ours))| {
            format!("{pattern:?} on {input:?}: Java {theirs:?}, ours {ours:?}")
        }));
    }
    assert_no_failures(failures, questions.len());
}

fn compare_generated(command: &str, mut question: impl FnMut(&mut Rng) -> Question) {
    let mut rng = rng();
    compare(command, &(0..case_count(1000)).map(|_| question(&mut rng)).collect::<Vec<_>>());
}

fn instant(rng: &mut Rng) -> i64 {
    match rng.u8(..8) {
        0 => rng.i64(..),
        1 => *rng.choice(&[i64::MIN, i64::MAX, 0, -1, OCTOBER_15_1582, OCTOBER_15_1582 - 1]).unwrap(),
        2 => OCTOBER_15_1582 + rng.i64(-700 * DAY..500 * DAY),
        3 => rng.i64(-2100..100) * YEAR + rng.i64(-12 * DAY..12 * DAY),
        4 => rng.i64(-3000 * YEAR..9000 * YEAR),
        _ => rng.i64(-90 * YEAR..130 * YEAR),
    }
}

fn pattern(rng: &mut Rng) -> String {
    let mut pattern = String::new();
    for _ in 0..rng.usize(..7) {
        pattern += &pick(rng, "G y y Y M M L w W D d d F E u a H k K h m s S z Z X").repeat(rng.usize(1..=4));
        pattern += rng.choice(["", "", " ", " ", "-", ":", "/", "'T'", "''", "'o''c'", "年", "😀"]).unwrap();
        if rng.u8(..60) == 0 {
            pattern += pick(rng, "' T b '''");
        }
    }
    pattern
}

#[test]
fn dates_are_written_as_in_java() {
    compare_generated("format", |rng| (pattern(rng), (0..10).map(|_| instant(rng).to_string()).collect()));
}

#[test]
fn written_and_damaged_dates_are_read_as_in_java() {
    let noise = "0 1 9 12 - + : . , \t ٣ E2 E-1 E NaN ∞ 4294967297 99999999999999999999 !";
    compare_generated("parse", |rng| {
        let pattern = pattern(rng);
        let format = DateFormat::new(&pattern).or_else(|_| DateFormat::new("y")).unwrap();
        let text = |_| {
            let mut text: Vec<char> = format.format(instant(rng)).chars().collect();
            let at = rng.usize(..=text.len());
            match rng.u8(..8) {
                0..3 => drop(text.splice(at..at, pick(rng, noise).chars())),
                3 => text.insert(at, ' '),
                4 => text.truncate(at),
                5 => text.iter_mut().for_each(char::make_ascii_lowercase),
                _ => {}
            }
            text.into_iter().collect()
        };
        (pattern, (0..10).map(text).collect())
    });
}

#[test]
fn fields_that_disagree_or_overflow_are_resolved_as_in_java() {
    let value = |rng: &mut Rng, letter: &str| match (letter, rng.u8(..20)) {
        ("G", _) => pick(rng, "AD AD bc").into(),
        ("a", _) => pick(rng, "AM pm").into(),
        ("E", _) => pick(rng, "Sun monday WED Saturday").into(),
        (_, 0) => rng.i32(..).to_string(),
        (_, 1..3) => rng.i32(-400..400).to_string(),
        ("y" | "Y", 3..9) => rng.i32(1581..=1583).to_string(),
        ("y" | "Y", 9..16) => rng.i32(1400..2100).to_string(),
        ("y" | "Y" | "w" | "d" | "H" | "k", _) => rng.i32(0..60).to_string(),
        _ => rng.i32(-2..14).to_string(),
    };
    compare_generated("parse", |rng| {
        let letters: Vec<_> =
            (0..rng.usize(1..7)).map(|_| pick(rng, "G y y y Y M M w W D d F E u a H k K h m S")).collect();
        let text = |_| letters.iter().map(|letter| value(rng, letter)).collect::<Vec<_>>().join(" ");
        (letters.join(" "), (0..10).map(text).collect())
    });
}

#[test]
fn two_digit_years_fall_in_the_same_century_as_in_java() {
    let texts = (0..100).flat_map(|year| ["01-01", "07-01", "12-31"].map(|day| format!("{year:02}-{day}")));
    let texts: Vec<_> = texts.collect();
    compare(
        "parse",
        &["yy-MM-dd", "y-MM-dd", "yyy-MM-dd", "YY-ww-u"].map(|pattern| (pattern.into(), texts.clone())),
    );
}

#[test]
fn offsets_are_read_as_in_java() {
    compare_generated("parse", |rng| {
        let pattern = format!("{}{}", pick(rng, "z Z X XX XXX"), rng.choice(["", "", ":m", "s"]).unwrap());
        let text = |_| {
            let parts = [
                "+ - + - GMT+ gmt- GMT UTC+ Z \t+",
                "0 5 05 05 14 23 24 ٠٥",
                ": :  ",
                "00 30 59 60 3 ",
                " 7 :7",
            ];
            parts.map(|words| pick(rng, words)).concat()
        };
        (pattern, (0..10).map(text).collect())
    });
}

#[test]
fn zone_names_are_read_as_in_java_or_refused() {
    let texts = |zone: &'static str| {
        let first_year = if zone.starts_with('B') { 1972 } else { 1970 };
        (first_year..2045).flat_map(move |year| [1, 4, 7, 11].map(|month| format!("{year}-{month} {zone}")))
    };
    let mut questions: Vec<_> =
        ZONES.split(',').map(|zone| ("y-M z".into(), texts(zone).collect())).collect();
    let pairs =
        ["2024 -0700 (PDT)", "2024 +0100 (CET)", "2024 +1000 (UTC)", "2024 +1000 (GMT)", "2024 PDT (+0100)"];
    questions.push(("y Z (z)".into(), pairs.map(Into::into).to_vec()));
    compare("parse", &questions);

    let format = DateFormat::new("y z").unwrap();
    for text in ["2024 IST", "2024 ESTONIA", "1940 CET"] {
        assert_eq!(format.parse(text), None, "{text}");
    }
}
