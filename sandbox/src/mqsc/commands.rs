//! What each command does.

use libmqm_sys as mqi;

use super::attributes::{Settable, set_all};
use super::script::Word;
use super::{authority, display, objects};
use crate::manager::{DEFAULT_CHANNEL, DEFAULT_QUEUE, Kind, QueueManager};
use crate::{Reason, names};

const VERBS: &str = "ALTER ARCHIVE BACKUP CLEAR DEFINE DELETE DISPLAY MOVE PING PURGE RECOVER REFRESH \
    RESET RESOLVE RESUME RVERIFY SET START STOP SUSPEND";

/// What may follow any verb but DISPLAY, whose many reports all change nothing.
const OBJECTS: &str = "ARCHIVE AUTHINFO AUTHREC BSDS BUFFPOOL CFSTRUCT CHANNEL CHINIT CHLAUTH CLUSTER \
    CMDSERV COMMINFO CONN INDOUBT LISTENER LOG MAXSMSGS NAMELIST POLICY PROCESS PSID QALIAS QLOCAL QMGR \
    QMODEL QREMOTE QSTATS SECURITY SERVICE SMDS SMDSCONN STGCLASS SUB SYSTEM TOPIC TOPICSTR TPIPE TRACE";

const OTHER_CHANNEL_TYPES: &str = "SDR SVR RCVR RQSTR CLNTCONN CLUSSDR CLUSRCVR AMQP MQTT";

/// Parameters whose presence is what counts, so that `PURGE(NO)` must not pass for `PURGE`.
const FLAGS: &str = "NOPURGE NOREPLACE NOSHARE PURGE REPLACE SHARE";

pub enum Effect {
    /// `ignored` names the attributes that would have mattered to a real queue manager.
    Applied {
        ignored: Vec<String>,
    },
    Displayed(String),
    Skipped,
    /// Skipped, because the sandbox lacks the object.
    NoSuchObject,
}

pub fn is_listed(word: &str, list: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}

pub fn run(manager: &mut QueueManager, words: &[Word]) -> Result<Effect, String> {
    let [verb, object, parameters @ ..] = words else {
        let verb = words.first().map_or("", |word| spelled_out(&word.keyword));
        let problem = if is_listed(verb, VERBS) { "needs an object" } else { "is not an MQSC command" };
        return Err(format!("{verb} {problem}"));
    };
    if verb.value.is_some() || !is_listed(spelled_out(&verb.keyword), VERBS) {
        return Err(format!("{verb} is not an MQSC command"));
    }
    let (verb, parameters) = (spelled_out(&verb.keyword), Parameters::new(parameters)?);
    let kind = match spelled_out(&object.keyword) {
        "QLOCAL" | "QALIAS" | "QMODEL" | "QREMOTE" => Some(Kind::Queue),
        "CHANNEL" => Some(Kind::Channel),
        "TOPIC" => Some(Kind::Topic),
        _ => None,
    };
    let Some(key) = kind.zip(object.value.clone()) else {
        return apply(manager, verb, object, parameters, false);
    };
    let exists = match &key {
        (Kind::Queue, name) => manager.has_queue(name),
        (Kind::Topic, name) => manager.topics.contains_key(name),
        (Kind::Channel, name) => manager.channels.contains_key(name),
    };
    // A real queue manager would have it. Any other name is more likely a mistake.
    if verb == "ALTER" && !exists && (is_system(&key.1) || manager.skipped.contains(&key)) {
        return Ok(Effect::NoSuchObject);
    }
    let effect = apply(manager, verb, object, parameters, manager.placeholders.contains(&key))?;
    match (verb, &effect) {
        ("DEFINE", Effect::Skipped) => _ = manager.skipped.insert(key),
        ("DEFINE" | "ALTER" | "DELETE", Effect::Applied { .. }) => _ = manager.placeholders.remove(&key),
        _ => {}
    }
    Ok(effect)
}

/// MQ reserves these names for the objects that it creates itself.
fn is_system(name: &str) -> bool {
    name.starts_with("SYSTEM.")
}

