//! The properties that a JMS consumer finds: the sender's, and those made from the descriptor.

use bytes::Bytes;
use libmqm_sys as sys;

use super::envelope::{self, Envelope};
use super::{Property, Style, id, reserved};
use crate::message::Slot;
use crate::rfh2::Headers;
use crate::rfh2::xml::{self, Document, Leaf};
use crate::{Descriptor, MessageError, charset, field, hash_order};

type Properties = Vec<(String, Property)>;

/// What a folder holds.
#[derive(PartialEq, Eq)]
enum Content {
    /// JMS's and MQ's own fields, some of which are shown as properties.
    Fields,
    UserProperties,
    /// Properties that other programs know as `folder.name`. The client shows none of them.
    OtherProperties,
    Unknown,
}

fn content(folder: &str) -> Content {
    match xml::root_name(folder) {
        Some("mcd" | "jms" | "mqext" | "mqps") => Content::Fields,
        Some("usr") => Content::UserProperties,
        Some("mq_usr" | "sib_usr") => Content::OtherProperties,
        _ if Document::open(folder).is_ok_and(|root| root.attributes.holds_properties) => {
            Content::OtherProperties
        }
        _ => Content::Unknown,
    }
}

/// One that is not XML has an empty name.
pub(super) fn unread_folders<'a>(headers: &'a Headers) -> Vec<&'a str> {
    let unknown =
        headers.folders.iter().filter(|text| !text.trim().is_empty() && content(text) == Content::Unknown);
    unknown.map(|folder| xml::root_name(folder).unwrap_or_default()).collect()
}

/// They are gathered in the client's order, which shows where two names share a place in its hash table.
pub(super) fn read(
    descriptor: &Descriptor,
    envelope: &Envelope,
    style: Style,
    with_mqmd: bool,
) -> Result<Properties, MessageError> {
    let mut all = Vec::new();
    for folder in &envelope.headers.folders {
        add_folder(folder, &mut all)?;
    }
    let from_folders = all.len();
    if with_mqmd {
        add_mqmd(descriptor.0, &mut all);
    }
    if descriptor.is_in_group() {
        add_group(&descriptor.0, &mut all);
    }
    add_descriptor(descriptor, &envelope.headers, style, &mut all);
    // A sender must not be able to forge what the descriptor says, such as the user.
    let from_descriptor = all.split_off(from_folders);
    all.retain(|(name, _)| {
        !reserved::is_reserved(name) || from_descriptor.iter().all(|(own, _)| own != name)
    });
    all.extend(from_descriptor);
    hash_order::sort(&mut all);
    Ok(all)
}

fn add_folder(folder: &str, all: &mut Properties) -> Result<(), MessageError> {
    let content = content(folder);
    if content == Content::Unknown {
        return Ok(());
    }
    let document = Document::open(folder).map_err(MessageError::Rfh2)?;
    let root = document.root;
    for leaf in if content == Content::OtherProperties { document.qualified() } else { document } {
        let leaf = leaf.map_err(MessageError::Rfh2)?;
        if content == Content::Fields {
            all.extend(shown_field(root, &leaf)?.map(|(name, value)| (name.into(), value)));
        } else {
            let value = Property::read(&leaf).map_err(|why| MessageError::property(&leaf.path, why))?;
            all.push((leaf.path.into_owned(), value));
        }
    }
    Ok(())
}

fn shown_field(folder: &str, leaf: &Leaf) -> Result<Option<(&'static str, Property)>, MessageError> {
    let text = || Property::String(leaf.text.to_string());
    Ok(Some(match (folder, &*leaf.path) {
        ("jms", "Gid") => (reserved::GROUP_ID, text()),
        ("jms", "Seq") => {
            (reserved::GROUP_SEQ, Property::Int(envelope::number(reserved::GROUP_SEQ, &leaf.text)?))
        }
        ("jms", "Uci") => (reserved::CONNECTION_ID, text()),
        ("mqext", "Arm") => (reserved::ARM_CORRELATOR, text()),
        ("mqext", "Wrm") => (reserved::RM_CORRELATOR, text()),
        ("mqps", "Ret") if matches!(leaf.text.trim(), "1" | "true") => (reserved::RETAIN, Property::Int(1)),
        ("mqps", "Sud") => (reserved::SUBSCRIPTION_DATA, text()),
        _ => return Ok(None),
    }))
}

fn add_mqmd(mut md: sys::MQMD2, all: &mut Properties) {
    all.extend(reserved::mqmd_fields(&mut md).map(|(name, slot)| {
        let value = match slot {
            Slot::Integer(number) => Property::Int(*number),
            Slot::Text(text) => Property::String(field::text(text)),
            Slot::Bytes(bytes) => Property::Bytes(Bytes::copy_from_slice(bytes)),
        };
        ([reserved::MQMD_PREFIX, name].concat(), value)
    }));
}

/// The RFH2 knows the id best, and the descriptor the number.
fn add_group(md: &sys::MQMD2, all: &mut Properties) {
    if !all.iter().any(|(name, _)| name == reserved::GROUP_ID) {
        all.push((reserved::GROUP_ID.into(), Property::String(id::spell(&md.GroupId))));
    }
    match all.iter_mut().rfind(|(name, _)| name == reserved::GROUP_SEQ) {
        Some((_, number)) => *number = Property::Int(md.MsgSeqNumber),
        None => all.push((reserved::GROUP_SEQ.into(), Property::Int(md.MsgSeqNumber))),
    }
    if md.MsgFlags & sys::MQMF_LAST_MSG_IN_GROUP != 0 {
        all.push((reserved::LAST_IN_GROUP.into(), Property::Boolean(true)));
    }
}

fn add_descriptor(descriptor: &Descriptor, headers: &Headers, style: Style, all: &mut Properties) {
    let (md, layout) = (&descriptor.0, if style == Style::Mq { descriptor.layout() } else { headers.body });
    let mut add = |name: &str, value| all.push((name.into(), value));
    let text = |field: &[sys::MQCHAR]| Property::String(field::text(field));
    add("JMSXUserID", text(&md.UserIdentifier));
    add("JMSXAppID", text(&md.PutApplName));
    add("JMSXDeliveryCount", Property::Int(md.BackoutCount.saturating_add(1)));
    add(reserved::MSG_TYPE, Property::Int(md.MsgType));
    if md.Feedback != sys::MQFB_NONE {
        add(reserved::FEEDBACK, Property::Int(md.Feedback));
    }
    add(reserved::FORMAT, text(&field::padded::<8>(layout.format.0)));
    add("JMS_IBM_PutApplType", Property::Int(md.PutApplType));
    add("JMS_IBM_PutDate", text(&md.PutDate));
    add("JMS_IBM_PutTime", text(&md.PutTime));
    for (name, bits) in reserved::REPORTS.into_iter().filter(|(_, bits)| md.Report & bits != 0) {
        add(name, Property::Int(md.Report & bits));
    }
    if style == Style::Mq || headers.names_ccsid {
        // The number stands for a set that has no name here, so that the message's bytes can still pass.
        let set = charset::ordered(layout.ccsid, layout.is_little_endian());
        let name = set.map_or_else(|_| layout.ccsid.to_string(), |set| set.name().into());
        add(reserved::CHARACTER_SET, Property::String(name));
    }
    add(reserved::ENCODING, Property::Int(layout.encoding));
}
