//! MQINQ.

use libmqm_sys::{self as mqi, MQHOBJ};

use super::queue::{HIGHEST_PRIORITY, Queue};
use super::route::{Indirection, Target};
use super::{
    AliasAttributes, CCSID, Connection, PutAttributes, QueueAttributes, QueueManager, RemoteAttributes,
};
use crate::{Reason, names, require};

/// MQ 9.4.3, which the channel claims too.
const COMMAND_LEVEL: i32 = 943;

enum Value {
    Integer(i32),
    Name([u8; 48]),
}

/// The values asked for, each kind in the order of its selectors.
#[derive(Default)]
pub struct Attributes {
    pub integers: Vec<i32>,
    pub characters: Vec<u8>,
    /// Some selector is for another type of queue.
    pub has_gaps: bool,
}

impl QueueManager {
    pub fn inquire(
        &self,
        connection: &mut Connection,
        handle: MQHOBJ,
        selectors: &[i32],
    ) -> Result<Attributes, Reason> {
        let handle = connection.handle(handle)?;
        require(handle.options & mqi::MQOO_INQUIRE != 0, mqi::MQRC_NOT_OPEN_FOR_INQUIRE)?;
        let mut attributes = Attributes::default();
        for &selector in selectors {
            let route = &handle.route;
            let mut value = match (self.indirections.get(&route.name), &route.target) {
                (_, Target::QueueManager) => self.attribute(selector),
                (Some(definition), _) => indirect_attribute(&route.name, definition, selector),
                (_, &Target::Queue(id)) if self.queues[id].name == route.name => {
                    queue_attribute(&self.queues[id], selector)
                }
                _ => return Err(mqi::MQRC_OBJECT_CHANGED),
            };
            if value.is_none() && !matches!(route.target, Target::QueueManager) {
                value = not_applicable(selector);
                attributes.has_gaps = true;
            }
            match value.ok_or(mqi::MQRC_SELECTOR_ERROR)? {
                Value::Integer(integer) => attributes.integers.push(integer),
                Value::Name(name) => attributes.characters.extend(name),
            }
        }
        Ok(attributes)
    }

    fn attribute(&self, selector: i32) -> Option<Value> {
        Some(Value::Integer(match selector {
            mqi::MQCA_Q_MGR_NAME => return name(&self.name),
            mqi::MQCA_Q_MGR_IDENTIFIER => return name(&self.identifier),
            mqi::MQCA_DEAD_LETTER_Q_NAME => return name(&self.attributes.dead_letter_queue),
            mqi::MQCA_DEF_XMIT_Q_NAME => return name(&self.attributes.default_transmission_queue),
            mqi::MQIA_ADVANCED_CAPABILITY => mqi::MQCAP_SUPPORTED,
            mqi::MQIA_CODED_CHAR_SET_ID => CCSID,
            mqi::MQIA_COMMAND_LEVEL => COMMAND_LEVEL,
            mqi::MQIA_MAX_HANDLES => self.attributes.max_handles,
            mqi::MQIA_MAX_MSG_LENGTH => self.attributes.max_message_length,
            mqi::MQIA_MAX_PRIORITY => HIGHEST_PRIORITY,
            mqi::MQIA_MAX_UNCOMMITTED_MSGS => self.attributes.max_uncommitted,
            mqi::MQIA_PLATFORM => mqi::MQPL_UNIX,
            mqi::MQIA_SYNCPOINT => mqi::MQSP_AVAILABLE,
            _ => return None,
        }))
    }
}

