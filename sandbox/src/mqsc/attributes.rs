//! Every attribute of a queue, a channel and the queue manager, sorted by what the sandbox does with it.

use std::ops::RangeInclusive;

use super::commands::is_listed;
use super::script::Word;
use crate::manager::{ChannelAttributes, ManagerAttributes, QueueAttributes};
use crate::{LARGEST_MESSAGE, names};

const LARGEST_COUNT: i32 = 999_999_999;

pub trait Settable {
    const KIND: &str;
    /// Attributes that change nothing about which messages a client of the sandbox gets.
    const HARMLESS: &str;
    /// Attributes that would, each with the values for which MQ behaves as the sandbox does.
    const NOT_IMPLEMENTED: &[(&str, &[&str])];

    /// Returns false if the word is not an attribute that the sandbox implements.
    fn set(&mut self, word: &Word) -> Result<bool, String>;
}

/// Returns the attributes that were ignored although they matter.
pub fn set_all<A: Settable>(attributes: &mut A, words: &[&Word]) -> Result<Vec<String>, String> {
    let mut ignored = Vec::new();
    for word in words {
        let keyword = word.keyword.as_str();
        if attributes.set(word)? || is_listed(keyword, A::HARMLESS) {
            continue;
        }
        let Some((_, same_as_ours)) = A::NOT_IMPLEMENTED.iter().find(|(name, _)| *name == keyword) else {
            return Err(format!("{keyword} is not an attribute of {}", A::KIND));
        };
        if !word.value.as_deref().is_some_and(|value| same_as_ours.contains(&value)) {
            ignored.push(keyword.to_owned());
        }
    }
    Ok(ignored)
}

impl Settable for QueueAttributes {
    const KIND: &str = "a local queue";
    const HARMLESS: &str = "ACCTQ CFSTRUCT CLCHNAME CLWLPRTY CLWLRANK CLWLUSEQ DEFBIND DESCR DISTL HARDENBO \
        IMGRCOVQ INDXTYPE INITQ MONQ NOHARDENBO NOTRIGGER NPMCLASS OTELPCTL OTELTRAC PROCESS QDEPTHHI QDEPTHLO \
        QDPHIEV QDPLOEV QDPMAXEV QSVCIEV QSVCINT RETINTVL SCOPE STATQ STGCLASS TRIGDATA TRIGDPTH TRIGMPRI \
        TRIGTYPE";
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("CLUSNL", &[""]),
        ("CLUSTER", &[""]),
        ("CUSTOM", &[""]),
        ("DEFPRESP", &["SYNC"]),
        ("DEFREADA", &["NO", "DISABLED"]),
        ("MAXFSIZE", &["DEFAULT"]),
        ("PROPCTL", &["COMPAT", "ALL", "FORCE", "V6COMPAT"]),
        ("QSGDISP", &["QMGR"]),
        ("TRIGGER", &[]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        match word.keyword.as_str() {
            "BOQNAME" => self.backout_queue = queue_name(word)?,
            "BOTHRESH" => self.backout_threshold = number(word, 0..=LARGEST_COUNT)?,
            "CAPEXPRY" if word.value.as_deref() == Some("NOLIMIT") => self.longest_expiry = None,
            "CAPEXPRY" => self.longest_expiry = Some(number(word, 1..=LARGEST_COUNT)?),
            "DEFSOPT" => self.default_exclusive = is_first_of(word, "EXCL", "SHARED")?,
            "GET" => self.get_inhibited = is_first_of(word, "DISABLED", "ENABLED")?,
            "MAXDEPTH" => self.max_depth = number(word, 0..=LARGEST_COUNT)?,
            "MAXMSGL" => self.max_message_length = number(word, 0..=LARGEST_MESSAGE)?,
            "MSGDLVSQ" => self.first_in_first_out = is_first_of(word, "FIFO", "PRIORITY")?,
            "SHARE" | "NOSHARE" => self.shareable = word.keyword == "SHARE",
            "STREAMQ" => self.stream_queue = queue_name(word)?,
            "STRMQOS" => self.must_duplicate = !is_first_of(word, "BESTEF", "MUSTDUP")?,
            "USAGE" => self.is_for_transmission = !is_first_of(word, "NORMAL", "XMITQ")?,
            _ => return self.put.set(word),
        }
        Ok(true)
    }
}

