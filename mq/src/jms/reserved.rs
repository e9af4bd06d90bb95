//! The names of properties that mean something to the client, and the values that it takes for them.

use std::sync::LazyLock;

use libmqm_sys as sys;
use mqferry_record::java::regex::Pattern;

use super::Property;
use crate::message::{Slot, slots};

pub(super) const MQMD_PREFIX: &str = "JMS_IBM_MQMD_";
pub(super) const GROUP_ID: &str = "JMSXGroupID";
pub(super) const GROUP_SEQ: &str = "JMSXGroupSeq";
pub(super) const LAST_IN_GROUP: &str = "JMS_IBM_Last_Msg_In_Group";
pub(super) const FORMAT: &str = "JMS_IBM_Format";
pub(super) const CHARACTER_SET: &str = "JMS_IBM_Character_Set";
pub(super) const ENCODING: &str = "JMS_IBM_Encoding";
pub(super) const MSG_TYPE: &str = "JMS_IBM_MsgType";
pub(super) const FEEDBACK: &str = "JMS_IBM_Feedback";
pub(super) const RETAIN: &str = "JMS_IBM_Retain";
pub(super) const CONNECTION_ID: &str = "JMS_IBM_ConnectionID";
pub(super) const ARM_CORRELATOR: &str = "JMS_IBM_ArmCorrelator";
pub(super) const RM_CORRELATOR: &str = "JMS_IBM_RMCorrelator";
pub(super) const SUBSCRIPTION_DATA: &str = "JMS_IBM_SubscriptionUserData";

/// Each stands for some bits of the descriptor's Report.
pub(super) const REPORTS: [(&str, i32); 10] = [
    ("JMS_IBM_Report_Exception", sys::MQRO_EXCEPTION_WITH_FULL_DATA),
    ("JMS_IBM_Report_Expiration", sys::MQRO_EXPIRATION_WITH_FULL_DATA),
    ("JMS_IBM_Report_COA", sys::MQRO_COA_WITH_FULL_DATA),
    ("JMS_IBM_Report_COD", sys::MQRO_COD_WITH_FULL_DATA),
    ("JMS_IBM_Report_PAN", sys::MQRO_PAN),
    ("JMS_IBM_Report_NAN", sys::MQRO_NAN),
    ("JMS_IBM_Report_Pass_Msg_ID", sys::MQRO_PASS_MSG_ID),
    ("JMS_IBM_Report_Pass_Correl_ID", sys::MQRO_PASS_CORREL_ID),
    ("JMS_IBM_Report_Discard_Msg", sys::MQRO_DISCARD_MSG),
    ("JMS_IBM_Report_Pass_Discard_And_Expiry", sys::MQRO_PASS_DISCARD_AND_EXPIRY),
];

/// A producer may set these, and all but the first two have no effect.
const STANDARD: [&str; 9] = [
    GROUP_ID,
    GROUP_SEQ,
    "JMSXUserID",
    "JMSXAppID",
    "JMSXDeliveryCount",
    "JMSXProducerTXID",
    "JMSXConsumerTXID",
    "JMSXRcvTimestamp",
    "JMSXState",
];

#[derive(Clone, Copy)]
enum Type {
    Boolean,
    Int,
    String,
    Bytes,
}

pub(super) fn is_reserved(name: &str) -> bool {
    name.starts_with("JMS")
}

/// The value as the client keeps it under this name, or why it would not.
pub(super) fn admit(name: &str, value: Property) -> Result<Property, &'static str> {
    if !is_identifier(name) {
        return Err("its name is not a Java identifier");
    }
    if !is_reserved(name) || STANDARD.contains(&name) {
        return match value {
            Property::Bytes(_) | Property::Char(_) => Err("JMS has no properties of bytes or of one char"),
            value => Ok(value),
        };
    }
    match (type_of(name).ok_or("JMS reserves names that start with JMS")?, value) {
        (Type::Boolean, value @ Property::Boolean(_)) | (Type::Bytes, value @ Property::Bytes(_)) => {
            Ok(value)
        }
        (Type::Boolean, Property::String(text)) => Ok(Property::Boolean(text.eq_ignore_ascii_case("true"))),
        (Type::Boolean, _) => Err("it takes a boolean"),
        (Type::Bytes, _) => Err("it takes bytes"),
        (Type::Int, value) => value.int().map(Property::Int).ok_or("it takes an int"),
        (Type::String, value) => value.text().map(Property::String).ok_or("it takes a string"),
    }
}

fn type_of(name: &str) -> Option<Type> {
    if let Some(field) = name.strip_prefix(MQMD_PREFIX) {
        let mut md = libmqm_default::MQMD2_DEFAULT;
        let slot = mqmd_fields(&mut md).find_map(|(known, slot)| (known == field).then_some(slot))?;
        return Some(match slot {
            Slot::Integer(_) => Type::Int,
            Slot::Text(_) => Type::String,
            Slot::Bytes(_) => Type::Bytes,
        });
    }
    match name {
        LAST_IN_GROUP => Some(Type::Boolean),
        ENCODING | MSG_TYPE | FEEDBACK | RETAIN => Some(Type::Int),
        "JMS_IBM_PutApplType" | "JMS_IBM_Unmappable_Replacement" => Some(Type::Int),
        FORMAT | CHARACTER_SET | CONNECTION_ID | ARM_CORRELATOR | RM_CORRELATOR | SUBSCRIPTION_DATA => {
            Some(Type::String)
        }
        "JMS_IBM_PutDate" | "JMS_IBM_PutTime" | "JMS_IBM_Unmappable_Action" | "JMS_TOG_ARM_Correlator" => {
            Some(Type::String)
        }
        _ => REPORTS.iter().any(|(known, _)| *known == name).then_some(Type::Int),
    }
}

/// The fields that are properties too: all but the structure's name and version.
pub(super) fn mqmd_fields(md: &mut sys::MQMD2) -> impl Iterator<Item = (&'static str, Slot<'_>)> {
    slots(md).into_iter().skip(2)
}

/// The client asks of each UTF-16 unit, so nothing beyond U+FFFF passes.
fn is_identifier(name: &str) -> bool {
    static ANY_SCRIPT: LazyLock<Result<Pattern, String>> =
        LazyLock::new(|| Pattern::new(r"\p{javaJavaIdentifierStart}\p{javaJavaIdentifierPart}*"));
    if name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$')) {
        return name.starts_with(|c: char| !c.is_ascii_digit());
    }
    name.chars().all(|c| c.len_utf16() == 1 && !c.is_control())
        && !name.is_ascii()
        && ANY_SCRIPT.as_ref().is_ok_and(|pattern| pattern.matches(name).unwrap_or(false))
}
