//! The calls whose structures point to strings.
#![allow(unsafe_code)]

use libmqm_default as default;
use libmqm_sys::{self as mqi, MQCHAR, MQCHARV, MQOD, MQSD};

use crate::calls::complete;
use crate::{Completion, Connection, OK, Queue, field};

fn lend(text: &'static str) -> MQCHARV {
    let start = if text.is_empty() { std::ptr::null_mut() } else { text.as_ptr().cast_mut().cast() };
    MQCHARV { VSPtr: start, VSLength: text.len() as i32, VSCCSID: 1208, ..default::MQCHARV_DEFAULT }
}

pub fn unpadded(field: &[MQCHAR]) -> String {
    field.iter().map(|&byte| char::from(byte as u8)).collect::<String>().trim_end_matches([' ', '\0']).into()
}

pub fn queue_object(name: &str, selector: &'static str) -> MQOD {
    MQOD { Version: 4, ObjectName: field(name), SelectionString: lend(selector), ..default::MQOD_DEFAULT }
}

pub fn topic_object(name: &str, topic: &'static str) -> MQOD {
    MQOD { ObjectType: mqi::MQOT_TOPIC, ObjectString: lend(topic), ..queue_object(name, "") }
}

impl Connection {
    /// Also gives the resolved queue, queue manager and topic.
    pub fn open_described(
        &self,
        object: &mut MQOD,
        options: i32,
    ) -> Result<(Queue<'_>, [String; 3]), Completion> {
        let (mut handle, mut topic) = (mqi::MQHO_UNUSABLE_HOBJ, [0; 100]);
        object.ResObjectString = MQCHARV { VSPtr: topic.as_mut_ptr().cast(), VSBufSize: 100, ..lend("") };
        // SAFETY: the strings are static, and the buffer is as large as stated.
        match complete(|c, r| unsafe { self.mqi.MQOPEN(self.handle, object, options, &mut handle, c, r) }) {
            OK => {
                let names = [&object.ResolvedQName[..], &object.ResolvedQMgrName, &topic];
                Ok((Queue { connection: self, handle }, names.map(unpadded)))
            }
            other => Err(other),
        }
    }

    #[track_caller]
    pub fn topic(&self, topic: &'static str) -> Queue<'_> {
        self.open_described(&mut topic_object("", topic), mqi::MQOO_OUTPUT).expect("the topic opens").0
    }

    /// A managed subscription's queue, and the subscription itself.
    pub fn subscribe(
        &self,
        [topic, name, selector]: [&'static str; 3],
        options: i32,
    ) -> Result<(Queue<'_>, Queue<'_>), Completion> {
        let mut request = MQSD {
            Options: options | mqi::MQSO_MANAGED,
            ObjectString: lend(topic),
            SubName: lend(name),
            SelectionString: lend(selector),
            ..default::MQSD_DEFAULT
        };
        let (mut queue, mut handle) = (mqi::MQHO_NONE, mqi::MQHO_NONE);
        // SAFETY: the strings are static, and offer no room to write in.
        match complete(|c, r| unsafe {
            self.mqi.MQSUB(self.handle, &mut request, Some(&mut queue), &mut handle, c, r)
        }) {
            OK => Ok((Queue { connection: self, handle: queue }, Queue { connection: self, handle })),
            other => Err(other),
        }
    }
}

impl Queue<'_> {
    pub fn inquire_both(&self, integer: i32, name: i32) -> (Completion, i32, String) {
        let Connection { mqi, handle: connection, .. } = *self.connection;
        let (mut selectors, mut value, mut text) = ([integer, name], 0, [0; 48]);
        // SAFETY: the arrays are as long as stated.
        let completion = complete(|c, r| unsafe {
            let (selectors, text) = (selectors.as_mut_ptr(), text.as_mut_ptr());
            mqi.MQINQ(connection, self.handle, 2, selectors, 1, &raw mut value, 48, text, c, r);
        });
        (completion, value, unpadded(&text))
    }
}
