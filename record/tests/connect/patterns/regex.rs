use fastrand::Rng;
use mqferry_record::java::regex::Pattern;

use super::{ERROR, Question, REFUSED, ask_jdk, pick};
use crate::support::{assert_no_failures, case_count, rng};

const PROPERTIES: &str = "L Lu Ll Lt Lm Lo LC LD L1 M Mn Me Mc N Nd Nl No Z Zs Zl Zp C Cc Cf Co Cs Cn P Pd Ps Pe \
    Pc Po Pi Pf S Sm Sc Sk So all ASCII Alnum Alpha Blank Cntrl Digit Graph Lower Print Punct Space Upper XDigit \
    javaLowerCase javaUpperCase javaTitleCase javaAlphabetic javaIdeographic javaLetter javaDigit javaDefined \
    javaLetterOrDigit javaSpaceChar javaWhitespace javaISOControl javaIdentifierIgnorable javaJavaIdentifierStart \
    javaJavaIdentifierPart IsAlphabetic IsAssigned IsControl IsHex_Digit IsIdeographic IsJoin_Control IsLetter \
    IsLowercase IsUppercase IsTitlecase IsNoncharacter_Code_Point IsPunctuation IsWhite_Space IsWord IsAlnum \
    IsBlank IsGraph IsPrint IsDigit IsAlpha IsLower IsPunct IsXDigit IsASCII IsL IsLu gc=Nd general_category=Lu \
    IsLatin IsGreek IsCyrillic IsHan IsHangul IsArabic IsHebrew IsHiragana IsKatakana IsThai IsTamil IsArmenian \
    IsBengali IsDevanagari IsGeorgian sc=Latn script=greek";

#[derive(Default)]
struct Tally {
    compared: usize,
    unsupported: usize,
}

/// Each question's first input is the replacement. We may refuse by name, but never differ.
fn compare(questions: &[Question]) -> Tally {
    let (mut tally, mut failures) = (Tally::default(), Vec::new());
    // These patterns are small, so a refusal for size would hide a faulty translation.
    let is_ours = |refusal: &str| refusal.ends_with("is not supported") && !refusal.contains("this large");
    for ((source, inputs), answers) in questions.iter().zip(ask_jdk("route", questions)) {
        let (replacement, texts) = inputs.split_first().unwrap();
        let pattern = match (Pattern::new(source), answers == [REFUSED]) {
            (Ok(pattern), false) => pattern,
            (Err(_), true) => continue,
            (Err(refusal), false) if is_ours(&refusal) => {
                tally.unsupported += texts.len();
                continue;
            }
            (ours, _) => {
                failures.push(format!("{source:?}: Java {:?}, ours {:?}", answers[0], ours.err()));
                continue;
            }
        };
        for (text, theirs) in texts.iter().zip(answers) {
            let replaced = |matches| Ok(format!("{matches} {}", pattern.replace_first(text, replacement)?));
            let ours = match pattern.matches(text).and_then(replaced) {
                Err(refusal) if is_ours(&refusal.to_string()) || refusal.to_string().contains("steps") => {
                    tally.unsupported += 1;
                    continue;
                }
                ours => ours.unwrap_or_else(|_| ERROR.into()),
            };
            tally.compared += 1;
            if ours != theirs {
                failures
                    .push(format!("{source:?} {replacement:?} on {text:?}: Java {theirs:?}, ours {ours:?}"));
                break;
            }
        }
    }
    assert_no_failures(failures, questions.len());
    tally
}

fn compare_generated(mut question: impl FnMut(&mut Rng) -> Question) {
    let mut rng = rng();
    let questions: Vec<_> = (0..case_count(400)).map(|_| question(&mut rng)).collect();
    let Tally { compared, unsupported } = compare(&questions);
    println!("{compared} answers compared, and {unsupported} refused");
    assert!(compared > 3 * unsupported, "too many are refused");
}

fn words(rng: &mut Rng, words: &str, most: usize) -> String {
    let words: Vec<_> = words.split("\n        ").flat_map(|line| line.split(' ')).collect();
    (0..rng.usize(..=most)).map(|_| rng.choice(&words).unwrap().replace('␣', " ")).collect()
}

