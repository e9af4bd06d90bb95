//! What every long-running command needs: file descriptors, a runtime and signals.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use tokio::signal::unix::{SignalKind, signal};

use crate::logging;

/// Messages move on the tasks' own threads. These serve only REST and Raft.
const RUNTIME_THREADS: usize = 2;

pub fn serve(command: impl Future<Output = Result<()>>) -> Result<()> {
    logging::log_to(std::io::stdout)?;
    // The usual soft limit of 1024 is used up by a hundred tasks, or by as many clients of a sandbox.
    if let Err(error) = rlimit::increase_nofile_limit(u64::MAX) {
        tracing::warn!("The limit on open files could not be raised: {error}");
    }
    #[cfg(target_os = "linux")]
    widen_futex_table();
    #[cfg(all(feature = "jemalloc", target_os = "linux", target_env = "gnu"))]
    crate::heap::keep_small();
    let runtime =
        tokio::runtime::Builder::new_multi_thread().worker_threads(RUNTIME_THREADS).enable_all().build()?;
    let outcome = runtime.block_on(command);
    runtime.shutdown_background();
    outcome
}

/// Recent kernels size it by the cores. Every unlock then searches through dozens of a worker's sleeping threads.
/// Once there is a second thread, the change takes tens of milliseconds.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn widen_futex_table() {
    const PR_FUTEX_HASH: libc::c_int = 78;
    const SET_SLOTS: libc::c_ulong = 1;
    const SLOTS: libc::c_ulong = 2048;
    const UNUSED: libc::c_ulong = 0;
    // SAFETY: the call takes only numbers. An older kernel refuses it, and has no need of it.
    unsafe { libc::prctl(PR_FUTEX_HASH, SET_SLOTS, SLOTS, UNUSED, UNUSED) };
}

/// Listens from now on, so that a signal during start-up also ends in a clean stop.
pub fn stop_signal() -> Result<impl Future<Output = ()>> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

/// For a command that has things to tidy. It tells whether a stop signal has come, and a second one ends the process
/// after `give_up`.
pub fn interruption(give_up: impl FnOnce() + Send + 'static) -> Result<impl Fn() -> bool> {
    static HAS_COME: AtomicBool = AtomicBool::new(false);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let (first, hangup) = runtime.block_on(async { (stop_signal(), signal(SignalKind::hangup())) });
    let (first, mut hangup) = (first?, hangup?);
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        runtime.block_on(async {
            tokio::select! { () = first => {}, _ = hangup.recv() => {} }
            HAS_COME.store(true, Ordering::Relaxed);
            let second = stop_signal();
            writeln!(std::io::stderr(), "Stopping and tidying up. Ctrl-C again gives up").ok();
            if let Ok(second) = second {
                second.await;
                give_up();
                std::process::exit(1);
            }
        });
    })?;
    Ok(|| HAS_COME.load(Ordering::Relaxed))
}

/// Unlike `println!`, this does not panic once the reader of a pipe has gone.
pub fn say(text: impl std::fmt::Display) {
    writeln!(std::io::stdout(), "{text}").ok();
}