impl Settable for ChannelAttributes {
    const KIND: &str = "a server-connection channel";
    const HARMLESS: &str =
        "CERTLABL COMPHDR COMPMSG DESCR KAINT MCAUSER MONCHL RCVDATA SCYDATA SENDDATA SHARECNV SSLCAUTH";
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("DISCINT", &["0"]),
        ("MAXINST", &["999999999"]),
        ("MAXINSTC", &["999999999"]),
        ("PUTAUT", &["DEF"]),
        ("RCVEXIT", &[""]),
        ("SCYEXIT", &[""]),
        ("SENDEXIT", &[""]),
        ("SSLCIPH", &[""]),
        ("SSLPEER", &[""]),
        ("TRPTYPE", &["TCP"]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        match word.keyword.as_str() {
            "HBINT" => self.heartbeat_seconds = number(word, 0..=999_999)?,
            "MAXMSGL" => self.max_message_length = number(word, 0..=LARGEST_MESSAGE)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

impl Settable for ManagerAttributes {
    const KIND: &str = "the queue manager";
    const HARMLESS: &str = "ACCTCONO ACCTINT ACCTMQI ACCTQ ACTIVREC ACTVCONO ACTVTRC AUTHOREV AUTHEVSC BRIDGEEV \
        CERTLABL CERTVPOL CHADEV CHADEXIT CHLEV CLWLDATA CLWLEXIT CLWLLEN CLWLMRUC CLWLUSEQ CMDEV CONFIGEV \
        DEFCLXQ DESCR EXPRYINT FORCE IMGINTVL IMGLOGLN IMGRCOVO IMGRCOVQ IMGSCHED INHIBTEV IPADDRV LOCALEV \
        LOGGEREV MARKINT MONACLS MONCHL MONQ OTELPCTL OTELTRAC PARENT PERFMEV PSCLUS PSMODE PSNPMSG PSNPRES \
        PSRTYCNT PSSYNCPT REMOTEEV REPOS REPOSNL REVDNS ROUTEREC SCHINIT SCMDSERV SSLCRLNL SSLCRYP SSLEV SSLFIPS \
        SSLKEYR SSLRKEYC STATACLS STATCHL STATINT STATMQI STATQ STRSTPEV SUITEB TREELIFE TRIGINT KEYRPWD INITKEY";
    const NOT_IMPLEMENTED: &[(&str, &[&str])] = &[
        ("CCSID", &["819"]),
        ("CHAD", &["DISABLED"]),
        ("CHLAUTH", &["DISABLED"]),
        ("CONNAUTH", &[]),
        ("CUSTOM", &[""]),
        ("MAXPROPL", &["NOLIMIT"]),
    ];

    fn set(&mut self, word: &Word) -> Result<bool, String> {
        match word.keyword.as_str() {
            "DEADQ" => self.dead_letter_queue = queue_name(word)?,
            "DEFXMITQ" => self.default_transmission_queue = queue_name(word)?,
            "MAXHANDS" => self.max_handles = number(word, 0..=LARGEST_COUNT)?,
            "MAXMSGL" => self.max_message_length = number(word, 32 * 1024..=LARGEST_MESSAGE)?,
            "MAXUMSGS" => self.max_uncommitted = number(word, 1..=LARGEST_COUNT)?,
            _ => return Ok(false),
        }
        Ok(true)
    }
}

pub fn number(word: &Word, range: RangeInclusive<i32>) -> Result<i32, String> {
    let number = word.value.as_deref().and_then(|value| value.parse().ok());
    number
        .filter(|number| range.contains(number))
        .ok_or_else(|| format!("{word} needs a number from {} to {}", range.start(), range.end()))
}

pub fn is_first_of(word: &Word, first: &str, second: &str) -> Result<bool, String> {
    match word.value.as_deref() {
        Some(value) if value == first || value == second => Ok(value == first),
        _ => Err(format!("{word} needs {first} or {second}")),
    }
}

pub fn queue_name(word: &Word) -> Result<String, String> {
    let name = word.value.clone().filter(|name| name.is_empty() || names::is_object_name(name, 48));
    name.ok_or_else(|| format!("{word} needs a queue's name, or ' ' for none"))
}
