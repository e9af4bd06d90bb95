//! What MQINQ says of a queue or a queue manager.

use libmqm_sys::{self as sys, MQLONG};

use super::{Access, Connection, Input, Queue, outcome};
use crate::{Call, Destination, MqError, field};

/// From a clustered alias to its local instance, to its clustered base, and to that one's local instance.
const HOPS: u8 = 3;

/// What a queue's `BOTHRESH` and `BOQNAME` ask for a poison message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Backout {
    Never,
    /// There is a threshold, but no queue.
    Unnamed,
    To(Destination),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Manager {
    pub name: String,
    /// Its QMID, which no other has.
    pub id: String,
}

/// A queue's CURDEPTH and MAXDEPTH.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Depth {
    pub current: i32,
    pub most: i32,
}

impl Connection {
    /// The queue manager that answered.
    pub fn manager(&mut self) -> Result<Manager, MqError> {
        let object = self.open_manager()?;
        let manager = self
            .name(&object, sys::MQCA_Q_MGR_NAME)
            .and_then(|name| Ok(Manager { name, id: self.name(&object, sys::MQCA_Q_MGR_IDENTIFIER)? }));
        self.close(object).and(manager)
    }

    /// The queue's CURDEPTH. Needs [`Access::Inquire`].
    pub fn depth(&mut self, queue: &Queue) -> Result<i32, MqError> {
        self.number(queue, sys::MQIA_CURRENT_Q_DEPTH)
    }

    /// The queue that holds the messages of `destination`: itself, or an alias's base. A topic and a remote
    /// queue have none.
    pub fn open_to_measure(&mut self, destination: &Destination) -> Result<Option<Queue>, MqError> {
        if destination.topic_string().is_some() {
            return Ok(None);
        }
        self.holder(destination, HOPS)?.map(|holder| self.open(&holder, Access::Inquire)).transpose()
    }

    /// The name under which MQINQ shows the local queue behind `destination`.
    fn holder(&mut self, destination: &Destination, hops: u8) -> Result<Option<Destination>, MqError> {
        let next = self.inquiring(destination, |mq, queue| match mq.number(queue, sys::MQIA_Q_TYPE)? {
            sys::MQQT_LOCAL => Ok(Some(destination.clone())),
            sys::MQQT_ALIAS if mq.number(queue, sys::MQIA_BASE_TYPE)? == sys::MQOT_Q => {
                mq.queue_name(queue, sys::MQCA_BASE_Q_NAME)
            }
            // Opened only to inquire, a cluster's queue shows its local instance under the queue manager's name.
            sys::MQQT_CLUSTER if destination.queue_manager().is_empty() => {
                Ok(format!("queue://{}/{}", mq.manager()?.name, destination.queue()).parse().ok())
            }
            _ => Ok(None),
        })?;
        match next {
            Some(next) if next != *destination && hops > 0 => self.holder(&next, hops - 1),
            next => Ok(next.filter(|next| next == destination)),
        }
    }

    /// In one round trip.
    pub fn measure(&mut self, queue: &Queue) -> Result<Depth, MqError> {
        let [current, most] = self.numbers(queue, [sys::MQIA_CURRENT_Q_DEPTH, sys::MQIA_MAX_Q_DEPTH])?;
        Ok(Depth { current, most })
    }

    /// `opened` is the handle of `input`. An alias has its base queue's answer, as under JMS.
    pub fn backout(&mut self, input: &Input, opened: &Queue) -> Result<Backout, MqError> {
        if input.destination.topic_string().is_some() {
            return self.backout_of(opened);
        }
        let holder = self.holder(&input.destination, HOPS)?;
        holder.map_or(Ok(Backout::Never), |holder| self.inquiring(&holder, Self::backout_of))
    }

    fn backout_of(&mut self, queue: &Queue) -> Result<Backout, MqError> {
        if self.number(queue, sys::MQIA_BACKOUT_THRESHOLD)? <= 0 {
            return Ok(Backout::Never);
        }
        Ok(self.queue_name(queue, sys::MQCA_BACKOUT_REQ_Q_NAME)?.map_or(Backout::Unnamed, Backout::To))
    }

    fn inquiring<T>(
        &mut self,
        destination: &Destination,
        ask: impl FnOnce(&mut Self, &Queue) -> Result<T, MqError>,
    ) -> Result<T, MqError> {
        let queue = self.open(destination, Access::Inquire)?;
        let answer = ask(self, &queue);
        if answer.as_ref().is_err_and(MqError::may_have_lost_work) {
            return answer;
        }
        self.close(queue).and(answer)
    }

    fn number(&mut self, queue: &Queue, selector: MQLONG) -> Result<i32, MqError> {
        self.numbers(queue, [selector]).map(|[number]| number)
    }

    fn numbers<const N: usize>(
        &mut self,
        queue: &Queue,
        mut selectors: [MQLONG; N],
    ) -> Result<[i32; N], MqError> {
        let (mut numbers, count, no_text) = ([0; N], N as MQLONG, std::ptr::null_mut());
        let (asked, answers) = (selectors.as_mut_ptr(), numbers.as_mut_ptr());
        // SAFETY: `count` selectors, room for as many integers, and no characters asked for.
        outcome(|cc, rc| unsafe {
            self.mqi.MQINQ(self.handle, queue.handle, count, asked, count, answers, 0, no_text, cc, rc)
        })
        .ok(Call::Inquire, &queue.description)?;
        Ok(numbers)
    }

    /// `None` if it is blank.
    fn queue_name(&mut self, queue: &Queue, selector: MQLONG) -> Result<Option<Destination>, MqError> {
        Ok(self.name(queue, selector)?.parse().ok())
    }

    fn name(&mut self, queue: &Queue, mut selector: MQLONG) -> Result<String, MqError> {
        let mut name: sys::MQCHAR48 = field::padded("");
        let (size, text, no_numbers) = (name.len() as MQLONG, name.as_mut_ptr(), std::ptr::null_mut());
        // SAFETY: one selector, no integers asked for, and room for `size` characters.
        outcome(|cc, rc| unsafe {
            self.mqi.MQINQ(self.handle, queue.handle, 1, &mut selector, 0, no_numbers, size, text, cc, rc)
        })
        .ok(Call::Inquire, &queue.description)?;
        Ok(field::name(&name))
    }
}
