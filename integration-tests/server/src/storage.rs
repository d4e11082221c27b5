//! The capabilities, the action cache and the blobs.

use std::sync::Arc;

use bazel_remote_apis::google::bytestream::byte_stream_server::ByteStream;
use bazel_remote_apis::google::{bytestream, rpc};
use futures_util::stream::{self, BoxStream};
use prost::Message;
use tonic::{Request, Response, Status, Streaming};

use crate::api::action_cache_server::ActionCache;
use crate::api::capabilities_server::Capabilities;
use crate::api::content_addressable_storage_server::ContentAddressableStorage;
use crate::api::{self, ActionResult, Digest};
use crate::{Fault, Service, State, unimplemented};

pub type Reply<T> = Result<Response<T>, Status>;
pub type Stream<T> = BoxStream<'static, Result<T, Status>>;

impl State {
    pub(crate) fn blob(&self, digest: &Digest) -> Result<Arc<Vec<u8>>, Status> {
        let found = self.blobs.lock().unwrap().get(digest).cloned();
        let found = found.or_else(|| (digest.size_bytes == 0).then(Arc::default));
        found.ok_or_else(|| Status::not_found(format!("no blob {}", digest.hash)))
    }

    pub(crate) fn message<M: Message + Default>(
        &self,
        digest: &Option<Digest>,
    ) -> Result<M, Status> {
        let bytes = self.blob(&digest.clone().unwrap_or_default());
        let bytes = bytes.map_err(|it| Status::failed_precondition(it.message()))?;
        M::decode(&bytes[..]).map_err(|it| Status::invalid_argument(it.to_string()))
    }

    pub(crate) fn add(&self, bytes: impl Into<Arc<Vec<u8>>>) -> Digest {
        let bytes = bytes.into();
        let hash = ring::digest::digest(&ring::digest::SHA256, &bytes);
        let digest = Digest {
            hash: hash.as_ref().iter().map(|it| format!("{it:02x}")).collect(),
            size_bytes: bytes.len() as i64,
        };
        self.blobs.lock().unwrap().insert(digest.clone(), bytes);
        digest
    }

    /// With the named outputs inlined, if this server does that.
    pub(crate) fn inlined(
        &self,
        mut result: ActionResult,
        paths: &[String],
        fault: &Option<Fault>,
    ) -> Result<ActionResult, Status> {
        for file in &mut result.output_files {
            let digest = file.digest.clone().unwrap_or_default();
            self.blob(&digest)?;
            if self.options.inlines && paths.contains(&file.path) && digest.size_bytes < 3 << 20 {
                file.contents = self.send(&digest, fault)?;
            }
        }
        Ok(result)
    }

    fn send(&self, digest: &Digest, fault: &Option<Fault>) -> Result<Vec<u8>, Status> {
        let blob = self.blob(digest)?;
        self.sent.lock().unwrap().push(Arc::clone(&blob));
        let mut bytes = blob.to_vec();
        if let (Some(Fault::Corrupt), Some(last)) = (fault, bytes.last_mut()) {
            *last ^= 1;
        }
        Ok(bytes)
    }

    fn receive(&self, digest: &Digest, bytes: Vec<u8>) -> Result<(), Status> {
        let bytes = Arc::new(bytes);
        self.received.lock().unwrap().push(Arc::clone(&bytes));
        require(self.add(bytes) == *digest, "the digest is another's")
    }

    fn limit_batch(&self, digests: impl Iterator<Item = Digest>) -> Result<(), Status> {
        let size = digests.map(|it| it.size_bytes as usize).sum::<usize>();
        require(size <= self.options.batch_limit, "the batch is too large")
    }
}

pub fn require(condition: bool, otherwise: &str) -> Result<(), Status> {
    (condition.then_some(())).ok_or_else(|| Status::invalid_argument(otherwise))
}

pub fn embedded(status: Status) -> rpc::Status {
    rpc::Status {
        code: status.code() as i32,
        message: status.message().to_owned(),
        details: Vec::new(),
    }
}

fn digest_in(resource: &str) -> Digest {
    let mut parts = resource.split('/').skip_while(|it| *it != "blobs").skip(1);
    Digest {
        hash: parts.next().unwrap_or_default().to_owned(),
        size_bytes: parts.next().and_then(|it| it.parse().ok()).unwrap_or(-1),
    }
}

#[tonic::async_trait]
impl Capabilities for Service {
    async fn get_capabilities(
        &self,
        request: Request<api::GetCapabilitiesRequest>,
    ) -> Reply<api::ServerCapabilities> {
        self.0.admit("GetCapabilities", request).await?;
        Ok(Response::new(api::ServerCapabilities {
            cache_capabilities: Some(api::CacheCapabilities {
                digest_functions: vec![api::digest_function::Value::Sha256 as i32],
                max_batch_total_size_bytes: self.0.options.batch_limit as i64,
                ..Default::default()
            }),
            execution_capabilities: Some(api::ExecutionCapabilities {
                exec_enabled: self.0.options.workers > 0,
                ..Default::default()
            }),
            ..Default::default()
        }))
    }
}

#[tonic::async_trait]
impl ActionCache for Service {
    async fn get_action_result(
        &self,
        request: Request<api::GetActionResultRequest>,
    ) -> Reply<ActionResult> {
        let (request, fault) = self.0.admit("GetActionResult", request).await?;
        let digest = request.action_digest.unwrap_or_default();
        let result = self.0.results.lock().unwrap().get(&digest).cloned();
        let result = result.ok_or_else(|| Status::not_found("no result"))?;
        (self.0.inlined(result, &request.inline_output_files, &fault)).map(Response::new)
    }

