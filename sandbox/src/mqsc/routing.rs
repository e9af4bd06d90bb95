//! The attributes of aliases, remote queues, topics and subscriptions.

use super::attributes::{Settable, is_first_of, number, queue_name};
use super::script::Word;
use crate::described::LONGEST_STRING;
use crate::manager::{
    AliasAttributes, PutAttributes, RemoteAttributes, SubscriptionAttributes, TopicAttributes,
};
use crate::selector::from_hex;

impl PutAttributes {
    pub(super) fn set(&mut self, word: &Word) -> Result<bool, String> {
        match word.keyword.as_str() {
            "DEFPRTY" => self.default_priority = number(word, 0..=9)?,
            "DEFPSIST" => self.default_persistent = is_first_of(word, "YES", "NO")?,
            "PUT" => self.inhibited = is_first_of(word, "DISABLED", "ENABLED")?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Settable for AliasAttributes {
    const KIND: &str = "an alias queue";
    const HARMLESS: &str = "CLWLPRTY CLWLRANK DEFBIND DESCR OTELPCTL OTELTRAC SCOPE";
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("CAPEXPRY", &["NOLIMIT"]),
        ("CLUSNL", &[""]),
        ("CLUSTER", &[""]),
        ("CUSTOM", &[""]),
        ("DEFPRESP", &["SYNC"]),
        ("DEFREADA", &["NO", "DISABLED"]),
        ("PROPCTL", &["COMPAT"]),
        ("QSGDISP", &["QMGR"]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        match word.keyword.as_str() {
            "GET" => self.get_inhibited = is_first_of(word, "DISABLED", "ENABLED")?,
            "TARGET" | "TARGQ" => self.target = queue_name(word)?,
            "TARGTYPE" => self.is_for_topic = !is_first_of(word, "QUEUE", "TOPIC")?,
            _ => return self.put.set(word),
        }
        Ok(true)
    }
}

impl Settable for RemoteAttributes {
    const KIND: &str = "a remote queue";
    const HARMLESS: &str = AliasAttributes::HARMLESS;
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("CAPEXPRY", &["NOLIMIT"]),
        ("CLUSNL", &[""]),
        ("CLUSTER", &[""]),
        ("CUSTOM", &[""]),
        ("DEFPRESP", &["SYNC"]),
        ("QSGDISP", &["QMGR"]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        match word.keyword.as_str() {
            "RNAME" => self.remote_queue = queue_name(word)?,
            "RQMNAME" => self.remote_manager = queue_name(word)?,
            "XMITQ" => self.transmission_queue = queue_name(word)?,
            _ => return self.put.set(word),
        }
        Ok(true)
    }
}

impl Settable for TopicAttributes {
    const KIND: &str = "a topic";
    const HARMLESS: &str = "CLROUTE COMMINFO DESCR MCAST PROXYSUB PUBSCOPE SUBSCOPE TYPE";
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("CAPEXPRY", &["NOLIMIT", "ASPARENT"]),
        ("CLUSTER", &[""]),
        ("CUSTOM", &[""]),
        ("DEFPRESP", &["SYNC", "ASPARENT"]),
        ("MDURMDL", &[""]),
        ("MNDURMDL", &[""]),
        ("NPMSGDLV", &["ALLAVAIL", "ASPARENT"]),
        ("PMSGDLV", &["ALLDUR", "ASPARENT"]),
        ("QSGDISP", &["QMGR"]),
        ("USEDLQ", &["NO", "ASPARENT"]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        let is_own = word.value.as_deref() != Some("ASPARENT");
        let choice = |first, second| is_own.then(|| is_first_of(word, first, second)).transpose();
        match word.keyword.as_str() {
            "DEFPRTY" => self.default_priority = is_own.then(|| number(word, 0..=9)).transpose()?,
            "DEFPSIST" => self.default_persistent = choice("YES", "NO")?,
            "DURSUB" => self.durability_inhibited = choice("NO", "YES")?,
            "PUB" => self.publishing_inhibited = choice("DISABLED", "ENABLED")?,
            "SUB" => self.subscribing_inhibited = choice("DISABLED", "ENABLED")?,
            "TOPICSTR" => self.string = long_string(word)?,
            "WILDCARD" => self.blocks_wildcards = is_first_of(word, "BLOCK", "PASSTHRU")?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Settable for SubscriptionAttributes {
    const KIND: &str = "a subscription";
    const HARMLESS: &str = "SUBSCOPE";
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("EXPIRY", &["UNLIMITED"]),
        ("PSPROP", &[]),
        ("PUBACCT", &[]),
        ("PUBAPPID", &[""]),
        ("PUBPRTY", &["ASPUB"]),
        ("REQONLY", &["NO"]),
        ("SUBLEVEL", &["1"]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        match (word.keyword.as_str(), word.value.as_deref()) {
            ("DEST", _) => self.destination = queue_name(word)?,
            ("DESTCLAS", _) => self.managed = is_first_of(word, "MANAGED", "PROVIDED")?,
            ("DESTCORL", digits) => {
                let id = digits.and_then(|digits| from_hex(&format!("{digits:0<48}"))?.try_into().ok());
                self.correl_id = id.ok_or_else(|| format!("{word} needs up to 48 hexadecimal digits"))?;
            }
            ("DESTQMGR", _) => self.destination_manager = queue_name(word)?,
            ("PSPROP", Some(value @ ("NONE" | "MSGPROP"))) => self.adds_topic = value == "MSGPROP",
            ("SELECTOR", _) => self.selector = long_string(word)?,
            ("SUBUSER", _) => self.user = long_string(word)?,
            ("TOPICOBJ", _) => self.topic_object = queue_name(word)?,
            ("TOPICSTR", _) => self.topic_string = long_string(word)?,
            ("USERDATA", _) => self.user_data = long_string(word)?,
            ("VARUSER", _) => self.any_user = is_first_of(word, "ANY", "FIXED")?,
            ("WSCHEMA", _) => self.character_wildcards = is_first_of(word, "CHAR", "TOPIC")?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

pub fn long_string(word: &Word) -> Result<String, String> {
    let text = word.value.clone().filter(|text| text.len() <= LONGEST_STRING);
    text.ok_or_else(|| format!("{} needs a value of up to {LONGEST_STRING} bytes", word.keyword))
}
