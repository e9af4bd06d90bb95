//! The few forms in which a date is printed or recognized when no format is configured.

use std::sync::LazyLock;

use crate::java::date_format::DateFormat;
use crate::{DataError, Logical};

pub(super) const DAY: i64 = 86_400_000;

type Form = LazyLock<Result<DateFormat, String>>;

static JAVA: Form = Form::new(|| DateFormat::new("EEE MMM dd HH:mm:ss 'UTC' y"));
static DATE: Form = Form::new(|| DateFormat::new("yyyy-MM-dd"));
static TIME: Form = Form::new(|| DateFormat::new("HH:mm:ss.SSS'Z'"));
static TIMESTAMP: Form = Form::new(|| DateFormat::new("yyyy-MM-dd'T'HH:mm:ss.SSS'Z'"));

fn format(form: &Form, millis: i64) -> Result<String, DataError> {
    form.as_ref().map(|form| form.format(millis)).map_err(DataError::new)
}

/// `Date.toString`.
pub(super) fn java_text(millis: i64) -> Result<String, DataError> {
    format(&JAVA, millis)
}

/// Connect goes by the value and not by its schema, so it prints only the time of anything before 1970.
pub(super) fn connect_text(millis: i64) -> Result<String, DataError> {
    match millis {
        ..DAY => format(&TIME, millis),
        _ if millis % DAY == 0 => format(&DATE, millis),
        _ => format(&TIMESTAMP, millis),
    }
}

/// The length alone picks the form, which is then read leniently and need not reach the end.
pub(super) fn recognize(text: &str) -> Option<(Logical, i64)> {
    const LONGEST_IN_BYTES: usize = 24 * 3;
    if !(10..=LONGEST_IN_BYTES).contains(&text.len()) {
        return None;
    }
    let text = text.replace("\\:", ":");
    let (logical, form) = match text.encode_utf16().count() {
        10 => (Logical::Date, &DATE),
        13 => (Logical::Time, &TIME),
        24 => (Logical::Timestamp, &TIMESTAMP),
        _ => return None,
    };
    Some((logical, form.as_ref().ok()?.parse(&text)?))
}
