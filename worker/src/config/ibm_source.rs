//! IBM's `MQSourceConnector`.

use std::sync::Arc;

use mqferry_config::{INT_MAX, Key, Reader, keys};
use mqferry_mq::Destination;
use mqferry_record::Converter;
use mqferry_record::converter::json;

use super::{WorkerDefaults, common, errors, exactly_once, ibm, ibm_connection, source_keys, stages};
use crate::flow::{BodyForm, IbmRecordBuilder, KeyField, RecordBuilder, SourceFlow};
use crate::kafka::ProducerSettings;
use crate::spec::{SourceSpec, Spec};
use crate::task::Backoff;

const KEY_NAMES: [&str; 5] =
    ["JMSMessageID", "JMSCorrelationID", "JMSCorrelationIDAsBytes", "JMSDestination", "JMSXGroupID"];
const KEY_FIELDS: [KeyField; 5] = [
    KeyField::MessageId,
    KeyField::CorrelationId,
    KeyField::CorrelationIdBytes,
    KeyField::Destination,
    KeyField::GroupId,
];

const AS_XML_CONVERTERS: &str = "For `XmlMQRecordBuilder`: as [`XmlConverter`'s key](xml.md#keys).";
const XML_KEYS: [Key; 7] = [XML_ROOT, XML_XSD, XML_SCHEMAS, XML_FLAT, XML_DECIMALS, XML_SCALE, XML_GUESS];

keys! {
    TOPIC = Key::text("topic").required().doc("The Kafka topic to write.");
    BUILDER = Key::text("mq.record.builder").required().doc("`DefaultRecordBuilder`, `JsonRecordBuilder` or [`XmlMQRecordBuilder`](xml.md).");
    JSON_SCHEMAS = Key::flag("mq.record.builder.json.schemas.enable", false)
        .doc("For `JsonRecordBuilder`: the body has `schema` and `payload`, unless the next key gives the schema.");
    JSON_SCHEMA = Key::text("mq.record.builder.json.schema.content").doc("A Connect schema, in JSON, for every body.");
    XML_ROOT = Key::text("mq.record.builder.root.element.name").doc(AS_XML_CONVERTERS);
    XML_XSD = Key::text("mq.record.builder.xsd.schema.path").doc(AS_XML_CONVERTERS);
    XML_SCHEMAS = Key::text("mq.record.builder.schemas.enable").doc(AS_XML_CONVERTERS);
    XML_FLAT = Key::text("mq.record.builder.xml.doc.flat.enable").doc(AS_XML_CONVERTERS);
    XML_DECIMALS = Key::text("mq.record.builder.xml.decimal.mode").doc(AS_XML_CONVERTERS);
    XML_SCALE = Key::text("mq.record.builder.xml.decimal.scale").doc(AS_XML_CONVERTERS);
    XML_GUESS = Key::text("mq.record.builder.xml.type.guess.enable").doc(AS_XML_CONVERTERS);
    KEY_FIELD = Key::choice("mq.record.builder.key.header", &KEY_NAMES).without_default().doc("What becomes [the record's key](messages.md#ibms-source).");
    COPY_PROPERTIES = Key::flag("mq.jms.properties.copy.to.kafka.headers", false).doc("Make each property a header.");
    MQMD_READ = Key::flag("mq.message.mqmd.read", false).doc("Count the MQMD's fields as properties, named `JMS_IBM_MQMD_*`.");
    STRIP_RFH2 = Key::flag("mq.message.strip.rfh2", false)
        .doc("With `mq.message.body.jms=false`: the value is the bytes after the RFH2, unconverted.");
    BATCH_SIZE = Key::number("mq.batch.size", "250", 1, INT_MAX).doc(
        "Most messages per MQ commit, and so most duplicates after a crash. \
         A batch also ends at its [size in bytes](performance.md#memory), and at the queue manager's MAXUMSGS.",
    );
    NEXT_WAIT = Key::number("mq.receive.subsequent.timeout.ms", "0", 0, i64::MAX)
        .doc("How long a started batch waits for each further message.");
    TIME_LIMIT = Key::number("mq.receive.max.poll.time.ms", "0", 0, i64::MAX)
        .doc("Longest time to fill a batch. 0 is no limit.");
    DELAY_MIN = Key::number("mq.reconnect.delay.min.ms", "64", 1, i64::MAX)
        .doc("First pause after an outage. Pauses double, and each is cut by up to half at random.");
    DELAY_MAX = Key::number("mq.reconnect.delay.max.ms", "8192", 10, i64::MAX).doc("Longest such pause.");
    _ = Key::number("mq.message.receive.timeout", "2000", 1, i64::MAX)
        .no_effect("A task always waits for the next message.");
    _ = Key::number("mq.max.poll.blocked.time.ms", "2000", 0, INT_MAX)
        .no_effect("A task waits for Kafka for as long as it takes.");
}

