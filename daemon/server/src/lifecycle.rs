//! A daemon's life: claim the endpoint, restore, serve, withdraw, drain, save.

use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{env, fs, mem, thread};

use sfnd_protocol::Endpoint;
use tokio::sync::watch;
use tokio::{runtime, select, task, time};

use crate::connection::{self, DrainGuard};
use crate::daemon::Daemon;
use crate::endpoint_lock::{self, EndpointLock};
use crate::limits::{DRAIN_DEADLINE, MAX_COMPUTING_THREADS, TRANSFER_DEADLINE};
use crate::snapshot_saver::SnapshotSaver;
use crate::{ServeError, Settings, log, os};

const MAX_CONNECTION_THREADS: usize = 8;
const TICK: Duration = Duration::from_secs(1);
const ACCEPT_PAUSE: Duration = Duration::from_millis(20);
/// After an upgrade, only commands that were already running can still want this daemon.
const IDLE_TIMEOUT_ONCE_REPLACED: Duration = Duration::from_secs(60);

/// Serves until the daemon is stopped. The caller then ends the process, which `stop` waits for.
pub fn serve(settings: Settings) -> Result<(), ServeError> {
    log::install(&settings);
    os::prepare_process();
    if !settings.roots.is_empty() {
        sfnd_engine::confine(&settings.roots).map_err(ServeError::Roots)?;
    }
    let cores = thread::available_parallelism().map_or(1, usize::from);
    let runtime = runtime::Builder::new_multi_thread()
        .worker_threads(cores.min(MAX_CONNECTION_THREADS))
        .max_blocking_threads(MAX_COMPUTING_THREADS)
        .thread_stack_size(sfnd_engine::STACK_BYTES)
        .thread_name("sfnd")
        .enable_all()
        .build()
        .map_err(ServeError::Setup)?;
    let served = runtime.block_on(run(settings));
    // Dropping it would wait for a stuck thread, and free memory that exiting frees faster.
    mem::forget(runtime);
    served
}

async fn run(settings: Settings) -> Result<(), ServeError> {
    let mut signals = os::StopSignals::install().map_err(ServeError::Setup)?;
    let (lock, listener) = EndpointLock::take(&settings)?;
    tracing::info!(
        "sfnd {}, build {}",
        env!("CARGO_PKG_VERSION"),
        settings.build
    );
    tracing::info!("starting because {}", settings.started_because);
    tracing::info!("listens at {}", lock.endpoint());
    if !settings.foreground {
        let _ = io::stderr().write_all(&[Endpoint::LISTENING_MARK]);
    }
    let daemon = Arc::new(Daemon::new(settings, lock.endpoint().clone()));
    let (connections, guard) = watch::channel(());
    let accepting = task::spawn(accept(Arc::clone(&daemon), listener, guard));
    let mut snapshot_saver = SnapshotSaver::restore(&daemon);
    if !daemon.is_managed() {
        endpoint_lock::remove_abandoned_beside(lock.endpoint());
    }

    os::systemd::announce_ready();
    let executable = Executable::current();
    let because = loop {
        select! {
            because = daemon.stopping.wait() => break *because,
            () = signals.next() => daemon.stop("a signal arrived"),
            () = time::sleep(TICK) => match reason_to_stop(&daemon, &lock, &executable) {
                Some(because) => daemon.stop(because),
                None => snapshot_saver.save_if_quiet(),
            },
        }
    };

    tracing::info!("stopping because {because}");
    os::systemd::announce_stopping();
    // In this order, nothing listens here by the time that a successor has the lock.
    let _ = accepting.await;
    drop(lock);
    let _ = daemon.withdrawn.set(());
    let finish = async {
        if time::timeout(DRAIN_DEADLINE, connections.closed())
            .await
            .is_err()
        {
            tracing::warn!("left queries unanswered after {DRAIN_DEADLINE:?}");
        }
        let _ = time::timeout(TRANSFER_DEADLINE, snapshot_saver.save_at_exit()).await;
    };
    select! {
        () = finish => tracing::info!("stopped"),
        () = signals.next() => tracing::warn!("stopped at once on a further signal"),
    }
    Ok(())
}

async fn accept(daemon: Arc<Daemon>, listener: os::Listener, guard: DrainGuard) {
    loop {
        let accepted = select! {
            _ = daemon.stopping.wait() => return,
            accepted = listener.accept() => accepted,
        };
        match accepted {
            Ok(stream) => drop(task::spawn(connection::serve(
                Arc::clone(&daemon),
                stream,
                guard.clone(),
            ))),
            // Out of descriptors, most likely. The client waits in the backlog until that passes.
            Err(error) => {
                tracing::warn!("cannot accept a client: {error}");
                time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}

fn reason_to_stop(
    daemon: &Daemon,
    lock: &EndpointLock,
    executable: &Executable,
) -> Option<&'static str> {
    if !lock.is_still_held() {
        return Some("its endpoint was deleted");
    }
    let idle = daemon.metrics.idle_time();
    if idle >= daemon.settings.idle_timeout? {
        Some("it was idle")
    } else if idle >= IDLE_TIMEOUT_ONCE_REPLACED && executable.is_replaced() {
        Some("its program was replaced")
    } else {
        None
    }
}

struct Executable {
    path: PathBuf,
    modified: Option<SystemTime>,
}

impl Executable {
    fn current() -> Self {
        Self::at(env::current_exe().unwrap_or_default())
    }

    fn at(path: PathBuf) -> Self {
        let modified = fs::metadata(&path).and_then(|file| file.modified()).ok();
        Self { path, modified }
    }

    fn is_replaced(&self) -> bool {
        Self::at(self.path.clone()).modified != self.modified
    }
}
