//! `JsonConverter` against Connect.
