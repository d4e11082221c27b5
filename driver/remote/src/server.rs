//! One server: its connection, which is made again if it breaks, and what it says that it can do.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use prost::Message;
use tokio::sync::OnceCell;
use tokio::time::timeout;
use tonic::metadata::BinaryMetadataValue;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::Channel;
use tonic::{Code, Request, Response, Status};

use crate::address::{Address, AddressError};
use crate::api::action_cache_client::ActionCacheClient;
use crate::api::capabilities_client::CapabilitiesClient;
use crate::api::{self, ActionResult, Digest};
use crate::fault::{Fault, retrying};
use crate::progress::Progress;
use crate::{SHA256, lock};

const METADATA_HEADER: &str = "build.bazel.remote.execution.v2.requestmetadata-bin";
const WINDOW_BYTES: u32 = 32 << 20;
/// Far above what any server inlines.
pub const LONGEST_REPLY: usize = 64 << 20;
/// Servers that state no limit still have one, which is often 2 or 4 MiB.
const LARGEST_BATCH: u64 = 1 << 20;
const LARGEST_BLOB: u64 = 1 << 30;
/// A transfer that is slower than this is not worth waiting for.
const SLOWEST_BYTES_PER_SECOND: u64 = 256 << 10;
/// However well the others go, one call ends after this many times the patience.
const PATIENCES_FOR_A_CALL: u32 = 30;
/// Keeps a connection through a long compile, and is not the ping that some servers punish.
const TCP_KEEPALIVE: Duration = Duration::from_secs(30);
const LONGEST_QUOTE: usize = 400;

pub type Connection = InterceptedService<Channel, Headers>;

pub struct Server {
    pub address: Arc<Address>,
    pub patience: Duration,
    pub progress: Progress,
    connection: Connection,
    limits: OnceCell<Result<Limits, Fault>>,
    first_refusal: Mutex<Option<Fault>>,
}

#[derive(Clone, Copy)]
pub struct Limits {
    pub batch_bytes: u64,
    pub blob_bytes: u64,
    pub accepts_results: bool,
    pub executes: bool,
}

#[derive(Clone)]
pub struct Headers {
    address: Arc<Address>,
    metadata: BinaryMetadataValue,
}

impl Server {
    /// Connects to nothing until it is called.
    pub fn new(url: &str, headers: &str, patience: Duration) -> Result<Self, AddressError> {
        let address = Arc::new(Address::parse(url, headers)?);
        let endpoint = (address.endpoint()?)
            .initial_stream_window_size(WINDOW_BYTES)
            .initial_connection_window_size(WINDOW_BYTES)
            .tcp_keepalive(Some(TCP_KEEPALIVE));
        // Schedulers share their workers fairly among invocations.
        let metadata = api::RequestMetadata {
            tool_details: Some(api::ToolDetails {
                tool_name: "sfnd".to_owned(),
                tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            }),
            tool_invocation_id: uuid::Uuid::new_v4().to_string(),
            ..Default::default()
        };
        let headers = Headers {
            address: Arc::clone(&address),
            metadata: BinaryMetadataValue::from_bytes(&metadata.encode_to_vec()),
        };
        Ok(Self {
            address,
            patience,
            progress: Progress::new(),
            connection: InterceptedService::new(endpoint.connect_lazy(), headers),
            limits: OnceCell::new(),
            first_refusal: Mutex::default(),
        })
    }

    pub fn connection(&self) -> Connection {
        self.connection.clone()
    }

    pub fn instance(&self) -> String {
        self.address.instance.clone()
    }

    /// Ask this before anything else, so that a server which is of no use is found out by one call.
    pub async fn limits(&self) -> Result<Limits, Fault> {
        let ask = || async {
            let request = api::GetCapabilitiesRequest {
                instance_name: self.instance(),
            };
            let mut client = CapabilitiesClient::new(self.connection());
            match self.call(client.get_capabilities(request)).await {
                Ok(capabilities) => Limits::of(Some(capabilities)),
                Err(fault) if fault.code() == Some(Code::Unimplemented) => Limits::of(None),
                Err(fault) => {
                    lock(&self.first_refusal).get_or_insert_with(|| fault.clone());
                    Err(fault)
                }
            }
        };
        self.limits.get_or_init(|| retrying(ask)).await.clone()
    }

