//! Calls that the `rdkafka` crate lacks: a commit with a time limit, topics' ids, and an admin client's errors.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::{CStr, CString};
use std::ptr::NonNull;
use std::time::Duration;

use rdkafka::bindings as sys;
use rdkafka::client::Client;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::error::{KafkaError, RDKafkaErrorCode as Code};
use rdkafka::{ClientContext, TopicPartitionList};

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
    // SAFETY: the client outlives the queue, a polled event is the caller's, and each text lives as long as it.
    unsafe {
        let queue =
            Owned::new(sys::rd_kafka_queue_get_main(client.native_ptr()), sys::rd_kafka_queue_destroy);
        let Some(queue) = queue else { return };
        while let Some(event) =
            Owned::new(sys::rd_kafka_queue_poll(queue.get(), 0), sys::rd_kafka_event_destroy)
        {
            let (mut facility, mut text, mut level) = (std::ptr::null(), std::ptr::null(), 0);
            if sys::rd_kafka_event_type(event.get()) == sys::RD_KAFKA_EVENT_ERROR {
                let reason = CStr::from_ptr(sys::rd_kafka_event_error_string(event.get())).to_string_lossy();
                client
                    .context()
                    .error(KafkaError::Global(sys::rd_kafka_event_error(event.get()).into()), &reason);
            } else if sys::rd_kafka_event_log(event.get(), &mut facility, &mut text, &mut level) == 0 {
                let [facility, text] = [facility, text].map(|text| CStr::from_ptr(text).to_string_lossy());
                client.context().log(RDKafkaLogLevel::Info, &facility, &text);
            }
        }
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
        let operation = sys::rd_kafka_admin_op_t::RD_KAFKA_ADMIN_OP_DESCRIBETOPICS;
        // SAFETY: each call copies what it is given, and `complaint` has the length that is passed.
        unsafe {
            let names = sys::rd_kafka_TopicCollection_of_topic_names(pointers.as_mut_ptr(), pointers.len());
            let names = Owned::new(names, sys::rd_kafka_TopicCollection_destroy).ok_or(Code::Fail)?;
            let options = sys::rd_kafka_AdminOptions_new(native, operation);
            let options = Owned::new(options, sys::rd_kafka_AdminOptions_destroy).ok_or(Code::Fail)?;
            check(sys::rd_kafka_AdminOptions_set_request_timeout(
                options.get(),
                millis(timeout),
                complaint.as_mut_ptr(),
                complaint.len(),
            ))?;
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
