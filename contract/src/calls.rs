//! The raw MQI with its pointers tucked away. Nothing here retries, corrects or interprets a call.
#![allow(unsafe_code)]

use libmqm_default as default;
use libmqm_sys::{self as mqi, MQGMO, MQHCONN, MQHOBJ, MQMD, MQOD, MQPMO, MQSTS, Mqi};
use mqferry_mq::TlsHold;

use crate::{Completion, OK, failed, field};

pub const MD: MQMD = default::MQMD_DEFAULT;

/// Runs a call that reports through its last two arguments.
pub fn complete(call: impl FnOnce(&mut i32, &mut i32)) -> Completion {
    let (mut code, mut reason) = (mqi::MQCC_UNKNOWN, -1);
    call(&mut code, &mut reason);
    (code, reason)
}

pub struct Connection {
    pub(crate) mqi: &'static (dyn Mqi + Sync),
    pub(crate) handle: MQHCONN,
    /// Given up only after MQDISC.
    pub(crate) _tls: Option<TlsHold>,
}

impl Drop for Connection {
    fn drop(&mut self) {
        if self.handle != mqi::MQHC_UNUSABLE_HCONN {
            self.back_out();
            self.disconnect();
        }
    }
}

impl Connection {
    /// `handle` must be one that threads may share.
    pub fn new(mqi: &'static (dyn Mqi + Sync), handle: MQHCONN) -> Self {
        Self { mqi, handle, _tls: None }
    }

    pub fn commit(&self) -> Completion {
        // SAFETY: the call takes no pointers.
        complete(|c, r| unsafe { self.mqi.MQCMIT(self.handle, c, r) })
    }

    pub fn back_out(&self) -> Completion {
        // SAFETY: the call takes no pointers.
        complete(|c, r| unsafe { self.mqi.MQBACK(self.handle, c, r) })
    }

    pub fn disconnect(&mut self) -> Completion {
        // SAFETY: the call takes no pointers.
        complete(|c, r| unsafe { self.mqi.MQDISC(&mut self.handle, c, r) })
    }

    pub fn async_status(&self) -> Result<MQSTS, Completion> {
        let (kind, mut status) = (mqi::MQSTAT_TYPE_ASYNC_ERROR, default::MQSTS_DEFAULT);
        // SAFETY: the structure is whole, and its version has no pointers.
        match complete(|c, r| unsafe { self.mqi.MQSTAT(self.handle, kind, &mut status, c, r) }) {
            OK => Ok(status),
            other => Err(other),
        }
    }

    /// Opens a queue for shared input, browsing, output and inquiry.
    #[track_caller]
    pub fn open(&self, name: &str) -> Queue<'_> {
        let options = mqi::MQOO_INPUT_SHARED | mqi::MQOO_BROWSE | mqi::MQOO_OUTPUT | mqi::MQOO_INQUIRE;
        self.try_open(name, options).expect("MQOPEN succeeds")
    }

    /// Opens a queue, and removes whatever an earlier run left on it.
    #[track_caller]
    pub fn open_empty(&self, name: &str) -> Queue<'_> {
        let queue = self.open(name);
        queue.drain();
        queue
    }

    pub fn try_open(&self, name: &str, options: i32) -> Result<Queue<'_>, Completion> {
        self.open_object(MQOD { ObjectName: field(name), ..default::MQOD_DEFAULT }, options)
    }

    pub fn manager_attribute(&self, selector: i32) -> i32 {
        let object = MQOD { ObjectType: mqi::MQOT_Q_MGR, ..default::MQOD_DEFAULT };
        let manager = self.open_object(object, mqi::MQOO_INQUIRE).expect("the queue manager opens");
        manager.inquire(selector).expect("MQINQ succeeds")
    }

    pub fn manager_name(&self, mut selector: i32) -> String {
        let object = MQOD { ObjectType: mqi::MQOT_Q_MGR, ..default::MQOD_DEFAULT };
        let manager = self.open_object(object, mqi::MQOO_INQUIRE).expect("the queue manager opens");
        let (mut name, no_integers) = ([0; 48], std::ptr::null_mut());
        // SAFETY: there is one selector and room for one name, and no integers are asked for.
        let completion = complete(|c, r| unsafe {
            self.mqi.MQINQ(
                self.handle,
                manager.handle,
                1,
                &raw mut selector,
                0,
                no_integers,
                48,
                name.as_mut_ptr(),
                c,
                r,
            );
        });
        assert_eq!(completion, OK, "MQINQ");
        crate::unpadded(&name)
    }

    fn open_object(&self, mut object: MQOD, options: i32) -> Result<Queue<'_>, Completion> {
        let mut handle = mqi::MQHO_UNUSABLE_HOBJ;
        // SAFETY: the structure is whole, and its version has no pointers.
        match complete(|c, r| unsafe {
            self.mqi.MQOPEN(self.handle, &mut object, options, &mut handle, c, r)
        }) {
            OK => Ok(Queue { connection: self, handle }),
            other => Err(other),
        }
    }

    pub fn put1(&self, name: &str, text: &str, options: i32) -> Completion {
        let (mut object, mut descriptor) = (MQOD { ObjectName: field(name), ..default::MQOD_DEFAULT }, MD);
        let mut options = MQPMO { Options: options, ..default::MQPMO_DEFAULT };
        let (descriptor, data) = ((&raw mut descriptor).cast(), text.as_ptr().cast_mut().cast());
        let length = text.len() as i32;
        // SAFETY: the structures are whole, and the data, which is only read, is as long as stated.
        complete(|c, r| unsafe {
            self.mqi.MQPUT1(self.handle, &mut object, descriptor, &mut options, length, data, c, r);
        })
    }
}