fn apply(
    manager: &mut QueueManager,
    verb: &str,
    object: &Word,
    mut parameters: Parameters,
    is_placeholder: bool,
) -> Result<Effect, String> {
    match (verb, spelled_out(&object.keyword)) {
        ("ALTER", "QMGR") => {
            let mut attributes = manager.attributes.clone();
            let ignored = set_all(&mut attributes, &parameters.0)?;
            manager.attributes = attributes;
            Ok(Effect::Applied { ignored })
        }
        (verb @ ("DEFINE" | "ALTER"), "QLOCAL") => {
            let name = name_in(object, 48)?;
            if manager.indirections.contains_key(name) {
                return Err(objects::of_another_type(name));
            }
            let lookup = |name: &str| manager.queue_attributes(name).cloned();
            let (attributes, ignored) =
                revise(verb, "queue", name, DEFAULT_QUEUE, lookup, parameters, is_placeholder)?;
            manager.check_streaming(name, &attributes.stream_queue)?;
            manager.set_queue(name, attributes);
            Ok(Effect::Applied { ignored })
        }
        command @ ("DEFINE" | "ALTER" | "DELETE", "QALIAS" | "QREMOTE") => {
            objects::indirection(manager, command, object, parameters, is_placeholder)
        }
        ("DEFINE" | "ALTER" | "DELETE", "TOPIC") => {
            objects::topic(manager, verb, object, parameters, is_placeholder)
        }
        ("DEFINE" | "ALTER" | "DELETE", "SUB") => objects::subscription(manager, verb, object, parameters),
        ("SET" | "DELETE", "AUTHREC") => authority::run(manager, verb, parameters),
        ("DISPLAY", "QLOCAL" | "QUEUE" | "Q") => {
            let shown = object.value.as_deref().and_then(|name| display::queue(manager, name, &parameters.0));
            Ok(shown.map_or(Effect::Skipped, Effect::Displayed))
        }
        (verb @ ("DEFINE" | "ALTER"), "CHANNEL") => {
            let name = name_in(object, 20)?;
            match parameters.take("CHLTYPE").and_then(|word| word.value.as_deref()) {
                Some("SVRCONN") => {}
                Some(other) if is_listed(other, OTHER_CHANNEL_TYPES) => return Ok(Effect::Skipped),
                Some(other) => return Err(format!("{other} is not a channel type")),
                None => return Err(format!("{verb} CHANNEL needs CHLTYPE, such as CHLTYPE(SVRCONN)")),
            }
            let lookup = |name: &str| manager.channels.get(name).cloned();
            let (attributes, ignored) =
                revise(verb, "channel", name, DEFAULT_CHANNEL, lookup, parameters, is_placeholder)?;
            manager.channels.insert(name.to_owned(), attributes);
            Ok(Effect::Applied { ignored })
        }
        ("DELETE", "QLOCAL") => {
            let name = name_in(object, 48)?;
            let purge = parameters.take("PURGE").is_some();
            let may_be_absent = parameters.take_ignore_state();
            parameters.allow_only("NOPURGE AUTHREC")?;
            match manager.delete_queue(name, purge) {
                Err(mqi::MQRC_UNKNOWN_OBJECT_NAME) if may_be_absent => queue_effect(name, Ok(())),
                result => queue_effect(name, result),
            }
        }
        ("CLEAR", "QLOCAL") => {
            let name = name_in(object, 48)?;
            parameters.allow_only("")?;
            queue_effect(name, manager.clear_queue(name))
        }
        ("DELETE", "CHANNEL") => {
            let name = name_in(object, 20)?;
            if parameters.take("CHLTABLE").is_some_and(|word| word.value.as_deref() == Some("CLNTTBL")) {
                return Ok(Effect::Skipped);
            }
            let may_be_absent = parameters.take_ignore_state();
            parameters.allow_only("")?;
            if manager.channels.remove(name).is_none() && !may_be_absent {
                return Ok(Effect::NoSuchObject);
            }
            Ok(Effect::Applied { ignored: Vec::new() })
        }
        (verb, object) if verb == "DISPLAY" || is_listed(object, OBJECTS) => Ok(Effect::Skipped),
        (_, object) => Err(format!("{object} is not a kind of MQ object")),
    }
}

