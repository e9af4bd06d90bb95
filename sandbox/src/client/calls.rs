//! The MQI calls of one connection, on whole structures and safe slices.

use std::collections::HashSet;
use std::io;

use libmqm_sys::{self as mqi, MQGMO, MQHOBJ, MQMD, MQOD, MQPMO, MQSD, MQSTS};

use super::link::Link;
use super::target::Target;
use crate::described::Described;
use crate::ids::{Id, IdBlock};
use crate::wire::{ConnectCall, Writer, kind};
use crate::{FATAL_REASONS, Outcome, Reason, at_most_one, require};

pub struct Session {
    /// Gone once the connection has broken or ended.
    link: Option<Link>,
    handles: HashSet<MQHOBJ>,
    message_ids: IdBlock,
}

impl Session {
    pub fn connect(target: &Target) -> Result<(Self, Id), Reason> {
        let mut link = Link::open(target)?;
        let call = ConnectCall {
            queue_manager: target.queue_manager.clone(),
            application: target.application.clone().unwrap_or_else(program_name),
            application_type: mqi::MQAT_UNIX,
        };
        let mut log_in = || {
            target.credentials.iter().try_for_each(|credentials| link.present(credentials))?;
            let reply = link.call(kind::CONNECT, 0, &call.write(), &[])?;
            ConnectCall::connection_id(reply.body).map(|id| reply.outcome.map(|_| id))
        };
        let id = log_in().map_err(broken)??;
        Ok((Self { link: Some(link), handles: HashSet::new(), message_ids: IdBlock::of_connection(id) }, id))
    }

    pub fn is_broken(&self) -> bool {
        self.link.is_none()
    }

    pub fn disconnect(&mut self) -> Outcome {
        let outcome = self.bare_call(kind::DISCONNECT);
        self.link = None;
        outcome
    }

    pub fn bare_call(&mut self, kind: u8) -> Outcome {
        self.exchange(|link| Ok(link.call(kind, 0, &[], &[])?.outcome))
    }

    pub fn open(&mut self, object: &mut Described<MQOD>, options: i32, handle: &mut MQHOBJ) -> Outcome {
        let warning = self.exchange(|link| {
            let mut reply =
                link.call(kind::OPEN, 0, &Writer::new().described(object).words(&[options]), &[])?;
            copy_resolution(reply.body.described()?, object);
            *handle = reply.handle;
            Ok(reply.outcome)
        })?;
        self.handles.insert(*handle);
        Ok(warning)
    }

    pub fn subscribe(
        &mut self,
        request: &mut Described<MQSD>,
        queue: &mut MQHOBJ,
        subscription: &mut MQHOBJ,
    ) -> Outcome {
        let warning = self.exchange(|link| {
            let mut reply = link.call(kind::SUBSCRIBE, *queue, &Writer::new().described(request), &[])?;
            (*request, *queue, *subscription) =
                (reply.body.described()?, reply.body.integer()?, reply.handle);
            Ok(reply.outcome)
        })?;
        self.handles.extend([*queue, *subscription]);
        Ok(warning)
    }

    pub fn close(&mut self, handle: &mut MQHOBJ, options: i32) -> Outcome {
        let closing = *handle;
        let outcome = self.exchange(|link| {
            let reply = link.call(kind::CLOSE, closing, &options.to_le_bytes(), &[])?;
            *handle = reply.handle;
            Ok(reply.outcome)
        });
        if *handle != closing {
            self.handles.remove(&closing);
        }
        outcome
    }

    /// `receive` is given the message's whole length, and as much of it as fits the buffer.
    pub fn get(
        &mut self,
        handle: MQHOBJ,
        descriptor: &mut MQMD,
        options: &mut MQGMO,
        buffer_length: usize,
        receive: impl FnOnce(usize, &[u8]),
    ) -> Outcome {
        require(options.MsgHandle == mqi::MQHM_NONE, mqi::MQRC_HMSG_ERROR)?;
        let call = Writer::new().structure(*descriptor).structure(*options).words(&[buffer_length as i32]);
        self.exchange(|link| {
            let mut reply = link.call(kind::GET, handle, &call, &[])?;
            if reply.outcome.is_ok() {
                (*descriptor, *options) = (reply.body.structure()?, reply.body.structure()?);
                let length = reply.body.length()?;
                receive(length, reply.body.take(length.min(buffer_length))?);
            }
            Ok(reply.outcome)
        })
    }

