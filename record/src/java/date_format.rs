//! `SimpleDateFormat`, in UTC and en-US.
