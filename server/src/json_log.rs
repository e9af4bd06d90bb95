//! The log as one flat JSON object a line.

use std::fmt::Debug;
use std::io::Write;

use serde_json::Value;
use tracing::field::{Field, Visit};
use tracing::span::{Attributes, Id};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::LookupSpan;

/// The subscriber's own JSON format would nest a task's `connector` and `task` under its span.
pub struct JsonLog<W>(pub fn() -> W);

/// In the order in which they are written.
#[derive(Default)]
struct Fields(Vec<(&'static str, Value)>);

impl Fields {
    fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        self.0.retain(|(other, _)| *other != name);
        self.0.push((name, value.into()));
    }
}

impl Visit for Fields {
    fn record_debug(&mut self, field: &Field, value: &dyn Debug) {
        self.set(field.name(), format!("{value:?}"));
    }

    fn record_str(&mut self, field: &Field, value: &str) {
        self.set(field.name(), value);
    }

    fn record_u64(&mut self, field: &Field, value: u64) {
        self.set(field.name(), value);
    }
}

impl<S: Subscriber + for<'a> LookupSpan<'a>, W: Write + 'static> Layer<S> for JsonLog<W> {
    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        let mut fields = Fields::default();
        attributes.record(&mut fields);
        if let Some(span) = context.span(id) {
            span.extensions_mut().insert(fields);
        }
    }

    fn on_event(&self, event: &Event<'_>, context: Context<'_, S>) {
        let (mut line, mut time) = (Fields::default(), String::new());
        SystemTime.format_time(&mut Writer::new(&mut time)).ok();
        line.set("time", time);
        line.set("level", event.metadata().level().as_str());
        line.set("logger", mqferry_control::logger_name(event.metadata().target()));
        for span in context.event_scope(event).into_iter().flat_map(|scope| scope.from_root()) {
            for (name, value) in span.extensions().get::<Fields>().into_iter().flat_map(|fields| &fields.0) {
                line.set(name, value.clone());
            }
        }
        event.record(&mut line);
        let members = line.0.iter().map(|(name, value)| format!("{}:{value}", Value::from(*name)));
        // In one write, so that no other thread's line gets into it.
        self.0().write_all(format!("{{{}}}\n", Vec::from_iter(members).join(",")).as_bytes()).ok();
    }
}