fn inputs(rng: &mut Rng, replacement: String, letters: &str, longest: usize) -> Vec<String> {
    [replacement].into_iter().chain((0..24).map(|_| words(rng, letters, longest))).collect()
}

fn expression(rng: &mut Rng, depth: usize, groups: &mut usize) -> String {
    let mut source = String::new();
    for _ in 0..rng.usize(1..=3) {
        match rng.u8(..20) {
            0..8 if depth > 0 => {
                let opening = pick(rng, "( ( ( ( ( ( (?: (?: (?> (?= (?! (?<= (?<!");
                *groups += usize::from(opening == "(");
                source += &format!("{opening}{})", expression(rng, depth - 1, groups));
            }
            8 if *groups > 0 => source += &format!(r"\{}", rng.usize(1..=*groups)),
            9 => source += pick(rng, r"^ $ \z (?:) ^ $ \A \G"),
            _ => source += pick(rng, "a a b b c . [ab]"),
        }
        if rng.u8(..5) < 2 {
            source += pick(rng, "? ? * * + + {2} {0,2} {1,2} {2,} {0} {1} {0,1}");
            source += rng.choice(["", "", "", "?", "+"]).unwrap();
        }
    }
    match rng.u8(..12) {
        0..3 => format!("{source}|{}", expression(rng, depth.saturating_sub(1), groups)),
        3 => source + "|",
        _ => source,
    }
}

#[test]
fn groups_and_repetitions_match_as_in_java() {
    compare_generated(|rng| {
        let (mut groups, depth) = (0, rng.usize(1..=3));
        let source = expression(rng, depth, &mut groups);
        let replacement = format!("<$0|${}>", rng.usize(groups.min(1)..=groups));
        (source, inputs(rng, replacement, "a a a b b c", 6))
    });
}

