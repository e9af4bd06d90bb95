//! A histogram of plain numbers, which a batch can fill without an allocation or an atomic.

use prometheus::proto;

const BUCKETS: usize = 12;
pub(super) type Bounds = [f64; BUCKETS];

pub(super) const BATCH_SIZES: Bounds = [1., 2., 5., 10., 25., 50., 100., 250., 500., 1000., 2500., 10_000.];
pub(super) const COMMIT_SECONDS: Bounds =
    [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 5., 30.];
pub(super) const LATENCY_SECONDS: Bounds = [0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1., 5., 15., 60., 300., 3600.];

#[derive(Clone, Debug, Default)]
pub(super) struct Histogram {
    /// The last is for values above every bound.
    counts: [u64; BUCKETS + 1],
    sum: f64,
}

impl Histogram {
    pub fn observe(&mut self, bounds: &Bounds, value: f64) {
        self.counts[bounds.partition_point(|bound| *bound < value)] += 1;
        self.sum += value;
    }

    pub fn add(&mut self, other: &Self) {
        self.counts.iter_mut().zip(other.counts).for_each(|(count, more)| *count += more);
        self.sum += other.sum;
    }

    pub fn exposed(&self, bounds: &Bounds) -> proto::Histogram {
        let mut below = 0;
        let buckets = bounds.iter().zip(self.counts).map(|(bound, count)| {
            below += count;
            let mut bucket = proto::Bucket::default();
            bucket.set_upper_bound(*bound);
            bucket.set_cumulative_count(below);
            bucket
        });
        let mut exposed = proto::Histogram::default();
        exposed.set_bucket(buckets.collect());
        exposed.set_sample_count(self.counts.iter().sum());
        exposed.set_sample_sum(self.sum);
        exposed
    }
}

#[cfg(test)]
mod tests {
    use prometheus::HistogramOpts;
    use prometheus::core::Metric;

    use super::*;

    #[test]
    fn it_counts_as_the_prometheus_crate_does() {
        let theirs = HistogramOpts::new("name", "help").buckets(BATCH_SIZES.into());
        let (theirs, mut ours) = (prometheus::Histogram::with_opts(theirs).unwrap(), Histogram::default());
        for batch in [&BATCH_SIZES[..], &[0., 3., 3., 10_001.]] {
            let mut local = Histogram::default();
            for value in batch {
                theirs.observe(*value);
                local.observe(&BATCH_SIZES, *value);
            }
            ours.add(&local);
        }
        assert_eq!(&ours.exposed(&BATCH_SIZES), theirs.metric().get_histogram());
    }
}
