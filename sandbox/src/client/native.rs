//! The caller's memory. A structure is only as long as its version says, so it is copied into a
//! whole one to be used, and no more than that length is ever read or written.

use std::ffi::c_void;
use std::ptr;

use libmqm_default as default;
use libmqm_sys::{self as mqi, MQCD, MQCNO, MQCSP, MQGMO, MQMD, MQOD, MQPMO, MQSD, MQSTS};

use super::table;
use super::target::Target;
use crate::wire::Credentials;
use crate::{Outcome, Reason, names, require};

/// MQ's limits on the user id and the password in an MQCSP.
const LONGEST_USER: usize = 1024;
const LONGEST_PASSWORD: usize = 256;

/// A structure of the MQI.
///
/// # Safety
/// Any bytes must make a valid value, as they do for integers, arrays of them, and raw pointers.
pub unsafe trait Versioned: Copy {
    const DEFAULT: Self;
    /// What the first four bytes must be, if anything.
    const EYE_CATCHER: Option<&[u8; 4]>;
    const VERSION_OFFSET: usize;
    /// The length of each version, from 1. Where later fields are of no use, an earlier length stands in.
    const LENGTHS: &[usize];
    const INVALID: Reason;
}

macro_rules! versioned {
    ($structure:ident, $default:ident, $eye_catcher:expr, $invalid:ident, [$($length:ident),+]) => {
        // SAFETY: the MQI's structures hold only integers, arrays of them, and raw pointers.
        unsafe impl Versioned for $structure {
            const DEFAULT: Self = default::$default;
            const EYE_CATCHER: Option<&[u8; 4]> = $eye_catcher;
            const VERSION_OFFSET: usize = std::mem::offset_of!($structure, Version);
            const LENGTHS: &[usize] = &[$(mqi::$length),+];
            const INVALID: Reason = mqi::$invalid;
        }
        const _: () = { $(assert!(mqi::$length <= size_of::<$structure>());)+ };
    };
}

versioned!(MQMD, MQMD_DEFAULT, Some(b"MD  "), MQRC_MD_ERROR, [MQMD_LENGTH_1, MQMD_LENGTH_2]);
versioned!(MQSD, MQSD_DEFAULT, Some(b"SD  "), MQRC_SD_ERROR, [MQSD_LENGTH_1]);
versioned!(MQSTS, MQSTS_DEFAULT, Some(b"STAT"), MQRC_STS_ERROR, [MQSTS_LENGTH_1, MQSTS_LENGTH_2]);
versioned! { MQOD, MQOD_DEFAULT, Some(b"OD  "), MQRC_OD_ERROR,
    [MQOD_LENGTH_1, MQOD_LENGTH_2, MQOD_LENGTH_3, MQOD_LENGTH_4]
}
versioned! { MQPMO, MQPMO_DEFAULT, Some(b"PMO "), MQRC_PMO_ERROR,
    [MQPMO_LENGTH_1, MQPMO_LENGTH_2, MQPMO_LENGTH_3]
}
versioned! { MQGMO, MQGMO_DEFAULT, Some(b"GMO "), MQRC_GMO_ERROR,
    [MQGMO_LENGTH_1, MQGMO_LENGTH_2, MQGMO_LENGTH_3, MQGMO_LENGTH_4]
}
versioned! { MQCSP, MQCSP_DEFAULT, Some(b"CSP "), MQRC_CSP_ERROR,
    [MQCSP_LENGTH_1, MQCSP_LENGTH_1, MQCSP_LENGTH_1]
}
versioned! { MQCNO, MQCNO_DEFAULT, Some(b"CNO "), MQRC_CNO_ERROR,
    [MQCNO_LENGTH_1, MQCNO_LENGTH_2, MQCNO_LENGTH_3, MQCNO_LENGTH_4, MQCNO_LENGTH_5, MQCNO_LENGTH_6,
     MQCNO_LENGTH_7, MQCNO_LENGTH_7]
}
versioned! { MQCD, MQCD_CLIENT_CONN_DEFAULT, None, MQRC_CD_ERROR,
    [MQCD_LENGTH_1, MQCD_LENGTH_2, MQCD_LENGTH_3, MQCD_LENGTH_4, MQCD_LENGTH_5, MQCD_LENGTH_6, MQCD_LENGTH_7,
     MQCD_LENGTH_7, MQCD_LENGTH_7, MQCD_LENGTH_7, MQCD_LENGTH_7, MQCD_LENGTH_7, MQCD_LENGTH_7]
}

