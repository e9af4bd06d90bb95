//! Opening queues and topics, and subscribing.

use libmqm_default as default;
use libmqm_sys::{self as sys, MQLONG};

use super::{Connection, length, outcome};
use crate::error::Subject;
use crate::{Call, Destination, MqError, field};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Get,
    /// Get, beside other readers whatever the queue's DEFSOPT.
    GetShared,
    GetAlone,
    Browse,
    Put,
    /// Put, with the user and accounting fields of the message's own descriptor.
    PutWithIdentity,
    /// Put, with those and its application, date and time.
    PutWithAllContext,
    Inquire,
}

/// Where messages are got from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Input {
    pub destination: Destination,
    pub selector: Option<String>,
    /// The name of a topic's durable subscription. Without one, it ends with the connection.
    pub subscription: Option<String>,
}

impl Input {
    /// Whether disconnecting discards what MQ has collected.
    pub fn is_fleeting(&self) -> bool {
        self.destination.topic_string().is_some() && self.subscription.is_none()
    }
}

/// A queue, topic or subscription that is open until it is closed, or its [`Connection`] is.
#[derive(Debug)]
pub struct Queue {
    pub(super) handle: sys::MQHOBJ,
    pub(super) description: Subject,
    /// Which context fields a put takes from its message.
    pub(super) context: MQLONG,
    /// Further options of each get.
    pub(super) get_options: MQLONG,
    /// The queue manager and the queue behind any alias, if it is not a topic.
    resolved: Option<[sys::MQCHAR48; 2]>,
}

impl Queue {
    /// From now on the queue manager joins a message's segments, and keeps back one that lacks any.
    /// It is not the default, because z/OS refuses the option.
    pub fn join_segments(&mut self) {
        self.get_options |= sys::MQGMO_COMPLETE_MSG;
    }

    /// Whatever aliases the two were opened by.
    pub fn is_same_as(&self, other: &Self) -> bool {
        self.resolved.is_some() && self.resolved == other.resolved
    }

    pub fn joins_segments(&self) -> bool {
        self.get_options & sys::MQGMO_COMPLETE_MSG != 0
    }

    fn new(handle: sys::MQHOBJ, description: Subject) -> Self {
        Self { handle, description, context: sys::MQPMO_NONE, get_options: sys::MQGMO_NONE, resolved: None }
    }
}

const INPUT: MQLONG = sys::MQOO_INPUT_AS_Q_DEF | sys::MQOO_NO_READ_AHEAD;
const UTF_8: MQLONG = 1208;

/// Points to `text`, which MQ only reads.
fn lend(text: Option<&str>) -> sys::MQCHARV {
    text.map_or(default::MQCHARV_DEFAULT, |text| sys::MQCHARV {
        VSPtr: text.as_ptr().cast_mut().cast(),
        VSLength: length(text.len()),
        VSCCSID: UTF_8,
        ..default::MQCHARV_DEFAULT
    })
}

impl Connection {
    pub fn open(&mut self, destination: &Destination, access: Access) -> Result<Queue, MqError> {
        let (options, context) = match access {
            Access::Get => (INPUT, sys::MQPMO_NONE),
            Access::GetShared => (sys::MQOO_INPUT_SHARED | sys::MQOO_NO_READ_AHEAD, sys::MQPMO_NONE),
            Access::GetAlone => (sys::MQOO_INPUT_EXCLUSIVE | sys::MQOO_NO_READ_AHEAD, sys::MQPMO_NONE),
            Access::Browse => (sys::MQOO_BROWSE | sys::MQOO_NO_READ_AHEAD, sys::MQPMO_NONE),
            Access::Put => (sys::MQOO_OUTPUT, sys::MQPMO_NONE),
            Access::PutWithIdentity => {
                (sys::MQOO_OUTPUT | sys::MQOO_SET_IDENTITY_CONTEXT, sys::MQPMO_SET_IDENTITY_CONTEXT)
            }
            Access::PutWithAllContext => {
                (sys::MQOO_OUTPUT | sys::MQOO_SET_ALL_CONTEXT, sys::MQPMO_SET_ALL_CONTEXT)
            }
            Access::Inquire => (sys::MQOO_INQUIRE, sys::MQPMO_NONE),
        };
        Ok(Queue { context, ..self.open_with(destination, options, None)? })
    }

    pub fn open_input(&mut self, input: &Input) -> Result<Queue, MqError> {
        self.open_input_with(input, INPUT)
    }

    /// For gets and for browsing.
    pub fn open_input_to_browse(&mut self, input: &Input) -> Result<Queue, MqError> {
        self.open_input_with(input, INPUT | sys::MQOO_BROWSE)
    }

    fn open_input_with(&mut self, input: &Input, options: MQLONG) -> Result<Queue, MqError> {
        match input.destination.topic_string() {
            Some(topic) => self.subscribe(topic, input),
            None => self.open_with(&input.destination, options, input.selector.as_deref()),
        }
    }