fn spelled_out(keyword: &str) -> &str {
    match keyword {
        "ALT" => "ALTER",
        "DEF" => "DEFINE",
        "DIS" => "DISPLAY",
        "REF" => "REFRESH",
        "STA" => "START",
        "CHL" => "CHANNEL",
        "LSTR" => "LISTENER",
        "NL" => "NAMELIST",
        "PRO" => "PROCESS",
        "QA" => "QALIAS",
        "QL" => "QLOCAL",
        "QM" => "QMODEL",
        "QR" => "QREMOTE",
        "SEC" => "SECURITY",
        other => other,
    }
}

pub struct Parameters<'a>(Vec<&'a Word>);

impl<'a> Parameters<'a> {
    /// MQ refuses a parameter that is repeated, even as its opposite.
    fn new(words: &'a [Word]) -> Result<Self, String> {
        for (index, Word { keyword, value }) in words.iter().enumerate() {
            if value.is_some() && is_listed(keyword, FLAGS) {
                return Err(format!("{keyword} takes no value"));
            }
            for Word { keyword: earlier, .. } in &words[..index] {
                if earlier == keyword {
                    return Err(format!("{keyword} is given twice"));
                }
                if earlier.strip_prefix("NO") == Some(keyword) || keyword.strip_prefix("NO") == Some(earlier)
                {
                    return Err(format!("{earlier} and {keyword} contradict each other"));
                }
            }
        }
        Ok(Self(words.iter().collect()))
    }

    pub fn has(&self, keyword: &str) -> bool {
        self.0.iter().any(|word| word.keyword == keyword)
    }

    pub fn take(&mut self, keyword: &str) -> Option<&'a Word> {
        let index = self.0.iter().position(|word| word.keyword == keyword)?;
        Some(self.0.remove(index))
    }

    pub fn take_ignore_state(&mut self) -> bool {
        self.take("IGNSTATE").is_some_and(|word| word.value.as_deref() == Some("YES"))
    }

    pub fn allow_only(&self, keywords: &str) -> Result<(), String> {
        match self.0.iter().find(|word| !is_listed(&word.keyword, keywords)) {
            Some(word) => Err(format!("{} does not belong in this command", word.keyword)),
            None => Ok(()),
        }
    }
}

pub fn name_in(object: &Word, longest: usize) -> Result<&str, String> {
    let name = object.value.as_deref().filter(|name| names::is_object_name(name, longest));
    name.ok_or_else(|| format!("{object} needs a name of 1 to {longest} letters, digits or . / _ %"))
}

/// An object's attributes after a DEFINE or an ALTER, and those that were ignored.
pub fn revise<A: Settable + Default>(
    verb: &str,
    kind: &str,
    name: &str,
    default_object: &str,
    lookup: impl Fn(&str) -> Option<A>,
    mut parameters: Parameters,
    is_placeholder: bool,
) -> Result<(A, Vec<String>), String> {
    let mut ignored = Vec::new();
    let existing = |name: &str| lookup(name).ok_or_else(|| format!("{kind} {name} does not exist"));
    let mut attributes = if verb == "ALTER" {
        parameters.take("FORCE");
        existing(name)?
    } else {
        parameters.take("NOREPLACE");
        if parameters.take("REPLACE").is_none() && lookup(name).is_some() && !is_placeholder {
            return Err(format!("{kind} {name} already exists: add REPLACE, or use ALTER"));
        }
        match parameters.take("LIKE").map(|like| name_in(like, 48)).transpose()? {
            Some(like) if lookup(like).is_some() || !is_system(like) => existing(like)?,
            unavailable => {
                ignored.extend(unavailable.map(|_| "LIKE".to_owned()));
                lookup(default_object).unwrap_or_default()
            }
        }
    };
    ignored.extend(set_all(&mut attributes, &parameters.0)?);
    Ok((attributes, ignored))
}

fn queue_effect(name: &str, result: Result<(), Reason>) -> Result<Effect, String> {
    match result {
        Ok(()) => Ok(Effect::Applied { ignored: Vec::new() }),
        Err(mqi::MQRC_OBJECT_IN_USE) => Err(format!("queue {name} is open, or has uncommitted messages")),
        Err(mqi::MQRC_Q_NOT_EMPTY) => Err(format!("queue {name} is not empty: add PURGE")),
        Err(_) => Ok(Effect::NoSuchObject),
    }
}