pub(super) fn parse(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Spec> {
    let mut builder = builder(reader, defaults);
    let mut endpoint = ibm_connection::endpoint(reader, defaults);
    let destination: Option<Destination> = reader.parse(&ibm::QUEUE, str::parse);
    if let Some(builder) = &mut builder {
        builder.reads_mqmd |= destination.as_ref().is_some_and(Destination::reads_mqmd);
        // MQ itself puts an RFH2 on a publication, which its sender never wrote.
        if builder.body == BodyForm::AllData
            && destination.as_ref().is_some_and(|from| from.topic_string().is_some())
        {
            builder.body = BodyForm::Bytes;
        }
    }
    let input = source_keys::input(reader, destination);
    let topic = reader.parse(&TOPIC, common::topic_name);
    let preserves = reader.flag(&source_keys::PRESERVE);
    let parser = builder.as_ref().and_then(|builder| builder.parser.as_deref());
    let stages = stages::read_after(reader, defaults, preserves, parser);
    let own = errors::Own::Source { input: input.as_ref(), topic: topic.as_deref(), stages: stages.as_ref() };
    let errors = errors::policy(reader, own, false);
    let (shortest, longest) = (reader.millis(&DELAY_MIN), reader.millis(&DELAY_MAX));
    if reader.is_valid(&DELAY_MAX) && longest < shortest {
        reader.reject(&DELAY_MAX, format!("it is below {}", DELAY_MIN.name));
    }
    let producer = ProducerSettings::read(defaults, reader.config, &mut reader.findings);
    let source = exactly_once::Source {
        endpoint: endpoint.as_mut(),
        input: input.as_ref(),
        topic: topic.as_deref(),
        errors: &errors,
        producer: &producer,
    };
    let exactly_once = exactly_once::of_source(reader, defaults, source);
    Some(Spec::Source(SourceSpec {
        endpoint: endpoint?,
        input: input?,
        flow: SourceFlow {
            topic: topic?.into(),
            builder: RecordBuilder::Ibm(builder?),
            preserves,
            stages: stages?,
        },
        receivers: 1,
        errors,
        batch_size: reader.number(&BATCH_SIZE) as usize,
        ahead: source_keys::ahead(reader),
        next_message_wait: reader.millis(&NEXT_WAIT),
        batch_time_limit: Some(reader.millis(&TIME_LIMIT)).filter(|limit| !limit.is_zero()),
        backoff: Backoff::new(shortest, longest),
        producer,
        exactly_once,
    }))
}

fn builder(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<IbmRecordBuilder> {
    let classes = [IbmRecordBuilder::DEFAULT, IbmRecordBuilder::JSON, IbmRecordBuilder::XML];
    let class = ibm::builder(reader, &BUILDER, &classes)?;
    let is_json = class == IbmRecordBuilder::JSON;
    let has_schemas = is_json && reader.flag(&JSON_SCHEMAS);
    if reader.is_set(&JSON_SCHEMA) && !has_schemas {
        let (key, needed) = (JSON_SCHEMA.name, JSON_SCHEMAS.name);
        reader
            .findings
            .warnings
            .push(format!("{key} has no effect without JsonRecordBuilder and {needed}=true."));
    }
    for key in &XML_KEYS {
        if class != IbmRecordBuilder::XML && reader.is_set(key) {
            reader.findings.warnings.push(format!("{} has no effect without XmlMQRecordBuilder.", key.name));
        }
    }
    let parser = match (is_json, has_schemas, reader.is_set(&JSON_SCHEMA)) {
        _ if class == IbmRecordBuilder::XML => Some(xml_parser(reader, defaults)?),
        (false, ..) => None,
        (_, false, _) => Some(json::schemaless()),
        (.., false) => Some(json::enveloped()),
        (.., true) => Some(reader.parse(&JSON_SCHEMA, json::with_schema)?),
    };
    let body = match (reader.flag(&ibm::JMS_BODY), reader.flag(&STRIP_RFH2)) {
        (true, _) => BodyForm::Jms,
        (_, true) => BodyForm::Bytes,
        _ => BodyForm::AllData,
    };
    let (copies_properties, reads_mqmd) = (reader.flag(&COPY_PROPERTIES), reader.flag(&MQMD_READ));
    if reads_mqmd && !copies_properties {
        reader
            .findings
            .warnings
            .push(format!("{} has no effect without {}=true.", MQMD_READ.name, COPY_PROPERTIES.name));
    }
    let key = KEY_NAMES
        .iter()
        .zip(KEY_FIELDS)
        .find_map(|(name, field)| reader.is(&KEY_FIELD, name).then_some(field));
    Some(IbmRecordBuilder {
        class,
        parser,
        body,
        key,
        copies_properties,
        reads_mqmd,
        schemas: Default::default(),
    })
}

/// The builder is a converter, whose options share their prefix with other keys of the connector.
#[cfg(feature = "xml")]
fn xml_parser(reader: &mut Reader, defaults: &WorkerDefaults) -> Option<Arc<dyn Converter>> {
    use mqferry_record::{Role, converter};

    let mut config = reader.config.clone();
    config.retain(|name, _| {
        XML_KEYS.iter().chain([&BUILDER]).any(|key| key.name == name && reader.is_set(key))
    });
    let (classes, findings) = ([&mqferry_xml::RECORD_BUILDER], &mut reader.findings);
    let built = converter::configure_among(&classes, defaults, &config, BUILDER.name, Role::Value, findings);
    built.map(|(_, parser)| parser)
}

#[cfg(not(feature = "xml"))]
fn xml_parser(reader: &mut Reader, _: &WorkerDefaults) -> Option<Arc<dyn Converter>> {
    reader.reject(&BUILDER, "this mqferry was built without its xml feature");
    None
}
