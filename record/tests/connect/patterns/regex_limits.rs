//! No pattern may hang a task or exhaust it. These run on a test thread's stack of 2 MiB.

use mqferry_record::java::regex::Pattern;

#[test]
fn catastrophic_patterns_without_lookaround_get_their_answer() {
    let text = "a".repeat(248) + "!";
    for source in ["(a+)+", "^(a+)+$", "(a|aa)*b", "(.*)*x", "(.*a){20}", r"^(\w+\s?)*$"] {
        assert_eq!(Pattern::new(source).unwrap().matches(&text), Ok(false), "{source}");
    }
}

#[test]
fn other_catastrophic_patterns_run_out_of_steps() {
    let text = "a".repeat(999) + "!";
    let sources = [
        r"(a+)+\1b",
        "(?=(a|aa)*b).*",
        "a*a*a*(?>(?:(?=(?:(?=a*)a)*)a)*)b",
        "(?:(?:(?:(?=a)){2000000000}){2000000000}){2000000000}",
    ];
    for source in sources {
        let error = Pattern::new(source).unwrap().matches(&text).unwrap_err();
        assert!(error.to_string().contains("too many steps"), "{source}: {error}");
    }
}

#[test]
fn lengths_that_overflow_match_nothing() {
    let doubling: String = (1..90).map(|group| format!(r"(\{group}\{group})")).collect();
    for source in [format!("(a){doubling}"), "(?:".repeat(9) + "a" + &"){2147483647}".repeat(9)] {
        assert_eq!(Pattern::new(&source).unwrap().matches("aaa"), Ok(false));
    }
}

#[test]
fn huge_counts_are_not_unrolled() {
    for source in ["(a?){2147483647}", "(?:){2147483647}", r"(\A){2147483647}", "((a{0,999}){0,999}){0,999}b"]
    {
        let outcome = Pattern::new(source).unwrap().matches("aaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!");
        assert!(
            outcome.map_or_else(|error| error.to_string().contains("too many steps"), |matches| !matches)
        );
    }
}

#[test]
fn the_deepest_nesting_and_long_lists_of_names_work() {
    let deep = "(b|".repeat(19) + "[a]" + &")?".repeat(19);
    assert_eq!(Pattern::new(&deep).unwrap().replace_first("a", "<$19>").unwrap(), "<a>");
    let names: Vec<_> = (0..1000).map(|number| format!("orders-{number}")).collect();
    assert_eq!(Pattern::new(&names.join("|")).unwrap().matches("orders-999"), Ok(true));
}

#[test]
fn what_is_too_large_or_inexact_is_refused_by_name() {
    let cases = [
        ("a".repeat(16_385), "16384 characters"),
        ("(".repeat(5000), "nesting more than 20"),
        ("[".repeat(5000), "nesting more than 20"),
        ("(a)".repeat(101), "100 capturing groups"),
        (r"\pL".repeat(5000), "this large"),
        (r"\b".repeat(8000), "this large"),
        (format!("(?<={})", "a?".repeat(500)), "this large"),
        ("(?<=(?:(?:a{999}){999}){999})".into(), "this large"),
        ("(?<=a+)b".into(), "lookbehind without a bound"),
        (r"(a\1)".into(), "backreference before"),
        (r"\p{InGreek}".into(), "InGreek"),
        (r"\X".into(), r"\X"),
    ];
    for (source, cause) in cases {
        let refusal = Pattern::new(&source).map(drop).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
    let refusal = Pattern::new(".*").unwrap().matches(&"a".repeat(1001)).unwrap_err();
    assert!(refusal.to_string().contains("1000 characters"), "{refusal}");

    let pattern = Pattern::new("(?>(a))x|(ab)").unwrap();
    assert!(pattern.check_replacement("$1").unwrap_err().contains("group 1"));
    assert_eq!(pattern.check_replacement("$2"), Ok(()));
}