    /// The queue manager itself, for MQINQ.
    pub(super) fn open_manager(&mut self) -> Result<Queue, MqError> {
        let mut object = sys::MQOD { ObjectType: sys::MQOT_Q_MGR, ..default::MQOD_DEFAULT };
        let (options, mut handle) =
            (sys::MQOO_INQUIRE | sys::MQOO_FAIL_IF_QUIESCING, sys::MQHO_UNUSABLE_HOBJ);
        // SAFETY: a version 1 MQOD holds no pointer that MQ follows.
        outcome(|cc, rc| unsafe { self.mqi.MQOPEN(self.handle, &mut object, options, &mut handle, cc, rc) })
            .ok(Call::Open, &self.description)?;
        Ok(Queue::new(handle, self.description.clone()))
    }

    /// For a message that was got. Without the `setall` authority, it gets a new put time and user.
    pub fn open_for_forwarding(&mut self, destination: &Destination) -> Result<Queue, MqError> {
        match self.open(destination, Access::PutWithAllContext) {
            Err(error) if error.reason == sys::MQRC_NOT_AUTHORIZED => self.open(destination, Access::Put),
            opened => opened,
        }
    }

    pub fn close(&mut self, mut queue: Queue) -> Result<(), MqError> {
        // SAFETY: the handle is open, and is not used again.
        outcome(|cc, rc| unsafe { self.mqi.MQCLOSE(self.handle, &mut queue.handle, sys::MQCO_NONE, cc, rc) })
            .ok(Call::Close, &queue.description)
    }

    fn open_with(
        &mut self,
        destination: &Destination,
        options: MQLONG,
        selector: Option<&str>,
    ) -> Result<Queue, MqError> {
        let mut object = sys::MQOD { Version: sys::MQOD_VERSION_3, ..default::MQOD_DEFAULT };
        let topic = destination.topic_string();
        if topic.is_some() {
            object.ObjectType = sys::MQOT_TOPIC;
        } else {
            object.ObjectName = field::padded(destination.queue());
            object.ObjectQMgrName = field::padded(destination.queue_manager());
        }
        if topic.or(selector).is_some() {
            object.Version = sys::MQOD_VERSION_4;
            (object.ObjectString, object.SelectionString) = (lend(topic), lend(selector));
        }
        let (options, description) =
            (options | sys::MQOO_FAIL_IF_QUIESCING, self.description.about(describe(destination)));
        let mut handle = sys::MQHO_UNUSABLE_HOBJ;
        // SAFETY: the MQOD points only to the topic and the selector, which outlive the call.
        outcome(|cc, rc| unsafe { self.mqi.MQOPEN(self.handle, &mut object, options, &mut handle, cc, rc) })
            .ok_or_warning(Call::Open, &description)?;
        let resolved = topic.is_none().then_some([object.ResolvedQMgrName, object.ResolvedQName]);
        Ok(Queue { resolved, ..Queue::new(handle, description) })
    }

    /// Disconnecting keeps a durable subscription, and ends any other.
    fn subscribe(&mut self, topic: &str, input: &Input) -> Result<Queue, MqError> {
        let lifetime = match input.subscription {
            // Resuming would ignore a changed topic or selector, where altering refuses it.
            Some(_) => sys::MQSO_DURABLE | sys::MQSO_ALTER,
            None => sys::MQSO_NON_DURABLE,
        };
        let mut subscription = sys::MQSD {
            Options: lifetime
                | sys::MQSO_CREATE
                | sys::MQSO_MANAGED
                | sys::MQSO_NO_READ_AHEAD
                | sys::MQSO_FAIL_IF_QUIESCING,
            ObjectString: lend(Some(topic)),
            SubName: lend(input.subscription.as_deref()),
            SelectionString: lend(input.selector.as_deref()),
            ..default::MQSD_DEFAULT
        };
        let description = self.description.about(match &input.subscription {
            Some(name) => format!("subscription {name} to topic {topic}"),
            None => describe(&input.destination),
        });
        let (mut queue, mut handle) = (sys::MQHO_NONE, sys::MQHO_UNUSABLE_HOBJ);
        // SAFETY: the MQSD points only to texts that outlive the call, and offers no room to write in them.
        outcome(|cc, rc| unsafe {
            self.mqi.MQSUB(self.handle, &mut subscription, Some(&mut queue), &mut handle, cc, rc)
        })
        .ok_or_warning(Call::Subscribe, &description)?;
        Ok(Queue::new(queue, description))
    }
}

/// `queue Q` or `topic a/b`.
pub fn describe(destination: &Destination) -> String {
    destination
        .topic_string()
        .map_or_else(|| format!("queue {destination}"), |topic| format!("topic {topic}"))
}
