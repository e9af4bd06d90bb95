//! A record as Kafka holds it.

use bytes::Bytes;
use mqferry_record::Text;

pub(crate) type Headers = Vec<(Text, Option<Bytes>)>;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Record {
    pub topic: Text,
    /// `None` leaves the choice to the producer.
    pub partition: Option<i32>,
    pub timestamp: Option<i64>,
    pub key: Option<Bytes>,
    pub value: Option<Bytes>,
    pub headers: Headers,
}

impl Record {
    pub fn size(&self) -> usize {
        let length = |bytes: &Option<Bytes>| bytes.as_ref().map_or(0, Bytes::len);
        let headers = self.headers.iter().map(|(name, value)| name.as_wtf8().len() + length(value));
        length(&self.key) + length(&self.value) + headers.sum::<usize>()
    }
}
