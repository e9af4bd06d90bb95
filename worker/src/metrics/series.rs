//! The names under which tasks' figures are served.

use prometheus::proto::{Counter, Gauge, LabelPair, Metric, MetricFamily, MetricType};

use super::Cause;
use super::figures::{Figures, Phase};
use super::histogram::{BATCH_SIZES, Bounds, COMMIT_SECONDS, Histogram, LATENCY_SECONDS};
use crate::config::Direction;
use crate::errors::Diversion;
use crate::task::{Peer, TaskId};

/// A name, its help, and how to read it.
type Row<T> = (&'static str, &'static str, fn(&Figures) -> T);
/// A value, with its labels beyond the task's.
type Sample = (Vec<(&'static str, String)>, f64);

const COUNTERS: &[Row<u64>] = &[
    ("mqferry_task_messages_total", "Messages moved, counted at their last commit.", |it| it.messages),
    ("mqferry_task_bytes_total", "Bytes of MQ message data in those messages.", |it| it.bytes),
    ("mqferry_task_filtered_total", "Messages that a transform filtered out.", |it| {
        it.diverted[Diversion::Filtered as usize]
    }),
    (
        "mqferry_task_skipped_total",
        "Bad messages dropped under errors.tolerance=all, with no dead letter.",
        |it| it.diverted[Diversion::Skipped as usize],
    ),
    ("mqferry_task_dead_letters_total", "Bad messages sent to the dead-letter topic or queue.", |it| {
        it.diverted[Diversion::DeadLetter as usize]
    }),
    ("mqferry_task_restarts_total", "Starts on this worker but the first, and those after a pause.", |it| {
        it.restarts
    }),
    ("mqferry_task_failures_total", "Runs that ended in the state FAILED.", |it| it.failures),
];

const GAUGES: &[Row<Option<f64>>] = &[
    ("mqferry_task_queue_depth", "Messages on a source's input queue, or a sink's target queue.", |it| {
        it.depth.current().map(|depth| depth.current.into())
    }),
    ("mqferry_task_queue_max_depth", "That queue's MAXDEPTH.", |it| {
        it.depth.current().map(|depth| depth.most.into())
    }),
    ("mqferry_task_consumer_lag", "Records in a sink task's partitions that are not delivered yet.", |it| {
        it.lag.current().map(|lag| lag as f64)
    }),
    ("mqferry_task_resting", "1 while an idle sink task leaves its fetches to a shared consumer.", |it| {
        (it.direction == Some(Direction::Sink)).then_some(it.run.is_resting.into())
    }),
    ("mqferry_task_last_success_timestamp_seconds", "When the task last committed a batch.", |it| {
        it.last_success_ms.map(|millis| millis as f64 / 1000.)
    }),
    ("kafka_connect_task_error_total_record_failures", "Times that a record did not pass.", |it| {
        let of_records = it.errors.iter().filter(|(cause, _)| cause.origin == Cause::RECORD);
        Some(of_records.map(|(_, count)| count).sum::<u64>() as f64)
    }),
];

const LABELLED_COUNTERS: &[Row<Vec<Sample>>] = &[
    ("mqferry_task_errors_total", "Failed calls to MQ or Kafka, and records that did not pass.", |it| {
        let labels = |Cause { origin, code, reason }: Cause| {
            let code = code.map(|code| code.to_string()).unwrap_or_default();
            vec![("origin", origin.to_owned()), ("code", code), ("reason", reason)]
        };
        it.errors.iter().map(|(cause, count)| (labels(cause.clone()), *count as f64)).collect()
    }),
    ("mqferry_task_reconnects_total", "Connections to this peer made in place of an earlier one.", |it| {
        by_peer([("mq", it.mq_reconnects), ("kafka", it.kafka_reconnects)])
    }),
];

const LABELLED_GAUGES: &[Row<Vec<Sample>>] = &[
    ("mqferry_task_waiting", "1 while the task waits for this peer. Its status says why.", |it| {
        let peers = [
            ("mq", Peer::Mq),
            ("kafka", Peer::Kafka),
            ("descriptors", Peer::Descriptors),
            ("service", Peer::Service),
        ];
        by_peer(peers.map(|(label, peer)| (label, (it.run.waiting == Some(peer)).into())))
    }),
    (
        "mqferry_task_connected",
        "1 while the task is connected to this peer.",
        |Figures { run, phase, .. }| {
            let peers = [
                ("mq", run.mq_connections > 0 && !run.mq_is_silent),
                ("kafka", run.kafka_is_connected == Some(true)),
            ];
            by_peer(
                peers.map(|(label, is_connected)| (label, (is_connected && *phase == Phase::Running).into())),
            )
        },
    ),
];

const HISTOGRAMS: &[Row<(&Bounds, Histogram)>] = &[
    ("mqferry_task_batch_size", "Messages in each commit.", |it| (&BATCH_SIZES, it.batch_sizes.clone())),
    ("mqferry_task_commit_duration_seconds", "Waiting for a batch to be taken and committed.", |it| {
        (&COMMIT_SECONDS, it.commits.clone())
    }),
    (
        "mqferry_task_end_to_end_latency_seconds",
        "From a message's put time, or a record's timestamp, to its commit.",
        |it| (&LATENCY_SECONDS, it.latencies.clone()),
    ),
];

/// Strimzi's dashboard takes its throughput from these.
const CLIENT_BYTES: [(&str, Direction, &str); 2] = [
    ("kafka_producer_outgoing_byte_total", Direction::Source, "producer"),
    ("kafka_consumer_incoming_byte_total", Direction::Sink, "consumer"),
];

fn by_peer<const N: usize>(values: [(&str, u64); N]) -> Vec<Sample> {
    values.map(|(peer, value)| (vec![("peer", peer.to_owned())], value as f64)).into()
}

/// Those without a series are empty, and the registry leaves them out.
pub(super) fn families(tasks: &[(TaskId, Figures)]) -> Vec<MetricFamily> {
    let numbers = |name, help, kind, samples: &dyn Fn(&Figures) -> Vec<Sample>| {
        let series = tasks.iter().flat_map(|(id, figures)| {
            samples(figures).into_iter().map(move |(labels, value)| number(of_task(id, labels), kind, value))
        });
        family(name, help, kind, series.collect())
    };
    let mut families = Vec::new();
    for &(name, help, read) in COUNTERS {
        families.push(numbers(name, help, MetricType::COUNTER, &|it| vec![(Vec::new(), read(it) as f64)]));
    }
    for &(name, help, read) in GAUGES {
        let samples = |it: &Figures| Vec::from_iter(read(it).map(|value| (Vec::new(), value)));
        families.push(numbers(name, help, MetricType::GAUGE, &samples));
    }
    for (rows, kind) in [(LABELLED_COUNTERS, MetricType::COUNTER), (LABELLED_GAUGES, MetricType::GAUGE)] {
        families.extend(rows.iter().map(|&(name, help, read)| numbers(name, help, kind, &read)));
    }
    for &(name, help, read) in HISTOGRAMS {
        let series = tasks.iter().map(|(id, figures)| {
            let ((bounds, histogram), mut series) = (read(figures), of_task(id, Vec::new()));
            series.set_histogram(histogram.exposed(bounds));
            series
        });
        families.push(family(name, help, MetricType::HISTOGRAM, series.collect()));
    }
    for (name, direction, role) in CLIENT_BYTES {
        let series = tasks.iter().filter(|(_, it)| it.direction == Some(direction)).map(|(id, it)| {
            let client = labelled([("clientid", format!("connector-{role}-{id}"))]);
            number(client, MetricType::COUNTER, it.bytes as f64)
        });
        let help = "Bytes of MQ message data moved, not bytes on the wire.";
        families.push(family(name, help, MetricType::COUNTER, series.collect()));
    }
    families
}

fn family(name: &str, help: &str, kind: MetricType, series: Vec<Metric>) -> MetricFamily {
    let mut family = MetricFamily::default();
    family.set_name(name.into());
    family.set_help(help.into());
    family.set_field_type(kind);
    family.set_metric(series);
    family
}

fn of_task(id: &TaskId, more: Vec<(&'static str, String)>) -> Metric {
    let mut labels = more;
    labels.extend([("connector", id.connector.clone()), ("task", id.task.to_string())]);
    labels.sort_unstable();
    labelled(labels)
}

fn labelled(labels: impl IntoIterator<Item = (&'static str, String)>) -> Metric {
    let pairs = labels.into_iter().map(|(name, value)| {
        let mut pair = LabelPair::default();
        pair.set_name(name.into());
        pair.set_value(value);
        pair
    });
    Metric::from_label(pairs.collect())
}

fn number(mut series: Metric, kind: MetricType, value: f64) -> Metric {
    if kind == MetricType::COUNTER {
        let mut counter = Counter::default();
        counter.set_value(value);
        series.set_counter(counter);
    } else {
        let mut gauge = Gauge::default();
        gauge.set_value(value);
        series.set_gauge(gauge);
    }
    series
}
