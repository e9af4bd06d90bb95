//! An MQOD or an MQSD, together with the strings that it points to.

use libmqm_sys::{self as mqi, MQCHARV, MQOD, MQSD};

use crate::Reason;

/// MQ's limit on topic strings, selectors, subscriptions' names and their user data alike.
pub const LONGEST_STRING: usize = mqi::MQ_TOPIC_STR_LENGTH;

#[derive(Clone, Default)]
pub struct Strings {
    pub topic: String,
    pub selector: String,
    pub resolved_topic: String,
    pub subscription: String,
    pub user_data: String,
}

#[derive(Clone)]
pub struct Described<S> {
    pub fields: S,
    pub strings: Strings,
}

/// A string's field, its text, and the reason that says that it is not valid.
pub type Slot<'a> = (&'a mut MQCHARV, &'a mut String, Reason);

pub trait HasStrings {
    fn slots<'a>(&'a mut self, strings: &'a mut Strings) -> Vec<Slot<'a>>;
}

impl HasStrings for MQOD {
    fn slots<'a>(&'a mut self, strings: &'a mut Strings) -> Vec<Slot<'a>> {
        if self.Version < mqi::MQOD_VERSION_4 {
            return Vec::new();
        }
        vec![
            (&mut self.ObjectString, &mut strings.topic, mqi::MQRC_OBJECT_STRING_ERROR),
            (&mut self.SelectionString, &mut strings.selector, mqi::MQRC_SELECTION_STRING_ERROR),
            (&mut self.ResObjectString, &mut strings.resolved_topic, mqi::MQRC_RES_OBJECT_STRING_ERROR),
        ]
    }
}

impl HasStrings for MQSD {
    fn slots<'a>(&'a mut self, strings: &'a mut Strings) -> Vec<Slot<'a>> {
        vec![
            (&mut self.ObjectString, &mut strings.topic, mqi::MQRC_OBJECT_STRING_ERROR),
            (&mut self.SubName, &mut strings.subscription, mqi::MQRC_SUB_NAME_ERROR),
            (&mut self.SubUserData, &mut strings.user_data, mqi::MQRC_SUB_USER_DATA_ERROR),
            (&mut self.SelectionString, &mut strings.selector, mqi::MQRC_SELECTION_STRING_ERROR),
            (&mut self.ResObjectString, &mut strings.resolved_topic, mqi::MQRC_RES_OBJECT_STRING_ERROR),
        ]
    }
}

/// Text in UTF-16, ISO 8859-1 or UTF-8, which any other CCSID is taken for.
pub fn decode(bytes: &[u8], ccsid: i32, little_endian: bool) -> Option<String> {
    match ccsid {
        1200 | 13488 | 17584 => {
            let (pairs, []) = bytes.as_chunks() else { return None };
            let unit = if little_endian { u16::from_le_bytes } else { u16::from_be_bytes };
            char::decode_utf16(pairs.iter().copied().map(unit)).collect::<Result<_, _>>().ok()
        }
        819 => Some(bytes.iter().copied().map(char::from).collect()),
        _ => String::from_utf8(bytes.to_vec()).ok(),
    }
}
