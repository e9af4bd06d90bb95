//! The key and value structs of Confluent's source.

use mqferry_mq::Message;
use mqferry_mq::jms::{Body, Kind, Property, Received, Style};
use mqferry_record::converter::decode_utf8;
use mqferry_record::{
    DataError, Datum, Definition, Field, Map, Record, Schema, Shape, Struct, TableSize, Value,
};

use super::{Watcher, properties, refusal};

/// The optional fields of a `PropertyValue`. Each name is also a `propertyType`.
const PROPERTY_TYPES: [(&str, Shape); 9] = [
    ("boolean", Shape::Boolean),
    ("byte", Shape::Int8),
    ("short", Shape::Int16),
    ("integer", Shape::Int32),
    ("long", Shape::Int64),
    ("float", Shape::Float32),
    ("double", Shape::Float64),
    ("string", Shape::String),
    ("bytes", Shape::Bytes),
];

#[derive(Clone, Debug)]
pub(crate) struct ConfluentRecordBuilder {
    key: Schema,
    value: Schema,
    destination: Schema,
    property: Schema,
    reads_mqmd: bool,
}

fn structure<'a>(name: &str, optional: bool, fields: impl IntoIterator<Item = (&'a str, Schema)>) -> Schema {
    let fields = fields.into_iter().map(|(name, schema)| Field { name: name.into(), schema }).collect();
    let name = Some(format!("io.confluent.connect.jms.{name}").into());
    Definition { name, optional, ..Definition::of(Shape::Struct(fields)) }.into()
}

fn filled(schema: &Schema, values: impl IntoIterator<Item = Value>) -> Value {
    Struct { schema: schema.clone(), values: values.into_iter().collect() }.into()
}

fn or_null(value: Option<impl Into<Value>>) -> Value {
    value.map_or(Value::Null, Into::into)
}

impl ConfluentRecordBuilder {
    pub const CLASS: &str = "io.confluent.connect.ibm.mq.IbmMQSourceTask";

    pub fn new(is_id_optional: bool, reads_mqmd: bool) -> Self {
        let (required, optional) = (Schema::required, Schema::optional);
        let id =
            ("messageID", if is_id_optional { optional(Shape::String) } else { required(Shape::String) });
        let destination = structure(
            "Destination",
            true,
            ["destinationType", "name"].map(|name| (name, required(Shape::String))),
        );
        let types = PROPERTY_TYPES.map(|(name, shape)| (name, optional(shape)));
        let property = structure(
            "PropertyValue",
            false,
            [("propertyType", required(Shape::String))].into_iter().chain(types),
        );
        let map = || Shape::Map(Some(required(Shape::String)), Some(property.clone()));
        let fields = [
            id.clone(),
            ("messageType", required(Shape::String)),
            ("timestamp", required(Shape::Int64)),
            ("deliveryMode", required(Shape::Int32)),
            ("correlationID", optional(Shape::String)),
            ("replyTo", destination.clone()),
            ("destination", destination.clone()),
            ("redelivered", required(Shape::Boolean)),
            ("type", optional(Shape::String)),
            ("expiration", required(Shape::Int64)),
            ("priority", required(Shape::Int32)),
            ("properties", required(map())),
            ("bytes", optional(Shape::Bytes)),
            ("map", optional(map())),
            ("text", optional(Shape::String)),
        ];
        Self {
            key: structure("Key", false, [id]),
            value: structure("Value", false, fields),
            destination,
            property,
            reads_mqmd,
        }
    }

    pub(super) fn build(&self, message: &Message, watcher: &mut impl Watcher) -> Result<Record, DataError> {
        let received = Received::of(message, Style::Jms).map_err(refusal)?;
        properties::notice_unread(&received, watcher);
        let (mut bytes, mut map, mut text) = (None, None, None);
        match received.body().map_err(refusal)? {
            Body::None => {}
            Body::Bytes(data) | Body::Object(data) => bytes = Some(data),
            Body::Text(data) => text = Some(data.into_bytes()),
            Body::Stream(items) => text = Some(properties::stream_as_json(items)?),
            Body::Map(entries) => map = Some(self.map(entries)),
        }
        let kind = match received.kind() {
            Kind::None => "message",
            Kind::Text => "text",
            Kind::Bytes => "bytes",
            Kind::Map => "map",
            Kind::Stream => "stream",
            Kind::Object => "object",
        };
        let values = [
            received.message_id().into(),
            kind.into(),
            received.timestamp().unwrap_or_default().into(),
            received.delivery_mode().into(),
            or_null(received.correlation_id()),
            self.destination(received.reply_to()),
            self.destination(received.destination()),
            received.redelivered().into(),
            or_null(received.jms_type()),
            received.expiration().into(),
            received.priority().into(),
            self.map(received.properties(self.reads_mqmd).map_err(refusal)?),
            or_null(bytes),
            or_null(map),
            or_null(text.map(decode_utf8)),
        ];
        Ok(Record {
            key: self.key(message),
            value: Datum::typed(self.value.clone(), filled(&self.value, values)),
            timestamp: received.timestamp(),
            ..Record::default()
        })
    }

    pub(super) fn key(&self, message: &Message) -> Datum {
        Datum::typed(self.key.clone(), filled(&self.key, [message.descriptor.message_id().into()]))
    }

    fn destination(&self, uri: Option<String>) -> Value {
        or_null(uri.map(|uri| {
            let kind = if uri.starts_with("topic://") { "topic" } else { "queue" };
            filled(&self.destination, [kind.into(), uri.into()])
        }))
    }

    fn map(&self, entries: Vec<(String, Property)>) -> Value {
        let entries = entries.into_iter().map(|(name, property)| (name.into(), self.property(property)));
        Map::hashed(TableSize::Default, entries.collect()).into()
    }

    fn property(&self, property: Property) -> Value {
        let Datum { schema, value } = properties::datum(property);
        let shape = schema.as_ref().filter(|_| !value.is_null()).map(|schema| &schema.shape);
        let found = PROPERTY_TYPES.iter().position(|(_, known)| Some(known) == shape);
        let mut values = vec![Value::Null; 1 + PROPERTY_TYPES.len()];
        values[0] = found.map_or("null-value", |index| PROPERTY_TYPES[index].0).into();
        if let Some(index) = found {
            values[1 + index] = value;
        }
        filled(&self.property, values)
    }
}
