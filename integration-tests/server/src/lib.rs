//! A Remote Execution API server in memory, for tests and benchmarks, and a proxy that adds distance.
//!
//! It listens on loopback only. It is as strict as the strictest real server: it refuses a message
//! that is not canonical, and a batch beyond its limit. On request it misbehaves as they do.

mod certificates;
mod execution;
mod proxy;
mod storage;
mod worker;

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex};

use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use bazel_remote_apis::google::bytestream::byte_stream_server::ByteStreamServer;
use bazel_remote_apis::google::longrunning::operations_server::OperationsServer;
use tokio::net::TcpListener;
use tokio::runtime::{self, Runtime};
use tokio::sync::Semaphore;
use tonic::Request;
use tonic::transport::server::TcpIncoming;

use api::action_cache_server::ActionCacheServer;
use api::capabilities_server::CapabilitiesServer;
use api::content_addressable_storage_server::ContentAddressableStorageServer;
use api::execution_server::ExecutionServer;
pub use certificates::Certificates;
pub use proxy::Proxy;
pub use tonic::{Code, Status};
pub use worker::simulated_arguments;

#[derive(Clone)]
pub struct Options {
    pub workers: usize,
    /// Its workers run nothing: they sleep as [`simulated_arguments`] tell them to.
    pub simulates: bool,
    pub inlines: bool,
    pub batch_limit: usize,
    /// With these it speaks TLS, and wants a certificate of each client.
    pub certificates: Option<Certificates>,
}

/// What to do to one call.
#[derive(Clone)]
pub enum Fault {
    Refuse(Status),
    Hang,
    /// Forget every blob first.
    Evict,
    /// Change a bit of each blob in the reply.
    Corrupt,
    /// Of `Execute`: break the stream after its first message.
    Cut,
    /// Of `Execute`: the worker never finishes.
    Stall,
    /// Of `Execute`: the tool is killed, and that is cached.
    Kill,
}

#[derive(Debug, Clone)]
pub struct Call {
    pub method: &'static str,
    pub authorization: Option<String>,
}

/// Dropping it breaks every connection, as killing it would.
pub struct Server {
    pub port: u16,
    state: Arc<State>,
    _runtime: Background,
}

type Rule = Box<dyn FnMut(&Call) -> Option<Fault> + Send>;

struct State {
    options: Options,
    blobs: Mutex<HashMap<api::Digest, Arc<Vec<u8>>>>,
    results: Mutex<HashMap<api::Digest, api::ActionResult>>,
    operations: Mutex<HashMap<String, execution::Outcome>>,
    workers: Semaphore,
    rule: Mutex<Rule>,
    calls: Mutex<Vec<Call>>,
    received: Mutex<Vec<Arc<Vec<u8>>>>,
    sent: Mutex<Vec<Arc<Vec<u8>>>>,
}

#[derive(Clone)]
struct Service(Arc<State>);

/// A runtime whose end waits for nothing.
struct Background(Option<Runtime>);

impl Default for Options {
    fn default() -> Self {
        Self {
            workers: 2,
            simulates: false,
            inlines: false,
            batch_limit: 64 << 10,
            certificates: None,
        }
    }
}

impl Server {
    pub fn start(options: Options) -> io::Result<Self> {
        let mut builder = tonic::transport::Server::builder();
        if let Some(certificates) = &options.certificates {
            builder = (builder.tls_config(certificates.for_server())).map_err(io::Error::other)?;
        }
        let state = Arc::new(State {
            workers: Semaphore::new(options.workers),
            options,
            blobs: Mutex::default(),
            results: Mutex::default(),
            operations: Mutex::default(),
            rule: Mutex::new(Box::new(|_| None)),
            calls: Mutex::default(),
            received: Mutex::default(),
            sent: Mutex::default(),
        });
        let service = Service(Arc::clone(&state));
        let router = builder
            .max_concurrent_streams(u32::MAX)
            .initial_connection_window_size(16 << 20)
            .add_service(CapabilitiesServer::new(service.clone()))
            .add_service(ActionCacheServer::new(service.clone()))
            .add_service(ContentAddressableStorageServer::new(service.clone()))
            .add_service(ByteStreamServer::new(service.clone()))
            .add_service(ExecutionServer::new(service.clone()))
            .add_service(OperationsServer::new(service));
        let (runtime, port) = Background::listen(|listener| async {
            let incoming = TcpIncoming::from(listener).with_nodelay(Some(true));
            let _ = router.serve_with_incoming(incoming).await;
        })?;
        Ok(Self {
            port,
            state,
            _runtime: runtime,
        })
    }

    /// Replaces the last rule.
    pub fn misbehave(&self, rule: impl FnMut(&Call) -> Option<Fault> + Send + 'static) {
        *self.state.rule.lock().unwrap() = Box::new(rule);
    }

    pub fn calls(&self, method: &str) -> Vec<Call> {
        let calls = self.state.calls.lock().unwrap();
        Vec::from_iter(calls.iter().filter(|it| it.method == method).cloned())
    }

    /// The blobs that it was sent since the last time.
    pub fn take_received(&self) -> Vec<Arc<Vec<u8>>> {
        std::mem::take(&mut self.state.received.lock().unwrap())
    }

    pub fn take_sent(&self) -> Vec<Arc<Vec<u8>>> {
        std::mem::take(&mut self.state.sent.lock().unwrap())
    }
}

impl State {
    /// Notes a call, and does what the rule says. Gives what is left to the caller.
    async fn admit<T>(
        &self,
        method: &'static str,
        request: Request<T>,
    ) -> Result<(T, Option<Fault>), Status> {
        let authorization = request.metadata().get("authorization");
        let call = Call {
            method,
            authorization: authorization.and_then(|it| Some(it.to_str().ok()?.to_owned())),
        };
        let fault = self.rule.lock().unwrap()(&call);
        self.calls.lock().unwrap().push(call);
        match fault {
            Some(Fault::Refuse(status)) => return Err(status),
            Some(Fault::Hang) => std::future::pending().await,
            Some(Fault::Evict) => self.blobs.lock().unwrap().clear(),
            _ => {}
        }
        Ok((request.into_inner(), fault))
    }
}

impl Background {
    fn listen<F: Future<Output = ()> + Send + 'static>(
        serve: impl FnOnce(TcpListener) -> F,
    ) -> io::Result<(Self, u16)> {
        let mut builder = runtime::Builder::new_multi_thread();
        let runtime = builder.worker_threads(2).enable_all().build()?;
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0"))?;
        let port = listener.local_addr()?.port();
        runtime.spawn(serve(listener));
        Ok((Self(Some(runtime)), port))
    }
}

impl Drop for Background {
    fn drop(&mut self) {
        if let Some(runtime) = self.0.take() {
            runtime.shutdown_background();
        }
    }
}

/// For the calls that no client of ours makes.
fn unimplemented<T>() -> Result<T, Status> {
    Err(Status::unimplemented(""))
}
