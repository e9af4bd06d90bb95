//! What a user is told about a chain's config.

use mqferry_config::{Config, Findings};
use mqferry_record::Chain;

use crate::support::{Case, JSON, ask_connect, ask_mqferry};

const PACKAGE: &str = "org.apache.kafka.connect.transforms.";

/// `lines` are `key=value`, with `~` for Kafka's package.
pub fn config(lines: &[&str]) -> Config {
    let pairs = lines.iter().map(|line| line.split_once('=').unwrap());
    pairs.map(|(key, value)| (key.into(), value.replace('~', PACKAGE))).collect()
}

fn findings(lines: &[&str]) -> Findings {
    let mut findings = Findings::default();
    let chain = Chain::configure(&config(lines), &mut findings);
    assert_eq!(chain.is_some(), findings.problems.is_empty());
    findings
}

#[test]
fn every_problem_is_recorded_against_its_whole_key() {
    let found = findings(&[
        "transforms=a,b,c,d,a",
        "transforms.a.type=~Cast$Value",
        "transforms.a.spec=x:int128",
        "transforms.a.negate=true",
        "transforms.c.type=~HoistField$Key",
        "transforms.c.predicate=lost",
        "transforms.d.type=~MaskField$Value",
        "transforms.d.fields=x,x",
        "transforms.d.replacement=",
        "predicates=unused",
        "predicates.unused.type=TopicNameMatches",
        "predicates.unused.pattern=(",
    ]);
    let keys: Vec<_> = found.problems.iter().map(|problem| problem.key.as_str()).collect();
    let expected = [
        "transforms",
        "predicates.unused.pattern",
        "transforms.a.spec",
        "transforms.a.negate",
        "transforms.b.type",
        "transforms.c.field",
        "transforms.c.predicate",
        "transforms.d.fields",
        "transforms.d.replacement",
    ];
    assert_eq!(keys, expected);
}

#[test]
fn a_wrong_class_gets_advice() {
    for (class, advice) in [
        ("~Cast", "Did you mean ~Cast$Key or ~Cast$Value?"),
        ("~Cast.Value", "Did you mean ~Cast$Key or ~Cast$Value?"),
        ("Flatten", "Did you mean ~Flatten$Key or ~Flatten$Value?"),
        ("Cast$Value", "Did you mean ~Cast$Value?"),
        ("~MaskFeild$Value", "Did you mean ~MaskField$Value?"),
        ("regexrouter", "Did you mean ~RegexRouter?"),
        ("Filter ", "blanks"),
        ("com.example.Encrypt$Value", "cannot load Java classes"),
        ("io.confluent.connect.transforms.Filter$Value", "cannot load Java classes"),
    ] {
        let found = findings(&["transforms=a", &format!("transforms.a.type={class}")]);
        assert!(found.problems[0].message.contains(&advice.replace('~', PACKAGE)), "{found:?}");
    }
}

#[test]
fn keys_that_do_nothing_are_warned_of() {
    let found = findings(&[
        "transforms=a,a.b",
        "transforms.a.type=~Flatten$Value",
        "transforms.a.delimeter=_",
        "transforms.a.b.type=Filter",
        "transforms.a.b.plugin.version=4.1.0",
        "transforms.mask.type=~MaskField$Value",
        "transforms.mask.fields=card",
        "predicates.p.type=RecordIsTombstone",
    ]);
    assert_eq!(found.problems, []);
    let expected = ["\"transforms.mask\"", "\"predicates.p\"", "Did you mean delimiter?", "one version"];
    assert_eq!(found.warnings.len(), expected.len(), "{found:?}");
    assert!(found.warnings.iter().zip(expected).all(|(warning, words)| warning.contains(words)), "{found:?}");
}

#[test]
fn kafka_3s_names_act_as_the_present_ones() {
    let pairs = [
        (vec!["blacklist=a,b,a"], "exclude=a,b"),
        (vec!["whitelist=a,b"], "include=a,b"),
        (vec!["blacklist=a", "exclude=b"], "exclude=b"),
    ];
    let case = |options: &[&str]| {
        let mut case = Case::new(JSON, JSON).config("value.converter.schemas.enable", "false");
        case.config.extend(config(&["transforms=r", "transforms.r.type=~ReplaceField$Value"]));
        case.config
            .extend(config(options).into_iter().map(|(key, value)| (format!("transforms.r.{key}"), value)));
        case.value(r#"{"a":1,"b":2,"c":3}"#)
    };
    let answers = ask_connect(&pairs.each_ref().map(|(_, present)| case(&[present])));
    for ((former, _), connect) in pairs.iter().zip(answers) {
        assert_eq!(ask_mqferry(&case(former)).record().unwrap(), connect.record().unwrap());
        let mut found = Findings::default();
        Chain::configure(&case(former).config, &mut found);
        assert!(matches!(&found.warnings[..], [warning] if warning.contains("list\" is")), "{found:?}");
    }
}
