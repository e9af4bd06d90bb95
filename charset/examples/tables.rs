//! Writes `src/tables.rs` from what the JDK and IBM's client are seen to do.

#[expect(dead_code, reason = "the tests use the rest")]
#[path = "../src/tests/peer.rs"]
mod peer;

use std::collections::{BTreeMap, BTreeSet};

use encoding_rs::{BIG5, EUC_KR, Encoding, GBK, SHIFT_JIS};
use peer::{Outcome, Peer};

const NONE: u16 = 0xFFFF;

/// With each one's width, whether it is little-endian, what a mark means, and whether it writes one.
/// `Charset`'s constants count on this order.
const WIDE: &[(&str, u8, bool, &str, bool)] = &[
    ("UTF-16", 2, false, "SetsOrder", true),
    ("x-UTF-16LE-BOM", 2, true, "SetsOrder", true),
    ("UTF-16BE", 2, false, "IsText", false),
    ("UTF-16LE", 2, true, "IsText", false),
    ("UTF-32", 4, false, "SetsOrder", false),
    ("UTF-32BE", 4, false, "IsDropped", false),
    ("UTF-32LE", 4, true, "IsDropped", false),
    ("X-UTF-32BE-BOM", 4, false, "IsDropped", true),
    ("X-UTF-32LE-BOM", 4, true, "IsDropped", true),
];

static DOUBLE_BYTE: &[(&Encoding, &[&str])] = &[
    (SHIFT_JIS, &["Shift_JIS", "windows-31j", "x-IBM942", "x-IBM942C", "x-IBM943", "x-IBM943C"]),
    (GBK, &["GBK", "GB2312", "x-mswin-936", "x-IBM1381", "x-IBM1383"]),
    (EUC_KR, &["EUC-KR", "x-windows-949", "x-IBM949", "x-IBM949C", "x-IBM970"]),
    (BIG5, &["Big5", "x-windows-950", "x-IBM950"]),
];

const PREAMBLE: &str = "\
//! Written by `cargo run -p mqferry-charset --example tables`. Do not edit.

use encoding_rs::{BIG5, EUC_KR, GBK, SHIFT_JIS};

use crate::page::{NONE, Page, Pairs};
use crate::wide::{LeadingMark, Wide};
use crate::{Definition, Form};
";

fn main() -> std::io::Result<()> {
    let mut java = Peer::start();
    let (sets, ccsids) = (java.sets(), java.ccsids());
    let mut forms = vec![("UTF-8", "Form::Utf8".to_owned())];
    for (name, width, is_little_endian, mark, writes_mark) in WIDE {
        let order = format!("width: {width}, is_little_endian: {is_little_endian}");
        let marks = format!("leading_mark: LeadingMark::{mark}, writes_mark: {writes_mark}");
        forms.push((name, format!("Form::Wide(Wide {{ {order}, {marks} }})")));
    }
    for set in sets.iter().filter(|set| set.is_single_byte) {
        forms.push((&set.name, page(&mut java, &set.name, None)));
    }
    for (base, names) in DOUBLE_BYTE {
        forms.extend(names.iter().map(|&name| (name, page(&mut java, name, Some(base)))));
    }

    let mut source = format!("{PREAMBLE}\npub(crate) const COUNT: usize = {};\n\n", forms.len());
    source += "pub(crate) static SETS: [Definition; COUNT] = [\n";
    for (name, form) in forms {
        let aliases = sets.iter().find(|set| set.name == name).expect("the JDK has it").aliases.join(" ");
        let own: Vec<_> = ccsids.iter().filter(|(_, set)| set == name).map(|(ccsid, _)| ccsid).collect();
        source += &format!("    Definition {{ name: {name:?}, aliases: {aliases:?}, ccsids: &{own:?},\n");
        source += &format!("        form: {form} }},\n");
    }
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/src/tables.rs"), source + "];\n")
}

