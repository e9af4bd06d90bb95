//! Decodes each MQI call, hands it to the queue manager, and replies.

use std::io;
use std::sync::Arc;
use std::time::Instant;

use libmqm_sys::{self as mqi, MQHOBJ, MQMD, MQOD, MQPMO, MQSD, MQSTS};

use super::conversation::{Channel, Conversation};
use super::holds::Touches;
use crate::described::Described;
use crate::ids::NO_ID;
use crate::manager::Destination;
use crate::wire::{self, Header, Reader, Writer, kind, malformed};
use crate::{Call, Outcome, Reason, names, require};

/// The block that IBM's clients send after the options of an OPEN.
const FOPA_LENGTH: usize = 84;

pub fn outcome_of<T>(result: &Result<T, Reason>) -> Outcome {
    result.as_ref().map(|_| mqi::MQRC_NONE).map_err(|&reason| reason)
}

/// A commit that turned into a backout is only a warning, which a careless caller takes for success.
fn outcome_of_commit(result: Result<(), Reason>) -> Outcome {
    match result {
        Err(mqi::MQRC_BACKED_OUT) => Ok(mqi::MQRC_BACKED_OUT),
        other => outcome_of(&other),
    }
}

/// An MQOD with its strings, and the bytes that they came in.
pub fn read_object<'a>(body: &mut Reader<'a>) -> io::Result<(Described<MQOD>, &'a [u8])> {
    let (start, object) = (body.rest(), body.described()?);
    Ok((object, &start[..start.len() - body.rest().len()]))
}

impl Channel<'_> {
    /// IBM's clients get their strings back where they put them.
    pub fn object_reply(&self, object: &Described<MQOD>, sent: &[u8]) -> Writer {
        if self.is_own_client {
            Writer::new().described(object)
        } else {
            Writer::new().raw(sent).patch(0, &Writer::new().structure(object.fields))
        }
    }
}

