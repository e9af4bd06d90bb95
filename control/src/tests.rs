//! Task lifecycles, on a real cluster of one with a fake runner.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::join_all;
use mqferry_cluster::{Cluster, ClusterSettings};
use tempfile::TempDir;

use crate::RunState::{Failed, Paused, Running, Stopped, Unassigned};
use crate::fake::{FakeRunner, eventually};
use crate::*;

struct Worker {
    control: Control,
    cluster: Cluster,
    runner: FakeRunner,
    dir: TempDir,
}

fn config(topic: &str, tasks: u32) -> Config {
    let pairs = [("connector.class", "Source"), ("topic", topic), ("tasks.max", &tasks.to_string())];
    pairs.map(|(key, value)| (key.to_owned(), value.to_owned())).into()
}

impl Worker {
    async fn start(dir: TempDir) -> Self {
        let settings = ClusterSettings::alone(dir.path(), "here:8083");
        let cluster = Cluster::start(settings).await.unwrap();
        let runner = FakeRunner::default();
        Self {
            control: Control::start(cluster.clone(), Arc::new(runner.clone()), AutoRestart::OFF),
            cluster,
            runner,
            dir,
        }
    }

    /// Connector `a` runs on topic `one`.
    async fn running(tasks: u32) -> Self {
        let worker = Self::start(tempfile::tempdir().unwrap()).await;
        worker.control.put_config("a", config("one", tasks)).await.unwrap();
        worker.reaches(Running, &vec![Running; tasks as usize]).await;
        worker
    }

    fn states(&self, name: &str) -> (RunState, Vec<RunState>) {
        let status = self.control.status(name).unwrap();
        (status.state, status.tasks.iter().map(|task| task.state).collect())
    }

    fn trace(&self) -> String {
        self.control.status("a").unwrap().tasks[0].trace.clone()
    }

    async fn reaches(&self, connector: RunState, tasks: &[RunState]) {
        eventually(async || self.states("a"), (connector, tasks.to_vec())).await;
    }

    async fn sees(&self, task: &str, events: &[&str]) {
        eventually(async || self.runner.events(task), events).await;
    }

    /// Takes another connector all the way to RUNNING. Earlier changes have been acted on by then.
    async fn settle(&self) {
        let name = format!("probe{}", self.control.names().len());
        self.control.put_config(&name, config("probe", 1)).await.unwrap();
        eventually(async || self.states(&name), (Running, vec![Running])).await;
    }

    async fn set_target(&self, target: TargetState) {
        self.control.set_target("a", target).await.unwrap();
    }
}

#[tokio::test]
async fn only_a_changed_config_restarts_tasks() {
    let worker = Worker::running(2).await;
    assert!(!worker.control.put_config("a", config("one", 2)).await.unwrap().created);
    worker.settle().await;
    assert_eq!(worker.runner.events("a-0"), ["start one"]);

    worker.control.put_config("a", config("two", 1)).await.unwrap();
    worker.sees("a-0", &["start one", "stopping", "stopped", "start two"]).await;
    worker.sees("a-1", &["start one", "stopping", "stopped", "forget"]).await;
    worker.reaches(Running, &[Running]).await;
}

#[tokio::test]
async fn paused_and_stopped_show_only_once_the_tasks_have_stopped() {
    for (target, state, tasks) in
        [(TargetState::Paused, Paused, &[Paused; 2][..]), (TargetState::Stopped, Stopped, &[])]
    {
        let worker = Worker::running(2).await;
        worker.runner.hang("a-0");
        worker.set_target(target).await;
        worker.settle().await;
        worker.reaches(Running, &[Running, Paused]).await;
        worker.runner.release("a-0");
        worker.reaches(state, tasks).await;
        worker.set_target(TargetState::Running).await;
        worker.reaches(Running, &[Running; 2]).await;
    }
}

