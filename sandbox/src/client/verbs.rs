//! The `Mqi` trait. Its callers promise what IBM's manual asks of each argument, and every
//! `unsafe` block here rests on that promise.

use libmqm_sys::{
    self as mqi, MQBMHO, MQBO, MQCBD, MQCHAR48, MQCHARV, MQCMHO, MQCNO, MQCTLO, MQDMHO, MQDMPO, MQGMO,
    MQHCONN, MQHMSG, MQHOBJ, MQIMPO, MQLONG, MQMD, MQMHBO, MQOD, MQPD, MQPMO, MQSD, MQSMPO, MQSRO, MQSTS,
    Mqi, PMQCHAR, PMQLONG, PMQVOID,
};

use super::SandboxMqi;
use super::native::{fill, length_of, read_targets, slice, update};
use super::strings::update_described;
use crate::described::Described;
use crate::wire::{MOST_SELECTORS, kind};
use crate::{Outcome, Reason, completion, names, require};

const BAD_BUFFER: (Reason, Reason) = (mqi::MQRC_BUFFER_LENGTH_ERROR, mqi::MQRC_BUFFER_ERROR);

macro_rules! not_supported {
    ($($verb:ident($($argument:ty),*);)*) => {$(
        unsafe fn $verb(&self, $(_: $argument,)* code: &mut MQLONG, reason: &mut MQLONG) {
            (*code, *reason) = completion(Err(mqi::MQRC_FUNCTION_NOT_SUPPORTED));
        }
    )*};
}

impl SandboxMqi {
    /// # Safety
    /// As for MQPUT.
    unsafe fn put(
        &self,
        connection: MQHCONN,
        (handle, object): (MQHOBJ, Option<&mut Described<MQOD>>),
        descriptor: *mut MQMD,
        options: *mut MQPMO,
        (buffer, length): (PMQVOID, MQLONG),
    ) -> Outcome {
        self.with_session(connection, |session| {
            let length = length_of(buffer, length, BAD_BUFFER)?;
            // SAFETY: the caller gives an MQMD, an MQPMO and a buffer of that length.
            unsafe {
                let data = slice(buffer.cast::<u8>(), length);
                update(descriptor, |descriptor| {
                    update(options, |options| session.put(handle, object, descriptor, options, data))
                })
            }
        })
    }
}

impl Mqi for SandboxMqi {
    unsafe fn MQCONN(
        &self,
        name: &MQCHAR48,
        connection: &mut MQHCONN,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        let mut options = libmqm_default::MQCNO_DEFAULT;
        // SAFETY: the default options lead nowhere.
        unsafe { self.MQCONNX(name, &mut options, connection, code, reason) }
    }

    unsafe fn MQCONNX(
        &self,
        name: &MQCHAR48,
        options: &mut MQCNO,
        connection: &mut MQHCONN,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        *connection = mqi::MQHC_UNUSABLE_HCONN;
        // SAFETY: the caller gives a valid MQCNO.
        let targets = unsafe { read_targets(names::text(name), options) };
        let connected = targets.and_then(|(targets, options)| self.connect_to_any(&targets, options));
        (*code, *reason) = completion(connected.map(|(handle, id, warning)| {
            *connection = handle;
            if options.Version >= mqi::MQCNO_VERSION_5 {
                options.ConnectionId = id;
            }
            warning
        }));
    }

    unsafe fn MQDISC(&self, connection: &mut MQHCONN, code: &mut MQLONG, reason: &mut MQLONG) {
        (*code, *reason) = completion(self.disconnect(connection));
    }

    unsafe fn MQCMIT(&self, connection: MQHCONN, code: &mut MQLONG, reason: &mut MQLONG) {
        (*code, *reason) =
            completion(self.with_session(connection, |session| session.bare_call(kind::COMMIT)));
    }

    unsafe fn MQBACK(&self, connection: MQHCONN, code: &mut MQLONG, reason: &mut MQLONG) {
        (*code, *reason) =
            completion(self.with_session(connection, |session| session.bare_call(kind::BACK_OUT)));
    }

    unsafe fn MQOPEN(
        &self,
        connection: MQHCONN,
        object: &mut MQOD,
        options: MQLONG,
        handle: &mut MQHOBJ,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        *handle = mqi::MQHO_UNUSABLE_HOBJ;
        (*code, *reason) = completion(self.with_session(connection, |session| {
            // SAFETY: the caller gives an MQOD.
            unsafe { update_described(object, |object| session.open(object, options, handle)) }
        }));
    }

    unsafe fn MQSUB(
        &self,
        connection: MQHCONN,
        request: &mut MQSD,
        queue: Option<&mut MQHOBJ>,
        subscription: &mut MQHOBJ,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        *subscription = mqi::MQHO_UNUSABLE_HOBJ;
        let mut none = mqi::MQHO_NONE;
        let queue = queue.unwrap_or(&mut none);
        (*code, *reason) = completion(self.with_session(connection, |session| {
            // SAFETY: the caller gives an MQSD.
            unsafe { update_described(request, |request| session.subscribe(request, queue, subscription)) }
        }));
    }

    unsafe fn MQCLOSE(
        &self,
        connection: MQHCONN,
        handle: &mut MQHOBJ,
        options: MQLONG,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        (*code, *reason) =
            completion(self.with_session(connection, |session| session.close(handle, options)));
    }

