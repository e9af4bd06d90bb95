//! Java's sets of characters, as of Unicode 13, which is that of Java 17.

use std::sync::LazyLock;

pub use regex_syntax::hir::ClassUnicode as Set;
use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

use super::parse::Flags;
use super::unsupported;

const ASSIGNED: &str = r"\p{Age=13.0}";
const UNASSIGNED: &str = r"\P{Age=13.0}\p{Cn}";
// These leave out, or put back, the characters that later versions of Unicode moved.
const ALPHABETIC: &str =
    r"[\p{Alphabetic}--[\x{363}-\x{36F}\x{C04}\x{F82}\x{F83}\x{1DD3}-\x{1DE6}\x{11080}\x{11081}]]";
const LOWERCASE: &str = r"[\p{Lowercase}--[\x{10FC}\x{AB69}]]";
const NOW_SPACING: &str = r"\x{1734}\x{1171E}";
const NOW_HAN: &str = r"\x{16FE2}\x{16FE3}";

const CATEGORIES: &str = "L Lu Ll Lt Lm Lo LC M Mn Me Mc N Nd Nl No Z Zs Zl Zp C Cc Cf Co Cs Cn \
    P Pd Ps Pe Pc Po Pi Pf S Sm Sc Sk So";
const SCRIPTS: &str = "ARABIC ARAB ARMENIAN ARMN BENGALI BENG CYRILLIC CYRL DEVANAGARI DEVA GEORGIAN GEOR \
    GREEK GREK HAN HANI HANGUL HANG HEBREW HEBR HIRAGANA HIRA KATAKANA KANA LATIN LATN TAMIL TAML THAI";

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Case {
    Exact,
    Ascii,
    Unicode,
}

pub fn of(ranges: &[(char, char)]) -> Set {
    Set::new(ranges.iter().map(|&(low, high)| ClassUnicodeRange::new(low, high)))
}

pub fn contains(set: &Set, c: char) -> bool {
    let ranges = set.ranges();
    ranges.get(ranges.partition_point(|range| range.end() < c)).is_some_and(|range| range.start() <= c)
}

pub fn negated(mut set: Set) -> Set {
    // `negate` would take the surrogates between two ranges for a gap, and add its ends.
    if contains(&set, '\u{D7FF}') && contains(&set, '\u{E000}') {
        set.push(ClassUnicodeRange::new('\u{D7FF}', '\u{E000}'));
    }
    set.negate();
    set
}

pub fn line_ends(is_unix: bool) -> Set {
    let all = [('\n', '\n'), ('\r', '\r'), ('\u{85}', '\u{85}'), ('\u{2028}', '\u{2029}')];
    of(if is_unix { &all[..1] } else { &all })
}

pub fn vertical_space() -> Set {
    of(&[('\n', '\r'), ('\u{85}', '\u{85}'), ('\u{2028}', '\u{2029}')])
}

/// `members` is the inside of a class in `regex-syntax`'s dialect.
fn lookup(members: &str) -> Option<Set> {
    match regex_syntax::parse(&format!("[{members}]")).ok()?.into_kind() {
        HirKind::Class(Class::Unicode(set)) => Some(set),
        HirKind::Class(Class::Bytes(set)) => set.to_unicode_class(),
        HirKind::Literal(literal) => str::from_utf8(&literal.0).ok()?.chars().next().map(|c| of(&[(c, c)])),
        _ => None,
    }
}

static KNOWN: LazyLock<Set> = LazyLock::new(|| lookup(ASSIGNED).unwrap_or_else(Set::empty));

fn known(members: &str) -> Option<Set> {
    let mut set = lookup(members)?;
    set.intersect(&KNOWN);
    Some(set)
}

pub fn is_nonspacing_mark(c: char) -> bool {
    static MARKS: LazyLock<Option<Set>> = LazyLock::new(|| category("Mn"));
    MARKS.as_ref().is_some_and(|marks| contains(marks, c))
}

/// What `\b` takes for a word. Unlike `\w`, in Java 17 that is not only ASCII.
pub fn word(is_unicode: bool) -> Set {
    static PLAIN: LazyLock<Option<Set>> = LazyLock::new(|| known(r"_\p{L}\p{Nd}"));
    if is_unicode { shorthand('w', true) } else { PLAIN.clone() }.unwrap_or_else(Set::empty)
}

