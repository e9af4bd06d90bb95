//! Passes payloads to and from librdkafka without the copies that the `rdkafka` crate makes.
#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_void};
use std::ptr::{null, null_mut};
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use rdkafka::Message;
use rdkafka::bindings::{self as sys, rd_kafka_vtype_t as Argument};
use rdkafka::consumer::BaseConsumer;
use rdkafka::error::{KafkaResult, RDKafkaErrorCode as Code};
use rdkafka::message::BorrowedMessage;
use rdkafka::producer::{BaseProducer, Producer, ProducerContext};

use super::client::Native;
use super::health::Health;
use super::{Headers, Record};

/// Comes back with the delivery report. Until then it keeps the value alive.
pub(super) struct Loan {
    pub ticket: usize,
    value: Option<Bytes>,
}

pub(super) fn produce<C: ProducerContext<DeliveryOpaque = Box<Loan>>>(
    producer: &BaseProducer<C>,
    record: &Record,
    ticket: usize,
) -> Result<(), Code> {
    fn parts(bytes: &Option<Bytes>) -> (*mut c_void, usize) {
        bytes.as_ref().map_or((null_mut(), 0), |bytes| (bytes.as_ptr().cast_mut().cast(), bytes.len()))
    }
    let topic = CString::new(record.topic.as_wtf8()).map_err(|_| Code::InvalidTopic)?;
    let loan = Box::new(Loan { ticket, value: record.value.clone() });
    let ((key, key_size), (value, value_size)) = (parts(&record.key), parts(&loan.value));
    let loan = Box::into_raw(loan);
    // SAFETY: each argument has the type that its tag stands for. The topic, key and headers are copied.
    // On success librdkafka owns the headers, and hands the loan to the delivery report; else both are ours.
    unsafe {
        let count = record.headers.len();
        let headers = if count == 0 { null_mut() } else { sys::rd_kafka_headers_new(count) };
        for (name, value) in &record.headers {
            let (name, (value, size)) = (name.to_str(), parts(value));
            sys::rd_kafka_header_add(
                headers,
                name.as_ptr().cast(),
                name.len() as isize,
                value,
                size as isize,
            );
        }
        let code = Code::from(sys::rd_kafka_producev(
            producer.client().native_ptr(),
            Argument::RD_KAFKA_VTYPE_TOPIC,
            topic.as_ptr(),
            Argument::RD_KAFKA_VTYPE_PARTITION,
            record.partition.unwrap_or(-1),
            Argument::RD_KAFKA_VTYPE_KEY,
            key,
            key_size,
            Argument::RD_KAFKA_VTYPE_VALUE,
            value,
            value_size,
            Argument::RD_KAFKA_VTYPE_TIMESTAMP,
            record.timestamp.unwrap_or(0),
            Argument::RD_KAFKA_VTYPE_HEADERS,
            headers,
            Argument::RD_KAFKA_VTYPE_OPAQUE,
            loan,
            Argument::RD_KAFKA_VTYPE_END,
        ));
        if code == Code::NoError {
            return Ok(());
        }
        drop(Box::from_raw(loan));
        if !headers.is_null() {
            sys::rd_kafka_headers_destroy(headers);
        }
        Err(code)
    }
}

/// As the producer will choose, and as Java's would.
pub(super) fn partition_of(key: &[u8], partitions: i32) -> i32 {
    let (pointer, partitions) = (key.as_ptr().cast(), partitions.max(1));
    // SAFETY: this partitioner reads only the key, and ignores the topic and the opaque values.
    unsafe {
        sys::rd_kafka_msg_partitioner_murmur2(null(), pointer, key.len(), partitions, null_mut(), null_mut())
    }
}

/// A consumed message, with the client that must outlive it.
pub(super) struct Consumed {
    message: BorrowedMessage<'static>,
    _client: Arc<Native<BaseConsumer<Health>>>,
}

impl AsRef<[u8]> for Consumed {
    fn as_ref(&self) -> &[u8] {
        self.message.payload().unwrap_or_default()
    }
}

impl Consumed {
    pub fn poll(client: &Arc<Native<BaseConsumer<Health>>>, timeout: Duration) -> Option<KafkaResult<Self>> {
        Some(client.poll(timeout)?.map(|message| Self {
            // SAFETY: the lifetime stands for the client, which the next field keeps until after this one drops.
            message: unsafe { std::mem::transmute::<BorrowedMessage<'_>, BorrowedMessage<'static>>(message) },
            _client: client.clone(),
        }))
    }

    pub fn place(&self) -> (&str, i32, i64) {
        (self.message.topic(), self.message.partition(), self.message.offset())
    }

    /// The record's value still points into the fetched batch.
    pub fn into_record(self) -> Result<Record, Code> {
        let message = &self.message;
        Ok(Record {
            topic: message.topic().into(),
            partition: Some(message.partition()),
            timestamp: message.timestamp().to_millis(),
            key: message.key().map(Bytes::copy_from_slice),
            headers: self.headers()?,
            value: message.payload().is_some().then(|| Bytes::from_owner(self)),
        })
    }

    /// The crate's own accessor panics on a name that is not UTF-8.
    fn headers(&self) -> Result<Headers, Code> {
        let (mut list, mut headers) = (null_mut(), Vec::new());
        // SAFETY: the message is live, and owns the list.
        match Code::from(unsafe { sys::rd_kafka_message_headers(self.message.ptr(), &mut list) }) {
            Code::NoError => {}
            Code::NoEnt => return Ok(headers),
            code => return Err(code),
        }
        let (mut name, mut value, mut size) = (null(), null(), 0);
        // SAFETY: a found header has a C string for its name, and `size` bytes at `value` unless that is null.
        unsafe {
            while Code::from(sys::rd_kafka_header_get_all(
                list,
                headers.len(),
                &mut name,
                &mut value,
                &mut size,
            )) == Code::NoError
            {
                let value = (!value.is_null())
                    .then(|| Bytes::copy_from_slice(std::slice::from_raw_parts(value.cast(), size)));
                headers.push(((*CStr::from_ptr(name).to_string_lossy()).into(), value));
            }
        }
        Ok(headers)
    }
}