/// An object handle. It stays open until it is closed or its connection ends.
#[derive(Clone, Copy)]
pub struct Queue<'a> {
    pub(crate) connection: &'a Connection,
    pub(crate) handle: MQHOBJ,
}

pub struct Got {
    pub completion: Completion,
    pub descriptor: MQMD,
    pub options: MQGMO,
    /// As much as the buffer took.
    pub data: Vec<u8>,
    /// MQGET's DataLength.
    pub length: usize,
}

impl Got {
    #[track_caller]
    pub fn text(&self) -> String {
        assert_eq!(self.completion, OK, "MQGET");
        String::from_utf8_lossy(&self.data).into_owned()
    }
}

impl Queue<'_> {
    pub fn close(self) -> Completion {
        self.close_with(mqi::MQCO_NONE)
    }

    pub fn close_with(mut self, options: i32) -> Completion {
        let Connection { mqi, handle: connection, .. } = *self.connection;
        // SAFETY: the call takes no pointers.
        complete(|c, r| unsafe { mqi.MQCLOSE(connection, &mut self.handle, options, c, r) })
    }

    pub fn put(&self, text: &str, options: i32) -> Completion {
        self.put_with(&mut { MD }, text.as_bytes(), options)
    }

    /// Puts messages outside any unit of work.
    #[track_caller]
    pub fn fill(&self, texts: &[&str]) {
        for text in texts {
            assert_eq!(self.put(text, mqi::MQPMO_NO_SYNCPOINT), OK, "MQPUT of {text}");
        }
    }

    pub fn put_with(&self, descriptor: &mut MQMD, data: &[u8], options: i32) -> Completion {
        let Connection { mqi, handle: connection, .. } = *self.connection;
        let mut options = MQPMO { Options: options, ..default::MQPMO_DEFAULT };
        let (descriptor, length) = (std::ptr::from_mut(descriptor).cast(), data.len() as i32);
        let data = data.as_ptr().cast_mut().cast();
        // SAFETY: the structures are whole, and the data, which is only read, is as long as stated.
        complete(|c, r| unsafe {
            mqi.MQPUT(connection, self.handle, descriptor, &mut options, length, data, c, r);
        })
    }

    pub fn get(&self, options: i32) -> Got {
        self.get_into(1000, options)
    }

    pub fn get_into(&self, room: usize, options: i32) -> Got {
        self.get_with(MD, MQGMO { Options: options, ..default::MQGMO_DEFAULT }, room)
    }

    pub fn wait(&self, milliseconds: i32, options: i32) -> Got {
        let options = options | mqi::MQGMO_WAIT;
        self.get_with(
            MD,
            MQGMO { Options: options, WaitInterval: milliseconds, ..default::MQGMO_DEFAULT },
            1000,
        )
    }

    pub fn get_with(&self, mut descriptor: MQMD, mut options: MQGMO, room: usize) -> Got {
        let Connection { mqi, handle: connection, .. } = *self.connection;
        let (mut data, mut length) = (vec![0_u8; room], 0);
        let (wanted, buffer) = ((&raw mut descriptor).cast(), data.as_mut_ptr().cast());
        // SAFETY: the structures are whole, and the buffer is as long as stated.
        let completion = complete(|c, r| unsafe {
            mqi.MQGET(connection, self.handle, wanted, &mut options, room as i32, buffer, &mut length, c, r);
        });
        data.truncate(length as usize);
        Got { completion, descriptor, options, data, length: length as usize }
    }

    /// Removes every message that this connection can see, outside any unit of work.
    #[track_caller]
    pub fn drain(&self) -> Vec<String> {
        let mut texts = Vec::new();
        loop {
            let got = self.get(mqi::MQGMO_NO_SYNCPOINT | mqi::MQGMO_ACCEPT_TRUNCATED_MSG);
            if got.completion.0 == mqi::MQCC_FAILED {
                assert_eq!(got.completion, failed(mqi::MQRC_NO_MSG_AVAILABLE));
                return texts;
            }
            texts.push(String::from_utf8_lossy(&got.data).into_owned());
        }
    }

    #[track_caller]
    pub fn depth(&self) -> i32 {
        self.inquire(mqi::MQIA_CURRENT_Q_DEPTH).expect("MQINQ succeeds")
    }

    pub fn inquire(&self, mut selector: i32) -> Result<i32, Completion> {
        let Connection { mqi, handle: connection, .. } = *self.connection;
        let (mut value, no_text) = (0, std::ptr::null_mut());
        // SAFETY: there is one selector and room for one integer, and no characters are asked for.
        match complete(|c, r| unsafe {
            mqi.MQINQ(connection, self.handle, 1, &raw mut selector, 1, &raw mut value, 0, no_text, c, r);
        }) {
            OK => Ok(value),
            other => Err(other),
        }
    }
}