/// A whole copy of the caller's structure, and how many of its bytes came from the caller.
///
/// # Safety
/// `source` is null, or readable for as many bytes as its version implies.
pub unsafe fn read<S: Versioned>(source: *const S) -> Result<(S, usize), Reason> {
    require(!source.is_null(), S::INVALID)?;
    // SAFETY: every version holds these two fields.
    let (start, version) = unsafe {
        (source.cast::<[u8; 4]>().read(), source.byte_add(S::VERSION_OFFSET).cast::<u32>().read_unaligned())
    };
    require(S::EYE_CATCHER.is_none_or(|expected| *expected == start), S::INVALID)?;
    let length = *S::LENGTHS.get(version.wrapping_sub(1) as usize).ok_or(S::INVALID)?;
    let mut whole = S::DEFAULT;
    // SAFETY: the source has `length` bytes, which is no more than an `S`, and any bytes are valid.
    unsafe { ptr::copy_nonoverlapping(source.cast::<u8>(), (&raw mut whole).cast(), length) };
    Ok((whole, length))
}

/// Lets `call` work on a whole copy of the caller's structure, and writes the caller's part back.
///
/// # Safety
/// `structure` is null, or readable and writable for as many bytes as its version implies.
pub unsafe fn update<S: Versioned>(structure: *mut S, call: impl FnOnce(&mut S) -> Outcome) -> Outcome {
    // SAFETY: as this function requires.
    let (mut whole, length) = unsafe { read(structure) }?;
    let outcome = call(&mut whole);
    // SAFETY: these are the bytes that were just read.
    unsafe { ptr::copy_nonoverlapping((&raw const whole).cast::<u8>(), structure.cast(), length) };
    outcome
}

/// The checked length of a buffer. The reasons are for a negative length, and for a missing buffer.
pub fn length_of<T>(buffer: *const T, length: i32, reasons: (Reason, Reason)) -> Result<usize, Reason> {
    let length = usize::try_from(length).map_err(|_| reasons.0)?;
    require(length == 0 || !buffer.is_null(), reasons.1)?;
    Ok(length)
}

/// # Safety
/// Unless `length` is zero, `start` points to that many values, which stay unchanged for `'a`.
pub unsafe fn slice<'a, T>(start: *const T, length: usize) -> &'a [T] {
    // SAFETY: as this function requires.
    if length == 0 { &[] } else { unsafe { std::slice::from_raw_parts(start, length) } }
}

/// # Safety
/// Unless `values` is empty, `buffer` has room for them. It need not be initialised.
pub unsafe fn fill<T: Copy>(buffer: *mut T, values: &[T]) {
    if !values.is_empty() {
        // SAFETY: as this function requires, and the values are in memory of our own.
        unsafe { ptr::copy_nonoverlapping(values.as_ptr(), buffer, values.len()) };
    }
}

/// Where a structure's pointer or offset leads. The MQI takes either, but not both.
fn locate<S: Versioned>(
    base: *const S,
    pointer: *const c_void,
    offset: i32,
) -> Result<*const c_void, Reason> {
    require(offset == 0 || pointer.is_null(), S::INVALID)?;
    Ok(if offset == 0 { pointer } else { base.wrapping_byte_offset(offset as isize).cast() })
}