#[tokio::test]
async fn a_recreated_task_waits_for_its_predecessor_and_nothing_else_does() {
    let worker = Worker::running(2).await;
    worker.runner.hang("a-0");
    worker.control.delete("a", false).await.unwrap();
    worker.sees("a-0", &["start one", "stopping"]).await;
    worker.control.put_config("a", config("two", 2)).await.unwrap();
    worker.runner.report("a-0", TaskReport::Failed("of the old run".into()));
    worker.settle().await;
    worker.reaches(Running, &[Unassigned, Running]).await;
    assert_eq!(worker.runner.events("a-0"), ["start one", "stopping"]);

    worker.runner.release("a-0");
    worker.reaches(Running, &[Running; 2]).await;
    assert_eq!(worker.runner.events("a-0"), ["start one", "stopping", "stopped", "start two"]);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn runs_never_overlap_under_a_storm_of_changes() {
    let worker = Worker::running(1).await;
    let storm = async |offset: usize| {
        for step in offset..offset + 40 {
            // Any of these may find the connector deleted by another.
            let result = match step % 5 {
                0 => worker.control.delete("a", false).await,
                1 => worker.control.put_config("a", config(&step.to_string(), 1)).await.map(drop),
                2 => worker.control.set_target("a", TargetState::Paused).await,
                3 => worker.control.set_target("a", TargetState::Running).await,
                _ => worker.control.restart_task(TaskId { connector: "a".into(), task: 0 }).await,
            };
            assert!(matches!(result, Ok(()) | Err(ControlError::NoSuchConnector(_))), "{result:?}");
        }
    };
    join_all([0, 1, 3].map(storm)).await;
    worker.control.put_config("a", config("last", 1)).await.unwrap();
    worker.set_target(TargetState::Running).await;
    worker.reaches(Running, &[Running]).await;

    let mut events = worker.runner.events("a-0");
    assert_eq!(events.pop().unwrap(), "start last");
    events.retain(|event| event != "forget");
    for run in events.chunks(3) {
        assert!(run[0].starts_with("start") && run[1..] == ["stopping", "stopped"], "{events:?}");
    }
}

#[test]
fn waiting_for_a_stop_never_blocks_the_log() {
    let scenario = async || {
        let worker = Worker::running(1).await;
        let mut staging = config("one", 1);
        staging.insert("mq.exactly.once.state.queue".into(), "STATE".into());
        worker.control.put_config("b", staging).await.unwrap();
        eventually(async || worker.runner.events("b-0"), ["start one"]).await;
        worker.runner.hang("b-0");
        let stop = |_| {
            let control = worker.control.clone();
            tokio::spawn(async move { control.stop("b").await })
        };
        let stops = Vec::from_iter((0..50).map(stop));
        let change = async |target| {
            for _ in 0..50 {
                worker.set_target(target).await;
            }
        };
        join_all([TargetState::Paused, TargetState::Running].repeat(4).into_iter().map(change)).await;
        worker.runner.release("b-0");
        for outcome in join_all(stops).await {
            assert!(matches!(outcome, Ok(Err(ControlError::NotDrained { .. }))), "{outcome:?}");
        }
    };
    // A deadlock stops the runtime's timers too.
    let (done, is_done) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(4).enable_all().build();
        runtime.unwrap().block_on(scenario());
        done.send(())
    });
    is_done.recv_timeout(Duration::from_secs(60)).unwrap();
}

#[tokio::test]
async fn waiting_is_running_with_a_trace() {
    let worker = Worker::running(1).await;
    worker.runner.report("a-0", TaskReport::Waiting("for MQ".into()));
    eventually(async || worker.trace(), "for MQ").await;
    assert_eq!(worker.states("a"), (Running, vec![Running]));
    worker.runner.report("a-0", TaskReport::Running);
    eventually(async || worker.trace(), "").await;
}