pub fn shorthand(letter: char, is_unicode: bool) -> Option<Set> {
    match letter {
        'd' if is_unicode => unicode_property("DIGIT", false),
        's' if is_unicode => unicode_property("SPACE", false),
        'w' if is_unicode => unicode_property("WORD", false),
        'd' => Some(of(&[('0', '9')])),
        's' => Some(of(&[('\t', '\r'), (' ', ' ')])),
        'w' => Some(of(&[('0', '9'), ('A', 'Z'), ('_', '_'), ('a', 'z')])),
        'h' => lookup(r" \t\xA0\x{1680}\x{180E}\x{2000}-\x{200A}\x{202F}\x{205F}\x{3000}"),
        'v' => Some(vertical_space()),
        _ => None,
    }
}

/// What `\p{name}` stands for.
pub fn property(name: &str, flags: Flags) -> Result<Set, String> {
    let caseless = flags.ignores_case;
    let set = if let Some((key, value)) = name.split_once('=') {
        match key.to_ascii_lowercase().as_str() {
            "sc" | "script" => script(value),
            "gc" | "general_category" => plain_property(value, caseless),
            _ => None,
        }
    } else if let Some(name) = name.strip_prefix("Is") {
        unicode_property(&name.to_ascii_uppercase(), caseless)
            .or_else(|| plain_property(name, caseless))
            .or_else(|| script(name))
    } else {
        let upper = name.to_ascii_uppercase();
        let posix = flags.unicode_classes.then(|| unicode_posix(&upper, caseless));
        posix.flatten().or_else(|| plain_property(name, caseless))
    };
    set.ok_or_else(|| unsupported(&format!("the character property \\p{{{name}}}")))
}

fn script(name: &str) -> Option<Set> {
    SCRIPTS.split(' ').find(|known| known.eq_ignore_ascii_case(name))?;
    known(&format!(r"\p{{sc={name}}}--[{NOW_HAN}]"))
}

fn category(name: &str) -> Option<Set> {
    match CATEGORIES.split(' ').find(|&known| known == name)? {
        "Cs" => Some(Set::empty()),
        "Cn" => lookup(UNASSIGNED),
        "C" => lookup(&format!(r"{UNASSIGNED}\p{{C}}")),
        "Mn" => known(&format!(r"\p{{Mn}}{NOW_SPACING}")),
        "Mc" => known(&format!(r"\p{{Mc}}--[{NOW_SPACING}]")),
        _ => known(&format!(r"\p{{gc={name}}}")),
    }
}

/// The names in which case counts: categories, POSIX's ASCII classes and `Character`'s tests.
fn plain_property(name: &str, caseless: bool) -> Option<Set> {
    let ignorable = r"\x00-\x08\x0E-\x1B\x7F-\x9F\p{Cf}";
    match name {
        "Lu" | "Ll" | "Lt" if caseless => category("LC"),
        "Lower" | "Upper" if caseless => lookup("[:alpha:]"),
        "ASCII" | "Alnum" | "Alpha" | "Blank" | "Cntrl" | "Digit" | "Graph" | "Lower" | "Print" | "Punct"
        | "Space" | "Upper" | "XDigit" => lookup(&format!("[:{}:]", name.to_ascii_lowercase())),
        "all" => Some(of(&[('\0', char::MAX)])),
        "L1" => Some(of(&[('\0', '\u{FF}')])),
        "LD" | "javaLetterOrDigit" => known(r"\p{L}\p{Nd}"),
        "javaLowerCase" | "javaUpperCase" | "javaTitleCase" | "javaAlphabetic" | "javaIdeographic"
        | "javaLetter" | "javaDigit" => {
            unicode_property(&name["java".len()..].to_ascii_uppercase(), caseless)
        }
        "javaDefined" => unicode_property("ASSIGNED", caseless),
        "javaSpaceChar" => category("Z"),
        "javaWhitespace" => known(r"\t-\r\x1C-\x1F[\p{Z}--[\xA0\x{2007}\x{202F}]]"),
        "javaISOControl" => category("Cc"),
        "javaIdentifierIgnorable" => known(ignorable),
        "javaJavaIdentifierStart" => known(r"\p{L}\p{Nl}\p{Sc}\p{Pc}"),
        "javaJavaIdentifierPart" => {
            known(&format!(r"\p{{L}}\p{{Nl}}\p{{Sc}}\p{{Pc}}\p{{Nd}}\p{{Mc}}\p{{Mn}}{ignorable}"))
        }
        _ => category(name),
    }
}