    /// Why it has not been reached yet, while that is still being tried.
    pub fn unreached(&self) -> Option<Fault> {
        (lock(&self.first_refusal).clone()).filter(|_| !self.limits.initialized())
    }

    /// One attempt at a call that carries little.
    pub async fn call<T>(
        &self,
        call: impl Future<Output = Result<Response<T>, Status>>,
    ) -> Result<T, Fault> {
        self.carry(0, async { Ok(call.await?.into_inner()) }).await
    }

    /// One attempt at a call that carries so many bytes. A stream must mark its progress.
    pub async fn carry<T>(
        &self,
        bytes: u64,
        call: impl Future<Output = Result<T, Fault>>,
    ) -> Result<T, Fault> {
        let time = |bytes| Duration::from_millis(bytes * 1000 / SLOWEST_BYTES_PER_SECOND);
        let silence = self.patience + time(bytes.min(LARGEST_BATCH));
        let longest = self.patience * PATIENCES_FOR_A_CALL + time(bytes);
        let outcome = timeout(longest, self.progress.unless_stalled(silence, call)).await;
        let outcome = outcome.ok().flatten().ok_or(Fault::Silent)?;
        self.progress.mark();
        outcome
    }

    /// From the action cache, with those outputs inlined if the server cares to.
    pub async fn result(
        &self,
        action: &Digest,
        inlined: &[String],
    ) -> Result<Option<ActionResult>, Fault> {
        let found = retrying(|| async {
            let request = api::GetActionResultRequest {
                instance_name: self.instance(),
                action_digest: Some(action.clone()),
                inline_stdout: true,
                inline_stderr: true,
                inline_output_files: inlined.to_vec(),
                digest_function: SHA256,
            };
            let client = ActionCacheClient::new(self.connection());
            let mut client = client.max_decoding_message_size(LONGEST_REPLY);
            self.call(client.get_action_result(request)).await
        });
        match found.await {
            Err(fault) if fault.code() == Some(Code::NotFound) => Ok(None),
            found => found.map(Some),
        }
    }

    /// A fault or some words of the server's, fit to be shown.
    pub fn describe(&self, said: &impl ToString) -> String {
        let said = self.address.without_secrets(&said.to_string());
        said.trim().chars().take(LONGEST_QUOTE).collect()
    }
}

impl Limits {
    fn of(capabilities: Option<api::ServerCapabilities>) -> Result<Self, Fault> {
        let executes = (capabilities.as_ref()).is_none_or(|it| {
            (it.execution_capabilities.as_ref()).is_some_and(|it| it.exec_enabled)
        });
        let it = capabilities.and_then(|it| it.cache_capabilities);
        let it = it.unwrap_or_default();
        if !it.digest_functions.is_empty() && !it.digest_functions.contains(&SHA256) {
            return Err(Fault::Unsuitable("it does not offer SHA-256"));
        }
        let within = |stated: i64, ours: u64| match u64::try_from(stated) {
            Ok(stated @ 1..) => stated.min(ours),
            _ => ours,
        };
        Ok(Self {
            executes,
            batch_bytes: within(it.max_batch_total_size_bytes, LARGEST_BATCH),
            blob_bytes: within(it.max_cas_blob_size_bytes, LARGEST_BLOB),
            accepts_results: (it.action_cache_update_capabilities)
                .is_none_or(|it| it.update_enabled),
        })
    }
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let metadata = request.metadata_mut();
        metadata.insert_bin(METADATA_HEADER, self.metadata.clone());
        for (name, value) in &self.address.headers {
            metadata.append(name.clone(), value.clone());
        }
        Ok(request)
    }
}