fn queue_attribute(queue: &Queue, selector: i32) -> Option<Value> {
    let attributes = &queue.attributes;
    Some(Value::Integer(match selector {
        mqi::MQCA_Q_NAME => return name(&queue.name),
        mqi::MQCA_BACKOUT_REQ_Q_NAME => return name(&attributes.backout_queue),
        mqi::MQCA_STREAM_QUEUE_NAME => return name(&attributes.stream_queue),
        mqi::MQIA_BACKOUT_THRESHOLD => attributes.backout_threshold,
        mqi::MQIA_CURRENT_Q_DEPTH => queue.depth() as i32,
        mqi::MQIA_DEF_INPUT_OPEN_OPTION if attributes.default_exclusive => mqi::MQOO_INPUT_EXCLUSIVE,
        mqi::MQIA_DEF_INPUT_OPEN_OPTION => mqi::MQOO_INPUT_SHARED,
        mqi::MQIA_DEFINITION_TYPE => mqi::MQQDT_PREDEFINED,
        mqi::MQIA_INHIBIT_GET => attributes.get_inhibited.into(),
        mqi::MQIA_MAX_MSG_LENGTH => attributes.max_message_length,
        mqi::MQIA_MAX_Q_DEPTH => attributes.max_depth,
        mqi::MQIA_MSG_DELIVERY_SEQUENCE => attributes.first_in_first_out.into(),
        mqi::MQIA_OPEN_INPUT_COUNT => queue.open_input as i32,
        mqi::MQIA_OPEN_OUTPUT_COUNT => queue.open_output as i32,
        mqi::MQIA_Q_TYPE => mqi::MQQT_LOCAL,
        mqi::MQIA_SHAREABILITY => attributes.shareable.into(),
        mqi::MQIA_STREAM_QUEUE_QOS => attributes.must_duplicate.into(),
        mqi::MQIA_USAGE => attributes.is_for_transmission.into(),
        _ => return put_attribute(attributes.put, selector),
    }))
}

fn indirect_attribute(own_name: &str, definition: &Indirection, selector: i32) -> Option<Value> {
    use Indirection::{Alias, Remote};
    Some(Value::Integer(match (definition, selector) {
        (_, mqi::MQCA_Q_NAME) => return name(own_name),
        (Alias(alias), mqi::MQCA_BASE_Q_NAME) => return name(&alias.target),
        (Alias(alias), mqi::MQIA_BASE_TYPE) if alias.is_for_topic => mqi::MQOT_TOPIC,
        (Alias(_), mqi::MQIA_BASE_TYPE) => mqi::MQOT_Q,
        (Alias(alias), mqi::MQIA_INHIBIT_GET) => alias.get_inhibited.into(),
        (Alias(_), mqi::MQIA_Q_TYPE) => mqi::MQQT_ALIAS,
        (Remote(remote), mqi::MQCA_REMOTE_Q_NAME) => return name(&remote.remote_queue),
        (Remote(remote), mqi::MQCA_REMOTE_Q_MGR_NAME) => return name(&remote.remote_manager),
        (Remote(remote), mqi::MQCA_XMIT_Q_NAME) => return name(&remote.transmission_queue),
        (Remote(_), mqi::MQIA_Q_TYPE) => mqi::MQQT_REMOTE,
        _ => return put_attribute(definition.put(), selector),
    }))
}

fn put_attribute(put: PutAttributes, selector: i32) -> Option<Value> {
    Some(Value::Integer(match selector {
        mqi::MQIA_DEF_PERSISTENCE => put.default_persistent.into(),
        mqi::MQIA_DEF_PRIORITY => put.default_priority,
        mqi::MQIA_INHIBIT_PUT => put.inhibited.into(),
        _ => return None,
    }))
}

/// What stands for an attribute that only some other type of queue has.
fn not_applicable(selector: i32) -> Option<Value> {
    let of_any_type = queue_attribute(&Queue::new("", QueueAttributes::default()), selector)
        .or_else(|| indirect_attribute("", &Indirection::Alias(AliasAttributes::default()), selector))
        .or_else(|| indirect_attribute("", &Indirection::Remote(RemoteAttributes::default()), selector));
    Some(match of_any_type? {
        Value::Integer(_) => Value::Integer(mqi::MQIAV_NOT_APPLICABLE),
        Value::Name(_) => Value::Name([b'*'; 48]),
    })
}

fn name(text: &str) -> Option<Value> {
    Some(Value::Name(names::padded(text)))
}
