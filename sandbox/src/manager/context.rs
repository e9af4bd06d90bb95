//! The MQMD fields that say who put a message, from where, and when.

use libmqm_sys::{self as mqi, MQCHAR, MQMD, MQPMO};

use super::Connection;
use super::open::PUT_CONTEXT;
use crate::{Reason, names, require};

pub const OPTIONS: i32 = mqi::MQPMO_DEFAULT_CONTEXT
    | mqi::MQPMO_NO_CONTEXT
    | mqi::MQPMO_PASS_IDENTITY_CONTEXT
    | mqi::MQPMO_PASS_ALL_CONTEXT
    | mqi::MQPMO_SET_IDENTITY_CONTEXT
    | mqi::MQPMO_SET_ALL_CONTEXT;

const BLANK: MQMD = MQMD {
    UserIdentifier: [b' ' as MQCHAR; 12],
    ApplIdentityData: [b' ' as MQCHAR; 32],
    PutApplName: [b' ' as MQCHAR; 28],
    PutDate: [b' ' as MQCHAR; 8],
    PutTime: [b' ' as MQCHAR; 8],
    ApplOriginData: [b' ' as MQCHAR; 4],
    ..libmqm_default::MQMD_DEFAULT
};

/// Sets the context as `options` ask, if the queue was opened with the right to.
pub fn apply(
    connection: &Connection,
    open_options: i32,
    options: &MQPMO,
    descriptor: &mut MQMD,
) -> Result<(), Reason> {
    let opened_with = |rights: i32, otherwise| require(open_options & rights != 0, otherwise);
    let default = generated(connection.user, connection.application, connection.application_type);
    let given = *descriptor;
    let (identity, origin) = match options.Options & OPTIONS {
        mqi::MQPMO_NO_CONTEXT => (&BLANK, &BLANK),
        mqi::MQPMO_SET_ALL_CONTEXT => {
            opened_with(mqi::MQOO_SET_ALL_CONTEXT, mqi::MQRC_NOT_OPEN_FOR_SET_ALL)?;
            (&given, &given)
        }
        mqi::MQPMO_SET_IDENTITY_CONTEXT => {
            let rights = mqi::MQOO_SET_IDENTITY_CONTEXT | mqi::MQOO_SET_ALL_CONTEXT;
            opened_with(rights, mqi::MQRC_NOT_OPEN_FOR_SET_IDENT)?;
            (&given, &default)
        }
        mqi::MQPMO_PASS_ALL_CONTEXT => {
            let rights = mqi::MQOO_PASS_ALL_CONTEXT | mqi::MQOO_SET_ALL_CONTEXT;
            opened_with(rights, mqi::MQRC_NOT_OPEN_FOR_PASS_ALL)?;
            let saved = saved(connection, options)?;
            (saved, saved)
        }
        mqi::MQPMO_PASS_IDENTITY_CONTEXT => {
            opened_with(PUT_CONTEXT, mqi::MQRC_NOT_OPEN_FOR_PASS_IDENT)?;
            (saved(connection, options)?, &default)
        }
        _ => (&default, &default),
    };
    copy(identity, origin, descriptor);
    Ok(())
}

/// Gives a message that no connection put whatever context it lacks.
pub fn apply_own(descriptor: &mut MQMD) {
    if descriptor.PutApplType == mqi::MQAT_NO_CONTEXT {
        return;
    }
    let own = generated(names::field("mqm"), names::field("mqferry sandbox"), mqi::MQAT_UNIX);
    for (field, default) in [
        (&mut descriptor.UserIdentifier[..], &own.UserIdentifier[..]),
        (&mut descriptor.PutApplName, &own.PutApplName),
        (&mut descriptor.PutDate, &own.PutDate),
        (&mut descriptor.PutTime, &own.PutTime),
    ] {
        if names::is_blank(field) {
            field.copy_from_slice(default);
        }
    }
}

/// Marks a message as one that the queue manager has just put.
pub fn set_origin(descriptor: &mut MQMD, queue_manager: &str, application_type: i32) {
    let origin = generated(descriptor.UserIdentifier, names::field(queue_manager), application_type);
    copy(&{ *descriptor }, &origin, descriptor);
}

fn saved<'a>(connection: &'a Connection, options: &MQPMO) -> Result<&'a MQMD, Reason> {
    let handle = connection.handles.get(&options.Context);
    let handle = handle.filter(|handle| handle.options & mqi::MQOO_SAVE_ALL_CONTEXT != 0);
    let handle = handle.ok_or(mqi::MQRC_CONTEXT_HANDLE_ERROR)?;
    handle.saved_context.as_deref().ok_or(mqi::MQRC_CONTEXT_NOT_AVAILABLE)
}

fn generated(user: [MQCHAR; 12], application: [MQCHAR; 28], application_type: i32) -> MQMD {
    let now = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now());
    let date = [now.year() / 100, now.year() % 100, now.month().into(), now.day().into()];
    let time = [now.hour().into(), now.minute().into(), now.second().into(), now.millisecond() / 10];
    MQMD {
        UserIdentifier: user,
        PutApplType: application_type,
        PutApplName: application,
        PutDate: two_digits_each(date),
        PutTime: two_digits_each(time),
        ..BLANK
    }
}

fn two_digits_each(numbers: [i16; 4]) -> [MQCHAR; 8] {
    std::array::from_fn(|index| {
        let number = numbers[index / 2];
        let digit = if index % 2 == 0 { number / 10 } else { number % 10 };
        (i16::from(b'0') + digit) as MQCHAR
    })
}

fn copy(identity: &MQMD, origin: &MQMD, to: &mut MQMD) {
    to.UserIdentifier = identity.UserIdentifier;
    to.AccountingToken = identity.AccountingToken;
    to.ApplIdentityData = identity.ApplIdentityData;
    to.PutApplType = origin.PutApplType;
    to.PutApplName = origin.PutApplName;
    to.PutDate = origin.PutDate;
    to.PutTime = origin.PutTime;
    to.ApplOriginData = origin.ApplOriginData;
}