    async fn update_action_result(
        &self,
        request: Request<api::UpdateActionResultRequest>,
    ) -> Reply<ActionResult> {
        let (request, _) = self.0.admit("UpdateActionResult", request).await?;
        let action: api::Action = self.0.message(&request.action_digest)?;
        let command: api::Command = self.0.message(&action.command_digest)?;
        let result = self
            .0
            .inlined(request.action_result.unwrap_or_default(), &[], &None)?;
        let is_declared = |it: &api::OutputFile| command.output_paths.contains(&it.path);
        require(
            result.output_files.iter().all(is_declared),
            "an output is not the command's",
        )?;
        let mut results = self.0.results.lock().unwrap();
        results.insert(request.action_digest.unwrap_or_default(), result.clone());
        Ok(Response::new(result))
    }
}

#[tonic::async_trait]
impl ContentAddressableStorage for Service {
    type GetTreeStream = Stream<api::GetTreeResponse>;
    type GetChunkMappingStream = Stream<api::GetChunkMappingResponse>;

    async fn find_missing_blobs(
        &self,
        request: Request<api::FindMissingBlobsRequest>,
    ) -> Reply<api::FindMissingBlobsResponse> {
        let mut digests = self
            .0
            .admit("FindMissingBlobs", request)
            .await?
            .0
            .blob_digests;
        let blobs = self.0.blobs.lock().unwrap();
        digests.retain(|it| !blobs.contains_key(it));
        Ok(Response::new(api::FindMissingBlobsResponse {
            missing_blob_digests: digests,
        }))
    }

    async fn batch_update_blobs(
        &self,
        request: Request<api::BatchUpdateBlobsRequest>,
    ) -> Reply<api::BatchUpdateBlobsResponse> {
        let blobs = self.0.admit("BatchUpdateBlobs", request).await?.0.requests;
        self.0
            .limit_batch(blobs.iter().filter_map(|it| it.digest.clone()))?;
        // Nothing says that replies come in order.
        let responses = blobs.into_iter().rev().map(|it| {
            let kept = self
                .0
                .receive(&it.digest.clone().unwrap_or_default(), it.data);
            api::batch_update_blobs_response::Response {
                digest: it.digest,
                status: kept.err().map(embedded),
            }
        });
        let responses = responses.collect();
        Ok(Response::new(api::BatchUpdateBlobsResponse { responses }))
    }

    async fn batch_read_blobs(
        &self,
        request: Request<api::BatchReadBlobsRequest>,
    ) -> Reply<api::BatchReadBlobsResponse> {
        let (request, fault) = self.0.admit("BatchReadBlobs", request).await?;
        self.0.limit_batch(request.digests.iter().cloned())?;
        let responses = request.digests.into_iter().rev().map(|digest| {
            let (data, status) = match self.0.send(&digest, &fault) {
                Ok(data) => (data, None),
                Err(status) => (Vec::new(), Some(embedded(status))),
            };
            api::batch_read_blobs_response::Response {
                digest: Some(digest),
                data,
                status,
                ..Default::default()
            }
        });
        let responses = responses.collect();
        Ok(Response::new(api::BatchReadBlobsResponse { responses }))
    }

    async fn get_tree(&self, _: Request<api::GetTreeRequest>) -> Reply<Self::GetTreeStream> {
        unimplemented()
    }

    async fn split_blob(&self, _: Request<api::SplitBlobRequest>) -> Reply<api::SplitBlobResponse> {
        unimplemented()
    }

    async fn splice_blob(
        &self,
        _: Request<api::SpliceBlobRequest>,
    ) -> Reply<api::SpliceBlobResponse> {
        unimplemented()
    }

    async fn get_chunk_mapping(
        &self,
        _: Request<api::GetChunkMappingRequest>,
    ) -> Reply<Self::GetChunkMappingStream> {
        unimplemented()
    }

    async fn register_chunk_mapping(
        &self,
        _: Request<Streaming<api::RegisterChunkMappingRequest>>,
    ) -> Reply<api::RegisterChunkMappingResponse> {
        unimplemented()
    }
}

#[tonic::async_trait]
impl ByteStream for Service {
    type ReadStream = Stream<bytestream::ReadResponse>;

    async fn read(&self, request: Request<bytestream::ReadRequest>) -> Reply<Self::ReadStream> {
        let (request, fault) = self.0.admit("Read", request).await?;
        let bytes = self.0.send(&digest_in(&request.resource_name), &fault)?;
        let parts = bytes.chunks(64 << 10).map(<[u8]>::to_vec);
        let parts = Vec::from_iter(parts.map(|data| Ok(bytestream::ReadResponse { data })));
        Ok(Response::new(Box::pin(stream::iter(parts))))
    }

    async fn write(
        &self,
        request: Request<Streaming<bytestream::WriteRequest>>,
    ) -> Reply<bytestream::WriteResponse> {
        let (mut parts, mut bytes) = (self.0.admit("Write", request).await?.0, Vec::new());
        while let Some(part) = parts.message().await? {
            require(
                part.write_offset == bytes.len() as i64,
                "a part is out of place",
            )?;
            bytes.extend(part.data);
            if part.finish_write {
                let committed_size = bytes.len() as i64;
                self.0.receive(&digest_in(&part.resource_name), bytes)?;
                return Ok(Response::new(bytestream::WriteResponse { committed_size }));
            }
        }
        Err(Status::invalid_argument("the write was not finished"))
    }

    async fn query_write_status(
        &self,
        _: Request<bytestream::QueryWriteStatusRequest>,
    ) -> Reply<bytestream::QueryWriteStatusResponse> {
        unimplemented()
    }
}
