//! The helper's life: each order from standard input becomes a task, and replies go to standard output.

use std::collections::HashMap;
use std::io::{self, BufReader};
use std::sync::Arc;
use std::time::Duration;
use std::{env, thread};

use sfnd_cache::Cache;
use sfnd_relay::{Execution, Failure, News, Order, PATIENCES_AT_END, Reply, Report, Settings};
use sfnd_relay::{Ticket, Timing, credentials, frame};
use tokio::runtime;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinSet;
use tokio::time::timeout;

use crate::address::AddressError;
use crate::executor::Executor;
use crate::operation::Operation;
use crate::remote_cache::RemoteCache;
use crate::server::Server;

const MOST_THREADS: usize = 4;
/// How long the end waits for the executor to take note of cancellations.
const CANCELLING: Duration = Duration::from_secs(2);

struct Helper {
    remote_cache: Option<Arc<RemoteCache>>,
    /// Or why it cannot be used.
    executor: Result<Arc<Executor>, String>,
    look_ups: JoinSet<()>,
    uploads: JoinSet<()>,
    executions: JoinSet<Ticket>,
    /// Dropping one cancels its execution.
    wanted: HashMap<Ticket, oneshot::Sender<()>>,
}

/// Returns when told to, or when `sfnd` has gone.
pub fn serve() -> io::Result<()> {
    let mut input = BufReader::with_capacity(64 << 10, io::stdin());
    let settings: Settings = frame::read(&mut input)?;
    let (sender, mut orders) = mpsc::unbounded_channel();
    thread::Builder::new().spawn(move || {
        while frame::read(&mut input).is_ok_and(|order| sender.send(order).is_ok()) {}
    })?;
    let threads = thread::available_parallelism().map_or(1, |it| it.get().min(MOST_THREADS));
    let mut runtime = runtime::Builder::new_multi_thread();
    let runtime = runtime
        .worker_threads(threads)
        .max_blocking_threads(2 * threads);
    let runtime = runtime.enable_all().build()?;
    let cache = Arc::new(Cache::new(settings.root.clone().into(), settings.budget));
    runtime.block_on(async {
        let longest = settings.patience * PATIENCES_AT_END;
        let mut helper = Helper::new(settings, &cache);
        while let Some(order) = orders.recv().await {
            if matches!(order, Order::End) {
                helper.obey(order);
                tokio::select! {
                    () = helper.finish_uploads(longest) => {}
                    None = orders.recv() => {}
                }
                break;
            }
            helper.obey(order);
        }
        helper.obey(Order::CancelAll { uploads: true });
        let _ = timeout(CANCELLING, helper.executions.join_all()).await;
    });
    // Dropping it would wait for a name look-up that has hung.
    runtime.shutdown_background();
    cache.close();
    Ok(())
}

/// It fails only if `sfnd` has gone, which the next read shows.
pub(crate) fn reply(reply: &Reply) {
    let _ = frame::write(&mut io::stdout().lock(), reply);
}

impl Helper {
    fn new(settings: Settings, cache: &Arc<Cache>) -> Self {
        let server = |url: &str, headers| -> Result<_, AddressError> {
            let headers = env::var_os(headers).unwrap_or_default();
            Server::new(url, &headers.to_string_lossy(), settings.patience)
        };
        let remote_cache =
            (settings.cache).and_then(|it| match server(&it.url, credentials::CACHE_HEADER) {
                Ok(server) => Some(Arc::new(RemoteCache::new(
                    it.url,
                    server,
                    Arc::clone(cache),
                ))),
                Err(error) => {
                    let warning = format!("the remote cache is not used: {error}");
                    reply(&Reply::Warning(warning));
                    reply(&Reply::News(News::CacheLost));
                    None
                }
            });
        let executor = settings.executor.ok_or_else(String::new).and_then(|it| {
            let server = server(&it.url, credentials::EXECUTOR_HEADER);
            let server = server.map_err(|error| error.to_string())?;
            Ok(Arc::new(Executor::new(it, server, Arc::clone(cache))))
        });
        Self {
            remote_cache,
            executor,
            look_ups: JoinSet::new(),
            uploads: JoinSet::new(),
            executions: JoinSet::new(),
            wanted: HashMap::new(),
        }
    }

    fn obey(&mut self, order: Order) {
        self.forget_finished();
        match (order, self.remote_cache.clone()) {
            (Order::LookUp(query), Some(remote_cache)) => {
                (self.look_ups).spawn(async move { remote_cache.look_up(query).await });
            }
            (Order::Offer(key, origin), Some(remote_cache)) => {
                (self.uploads).spawn(async move { remote_cache.offer(key, origin).await });
            }
            (Order::LookUp(_) | Order::Offer(..), None) => {}
            (Order::Execute(ticket, execution), _) => self.execute(ticket, execution),
            (Order::Cancel(ticket), _) => drop(self.wanted.remove(&ticket)),
            (Order::CancelAll { uploads: true }, _) => {
                self.uploads.abort_all();
                self.cancel_all();
            }
            (Order::CancelAll { uploads: false } | Order::End, _) => self.cancel_all(),
        }
    }

    fn execute(&mut self, ticket: Ticket, execution: Execution) {
        let report = move |report| reply(&Reply::News(News::Executed(ticket, report)));
        let executor = match self.executor.clone() {
            Ok(executor) => executor,
            Err(problem) => {
                return report(Report {
                    outcome: Err(Failure::Executor(problem)),
                    timing: Timing::default(),
                });
            }
        };
        let (wanted, cancelled) = oneshot::channel();
        self.wanted.insert(ticket, wanted);
        self.executions.spawn(async move {
            let mut operation = Operation::default();
            tokio::select! {
                done = executor.execute(execution, &mut operation) => report(done),
                _ = cancelled => {}
            }
            operation.cancel(&executor.server).await;
            ticket
        });
    }

    fn cancel_all(&mut self) {
        self.look_ups.abort_all();
        self.wanted.clear();
        if let Ok(executor) = &self.executor {
            executor.forget_tools();
        }
    }

    fn forget_finished(&mut self) {
        while self.look_ups.try_join_next().is_some() || self.uploads.try_join_next().is_some() {}
        while let Some(Ok(ticket)) = self.executions.try_join_next() {
            self.wanted.remove(&ticket);
        }
    }

    async fn finish_uploads(&mut self, longest: Duration) {
        let all = async { while self.uploads.join_next().await.is_some() {} };
        let has_unsent = timeout(longest, all).await.is_err();
        if let Some(remote_cache) = &self.remote_cache {
            remote_cache.end(has_unsent);
        }
    }
}
