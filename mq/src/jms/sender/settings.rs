//! A draft's properties, and what the reserved ones do to the descriptor.

use libmqm_sys as sys;
use mqferry_charset::Charset;

use super::ENCODING;
use crate::jms::{Property, id, reserved};
use crate::message::{Format, Layout, Slot};
use crate::{Destination, MessageError, charset, field, hash_order};

#[derive(Default)]
pub(super) struct Settings {
    /// In the order in which the client writes them.
    pub user: Vec<(String, Property)>,
    reserved: Vec<(String, Property)>,
}

impl Settings {
    pub fn of(mut properties: Vec<(String, Property)>) -> Self {
        if properties.is_empty() {
            return Self::default();
        }
        // The client's table holds one entry more than was set, which decides when it grows.
        properties.push((String::new(), Property::Null));
        hash_order::sort(&mut properties);
        properties.dedup_by(|later, earlier| {
            let is_same = later.0 == earlier.0;
            if is_same {
                std::mem::swap(later, earlier);
            }
            is_same
        });
        let named = properties.into_iter().filter(|(name, _)| !name.is_empty());
        let (reserved, user) = named.partition(|(name, _)| reserved::is_reserved(name));
        Self { user, reserved }
    }

    fn get(&self, name: &str) -> Option<&Property> {
        self.reserved.iter().find_map(|(known, value)| (known == name).then_some(value))
    }

    pub fn int(&self, name: &str) -> Option<i32> {
        self.get(name)?.int()
    }

    pub fn string(&self, name: &str) -> Option<&str> {
        if let Property::String(text) = self.get(name)? { Some(text) } else { None }
    }

    /// How the body is labelled, and the set in which its text is written.
    pub fn layout(&self, format: Format, to: &Destination) -> Result<(Layout, Charset), MessageError> {
        let format = match self.string(reserved::FORMAT) {
            None => format,
            Some(name) if name.is_ascii() => Format::read(field::bytes(&field::padded(name))),
            Some(_) => return Err(MessageError::property(reserved::FORMAT, "it is not ASCII")),
        };
        let asked = self
            .int(reserved::ENCODING)
            .or_else(|| to.option("encoding")?.try_into().ok().filter(|bits| *bits != 0));
        let mut layout = Layout { format, encoding: asked.unwrap_or(ENCODING), ccsid: 0 };
        let by_number = |ccsid| match ccsid {
            sys::MQCCSI_DEFAULT => Ok(Charset::UTF_8),
            ccsid => charset::ordered(ccsid, layout.is_little_endian()),
        };
        let unknown =
            || MessageError::property(reserved::CHARACTER_SET, "it names no character set that has a CCSID");
        let set = match self.string(reserved::CHARACTER_SET) {
            None => by_number(to.ccsid().unwrap_or(charset::UTF_8))?,
            Some(name) => {
                name.parse().map_or_else(|_| Charset::named(name).ok_or_else(unknown), by_number)?
            }
        };
        layout.ccsid = charset::label(set).ok_or_else(unknown)?;
        Ok((layout, set))
    }

    pub fn apply(&self, md: &mut sys::MQMD2) -> Result<(), MessageError> {
        if self.reserved.is_empty() {
            return Ok(());
        }
        md.MsgType = self.int(reserved::MSG_TYPE).unwrap_or(md.MsgType);
        md.Feedback = self.int(reserved::FEEDBACK).unwrap_or(md.Feedback);
        for (name, bits) in reserved::REPORTS {
            md.Report |= self.int(name).unwrap_or(0) & bits;
        }
        // The client would send it, and could then not read the message.
        if self
            .string(reserved::CONNECTION_ID)
            .is_some_and(|hex| hex.len() != 48 || id::from_hex(hex).is_none())
        {
            return Err(MessageError::property(reserved::CONNECTION_ID, "it is not 48 hex digits"));
        }
        self.apply_group(md)
    }

    fn apply_group(&self, md: &mut sys::MQMD2) -> Result<(), MessageError> {
        if let Some(text) = self.get(reserved::GROUP_ID).and_then(Property::text) {
            let not_hex = || MessageError::property(reserved::GROUP_ID, "only hex digits may follow ID:");
            md.GroupId = id::fit(&id::bytes_of(&text).ok_or_else(not_hex)?);
            md.MsgFlags |= sys::MQMF_MSG_IN_GROUP;
        }
        match self.get(reserved::GROUP_SEQ).map(Property::int) {
            Some(None) => return Err(MessageError::property(reserved::GROUP_SEQ, "it takes an int")),
            Some(Some(number @ 1..)) => (md.MsgSeqNumber, md.MsgFlags) = (number, sys::MQMF_MSG_IN_GROUP),
            _ => {}
        }
        if md.MsgFlags != sys::MQMF_NONE
            && self.get(reserved::LAST_IN_GROUP) == Some(&Property::Boolean(true))
        {
            md.MsgFlags |= sys::MQMF_LAST_MSG_IN_GROUP;
        }
        Ok(())
    }

    /// As in the client, a value that is too long for its field is cut.
    pub fn apply_mqmd(&self, md: &mut sys::MQMD2) -> Result<(), MessageError> {
        for (name, value) in &self.reserved {
            let Some(field) = name.strip_prefix(reserved::MQMD_PREFIX) else { continue };
            match (reserved::mqmd_fields(md).find(|(known, _)| *known == field), value) {
                (Some((_, Slot::Integer(slot))), Property::Int(number)) => *slot = *number,
                (Some((_, Slot::Bytes(slot))), Property::Bytes(bytes)) => {
                    let mut bytes = bytes.iter().copied();
                    slot.fill_with(|| bytes.next().unwrap_or(0));
                }
                (Some((_, Slot::Text(slot))), Property::String(text)) => {
                    let latin_1: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
                    let beyond = |_| MessageError::property(name, "it holds a character beyond Latin-1");
                    let mut bytes = latin_1.map_err(beyond)?.into_iter();
                    slot.fill_with(|| bytes.next().unwrap_or(b' ') as sys::MQCHAR);
                }
                _ => return Err(MessageError::property(name, "it does not fit its field")),
            }
        }
        Ok(())
    }
}
