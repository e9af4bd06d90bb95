//! `SimpleHeaderConverter`.

use super::Class;

pub(super) const CLASS: Class = Class {
    name: "org.apache.kafka.connect.storage.SimpleHeaderConverter",
    keys: &[],
    is_for_headers_only: true,
    build: super::string::CLASS.build,
};