    unsafe fn MQGET(
        &self,
        connection: MQHCONN,
        handle: MQHOBJ,
        descriptor: PMQVOID,
        options: &mut MQGMO,
        buffer_length: MQLONG,
        buffer: PMQVOID,
        data_length: &mut MQLONG,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        (*code, *reason) = completion(self.with_session(connection, |session| {
            let room = length_of(buffer, buffer_length, BAD_BUFFER)?;
            let receive = |length: usize, data: &[u8]| {
                *data_length = length as MQLONG;
                // SAFETY: `get` returns no more than the room that the caller says the buffer has.
                unsafe { fill(buffer.cast(), data) };
            };
            // SAFETY: the caller gives an MQMD and an MQGMO.
            unsafe {
                update(descriptor.cast(), |descriptor| {
                    update(options, |options| session.get(handle, descriptor, options, room, receive))
                })
            }
        }));
    }

    unsafe fn MQPUT(
        &self,
        connection: MQHCONN,
        handle: MQHOBJ,
        descriptor: PMQVOID,
        options: &mut MQPMO,
        length: MQLONG,
        buffer: PMQVOID,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        // SAFETY: the arguments are the caller's own.
        let outcome =
            unsafe { self.put(connection, (handle, None), descriptor.cast(), options, (buffer, length)) };
        (*code, *reason) = completion(outcome);
    }

    unsafe fn MQPUT1(
        &self,
        connection: MQHCONN,
        object: &mut MQOD,
        descriptor: PMQVOID,
        options: &mut MQPMO,
        length: MQLONG,
        buffer: PMQVOID,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        // SAFETY: the caller gives an MQOD, and the rest as for MQPUT.
        (*code, *reason) = completion(unsafe {
            update_described(object, |object| {
                let destination = (mqi::MQHO_UNUSABLE_HOBJ, Some(object));
                self.put(connection, destination, descriptor.cast(), options, (buffer, length))
            })
        });
    }

    unsafe fn MQINQ(
        &self,
        connection: MQHCONN,
        handle: MQHOBJ,
        selector_count: MQLONG,
        selectors: PMQLONG,
        integer_count: MQLONG,
        integers: PMQLONG,
        character_count: MQLONG,
        characters: PMQCHAR,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        (*code, *reason) = completion(self.with_session(connection, |session| {
            require(selector_count <= MOST_SELECTORS, mqi::MQRC_SELECTOR_LIMIT_EXCEEDED)?;
            let bad_selectors = (mqi::MQRC_SELECTOR_COUNT_ERROR, mqi::MQRC_SELECTOR_ERROR);
            let bad_integers = (mqi::MQRC_INT_ATTR_COUNT_ERROR, mqi::MQRC_INT_ATTRS_ARRAY_ERROR);
            let bad_characters = (mqi::MQRC_CHAR_ATTR_LENGTH_ERROR, mqi::MQRC_CHAR_ATTRS_ERROR);
            let selector_count = length_of(selectors, selector_count, bad_selectors)?;
            let integer_room = length_of(integers, integer_count, bad_integers)?;
            let character_room = length_of(characters, character_count, bad_characters)?;
            // SAFETY: the caller's arrays are as long as it says, and `inquire` returns no more.
            unsafe {
                let selectors = slice(selectors, selector_count).to_vec();
                session.inquire(handle, &selectors, (integer_room, character_room), |found, text| {
                    fill(integers, found);
                    fill(characters.cast(), text);
                })
            }
        }));
    }

    unsafe fn MQSTAT(
        &self,
        connection: MQHCONN,
        status_type: MQLONG,
        status: &mut MQSTS,
        code: &mut MQLONG,
        reason: &mut MQLONG,
    ) {
        (*code, *reason) = completion(self.with_session(connection, |session| {
            // SAFETY: the caller gives an MQSTS.
            unsafe { update(status, |status| session.status(status_type, status)) }
        }));
    }

    not_supported! {
        MQBEGIN(MQHCONN, Option<&mut MQBO>);
        MQBUFMH(MQHCONN, MQHMSG, &MQBMHO, PMQVOID, MQLONG, PMQVOID, &mut MQLONG);
        MQCB(MQHCONN, MQLONG, Option<&MQCBD>, MQHOBJ, PMQVOID, Option<&MQGMO>);
        MQCRTMH(MQHCONN, &MQCMHO, &mut MQHMSG);
        MQCTL(MQHCONN, MQLONG, &MQCTLO);
        MQDLTMH(MQHCONN, &mut MQHMSG, &MQDMHO);
        MQDLTMP(MQHCONN, MQHMSG, &MQDMPO, &MQCHARV);
        MQINQMP(MQHCONN, MQHMSG, &mut MQIMPO, &MQCHARV, &mut MQPD, &mut MQLONG, MQLONG, PMQVOID, &mut MQLONG);
        MQMHBUF(MQHCONN, MQHMSG, &MQMHBO, &MQCHARV, PMQVOID, MQLONG, PMQVOID, &mut MQLONG);
        MQSET(MQHCONN, MQHOBJ, MQLONG, PMQLONG, MQLONG, PMQLONG, MQLONG, PMQCHAR);
        MQSETMP(MQHCONN, MQHMSG, &MQSMPO, &MQCHARV, &mut MQPD, MQLONG, MQLONG, PMQVOID);
        MQSUBRQ(MQHCONN, MQHOBJ, MQLONG, Option<&mut MQSRO>);
        MQXCNVC(MQHCONN, MQLONG, MQLONG, MQLONG, PMQCHAR, MQLONG, MQLONG, PMQCHAR, &mut MQLONG);
    }
}