#[tokio::test]
async fn a_failed_task_stays_failed_until_restarted() {
    let worker = Worker::running(2).await;
    worker.runner.report("a-0", TaskReport::Failed("too big".into()));
    worker.reaches(Running, &[Failed, Running]).await;
    worker.set_target(TargetState::Paused).await;
    worker.reaches(Paused, &[Failed, Paused]).await;
    worker.set_target(TargetState::Running).await;
    worker.reaches(Running, &[Failed, Running]).await;
    assert_eq!(worker.trace(), "too big");
    assert_eq!(worker.runner.events("a-0"), ["start one", "stopping", "stopped"]);

    let healthy = worker.runner.events("a-1");
    worker.control.restart("a", RestartOptions { include_tasks: true, only_failed: true }).await.unwrap();
    worker.reaches(Running, &[Running; 2]).await;
    assert_eq!(worker.trace(), "");
    assert_eq!(worker.runner.events("a-1"), healthy);
}

#[tokio::test]
async fn a_failure_while_pausing_is_shown_with_a_bounded_trace() {
    let worker = Worker::running(1).await;
    worker.runner.hang("a-0");
    worker.set_target(TargetState::Paused).await;
    worker.sees("a-0", &["start one", "stopping"]).await;
    worker.runner.report("a-0", TaskReport::Failed("€".repeat(5000)));
    worker.runner.release("a-0");
    worker.reaches(Paused, &[Failed]).await;
    assert_eq!(worker.trace(), "€".repeat(8192 / 3));
}

#[tokio::test]
async fn a_panic_fails_the_task_and_a_new_config_revives_it() {
    let worker = Worker::running(1).await;
    worker.control.patch_config("a", &[("panic".into(), Some("yes".into()))].into()).await.unwrap();
    worker.reaches(Running, &[Failed]).await;
    worker.control.patch_config("a", &[("panic".into(), None)].into()).await.unwrap();
    worker.reaches(Running, &[Running]).await;
}

#[tokio::test]
async fn concurrent_patches_all_take_effect() {
    let worker = Worker::running(1).await;
    let patch =
        async |n| worker.control.patch_config("a", &[(format!("key{n}"), Some("v".into()))].into()).await;
    assert!(join_all((0..5).map(patch)).await.iter().all(Result::is_ok));
    assert_eq!(
        worker.control.info("a").unwrap().config.keys().filter(|key| key.starts_with("key")).count(),
        5
    );
}

#[tokio::test]
async fn a_new_process_runs_the_tasks_again_and_shows_nothing_stale() {
    let worker = Worker::running(2).await;
    worker.control.put_config("resting", config("one", 1)).await.unwrap();
    worker.control.set_target("resting", TargetState::Paused).await.unwrap();
    worker.runner.report("a-0", TaskReport::Failed("before".into()));
    worker.reaches(Running, &[Failed, Running]).await;
    worker.control.shutdown(Duration::from_secs(60)).await;
    assert_eq!(worker.runner.events("a-1"), ["start one", "stopping", "stopped", "forget"]);
    worker.cluster.shutdown().await;

    let worker = Worker::start(worker.dir).await;
    assert_eq!(worker.states("a"), (Running, vec![Unassigned; 2]));
    assert_eq!(worker.states("resting"), (Paused, vec![Paused]));
    worker.reaches(Running, &[Running; 2]).await;
    assert!(worker.runner.events("resting-0").is_empty());
}

#[tokio::test]
async fn shutdown_gives_up_on_a_hung_task() {
    let worker = Worker::running(2).await;
    worker.runner.hang("a-0");
    worker.control.shutdown(Duration::from_millis(10)).await;
    worker.sees("a-1", &["start one", "stopping", "stopped", "forget"]).await;
    worker.sees("a-0", &["start one", "stopping"]).await;
}

#[tokio::test]
async fn the_task_count_has_a_limit() {
    let worker = Worker::running(1000).await;
    let refusal = worker.control.put_config("a", config("one", 1001)).await.unwrap_err();
    assert!(refusal.to_string().contains("tasks.max: Value must be no more than 1000"), "{refusal}");
    let [summary] = &worker.control.summary()[..] else { panic!("expected one connector") };
    assert_eq!(
        (summary.class.as_str(), summary.kind, summary.tasks.len()),
        ("Source", ConnectorKind::Source, 1000)
    );
}
