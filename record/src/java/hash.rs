//! `hashCode` and `equals`.
