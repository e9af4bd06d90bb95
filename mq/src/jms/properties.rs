//! The properties that a JMS consumer finds: the sender's, and those made from the descriptor.

use bytes::Bytes;
use libmqm_sys as sys;

use super::received::Envelope;
use super::{Property, id};
use crate::message::{Slot, slots};
use crate::rfh2::xml::{self, Document};
use crate::{Descriptor, MessageError, charset, field};

pub(super) const MQMD_PREFIX: &str = "JMS_IBM_MQMD_";

pub(super) fn read(
    descriptor: &Descriptor,
    envelope: &Envelope,
    with_mqmd: bool,
) -> Result<Vec<(String, Property)>, MessageError> {
    let mut all = Vec::new();
    for folder in envelope.headers.folders.iter().filter(|folder| xml::root_name(folder) == Some("usr")) {
        for leaf in Document::open(folder).map_err(MessageError::Rfh2)? {
            let leaf = leaf.map_err(MessageError::Rfh2)?;
            let value = Property::read(&leaf).map_err(|why| MessageError::property(&leaf.path, why))?;
            all.push((leaf.path.into_owned(), value));
        }
    }
    let (md, layout) = (&descriptor.0, envelope.headers.body);
    let mut add = |name: &str, value| all.push((name.into(), value));
    let text = |field: &[sys::MQCHAR]| Property::String(field::text(field));
    add("JMSXUserID", text(&md.UserIdentifier));
    add("JMSXAppID", text(&md.PutApplName));
    add("JMSXDeliveryCount", Property::Int(md.BackoutCount.saturating_add(1)));
    add("JMS_IBM_Format", text(&field::padded::<8>(layout.format.0)));
    add("JMS_IBM_PutDate", text(&md.PutDate));
    add("JMS_IBM_PutTime", text(&md.PutTime));
    add("JMS_IBM_Character_Set", Property::String(charset::of(layout.ccsid)?.name().into()));
    add("JMS_IBM_MsgType", Property::Int(md.MsgType));
    add("JMS_IBM_Encoding", Property::Int(layout.encoding));
    add("JMS_IBM_PutApplType", Property::Int(md.PutApplType));
    if descriptor.is_in_group() {
        add(
            "JMSXGroupID",
            Property::String(envelope.field("Gid").map_or(id::spell(&md.GroupId), Into::into)),
        );
        add("JMSXGroupSeq", Property::Int(md.MsgSeqNumber));
    }
    if with_mqmd {
        for (name, slot) in slots(&mut { *md }).into_iter().skip(2) {
            let value = match slot {
                Slot::Integer(number) => Property::Int(*number),
                Slot::Text(field) => text(field),
                Slot::Bytes(bytes) => Property::Bytes(Bytes::copy_from_slice(bytes)),
            };
            add(&format!("{MQMD_PREFIX}{name}"), value);
        }
    }
    Ok(all)
}
