//! Calls that the `rdkafka` crate lacks, or hides a part of.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::ptr::NonNull;
use std::time::Duration;

use rdkafka::bindings as sys;
use rdkafka::client::Client;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::{ClientContext, Offset, TopicPartitionList};

use super::health::Health;
use super::identity::TopicId;

/// Destroys a native object on drop.
struct Owned<T>(NonNull<T>, unsafe extern "C" fn(*mut T));

impl<T> Owned<T> {
    /// # Safety
    /// `pointer` is null, or the caller owns it and `destroy` is its destructor.
    unsafe fn new(pointer: *mut T, destroy: unsafe extern "C" fn(*mut T)) -> Option<Self> {
        NonNull::new(pointer).map(|pointer| Self(pointer, destroy))
    }

    fn get(&self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Drop for Owned<T> {
    fn drop(&mut self) {
        // SAFETY: as promised to `new`.
        unsafe { self.1(self.get()) }
    }
}

fn check(error: sys::rd_kafka_resp_err_t) -> Result<(), Code> {
    match Code::from(error) {
        Code::NoError => Ok(()),
        code => Err(code),
    }
}

fn millis(duration: Duration) -> i32 {
    duration.as_millis().try_into().unwrap_or(i32::MAX)
}

/// Lets `send` make a request that answers to a queue of its own, and waits for that answer.
fn ask(
    client: &Client<Health>,
    timeout: Duration,
    send: impl FnOnce(*mut sys::rd_kafka_queue_t) -> Result<(), Code>,
) -> Result<Owned<sys::rd_kafka_event_t>, Code> {
    // SAFETY: the client outlives the queue. librdkafka discards an answer to a destroyed queue.
    let queue =
        unsafe { Owned::new(sys::rd_kafka_queue_new(client.native_ptr()), sys::rd_kafka_queue_destroy) };
    let queue = queue.ok_or(Code::Fail)?;
    send(queue.get())?;
    // SAFETY: the queue is live, and a polled event belongs to the caller.
    let answer = unsafe {
        Owned::new(sys::rd_kafka_queue_poll(queue.get(), millis(timeout)), sys::rd_kafka_event_destroy)
    };
    let answer = answer.ok_or(Code::OperationTimedOut)?;
    // SAFETY: the event is live.
    check(unsafe { sys::rd_kafka_event_error(answer.get()) }).map(|()| answer)
}

/// Passes on the connection errors that only a poll would. Not for a client that has records to read.
pub(super) fn collect_errors(client: &Client<Health>) {
    while poll(client, sys::rd_kafka_queue_get_main, Duration::ZERO, |_, _| ()).is_some() {}
}

pub(super) enum Event {
    /// All below this offset has been read.
    Reached {
        partition: i32,
        next: i64,
    },
    Error(Code),
    Other,
}

/// Polls a consumer, and shows `add` any record's key and value. The crate's own poll hides the offset of an end.
pub(super) fn next_event(
    client: &Client<Health>,
    timeout: Duration,
    add: impl FnOnce(&[u8], Option<&[u8]>),
) -> Option<Event> {
    poll(client, sys::rd_kafka_queue_get_consumer, timeout, add)
}

fn poll(
    client: &Client<Health>,
    queue_of: unsafe extern "C" fn(*mut sys::rd_kafka_t) -> *mut sys::rd_kafka_queue_t,
    timeout: Duration,
    add: impl FnOnce(&[u8], Option<&[u8]>),
) -> Option<Event> {
    // SAFETY: the client outlives the queue. A polled event is the caller's, and so is its partition. Each text, and
    // a message with its key and value of the stated lengths, lives as long as the event.
    unsafe {
        let queue = Owned::new(queue_of(client.native_ptr()), sys::rd_kafka_queue_destroy)?;
        let event =
            Owned::new(sys::rd_kafka_queue_poll(queue.get(), millis(timeout)), sys::rd_kafka_event_destroy)?;
        let (mut facility, mut text, mut level) = (std::ptr::null(), std::ptr::null(), 0);
        match (sys::rd_kafka_event_type(event.get()), Code::from(sys::rd_kafka_event_error(event.get()))) {
            (sys::RD_KAFKA_EVENT_FETCH, _) => {
                let message = sys::rd_kafka_event_message_next(event.get()).as_ref()?;
                if let Err(code) = check(message.err) {
                    return Some(Event::Error(code));
                }
                let bytes = |start: *mut c_void, length| {
                    (!start.is_null()).then(|| std::slice::from_raw_parts(start.cast::<u8>(), length))
                };
                add(
                    bytes(message.key, message.key_len).unwrap_or_default(),
                    bytes(message.payload, message.len),
                );
                return Some(Event::Reached { partition: message.partition, next: message.offset + 1 });
            }
            (sys::RD_KAFKA_EVENT_ERROR, Code::PartitionEOF) => {
                let end = sys::rd_kafka_event_topic_partition(event.get());
                let end = Owned::new(end, sys::rd_kafka_topic_partition_destroy)?;
                return Some(Event::Reached { partition: (*end.get()).partition, next: (*end.get()).offset });
            }
            (sys::RD_KAFKA_EVENT_ERROR, code) => {
                let reason = CStr::from_ptr(sys::rd_kafka_event_error_string(event.get())).to_string_lossy();
                client.context().error(KafkaError::Global(code), &reason);
                return Some(Event::Error(code));
            }
            _ if sys::rd_kafka_event_log(event.get(), &mut facility, &mut text, &mut level) == 0 => {
                let [facility, text] = [facility, text].map(|text| CStr::from_ptr(text).to_string_lossy());
                client.context().log(RDKafkaLogLevel::Info, &facility, &text);
            }
            _ => {}
        }
        Some(Event::Other)
    }
}

fn admin_options(
    client: &Client<Health>,
    operation: sys::rd_kafka_admin_op_t,
    timeout: Duration,
) -> Result<Owned<sys::rd_kafka_AdminOptions_t>, Code> {
    let mut complaint = [0; 128];
    // SAFETY: the options are the caller's, and `complaint` has the length that is passed.
    unsafe {
        let options = sys::rd_kafka_AdminOptions_new(client.native_ptr(), operation);
        let options = Owned::new(options, sys::rd_kafka_AdminOptions_destroy).ok_or(Code::Fail)?;
        let (text, length) = (complaint.as_mut_ptr(), complaint.len());
        check(sys::rd_kafka_AdminOptions_set_request_timeout(options.get(), millis(timeout), text, length))?;
        Ok(options)
    }
}

/// Past any open transaction, whatever the client's own `isolation.level`.
pub(super) fn end_offset(
    client: &Client<Health>,
    topic: &str,
    partition: i32,
    timeout: Duration,
) -> Result<i64, Code> {
    let mut list = TopicPartitionList::new();
    list.add_partition_offset(topic, partition, Offset::End).map_err(|_| Code::InvalidTopic)?;
    let level = sys::rd_kafka_IsolationLevel_t::RD_KAFKA_ISOLATION_LEVEL_READ_UNCOMMITTED;
    let answer = ask(client, timeout, |queue| {
        let options =
            admin_options(client, sys::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_LISTOFFSETS, timeout)?;
        // SAFETY: all are live, an error is the caller's, and the request copies what it is given.
        unsafe {
            let error = sys::rd_kafka_AdminOptions_set_isolation_level(options.get(), level);
            Owned::new(error, sys::rd_kafka_error_destroy).map_or(Ok(()), |_| Err(Code::Fail))?;
            sys::rd_kafka_ListOffsets(client.native_ptr(), list.ptr(), options.get(), queue);
        }
        Ok(())
    })?;
    // SAFETY: each pointer is checked, and lives as long as the event.
    unsafe {
        let (result, mut count) = (sys::rd_kafka_event_ListOffsets_result(answer.get()), 0);
        let infos =
            sys::rd_kafka_ListOffsets_result_infos(result.as_ref().ok_or(Code::BadMessage)?, &mut count);
        let info = infos.as_ref().filter(|_| count == 1).ok_or(Code::BadMessage)?;
        let found =
            sys::rd_kafka_ListOffsetsResultInfo_topic_partition(*info).as_ref().ok_or(Code::BadMessage)?;
        check(found.err)?;
        if found.offset < 0 { Err(Code::OffsetNotAvailable) } else { Ok(found.offset) }
    }
}

/// The crate's own commit blocks for as long as Kafka is away. One that times out here may still take effect.
pub(super) fn commit(
    client: &Client<Health>,
    offsets: &TopicPartitionList,
    timeout: Duration,
) -> Result<(), Code> {
    let answer = ask(client, timeout, |queue| {
        // SAFETY: all three are live, and the list is copied.
        check(unsafe {
            sys::rd_kafka_commit_queue(client.native_ptr(), offsets.ptr(), queue, None, std::ptr::null_mut())
        })
    })?;
    // SAFETY: the list, if any, has `cnt` elements and lives as long as the event.
    unsafe {
        let Some(list) = sys::rd_kafka_event_topic_partition_list(answer.get()).as_ref() else {
            return Ok(());
        };
        (0..list.cnt as usize).try_for_each(|index| check((*list.elems.add(index)).err))
    }
}

/// Asks `broker`, or else the controller, but never a cache. It creates no topic.
/// The answer is `None` from a broker without topic ids.
pub(super) fn topic_id(
    client: &Client<Health>,
    broker: Option<i32>,
    topic: &str,
    timeout: Duration,
) -> Result<Option<TopicId>, Code> {
    topic_ids(client, broker, &[topic], timeout)?.pop().unwrap_or(Err(Code::BadMessage))
}

/// The same for several topics, with an answer for each, in their order.
pub(super) fn topic_ids(
    client: &Client<Health>,
    broker: Option<i32>,
    topics: &[&str],
    timeout: Duration,
) -> Result<Vec<Result<Option<TopicId>, Code>>, Code> {
    let names: Result<Vec<_>, _> = topics.iter().map(|topic| CString::new(*topic)).collect();
    let names = names.map_err(|_| Code::InvalidTopic)?;
    let mut pointers: Vec<_> = names.iter().map(|name| name.as_ptr()).collect();
    let answer = ask(client, timeout, |queue| {
        let (native, mut complaint) = (client.native_ptr(), [0; 128]);
        let options =
            admin_options(client, sys::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS, timeout)?;
        // SAFETY: each call copies what it is given, and `complaint` has the length that is passed.
        unsafe {
            let names = sys::rd_kafka_TopicCollection_of_topic_names(pointers.as_mut_ptr(), pointers.len());
            let names = Owned::new(names, sys::rd_kafka_TopicCollection_destroy).ok_or(Code::Fail)?;
            if let Some(broker) = broker {
                check(sys::rd_kafka_AdminOptions_set_broker(
                    options.get(),
                    broker,
                    complaint.as_mut_ptr(),
                    complaint.len(),
                ))?;
            }
            sys::rd_kafka_DescribeTopics(native, names.get(), options.get(), queue);
        }
        Ok(())
    })?;
    // SAFETY: every pointer here is checked or documented as not null, and lives as long as the event.
    unsafe {
        let (result, mut count) = (sys::rd_kafka_event_DescribeTopics_result(answer.get()), 0);
        let result = result.as_ref().ok_or(Code::BadMessage)?;
        let described = sys::rd_kafka_DescribeTopics_result_topics(result, &mut count);
        let by_name: HashMap<&CStr, _> = (0..count)
            .map(|index| *described.add(index))
            .filter(|topic| !topic.is_null())
            .map(|topic| (CStr::from_ptr(sys::rd_kafka_TopicDescription_name(topic)), topic))
            .collect();
        let id = |name: &CString| {
            let topic = *by_name.get(name.as_c_str()).ok_or(Code::UnknownTopicOrPartition)?;
            if let Some(error) = sys::rd_kafka_TopicDescription_error(topic).as_ref() {
                check(sys::rd_kafka_error_code(error))?;
            }
            let text = sys::rd_kafka_Uuid_base64str(sys::rd_kafka_TopicDescription_topic_id(topic));
            if text.is_null() {
                return Err(Code::BadMessage);
            }
            Ok(TopicId::from_base64(&CStr::from_ptr(text).to_string_lossy()))
        };
        Ok(names.iter().map(id).collect())
    }
}