fn page(java: &mut Peer, name: &str, base: Option<&'static Encoding>) -> String {
    let mut decoded = decode(java, name, 0..=0xFF);
    let own = decoded.iter().skip_while(|(code, unit)| code == unit);
    let singles: Vec<_> = own.map(|(_, &unit)| if unit == NONE { 0xFFFD } else { unit }).collect();
    let singles = String::from_utf16(&singles).expect("no surrogates");
    let pairs = base.map_or("None".to_owned(), |base| {
        let pairs = decode(java, name, 0x8000..=0xFFFF);
        let patches =
            patches(&pairs, base).into_iter().map(|patch| tuple(&patch)).collect::<Vec<_>>().join(", ");
        decoded.extend(pairs);
        let base = base.name().to_uppercase().replace('-', "_");
        // 0xE0 starts a pair in each of these sets, and no pair ends in a zero.
        let is_wide = java.decode(name, &[vec![0xE0, 0]])[0].lenient.len() == 1;
        format!("Some(Pairs {{ base: {base}, patches: &[{patches}], has_wide_faults: {is_wide} }})")
    });
    let encodes =
        encodes(java, name, &decoded).iter().map(|entry| tuple(entry)).collect::<Vec<_>>().join(", ");
    format!("Form::Page(Page {{ singles: {singles:?}, pairs: {pairs}, encodes: &[{encodes}] }})")
}

/// The character of each code.
fn decode(java: &mut Peer, name: &str, codes: impl Iterator<Item = u16> + Clone) -> BTreeMap<u16, u16> {
    let bytes = |code: u16| code.to_be_bytes()[usize::from(code <= 0xFF)..].to_vec();
    let unit = |outcome: Outcome<u16>| if outcome.fault.is_none() { only(&outcome.lenient) } else { NONE };
    let outcomes = java.decode(name, &codes.clone().map(bytes).collect::<Vec<_>>());
    codes.zip(outcomes.into_iter().map(unit)).collect()
}

fn only(units: &[u16]) -> u16 {
    if let &[unit] = units { unit } else { NONE }
}

fn patches(pairs: &BTreeMap<u16, u16>, base: &'static Encoding) -> Vec<[u16; 3]> {
    let mut patches: Vec<[u16; 3]> = Vec::new();
    // Whether the last patch would be right for every code since its end.
    let mut can_grow = false;
    for (&code, &unit) in pairs {
        let bytes = code.to_be_bytes();
        let theirs = base.decode_without_bom_handling_and_without_replacement(&bytes).unwrap_or_default();
        let differs = only(&theirs.encode_utf16().collect::<Vec<_>>()) != unit;
        can_grow &=
            patches.last().is_some_and(|[first, _, start]| start.saturating_add(code - first) == unit);
        match patches.last_mut() {
            _ if !differs => {}
            Some([_, last, _]) if can_grow => *last = code,
            _ => {
                patches.push([code, code, unit]);
                can_grow = true;
            }
        }
    }
    patches
}

/// The characters that are not written as the last code that decodes to them.
fn encodes(java: &mut Peer, name: &str, decoded: &BTreeMap<u16, u16>) -> Vec<[u16; 2]> {
    let mut implied = BTreeMap::new();
    implied.extend(decoded.iter().filter(|(_, unit)| **unit != NONE).map(|(&code, &unit)| (unit, code)));
    let units: BTreeSet<u16> = java.repertoire(name).into_iter().chain(implied.keys().copied()).collect();
    let outcomes = java.encode(name, &units.iter().map(|&unit| vec![unit]).collect::<Vec<_>>());
    let code = |outcome: Outcome<u8>| match outcome.fault {
        Some(_) => NONE,
        None => outcome.lenient.iter().fold(0, |code, &byte| code << 8 | u16::from(byte)),
    };
    let seen = units.into_iter().zip(outcomes.into_iter().map(code));
    seen.filter(|(unit, code)| implied.get(unit).unwrap_or(&NONE) != code).map(Into::into).collect()
}

fn tuple(numbers: &[u16]) -> String {
    let show = |&number: &u16| if number == NONE { "NONE".to_owned() } else { format!("{number:#X}") };
    format!("({})", numbers.iter().map(show).collect::<Vec<_>>().join(", "))
}