    /// MQPUT1 if there is an `object`, and otherwise MQPUT to `handle`.
    pub fn put(
        &mut self,
        handle: MQHOBJ,
        object: Option<&mut Described<MQOD>>,
        descriptor: &mut MQMD,
        options: &mut MQPMO,
        data: &[u8],
    ) -> Outcome {
        let link = self.link.as_ref().ok_or(mqi::MQRC_CONNECTION_BROKEN)?;
        require(object.is_some() || self.handles.contains(&handle), mqi::MQRC_HOBJ_ERROR)?;
        require(data.len() <= link.max_message_length, mqi::MQRC_DATA_LENGTH_ERROR)?;
        let response = mqi::MQPMO_ASYNC_RESPONSE | mqi::MQPMO_SYNC_RESPONSE;
        require(at_most_one(options.Options, response), mqi::MQRC_OPTIONS_ERROR)?;
        require(options.OriginalMsgHandle == 0 && options.NewMsgHandle == 0, mqi::MQRC_HMSG_ERROR)?;

        let mut sent = *options;
        // A client's MQPUT1 under syncpoint is asynchronous unless it says otherwise.
        if object.is_some() && sent.Options & (response | mqi::MQPMO_SYNCPOINT) == mqi::MQPMO_SYNCPOINT {
            sent.Options |= mqi::MQPMO_ASYNC_RESPONSE;
        }
        let asynchronous = sent.Options & mqi::MQPMO_ASYNC_RESPONSE != 0;
        if asynchronous {
            // No reply will bring the ids, so they are chosen here.
            self.message_ids.assign(descriptor, sent.Options);
            sent.Options &= !(mqi::MQPMO_NEW_MSG_ID | mqi::MQPMO_NEW_CORREL_ID);
        }
        let (kind, call) = match &object {
            Some(object) => (kind::PUT1, Writer::new().described(object)),
            None => (kind::PUT, Writer::new()),
        };
        let call = call.structure(*descriptor).structure(sent).words(&[data.len() as i32]);
        self.exchange(|link| {
            if asynchronous {
                return link.send(kind, handle, &call, data).map(|()| Ok(mqi::MQRC_NONE));
            }
            let mut reply = link.call(kind, handle, &call, data)?;
            if let Some(object) = object {
                copy_resolution(reply.body.described()?, object);
            }
            *descriptor = reply.body.structure()?;
            let MQPMO { KnownDestCount, UnknownDestCount, ResolvedQName, ResolvedQMgrName, .. } =
                reply.body.structure()?;
            *options =
                MQPMO { KnownDestCount, UnknownDestCount, ResolvedQName, ResolvedQMgrName, ..*options };
            Ok(reply.outcome)
        })
    }

    /// `room` is for integers and for characters, and `receive` is given no more than that.
    pub fn inquire(
        &mut self,
        handle: MQHOBJ,
        selectors: &[i32],
        room: (usize, usize),
        receive: impl FnOnce(&[i32], &[u8]),
    ) -> Outcome {
        let counts = [selectors.len(), room.0, room.1].map(|count| count as i32);
        self.exchange(|link| {
            let mut reply =
                link.call(kind::INQUIRE, handle, &Writer::new().words(&counts).words(selectors), &[])?;
            let body = &mut reply.body;
            let (_, integer_count, character_count) = (body.length()?, body.length()?, body.length()?);
            body.take(size_of_val(selectors))?;
            let integers =
                (0..integer_count.min(room.0)).map(|_| body.integer()).collect::<io::Result<Vec<_>>>()?;
            receive(&integers, body.take(character_count.min(room.1))?);
            Ok(reply.outcome)
        })
    }

    pub fn status(&mut self, status_type: i32, status: &mut MQSTS) -> Outcome {
        self.exchange(|link| {
            let mut reply =
                link.call(kind::STAT, 0, &Writer::new().words(&[status_type]).structure(*status), &[])?;
            reply.body.integer()?;
            // The strings point into the caller's memory, and are for topics.
            let MQSTS { ObjectString, SubName, .. } = *status;
            *status = MQSTS { ObjectString, SubName, ..reply.body.structure()? };
            Ok(reply.outcome)
        })
    }

    /// Any trouble on the socket breaks the connection for good, and so does a reason that says it is gone.
    fn exchange(&mut self, exchange: impl FnOnce(&mut Link) -> io::Result<Outcome>) -> Outcome {
        let link = self.link.as_mut().ok_or(mqi::MQRC_CONNECTION_BROKEN)?;
        let outcome = exchange(link).unwrap_or_else(|error| Err(broken(error)));
        if outcome.is_err_and(|reason| FATAL_REASONS.contains(&reason)) {
            self.link = None;
        }
        outcome
    }
}

fn broken(error: io::Error) -> Reason {
    tracing::debug!("The connection to the sandbox broke: {error}");
    mqi::MQRC_CONNECTION_BROKEN
}

/// Copies only the output fields, because the wire does not carry the caller's pointers.
fn copy_resolution(from: Described<MQOD>, to: &mut Described<MQOD>) {
    let MQOD { KnownDestCount, UnknownDestCount, ResolvedQName, ResolvedQMgrName, ResolvedType, .. } =
        from.fields;
    to.fields =
        MQOD { KnownDestCount, UnknownDestCount, ResolvedQName, ResolvedQMgrName, ResolvedType, ..to.fields };
    to.strings.resolved_topic = from.strings.resolved_topic;
}

fn program_name() -> String {
    let path = std::env::current_exe().unwrap_or_default();
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
