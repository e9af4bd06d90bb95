//! Gets, and their waiting. `deliveries` has the other form in which they can arrive.

use std::io;
use std::time::{Duration, Instant};

use libmqm_sys::{self as mqi, MQCHAR, MQHOBJ, MQMD};

use super::conversation::{Channel, Conversation};
use super::holds::Touches;
use crate::hold::Scope;
use crate::ids::Id;
use crate::manager::{Delivery, GetRequest};
use crate::wire::{Header, Reader, Writer, kind};
use crate::{Call, Reason, When, require};

/// A get that has not been answered yet.
pub struct Wait {
    /// The segment that asked: a GET or a REQUEST_MSGS.
    pub header: Header,
    pub request: GetRequest,
    /// When to give up, if ever.
    deadline: Option<Instant>,
}

impl Conversation<'_> {
    pub fn get(
        &mut self,
        channel: &mut Channel,
        header: Header,
        handle: MQHOBJ,
        mut body: Reader,
    ) -> io::Result<()> {
        let (descriptor, options, buffer_length) = (body.structure()?, body.structure()?, body.length()?);
        self.start_get(channel, header, GetRequest { handle, descriptor, options, buffer_length })
    }

    pub fn start_get(
        &mut self,
        channel: &mut Channel,
        header: Header,
        request: GetRequest,
    ) -> io::Result<()> {
        self.cancel_wait(request.handle);
        let now = Instant::now();
        let deadline = match request.options.WaitInterval {
            _ if request.options.Options & mqi::MQGMO_WAIT == 0 => Some(now),
            mqi::MQWI_UNLIMITED => None,
            milliseconds => Some(now + Duration::from_millis(milliseconds.max(0) as u64)),
        };
        let wait = Wait { header, request, deadline };
        let fits = require(request.buffer_length <= channel.max_message_length, mqi::MQRC_DATA_LENGTH_ERROR);
        let scope = self.scope_of_get(channel, &request, request.correl_id());
        if let Err(reason) = self.fault(channel, Call::Get, When::Before, &scope)?.and(fits) {
            return self.answer(channel, &wait, Err(reason));
        }
        if self.try_get(channel, wait, now)? {
            // The other thread must learn of the new deadline.
            channel.waker.wake_by_ref();
        }
        Ok(())
    }

    fn scope_of_get(&mut self, channel: &Channel, request: &GetRequest, correl_id: Id) -> Scope {
        let scope = self.scope(channel, Call::Get, Touches::Handle(request.handle, correl_id));
        Scope { browsing: request.is_browse(), ..scope }
    }

    pub fn cancel_wait(&mut self, handle: MQHOBJ) {
        self.waits.retain(|wait| wait.request.handle != handle);
    }

    pub fn resume_waits(&mut self, channel: &mut Channel) -> io::Result<()> {
        for wait in std::mem::take(&mut self.waits) {
            self.try_get(channel, wait, Instant::now())?;
        }
        Ok(())
    }

    pub fn next_deadline(&self) -> Option<Instant> {
        self.waits.iter().filter_map(|wait| wait.deadline).min()
    }

    /// Answers the get, or keeps it waiting and returns true.
    fn try_get(&mut self, channel: &mut Channel, wait: Wait, now: Instant) -> io::Result<bool> {
        let may_wait = wait.deadline.is_none_or(|deadline| now < deadline);
        let waker = may_wait.then_some(&channel.waker);
        let result = match self
            .with_manager(|manager, connection| manager.get(connection, &wait.request, waker, now))
        {
            Err(mqi::MQRC_NO_MSG_AVAILABLE) if may_wait => {
                self.waits.push(wait);
                return Ok(true);
            }
            Ok(left_on_queue) if left_on_queue.warning == mqi::MQRC_TRUNCATED_MSG_FAILED => Ok(left_on_queue),
            Ok(delivery) => {
                let scope = self.scope_of_get(channel, &wait.request, delivery.descriptor.CorrelId);
                self.after(channel, Call::Get, &scope, Ok(delivery))?
            }
            failed => failed,
        };
        self.answer(channel, &wait, result).map(|()| false)
    }

    fn answer(
        &mut self,
        channel: &mut Channel,
        wait: &Wait,
        result: Result<Delivery, Reason>,
    ) -> io::Result<()> {
        if wait.header.kind == kind::REQUEST_MESSAGES {
            return self.deliveries.answer(channel, self.id, wait, result);
        }
        let GetRequest { handle, descriptor, mut options, buffer_length } = wait.request;
        let delivery = match result {
            Ok(delivery) => delivery,
            Err(reason) => {
                let reply = Writer::new().structure(descriptor).structure(options).words(&[0]);
                return channel.reply(wait.header, Err(reason), handle, &reply);
            }
        };
        let returned = &delivery.data[..delivery.data.len().min(buffer_length)];
        let status = |flags: &[(i32, u8)]| {
            let set = flags.iter().find(|(flag, _)| delivery.descriptor.MsgFlags & flag != 0);
            set.map_or(b' ', |&(_, letter)| letter) as MQCHAR
        };
        options.GroupStatus = status(&[(mqi::MQMF_LAST_MSG_IN_GROUP, b'L'), (mqi::MQMF_MSG_IN_GROUP, b'G')]);
        options.SegmentStatus = status(&[(mqi::MQMF_LAST_SEGMENT, b'L'), (mqi::MQMF_SEGMENT, b'S')]);
        options.Segmentation = status(&[(mqi::MQMF_SEGMENTATION_ALLOWED, b'A')]);
        options.ResolvedQName = delivery.queue_name.map(|byte| byte as MQCHAR);
        options.MsgToken = delivery.token;
        options.ReturnedLength = returned.len() as i32;
        let reply = Writer::new()
            .structure(MQMD { Version: descriptor.Version, ..delivery.descriptor })
            .structure(options)
            .words(&[delivery.data.len() as i32]);
        channel.sender.call(
            wait.header.framing,
            kind::GET + kind::REPLY,
            Ok(delivery.warning),
            handle,
            &reply,
            returned,
        )
    }
}