impl Conversation<'_> {
    pub fn call(
        &mut self,
        channel: &mut Channel,
        header: Header,
        handle: MQHOBJ,
        body: Reader,
    ) -> io::Result<()> {
        match header.kind {
            kind::CONNECT => self.connect(channel, header, body.rest()),
            kind::DISCONNECT => self.disconnect(channel, header),
            kind::OPEN => self.open(channel, header, body),
            kind::SUBSCRIBE if channel.is_own_client => self.subscribe(channel, header, handle, body),
            kind::CLOSE => self.close(channel, header, handle, body),
            kind::GET => self.get(channel, header, handle, body),
            kind::PUT | kind::PUT1 => self.put(channel, header, handle, body),
            kind::INQUIRE => self.inquire(channel, header, handle, body),
            kind::STAT => self.status(channel, header, body),
            kind::SPI => self.spi(channel, header, body.rest()),
            kind::COMMIT => {
                let result =
                    self.attempt(channel, Call::Commit, Touches::UnitOfWork, |manager, connection| {
                        manager.commit(connection)
                    })?;
                channel.reply(header, outcome_of_commit(result), 0, &[])
            }
            kind::BACK_OUT => {
                let outcome =
                    self.attempt(channel, Call::Backout, Touches::UnitOfWork, |manager, connection| {
                        manager.back_out(connection);
                        Ok(mqi::MQRC_NONE)
                    })?;
                channel.reply(header, outcome, 0, &[])
            }
            _ => channel.reply(header, Err(mqi::MQRC_FUNCTION_NOT_SUPPORTED), handle, body.rest()),
        }
    }

    fn disconnect(&mut self, channel: &mut Channel, header: Header) -> io::Result<()> {
        // MQDISC commits.
        let result =
            self.attempt(channel, Call::Disconnect, Touches::UnitOfWork, |manager, connection| {
                manager.commit(connection)
            })?;
        self.end_connection();
        channel.reply(header, outcome_of_commit(result), 0, &[])
    }

    fn open(&mut self, channel: &mut Channel, header: Header, mut body: Reader) -> io::Result<()> {
        let (mut object, sent) = read_object(&mut body)?;
        let options = body.integer()?;
        let touches = Touches::Named(names::text(&object.fields.ObjectName), NO_ID);
        let opened = self.attempt(channel, Call::Open, touches, |manager, connection| {
            manager.open(connection, &mut object, options)
        })?;
        let mut reply = channel.object_reply(&object, sent).words(&[options]);
        let fopa_end = reply.len() + FOPA_LENGTH;
        // Its last two words place a protection policy after it. There is none.
        reply = reply.raw(body.rest()).patch_words(fopa_end - 8, &[FOPA_LENGTH as i32, 0]);
        channel.reply(header, outcome_of(&opened), opened.unwrap_or(mqi::MQHO_UNUSABLE_HOBJ), &reply)
    }

    fn subscribe(
        &mut self,
        channel: &mut Channel,
        header: Header,
        queue: MQHOBJ,
        mut body: Reader,
    ) -> io::Result<()> {
        let mut request: Described<MQSD> = body.described()?;
        let result = self.attempt(channel, Call::Open, Touches::Nothing, |manager, connection| {
            manager.subscribe(connection, &mut request, queue)
        })?;
        let (subscription, queue) = result.unwrap_or((mqi::MQHO_UNUSABLE_HOBJ, queue));
        channel.reply(
            header,
            outcome_of(&result),
            subscription,
            &Writer::new().described(&request).words(&[queue]),
        )
    }

    fn close(
        &mut self,
        channel: &mut Channel,
        header: Header,
        handle: MQHOBJ,
        mut body: Reader,
    ) -> io::Result<()> {
        let options = body.integer()?;
        let mut closed = false;
        let result =
            self.attempt(channel, Call::Close, Touches::Handle(handle, NO_ID), |manager, connection| {
                manager.close(connection, handle, options).inspect(|()| closed = true)
            })?;
        if closed {
            self.cancel_wait(handle);
            self.deliveries.forget(handle);
        }
        channel.reply(header, outcome_of(&result), if closed { mqi::MQHO_UNUSABLE_HOBJ } else { handle }, &[])
    }

    fn put(
        &mut self,
        channel: &mut Channel,
        header: Header,
        handle: MQHOBJ,
        mut body: Reader,
    ) -> io::Result<()> {
        let mut object = (header.kind == kind::PUT1).then(|| read_object(&mut body)).transpose()?;
        let mut destination =
            object.as_mut().map_or(Destination::Handle(handle), |(object, _)| Destination::Named(object));
        let (mut descriptor, mut options): (MQMD, MQPMO) = (body.structure()?, body.structure()?);
        let length = body.length()?;
        let data: Arc<[u8]> = body.take(length)?.into();

        let fits = require(length <= channel.max_message_length, mqi::MQRC_DATA_LENGTH_ERROR);
        let touches = match &destination {
            Destination::Handle(handle) => Touches::Handle(*handle, descriptor.CorrelId),
            Destination::Named(object) => {
                Touches::Named(names::text(&object.fields.ObjectName), descriptor.CorrelId)
            }
        };
        let outcome = self.attempt(channel, Call::Put, touches, |manager, connection| {
            fits?;
            manager.put(connection, &mut destination, &mut descriptor, &mut options, data, Instant::now())
        })?;
        if options.Options & mqi::MQPMO_ASYNC_RESPONSE != 0 {
            // This fails only without a connection, and then there is nobody to tell.
            let _ = self.with_manager(|manager, connection| {
                manager.record_async_put(connection, &destination, options.Options, outcome);
                Ok(())
            });
            return Ok(());
        }
        let reply = object.map_or_else(Writer::new, |(object, sent)| channel.object_reply(&object, sent));
        channel.reply(
            header,
            outcome,
            handle,
            &reply.structure(descriptor).structure(options).words(&[length as i32]),
        )
    }

    fn inquire(
        &mut self,
        channel: &mut Channel,
        header: Header,
        handle: MQHOBJ,
        mut body: Reader,
    ) -> io::Result<()> {
        let (count, integer_room, character_room) = (body.length()?, body.length()?, body.length()?);
        if count > wire::MOST_SELECTORS as usize {
            return Err(malformed("too many selectors"));
        }
        let selectors = (0..count).map(|_| body.integer()).collect::<io::Result<Vec<_>>>()?;
        let result =
            self.attempt(channel, Call::Inquire, Touches::Handle(handle, NO_ID), |manager, connection| {
                manager.inquire(connection, handle, &selectors)
            })?;
        let outcome = match &result {
            Ok(found) if found.has_gaps => Ok(mqi::MQRC_SELECTOR_NOT_FOR_TYPE),
            Ok(found) if found.integers.len() > integer_room => Ok(mqi::MQRC_INT_ATTR_COUNT_TOO_SMALL),
            Ok(found) if found.characters.len() > character_room => Ok(mqi::MQRC_CHAR_ATTRS_TOO_SHORT),
            result => outcome_of(result),
        };
        let mut found = result.unwrap_or_default();
        found.integers.truncate(integer_room);
        found.characters.truncate(character_room);
        let counts = [count, found.integers.len(), found.characters.len()].map(|count| count as i32);
        let reply =
            Writer::new().words(&counts).words(&selectors).words(&found.integers).raw(&found.characters);
        channel.reply(header, outcome, handle, &reply)
    }

    fn status(&mut self, channel: &mut Channel, header: Header, mut body: Reader) -> io::Result<()> {
        let kind = body.integer()?;
        let mut status: MQSTS = body.structure()?;
        let result = self.attempt(channel, Call::Stat, Touches::Nothing, |manager, connection| {
            manager.status(connection, kind, &mut status)
        })?;
        channel.reply(header, outcome_of(&result), 0, &Writer::new().words(&[kind]).structure(status))
    }
}
