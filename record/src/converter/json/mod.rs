//! `JsonConverter`.

use super::Class;

pub(super) const CLASS: Class = Class {
    name: "org.apache.kafka.connect.json.JsonConverter",
    keys: &[],
    is_for_headers_only: false,
    build: super::string::CLASS.build,
};
