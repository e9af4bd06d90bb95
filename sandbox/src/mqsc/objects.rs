//! DEFINE, ALTER and DELETE of aliases, remote queues, topics and subscriptions.

use libmqm_sys as mqi;

use super::commands::{Effect, Parameters, name_in, revise};
use super::routing::long_string;
use super::script::Word;
use crate::Reason;
use crate::manager::{BASE_TOPIC, Indirection, QueueManager, SubscriptionAttributes};

/// `kind` is QALIAS or QREMOTE.
pub fn indirection(
    manager: &mut QueueManager,
    (verb, kind): (&str, &str),
    object: &Word,
    parameters: Parameters,
    is_placeholder: bool,
) -> Result<Effect, String> {
    let name = name_in(object, 48)?;
    let alias = |name: &str| match manager.indirections.get(name) {
        Some(Indirection::Alias(alias)) if kind == "QALIAS" => Some(alias.clone()),
        _ => None,
    };
    let remote = |name: &str| match manager.indirections.get(name) {
        Some(Indirection::Remote(remote)) if kind == "QREMOTE" => Some(remote.clone()),
        _ => None,
    };
    let exists = alias(name).is_some() || remote(name).is_some();
    let yields = is_placeholder && verb == "DEFINE";
    if !exists && manager.has_queue(name) && !yields {
        return Err(of_another_type(name));
    }
    let (definition, ignored) = match (verb, kind) {
        ("DELETE", _) => return deleted(parameters, || Ok(manager.indirections.remove(name).is_some())),
        (_, "QALIAS") => revise(verb, "queue", name, "", alias, parameters, false)
            .map(|(alias, ignored)| (Indirection::Alias(alias), ignored))?,
        _ => revise(verb, "queue", name, "", remote, parameters, false)
            .map(|(remote, ignored)| (Indirection::Remote(remote), ignored))?,
    };
    if yields && manager.delete_queue(name, false).is_err() {
        return Err(of_another_type(name));
    }
    manager.indirections.insert(name.to_owned(), definition);
    Ok(Effect::Applied { ignored })
}

pub fn of_another_type(name: &str) -> String {
    format!("queue {name} exists, and is of another type")
}

pub fn topic(
    manager: &mut QueueManager,
    verb: &str,
    object: &Word,
    parameters: Parameters,
    is_placeholder: bool,
) -> Result<Effect, String> {
    let name = name_in(object, 48)?;
    match verb {
        // MQ goes on as if it were there.
        "DELETE" if name == BASE_TOPIC => return Ok(Effect::Skipped),
        "DELETE" => return deleted(parameters, || Ok(manager.topics.remove(name).is_some())),
        _ => {}
    }
    let lookup = |name: &str| manager.topics.get(name).cloned();
    let (topic, ignored) = revise(verb, "topic", name, "", lookup, parameters, is_placeholder)?;
    if !is_placeholder && lookup(name).is_some_and(|old| old.string != topic.string) {
        return Err(format!("the TOPICSTR of topic {name} cannot be changed"));
    }
    if topic.string.is_empty() && !name.starts_with("SYSTEM.") {
        return Err(format!("topic {name} needs a TOPICSTR"));
    }
    let mut others = manager.topics.iter().filter(|(other, _)| *other != name && !topic.string.is_empty());
    if let Some((other, _)) = others.find(|(_, other)| other.string == topic.string) {
        return Err(format!("topic {other} already has that TOPICSTR"));
    }
    manager.topics.insert(name.to_owned(), topic);
    Ok(Effect::Applied { ignored })
}

pub fn subscription(
    manager: &mut QueueManager,
    verb: &str,
    object: &Word,
    parameters: Parameters,
) -> Result<Effect, String> {
    // One that is named by its SUBID, which the sandbox does not give out.
    if object.value.is_none() && parameters.has("SUBID") {
        return Ok(Effect::Skipped);
    }
    let name = &long_string(object)?;
    if name.is_empty() {
        return Err("SUB needs a name".to_owned());
    }
    let explain = |reason: Reason| {
        let problem = match reason {
            mqi::MQRC_SUBSCRIPTION_IN_USE => "is in use",
            mqi::MQRC_SELECTOR_SYNTAX_ERROR => "has a SELECTOR with a syntax error",
            _ => "needs a valid TOPICSTR, or a TOPICOBJ that exists",
        };
        format!("subscription {name} {problem}")
    };
    if verb == "DELETE" {
        return deleted(parameters, || match manager.delete_subscription(name) {
            Err(mqi::MQRC_NO_SUBSCRIPTION) => Ok(false),
            result => result.map(|()| true).map_err(explain),
        });
    }
    let needs_correl_id = verb == "DEFINE" && !parameters.has("DESTCORL");
    let lookup = |name: &str| manager.subscription(name).cloned();
    let (mut new, ignored) = revise(verb, "subscription", name, "", lookup, parameters, false)?;
    let fixed = |of: &SubscriptionAttributes| {
        (
            of.topic_object.clone(),
            of.topic_string.clone(),
            of.selector.clone(),
            of.character_wildcards,
            of.managed,
        )
    };
    if lookup(name).is_some_and(|old| fixed(&old) != fixed(&new)) {
        return Err(format!(
            "the topic, SELECTOR, WSCHEMA and DESTCLAS of subscription {name} cannot be changed"
        ));
    }
    if !new.managed && new.destination.is_empty() {
        return Err(format!("subscription {name} needs a DEST, or DESTCLAS(MANAGED)"));
    }
    if needs_correl_id {
        new.correl_id = manager.new_correl_id();
    }
    manager.create_subscription(name, new).map_err(explain)?;
    Ok(Effect::Applied { ignored })
}

/// `delete` says whether there was such an object.
fn deleted(
    mut parameters: Parameters,
    delete: impl FnOnce() -> Result<bool, String>,
) -> Result<Effect, String> {
    let may_be_absent = parameters.take_ignore_state();
    parameters.allow_only("AUTHREC")?;
    Ok(if delete()? || may_be_absent {
        Effect::Applied { ignored: Vec::new() }
    } else {
        Effect::NoSuchObject
    })
}
