//! A case's path through this crate.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use mqferry_config::{Config, Findings};
use mqferry_record::{Chain, Converter, DataError, Header, Record, Role, converter};

use super::case::{Answer, Case, Message, Stage};

struct Converters {
    key: Arc<dyn Converter>,
    value: Arc<dyn Converter>,
    header: Arc<dyn Converter>,
}

impl Converters {
    fn configure(config: &Config, findings: &mut Findings) -> Option<Self> {
        let config = Case::with_default_converters(config);
        Some(Self {
            key: converter::configure(&config, "key.converter", Role::Key, findings)?,
            value: converter::configure(&config, "value.converter", Role::Value, findings)?,
            header: converter::configure(&config, "header.converter", Role::Header, findings)?,
        })
    }

    fn read(&self, case: &Case) -> Result<Record, DataError> {
        let Message { topic, timestamp, key, value, headers } = case.record.clone();
        let headers = headers
            .into_iter()
            .map(|(name, bytes)| Ok(Header { name: name.into(), datum: self.header.read(bytes)? }));
        Ok(Record {
            topic: topic.into(),
            partition: Some(case.partition),
            offset: Some(case.offset),
            timestamp,
            key: self.key.read(key)?,
            value: self.value.read(value)?,
            headers: headers.collect::<Result<_, DataError>>()?,
        })
    }

    fn write(&self, record: Record) -> Result<Message, DataError> {
        let headers = (record.headers.into_iter())
            .map(|Header { name, datum }| Ok((name.to_string(), self.header.write(datum)?)));
        Ok(Message {
            topic: record.topic.to_string(),
            timestamp: record.timestamp,
            headers: headers.collect::<Result<_, DataError>>()?,
            key: self.key.write(record.key)?,
            value: self.value.write(record.value)?,
        })
    }
}

pub fn ask_mqferry(case: &Case) -> Answer {
    catch_unwind(AssertUnwindSafe(|| answer(case))).unwrap_or(Answer::Panicked)
}

fn answer(case: &Case) -> Answer {
    let mut findings = Findings::default();
    let readers = Converters::configure(&case.config, &mut findings);
    let chain = Chain::configure(&case.config, &mut findings);
    let writers = Converters::configure(&case.out, &mut findings);
    if !findings.problems.is_empty() {
        let problems: Vec<_> = findings.problems.into_iter().map(|problem| problem.message).collect();
        return Answer::Refused(Stage::Config, problems.join("; "));
    }
    let (Some(readers), Some(chain), Some(writers)) = (readers, chain, writers) else {
        panic!("a config was refused with no problem recorded");
    };
    let pass = || {
        let mut record = readers.read(case)?;
        for step in &chain.steps {
            let Some(next) = step.apply(record)? else { return Ok(Answer::Dropped) };
            record = next;
        }
        writers.write(record).map(Answer::Record)
    };
    pass().unwrap_or_else(|error: DataError| Answer::Refused(Stage::Data, error.to_string()))
}
