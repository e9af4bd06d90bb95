//! `DropHeaders` and `InsertHeader`.

use std::sync::Arc;

use mqferry_config::Key;

use super::shared::{ByName, settings};
use super::{Class, Transform};
use crate::{DataError, Header, Record, java};

const HEADERS: Key = Key::list("headers").required().doc("The names of the headers to remove.");

pub const DROP: Class<dyn Transform> = Class {
    name: "org.apache.kafka.connect.transforms.DropHeaders",
    keys: &[HEADERS],
    build: |options| Some(Arc::new(DropHeaders(ByName::set(&settings::distinct_names(options, &HEADERS)?)))),
};

#[derive(Debug)]
struct DropHeaders(ByName<()>);

impl Transform for DropHeaders {
    fn apply(&self, mut record: Record) -> Result<Option<Record>, DataError> {
        record.headers.retain(|header| !self.0.has(&header.name));
        Ok(Some(record))
    }
}

const HEADER: Key =
    Key::text("header").required().doc("The name of the header to add. Others of that name stay.");
const LITERAL: Key = Key::text("value.literal")
    .required()
    .doc("The header's value. Its type is inferred from the text, so `007` becomes the number 7.");

pub const INSERT: Class<dyn Transform> = Class {
    name: "org.apache.kafka.connect.transforms.InsertHeader",
    keys: &[HEADER, LITERAL],
    build: |options| {
        let datum =
            options.parse(&LITERAL, |text| java::text::infer(text.into()).map_err(|why| why.to_string()))?;
        Some(Arc::new(InsertHeader(Header { name: options.text(&HEADER)?.into(), datum })))
    },
};

#[derive(Debug)]
struct InsertHeader(Header);

impl Transform for InsertHeader {
    fn apply(&self, mut record: Record) -> Result<Option<Record>, DataError> {
        record.headers.push(self.0.clone());
        Ok(Some(record))
    }
}