/// Each place that an MQCONNX may connect to, and its options.
///
/// # Safety
/// `address` and all that it leads to are valid, as MQCONNX requires.
pub unsafe fn read_targets(
    queue_manager: String,
    address: *const MQCNO,
) -> Result<(Vec<Target>, i32), Reason> {
    // SAFETY: as this function requires.
    let (options, _) = unsafe { read(address) }?;
    let definition = locate(address, options.ClientConnPtr, options.ClientConnOffset)?;
    if options.Options & (mqi::MQCNO_LOCAL_BINDING | mqi::MQCNO_CLIENT_BINDING) == mqi::MQCNO_LOCAL_BINDING {
        tracing::warn!(
            "Bindings mode was asked for, but the sandbox is reached only as a client. Not connecting"
        );
        return Err(mqi::MQRC_FUNCTION_NOT_SUPPORTED);
    }
    let mut targets = if !definition.is_null() {
        // SAFETY: the MQCNO leads to an MQCD there.
        vec![Target::from_definition(queue_manager, &unsafe { read(definition.cast::<MQCD>()) }?.0)?]
    } else if options.CCDTUrlLength != 0 {
        let url = locate(address, options.CCDTUrlPtr.cast(), options.CCDTUrlOffset)?.cast::<u8>();
        let length =
            length_of(url, options.CCDTUrlLength, (mqi::MQRC_CCDT_URL_ERROR, mqi::MQRC_CCDT_URL_ERROR))?;
        // SAFETY: the MQCNO says that a string of this length is there.
        let channels = table::channels(&names::unpadded(unsafe { slice(url, length) }), &queue_manager)?;
        channels
            .iter()
            .map(|channel| Target::from_definition(queue_manager.clone(), channel))
            .collect::<Result<_, _>>()?
    } else {
        vec![Target::from_environment(queue_manager)?]
    };
    let security = locate(address, options.SecurityParmsPtr.cast(), options.SecurityParmsOffset)?;
    // SAFETY: the MQCNO leads to an MQCSP there.
    let credentials = if security.is_null() { None } else { unsafe { read_credentials(security.cast()) }? };
    for target in &mut targets {
        target.application = Some(names::text(&options.ApplName)).filter(|name| !name.is_empty());
        target.credentials = credentials.clone();
    }
    Ok((targets, options.Options))
}

/// # Safety
/// `address` is a valid MQCSP, whose strings are as long as it says.
unsafe fn read_credentials(address: *const MQCSP) -> Result<Option<Credentials>, Reason> {
    // SAFETY: as this function requires.
    let (security, _) = unsafe { read(address) }?;
    match security.AuthenticationType {
        mqi::MQCSP_AUTH_NONE => return Ok(None),
        mqi::MQCSP_AUTH_USER_ID_AND_PWD => {}
        _ => return Err(mqi::MQRC_CSP_ERROR),
    }
    let string = |pointer, offset, length, longest| {
        let start = locate(address, pointer, offset)?.cast::<u8>();
        let length = length_of(start, length, (mqi::MQRC_CSP_ERROR, mqi::MQRC_CSP_ERROR))?;
        require(length <= longest, mqi::MQRC_CSP_ERROR)?;
        // SAFETY: the MQCSP says that a string of this length is there.
        Ok::<_, Reason>(unsafe { slice(start, length) }.to_vec())
    };
    let MQCSP { CSPUserIdPtr, CSPUserIdOffset, CSPUserIdLength, .. } = security;
    let MQCSP { CSPPasswordPtr, CSPPasswordOffset, CSPPasswordLength, .. } = security;
    Ok(Some(Credentials {
        user: string(CSPUserIdPtr, CSPUserIdOffset, CSPUserIdLength, LONGEST_USER)?,
        password: string(CSPPasswordPtr, CSPPasswordOffset, CSPPasswordLength, LONGEST_PASSWORD)?,
    }))
}