#[test]
fn odd_syntax_is_read_or_refused_as_in_java() {
    let tokens = r"a a b A 1 - - . , ^ $ | ( ( ) ) [ ] { } * + ? & # ␣ ␣ \ \\ \Q \E \Q \E (?x) (?x) (?i) (?-i) (?i: (?
        (?<n> (?<1> \k<n> \k \1 \2 \0 \01 \0141 \x61 \x{62} \x \u0061 \uD83D\uDE00 😀 \cA \c \t \e \- \y \d \W \h \v
        {1} {1,2} {2,1} {,2} {1, \pL \p{Lower} \P{Alpha} \p{ \p (a) [ab] : = ! < > i x";
    compare_generated(|rng| {
        let source = words(rng, tokens, 6).replace('#', rng.choice(["#", "#c\n"]).unwrap());
        (source, inputs(rng, "<$0>".into(), "a a a b A 1 - . , ␣ # & ] } \\ \t 😀", 3))
    });
}

#[test]
fn classes_match_as_in_java() {
    let members = r"a b c A a-c b-z B-b +-- - - ^ & && && [ ] [ab] [^b] [a-c&&b-d] \] \- \d \W \s \v \x62 \Qa-c\E ~ :
        \p{Upper} \P{Lower} ␣ \b \1 é";
    compare_generated(|rng| {
        let flags = rng.choice(["", "", "", "(?i)", "(?x)"]).unwrap();
        let source = format!("{flags}[{}{}]", rng.choice(["", "", "^"]).unwrap(), words(rng, members, 5));
        let texts = "<$0> a b c d z A B C 1 - , + ^ & [ ] ~ : _ é É \x0B \n a] b]".split(' ').chain([" "]);
        (source, texts.map(Into::into).collect())
    });
}

#[test]
fn line_ends_words_and_cases_match_as_in_java() {
    let tokens = r"(?m) (?m) (?s) (?d) (?i) (?i) (?iu) (?U) ^ ^ $ $ \Z \z . . .* .? \R \R? \R+ (?:\R) (?:\R\n)+ (\R)? \r \n
        \s a k é É σ [a-k] [^é] \w \w+ (.)\1 (?<=.) (?<!\n) |";
    compare_generated(|rng| {
        let mut source = words(rng, tokens, 4);
        if rng.u8(..30) == 0 {
            source = format!("{source}{}{}", pick(rng, r"\b \B"), words(rng, tokens, 1));
        }
        let letters = "\r \n \r \n \r\n \u{85} \u{2028} a a A k K \u{212A} é É Σ ς _ - \u{301} 😀";
        (source, inputs(rng, "<$0>".into(), letters, 3))
    });
}

#[test]
fn replacements_are_read_as_in_java() {
    compare_generated(|rng| {
        let source = pick(rng, "(?<n>a)(x)?(?<N1>b) (a)(b)()()()()()()()(c)(d)? a");
        let replacement = words(rng, r"$ $1 $1 $2 $0 0 1 2 _x \ \$ \\ ${n} ${N1} ${m} ${ { } n é ٣", 4);
        (source.into(), vec![replacement, "ab".into(), "-abcd-".into(), "z".into()])
    });
}

#[test]
fn everyday_patterns_are_all_supported() {
    let sources = r"(.*) (.*)* (a*)+ ^(.+)\.(\w+)$ (\w+\.?)* (\w*\.?){1,3} ([a-z&&[^aeiou]]+)(.*) (\w++)\..* (?>(\w+))\..*
        (?=(\w+)).* (.*)(?<!\.dlq|\.retry) (.*)(?<=\.\w{1,4}) (?!test)(.+) (\w+)\.\1 (?i)(?<env>DEV|prod)\b.* (\w)+.*
        (?:(dev)|(prod))\.(.*) (?:(\w+)\.)*\w+ (\p{L}{1,249}).* (.{0,2000000000}) (a*?a|a*?b).* (?:(a)|b)*(?!x) (a{5000})?.*";
    let texts =
        ["[$1]", "dev.orders", "prod.a.dlq", "pay.pay", "Dev", "aab", "bcd.e", "é.x", ""].map(String::from);
    let sources = sources.split_whitespace();
    let questions: Vec<_> = sources.map(|source| (source.into(), texts.to_vec())).collect();
    assert_eq!(compare(&questions).compared, questions.len() * (texts.len() - 1));
}

/// Java tries every character, and we try those on both sides of each place where its answer changes.
#[test]
fn properties_and_cases_have_the_members_that_java_gives_them() {
    let mut sources: Vec<_> = PROPERTIES.split(' ').map(|name| format!(r"\p{{{name}}}")).collect();
    sources.extend(
        r"\w \W \d \s \h \V . \P{C} \p{Graph} \p{Print} \p{alpha}".split(' ').map(|set| format!("(?U){set}")),
    );
    sources.extend(
        r"\p{Lu} \p{Lower} \p{IsLowercase} \p{javaUpperCase} [X-c] é"
            .split(' ')
            .map(|set| format!("(?i){set}")),
    );
    sources.extend(
        r"[A-Z] [a-z] [À-ɏ] [Ͱ-ӿ] [ᾈ-ᾏ] [Ⅰ-Ⱟ] ǅ ς İ ı µ ÿ ᾳ [k] [å]"
            .split(' ')
            .map(|set| format!("(?iu){set}")),
    );
    rng().shuffle(&mut sources);
    sources.truncate(case_count(6));
    let questions: Vec<_> = sources.into_iter().map(|source| (source, Vec::new())).collect();

    let mut failures = Vec::new();
    for ((source, _), answer) in questions.iter().zip(ask_jdk("members", &questions)) {
        let edges: Vec<u32> = answer[0].split_whitespace().map(|edge| edge.parse().unwrap()).collect();
        let pattern = Pattern::new(source).unwrap();
        let codes = edges.iter().flat_map(|&edge| [edge.saturating_sub(1), edge]).chain(0..0x3000);
        let differs = |&c: &char| {
            let is_member = edges.partition_point(|&edge| edge <= c.into()) % 2 == 1;
            pattern.matches(&c.to_string()).unwrap() != is_member
        };
        let wrong: Vec<_> =
            codes.filter_map(char::from_u32).filter(differs).map(u32::from).take(12).collect();
        failures.extend((!wrong.is_empty()).then(|| format!("{source}: {wrong:X?}")));
    }
    assert_no_failures(failures, questions.len());
}