fn unicode_property(name: &str, caseless: bool) -> Option<Set> {
    match name {
        "LOWERCASE" | "UPPERCASE" | "TITLECASE" if caseless => {
            known(&format!(r"{LOWERCASE}\p{{Uppercase}}\p{{Lt}}"))
        }
        "LOWERCASE" => known(LOWERCASE),
        "ALPHABETIC" => known(ALPHABETIC),
        "TITLECASE" => category("Lt"),
        "LETTER" => category("L"),
        "CONTROL" => category("Cc"),
        "PUNCTUATION" => category("P"),
        "HEXDIGIT" | "HEX_DIGIT" => known(r"\p{Nd}\p{Hex_Digit}"),
        "WORD" => known(&format!(r"{ALPHABETIC}\p{{M}}\p{{Nd}}\p{{Pc}}\p{{Join_Control}}")),
        "ASSIGNED"
        | "UPPERCASE"
        | "IDEOGRAPHIC"
        | "WHITESPACE"
        | "WHITE_SPACE"
        | "JOINCONTROL"
        | "JOIN_CONTROL"
        | "NONCHARACTERCODEPOINT"
        | "NONCHARACTER_CODE_POINT" => known(&format!(r"\p{{{name}}}")),
        _ => unicode_posix(name, caseless),
    }
}

fn unicode_posix(name: &str, caseless: bool) -> Option<Set> {
    let same_as = match name {
        "ALPHA" => "ALPHABETIC",
        "LOWER" => "LOWERCASE",
        "UPPER" => "UPPERCASE",
        "SPACE" => "WHITESPACE",
        "PUNCT" => "PUNCTUATION",
        "XDIGIT" => "HEXDIGIT",
        "CNTRL" => "CONTROL",
        "DIGIT" => return category("Nd"),
        "ALNUM" => return known(&format!(r"{ALPHABETIC}\p{{Nd}}")),
        "BLANK" => return known(r"\t\p{Zs}"),
        "GRAPH" => return known(r"^\p{Z}\p{Cc}\p{Cn}"),
        "PRINT" => return known(r"^\p{Zl}\p{Zp}\p{Cc}\p{Cn}"),
        _ => return None,
    };
    unicode_property(same_as, caseless)
}

/// `Character.toUpperCase`, which never gives more than one character.
fn upper(c: char) -> char {
    let mut full = c.to_uppercase();
    let simple = match c {
        '\u{1F80}'..='\u{1FAF}' => char::from_u32(u32::from(c) | 8),
        '\u{1FB3}' | '\u{1FC3}' | '\u{1FF3}' => char::from_u32(u32::from(c) + 9),
        _ => full.next().filter(|_| full.next().is_none()),
    };
    simple.filter(|&simple| simple != c && contains(&KNOWN, c) && contains(&KNOWN, simple)).unwrap_or(c)
}

fn fold(c: char) -> char {
    let upper = upper(c);
    upper.to_lowercase().next().filter(|_| contains(&KNOWN, upper)).unwrap_or(upper)
}

/// Each character that has another case, with its upper case and the lower case of that.
fn cased(case: Case) -> &'static [[char; 3]] {
    static ASCII: LazyLock<Vec<[char; 3]>> = LazyLock::new(|| {
        ('A'..='Z').chain('a'..='z').map(|c| [c, c.to_ascii_uppercase(), c.to_ascii_lowercase()]).collect()
    });
    static UNICODE: LazyLock<Vec<[char; 3]>> = LazyLock::new(|| {
        let letters = known(r"\p{Changes_When_Casemapped}").unwrap_or_else(Set::empty);
        letters.iter().flat_map(|range| range.start()..=range.end()).map(|c| [c, upper(c), fold(c)]).collect()
    });
    match case {
        Case::Exact => &[],
        Case::Ascii => &ASCII,
        Case::Unicode => &UNICODE,
    }
}

pub fn single(code: u32, case: Case) -> Set {
    let folded = char::from_u32(code).filter(|_| case == Case::Unicode).map_or(code, |c| fold(c).into());
    range(folded, folded, case)
}

pub fn range(low: u32, high: u32, case: Case) -> Set {
    // Text here never holds half of a surrogate pair.
    let (first, last) =
        (char::from_u32(low).unwrap_or('\u{E000}'), char::from_u32(high).unwrap_or('\u{D7FF}'));
    if first > last {
        return Set::empty();
    }
    let others = cased(case).iter().filter(|forms| forms.iter().any(|form| (first..=last).contains(form)));
    let ranges = others.map(|&[c, ..]| (c, c)).chain([(first, last)]);
    Set::new(ranges.map(|(low, high)| ClassUnicodeRange::new(low, high)))
}
