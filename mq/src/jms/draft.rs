//! A message as a JMS producer fills it in.

use std::time::Duration;

use super::{Body, Property, id, reserved};
use crate::{Destination, MessageError};

pub(super) const DEFAULT_PRIORITY: i32 = 4;

#[derive(Clone, Debug, PartialEq)]
pub struct Draft {
    pub(super) body: Body,
    pub(super) properties: Vec<(String, Property)>,
    pub(super) correlation: Option<(String, id::Id)>,
    pub(super) reply_to: Option<Destination>,
    pub(super) jms_type: Option<String>,
    pub(super) time_to_live: Option<Duration>,
    pub(super) priority: i32,
}

impl Draft {
    pub fn new(body: Body) -> Self {
        let properties = Vec::new();
        Self {
            body,
            properties,
            correlation: None,
            reply_to: None,
            jms_type: None,
            time_to_live: None,
            priority: DEFAULT_PRIORITY,
        }
    }

    /// Of two values under one name, the later counts.
    pub fn set_property(&mut self, name: &str, value: Property) -> Result<(), MessageError> {
        let value = reserved::admit(name, value).map_err(|why| MessageError::property(name, why))?;
        self.properties.push((name.into(), value));
        Ok(())
    }

    /// The RFH2 holds all of it, and the descriptor its first 24 bytes.
    pub fn set_correlation_id(&mut self, text: &str) -> Result<(), MessageError> {
        let bytes = id::bytes_of(text)
            .ok_or_else(|| MessageError::property("JMSCorrelationID", "only hex digits may follow ID:"))?;
        self.correlation = Some((text.into(), id::fit(&bytes)));
        Ok(())
    }

    pub fn set_correlation_id_bytes(&mut self, bytes: &[u8]) -> Result<(), MessageError> {
        self.set_correlation_id(&id::spell(bytes))
    }

    /// In place of the sender's.
    pub fn set_reply_to(&mut self, destination: Destination) {
        self.reply_to = Some(destination);
    }

    /// `mcd://domain/set/type?format=name` names a domain in place of JMS's own.
    pub fn set_type(&mut self, jms_type: &str) {
        self.jms_type = Some(jms_type.into());
    }

    /// In place of the sender's. Zero is no limit.
    pub fn set_time_to_live(&mut self, lifetime: Duration) {
        self.time_to_live = Some(lifetime);
    }

    pub fn set_priority(&mut self, priority: i32) -> Result<(), MessageError> {
        if !(0..=9).contains(&priority) {
            return Err(MessageError::property("JMSPriority", "it is not from 0 to 9"));
        }
        self.priority = priority;
        Ok(())
    }
}
