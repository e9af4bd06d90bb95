//! MQGET.

use std::time::Duration;

use libmqm_default as default;
use libmqm_sys::{self as sys, MQLONG};

use super::{Connection, Queue, length, outcome};
use crate::get_buffer::GetBuffer;
use crate::{Call, Descriptor, Message, MqError};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reading {
    /// Under syncpoint.
    #[default]
    Get,
    BrowseFirst,
    /// On a new handle, this starts at the first message.
    BrowseNext,
}

/// An id of all zeros matches any message.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Pick {
    #[default]
    Any,
    MessageId([u8; 24]),
    CorrelationId([u8; 24]),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Request {
    pub reading: Reading,
    pub pick: Pick,
    pub wait: Duration,
    /// Cuts the data short, to at most 4 KiB. A get then discards the rest.
    pub truncate_to: Option<usize>,
}

impl Connection {
    /// The next message, whole and unconverted, with its properties in an RFH2.
    pub fn get(&mut self, queue: &Queue, wait: Duration) -> Result<Option<Message>, MqError> {
        self.receive(queue, Request { wait, ..Request::default() })
    }

    /// A copy of the next message, which stays on the queue. Needs [`super::Access::Browse`].
    pub fn browse(&mut self, queue: &Queue) -> Result<Option<Message>, MqError> {
        self.receive(queue, Request { reading: Reading::BrowseNext, ..Request::default() })
    }

    pub fn receive(&mut self, queue: &Queue, request: Request) -> Result<Option<Message>, MqError> {
        loop {
            let (mut descriptor, mut options) = request.structures(queue);
            let room = self.buffer.room();
            let capacity = length(room.len().min(request.truncate_to.unwrap_or(usize::MAX)));
            let (md, buffer, mut size) = ((&raw mut descriptor).cast(), room.as_mut_ptr().cast(), 0);
            // SAFETY: `md` is a whole version 2 MQMD, and `buffer` has `capacity` writable bytes.
            let got = outcome(|cc, rc| unsafe {
                self.mqi.MQGET(
                    self.handle,
                    queue.handle,
                    md,
                    &mut options,
                    capacity,
                    buffer,
                    &mut size,
                    cc,
                    rc,
                )
            });
            let written = match got.reason {
                sys::MQRC_NO_MSG_AVAILABLE => {
                    self.buffer.rest();
                    return Ok(None);
                }
                // The message stayed on the queue, where another reader may take it first, and a cursor has not
                // moved. The buffer grows no more than needed, because one above the channel's MAXMSGL is refused.
                sys::MQRC_TRUNCATED_MSG_FAILED if size > capacity && request.truncate_to.is_none() => {
                    self.buffer = GetBuffer::with_limit(size as usize);
                    continue;
                }
                // Kept, a buffer above the channel's MAXMSGL would fail the gets of small messages too.
                sys::MQRC_DATA_LENGTH_ERROR => {
                    self.buffer = GetBuffer::new();
                    return Err(got.error(Call::Get, &queue.description));
                }
                sys::MQRC_TRUNCATED_MSG_ACCEPTED if request.truncate_to.is_some() => size.min(capacity),
                _ => got.ok(Call::Get, &queue.description).map(|()| size)?,
            };
            if !(0..=capacity).contains(&written) {
                return Err(got.error(Call::Get, &queue.description));
            }
            // SAFETY: MQGET has written that many bytes.
            let data = unsafe { self.buffer.take(written as usize) };
            return Ok(Some(Message { descriptor: Descriptor(descriptor), data }));
        }
    }
}

impl Request {
    fn structures(&self, queue: &Queue) -> (sys::MQMD2, sys::MQGMO) {
        let blank = default::MQMD2_DEFAULT;
        let (descriptor, matching) = match self.pick {
            Pick::Any => (blank, sys::MQMO_NONE),
            Pick::MessageId(id) => (sys::MQMD2 { MsgId: id, ..blank }, sys::MQMO_MATCH_MSG_ID),
            Pick::CorrelationId(id) => (sys::MQMD2 { CorrelId: id, ..blank }, sys::MQMO_MATCH_CORREL_ID),
        };
        let reading = match self.reading {
            Reading::Get => sys::MQGMO_SYNCPOINT,
            Reading::BrowseFirst => sys::MQGMO_BROWSE_FIRST | sys::MQGMO_NO_SYNCPOINT,
            Reading::BrowseNext => sys::MQGMO_BROWSE_NEXT | sys::MQGMO_NO_SYNCPOINT,
        };
        let options = sys::MQGMO {
            Version: sys::MQGMO_VERSION_2,
            Options: reading
                | queue.get_options
                | sys::MQGMO_FAIL_IF_QUIESCING
                | sys::MQGMO_PROPERTIES_FORCE_MQRFH2
                | self.truncate_to.map_or(0, |_| sys::MQGMO_ACCEPT_TRUNCATED_MSG)
                | if self.wait.is_zero() { sys::MQGMO_NO_WAIT } else { sys::MQGMO_WAIT },
            WaitInterval: self.wait.as_millis().try_into().unwrap_or(MQLONG::MAX),
            MatchOptions: matching,
            ..default::MQGMO_DEFAULT
        };
        (descriptor, options)
    }
}
