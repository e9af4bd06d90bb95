//! A source's `topic.creation.*` keys.

use std::collections::BTreeSet;

use mqferry_record::java::regex::Pattern;

use super::{Config, Findings};
use crate::kafka::{Selection, TopicCreation, TopicShape};

pub(super) const PREFIX: &str = "topic.creation.";
const GROUPS: &str = "topic.creation.groups";
const OWN_KEYS: [&str; 4] = ["include", "exclude", "partitions", "replication.factor"];
/// Each has two patterns to compile.
const MOST_GROUPS: usize = 100;

/// `None` if the connector asks for none, or the worker has it off, or after recording a problem.
pub(crate) fn read(config: &Config, is_enabled: bool, findings: &mut Findings) -> Option<TopicCreation> {
    let given = || config.iter().filter(|(key, value)| key.starts_with(PREFIX) && !value.trim().is_empty());
    given().next()?;
    if !is_enabled {
        findings
            .warnings
            .push(format!("{PREFIX}* has no effect: the worker has topic.creation.enable=false."));
        return None;
    }
    let mut seen = BTreeSet::from(["default"]);
    let names: Vec<_> = list(config, GROUPS).filter(|name| seen.insert(name)).collect();
    if names.len() > MOST_GROUPS {
        findings.problem(GROUPS, format!("{GROUPS} may list at most {MOST_GROUPS} groups"));
        return None;
    }
    for (key, _) in given().filter(|(key, _)| *key != GROUPS) {
        if !seen.iter().any(|name| key.starts_with(&format!("{PREFIX}{name}."))) {
            findings.warnings.push(format!("{key} has no effect: its group is not in {GROUPS}."));
        }
    }
    let default = shape(config, "default", None, findings);
    let group = |name| {
        let shape = shape(config, name, Some(&default), findings);
        let [include, exclude] = ["include", "exclude"].map(|key| {
            let key = format!("{}{key}", shape.prefix);
            let pattern = Pattern::new(&list(config, &key).collect::<Vec<_>>().join("|"));
            pattern
                .map_err(|why| findings.invalid(&key, config.get(&key).map_or("", |text| text.trim()), why))
        });
        Some((Selection { include: include.ok()?, exclude: exclude.ok()? }, shape))
    };
    let groups: Vec<_> = names.into_iter().map(group).collect();
    Some(TopicCreation { groups: groups.into_iter().collect::<Option<_>>()?, default })
}

fn list<'a>(config: &'a Config, key: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    config
        .get(key)
        .into_iter()
        .flat_map(|list| list.split(','))
        .map(str::trim)
        .filter(|item| !item.is_empty())
}

/// A group inherits the default group's two numbers, but not its topic configs.
fn shape(config: &Config, group: &str, default: Option<&TopicShape>, findings: &mut Findings) -> TopicShape {
    let prefix = format!("{PREFIX}{group}.");
    let mut number = |key: &str, most: i32, inherited: Option<i32>| {
        let key = format!("{prefix}{key}");
        let Some(text) = config.get(&key).map(|text| text.trim()).filter(|text| !text.is_empty()) else {
            if inherited.is_none() {
                findings.missing(&key);
            }
            return inherited.unwrap_or(-1);
        };
        text.parse().ok().filter(|number| *number == -1 || (1..=most).contains(number)).unwrap_or_else(|| {
            findings.invalid(&key, text, format!("expected 1 to {most}, or -1 to use the broker's default"));
            -1
        })
    };
    let partitions = number("partitions", 100_000, default.map(|shape| shape.partitions));
    let replicas = number("replication.factor", 10_000, default.map(|shape| shape.replicas));
    let configs = config.iter().filter_map(|(key, value)| Some((key.strip_prefix(&prefix)?, value.trim())));
    let configs = configs.filter(|(key, value)| !OWN_KEYS.contains(key) && !value.is_empty());
    let configs = configs.map(|(key, value)| (key.into(), value.into())).collect();
    TopicShape { prefix, partitions, replicas, configs }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outcome(settings: &str, is_enabled: bool) -> (Option<TopicCreation>, Findings) {
        let pairs = settings.split_whitespace().map(|setting| setting.split_once('=').unwrap());
        let config = pairs.map(|(key, value)| (format!("{PREFIX}{key}"), value.into())).collect();
        let mut findings = Findings::default();
        (read(&config, is_enabled, &mut findings), findings)
    }

    const DEFAULT: &str = "default.partitions=2 default.replication.factor=-1";

    #[test]
    fn the_first_group_that_includes_a_topic_and_does_not_exclude_it_applies() {
        let groups = "groups=z,default,a default.include=none default.retention.ms=1
            z.include=pay.*,fee z.exclude=.*test z.partitions=5 a.include=p.* a.cleanup.policy=compact";
        let creation = outcome(&format!("{DEFAULT} {groups}"), true).0.unwrap();
        for (topic, partitions, config) in [
            ("payments", 5, None),
            ("fee", 5, None),
            ("paytest", 2, Some("cleanup.policy")),
            ("fees", 2, Some("retention.ms")),
        ] {
            let shape = creation.shape_of(topic).unwrap();
            assert_eq!((shape.partitions, shape.replicas), (partitions, -1), "{topic}");
            assert_eq!(Vec::from_iter(shape.configs.iter().map(|(key, _)| &**key)), Vec::from_iter(config));
        }
    }

    #[test]
    fn faults_name_their_keys() {
        for (settings, key) in [
            ("default.partitions=1".into(), "default.replication.factor"),
            (format!("{DEFAULT} default.partitions=0"), "default.partitions"),
            (format!("{DEFAULT} groups=a a.replication.factor=x"), "a.replication.factor"),
            (format!("{DEFAULT} groups=a a.exclude=("), "a.exclude"),
        ] {
            let problems = outcome(&settings, true).1.problems;
            assert!(matches!(&problems[..], [one] if one.key == format!("{PREFIX}{key}")), "{problems:?}");
        }
    }

    #[test]
    fn keys_without_effect_are_warned_of() {
        let (creation, findings) = outcome(DEFAULT, false);
        assert!(creation.is_none() && findings.warnings[0].contains("topic.creation.enable"));
        let warnings = outcome(&format!("{DEFAULT} unlisted.partitions=3"), true).1.warnings;
        assert!(matches!(&warnings[..], [one] if one.contains("unlisted.partitions")), "{warnings:?}");
    }
}
