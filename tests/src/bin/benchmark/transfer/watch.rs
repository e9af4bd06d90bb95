//! Takes a transfer's figures from outside, while it is in a steady state.

use std::time::{Duration, Instant};

use mqferry_tests::process::{Process, cpu_seconds};
use mqferry_tests::wait::PATIENCE;

use crate::measure::mebibytes;

const INTERVAL: Duration = Duration::from_millis(10);
/// After this long with no arrival, the mover is asked whether it has failed.
const SUSPICIOUS: Duration = Duration::from_secs(3);

#[derive(Clone, Copy, Default)]
pub struct Figures {
    /// Messages a second.
    pub rate: f64,
    /// In µs for each message.
    pub cpu: f64,
    pub broker_cpu: f64,
    /// With that of the watching, which shares its process.
    pub sandbox_cpu: f64,
    /// In MiB.
    pub resident: f64,
    /// A latency, or a time to start.
    pub milliseconds: f64,
    /// Beside a latency's 99th percentile.
    pub median_milliseconds: f64,
}

/// A moment at which more had arrived.
struct Step {
    seconds: f64,
    arrived: f64,
    cpu_seconds: [f64; 3],
}

pub struct Watch<'a> {
    pub mover: &'a Process,
    pub broker: &'a Process,
    pub arrived: &'a dyn Fn() -> usize,
    pub failure: &'a dyn Fn() -> Option<String>,
}

impl Watch<'_> {
    pub fn until(&self, messages: usize) -> Result<Figures, String> {
        let processes = [self.mover.id(), self.broker.id(), std::process::id()];
        let (started, mut steps, mut resident) = (Instant::now(), Vec::new(), 0.0);
        let (mut arrived, mut moved, mut asked) = (0, started, started);
        while arrived < messages {
            std::thread::sleep(INTERVAL);
            let now_arrived = (self.arrived)();
            if now_arrived > arrived {
                (arrived, moved) = (now_arrived, Instant::now());
                let (seconds, cpu_seconds) = ((moved - started).as_secs_f64(), processes.map(cpu_seconds));
                steps.push(Step { seconds, arrived: arrived as f64, cpu_seconds });
                resident = mebibytes(self.mover, "VmRSS:").max(resident);
            } else if moved.elapsed() > PATIENCE {
                return Err(format!("it stopped after {arrived} messages"));
            } else if moved.max(asked).elapsed() > SUSPICIOUS {
                asked = Instant::now();
                (self.failure)().map_or(Ok(()), Err)?;
            }
        }
        // The start has the connecting in it, and at the end the tasks run dry one by one.
        let share = |step: &Step| step.arrived / messages as f64;
        let steady = steps.partition_point(|step| share(step) < 0.15)
            ..steps.partition_point(|step| share(step) <= 0.95);
        let steps = if steady.len() >= 2 { &steps[steady] } else { &steps[..] };
        let [first, .., last] = steps else { return Err("there are too few messages to take a rate".into()) };
        let [cpu, broker_cpu, sandbox_cpu] = [0, 1, 2].map(|process| {
            (last.cpu_seconds[process] - first.cpu_seconds[process]) * 1e6 / (last.arrived - first.arrived)
        });
        Ok(Figures { rate: slope(steps), cpu, broker_cpu, sandbox_cpu, resident, ..Figures::default() })
    }
}

/// By least squares. Several tasks commit in bursts, so the two ends alone would mislead.
fn slope(steps: &[Step]) -> f64 {
    let mean = |of: &dyn Fn(&Step) -> f64| steps.iter().map(of).sum::<f64>() / steps.len() as f64;
    let (seconds, arrived) = (mean(&|step| step.seconds), mean(&|step| step.arrived));
    mean(&|step| (step.seconds - seconds) * (step.arrived - arrived))
        / mean(&|step| (step.seconds - seconds).powi(2))
}
