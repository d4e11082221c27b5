//! One attempt at each call that moves blobs: many small ones in a batch, or a large one in a stream.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, WriteRequest};
use futures_util::stream;

use crate::SHA256;
use crate::api::content_addressable_storage_client::ContentAddressableStorageClient as CasClient;
use crate::api::{self, Digest, batch_update_blobs_request};
use crate::batch::Outcomes;
use crate::content::{Content, size_of};
use crate::fault::Fault;
use crate::server::{LONGEST_REPLY, Server};

const CHUNK_BYTES: u64 = 256 << 10;

pub async fn find_missing(server: Arc<Server>, digests: Vec<Digest>) -> Outcomes<bool> {
    let request = api::FindMissingBlobsRequest {
        instance_name: server.instance(),
        blob_digests: digests.clone(),
        digest_function: SHA256,
    };
    let mut client = CasClient::new(server.connection());
    let reply = server.call(client.find_missing_blobs(request)).await?;
    let missing = HashSet::<_>::from_iter(reply.missing_blob_digests);
    Ok(digests.iter().map(|it| Ok(missing.contains(it))).collect())
}

/// Replies come in any order, so they are matched by digest.
pub async fn read_batch(server: Arc<Server>, digests: Vec<Digest>) -> Outcomes<Vec<u8>> {
    let distinct = HashSet::<_>::from_iter(digests.iter().cloned());
    let request = api::BatchReadBlobsRequest {
        instance_name: server.instance(),
        digests: distinct.into_iter().collect(),
        acceptable_compressors: Vec::new(),
        digest_function: SHA256,
    };
    let mut client = CasClient::new(server.connection()).max_decoding_message_size(LONGEST_REPLY);
    let call = async { Ok(client.batch_read_blobs(request).await?.into_inner()) };
    let reply = server
        .carry(digests.iter().map(size_of).sum(), call)
        .await?;
    let replies = reply.responses.into_iter();
    let replies = replies.map(|it| (it.digest, Fault::check(it.status).map(|()| it.data)));
    Ok(in_order(digests, replies))
}

pub async fn write_batch(server: Arc<Server>, blobs: Vec<(Digest, Vec<u8>)>) -> Outcomes<()> {
    let digests = Vec::from_iter(blobs.iter().map(|(digest, _)| digest.clone()));
    let requests = (blobs.into_iter()).map(|(digest, data)| batch_update_blobs_request::Request {
        digest: Some(digest),
        data,
        ..Default::default()
    });
    let request = api::BatchUpdateBlobsRequest {
        instance_name: server.instance(),
        requests: requests.collect(),
        digest_function: SHA256,
    };
    let mut client = CasClient::new(server.connection());
    let call = async { Ok(client.batch_update_blobs(request).await?.into_inner()) };
    let reply = server
        .carry(digests.iter().map(size_of).sum(), call)
        .await?;
    let replies = reply.responses.into_iter();
    let replies = replies.map(|it| (it.digest, Fault::check(it.status)));
    Ok(in_order(digests, replies))
}

/// A retry starts over, as not every server can resume.
pub async fn read_stream(server: &Server, digest: &Digest) -> Result<Vec<u8>, Fault> {
    let request = ReadRequest {
        resource_name: resource(server, "", digest),
        ..Default::default()
    };
    let client = ByteStreamClient::new(server.connection());
    let mut client = client.max_decoding_message_size(LONGEST_REPLY);
    let call = async {
        let (mut parts, mut bytes) = (client.read(request).await?.into_inner(), Vec::new());
        while let Some(part) = parts.message().await? {
            if (bytes.len() + part.data.len()) as u64 > size_of(digest) {
                return Err(Fault::Damaged);
            }
            if !part.data.is_empty() {
                server.progress.mark();
            }
            bytes.extend(part.data);
        }
        Ok(bytes)
    };
    server.carry(size_of(digest), call).await
}

pub async fn write_stream(server: &Arc<Server>, content: &Content) -> Result<(), Fault> {
    let size = content.digest.size_bytes;
    let upload = format!("uploads/{}/", uuid::Uuid::new_v4());
    let resource_name = resource(server, &upload, &content.digest);
    let (mut reader, mut offset, sender) = (content.open()?, 0, Arc::clone(server));
    // A file that cannot be read ends the stream early, which the server refuses.
    let requests = std::iter::from_fn(move || {
        let data = reader.next_part(CHUNK_BYTES).ok();
        let (data, write_offset) = (data.filter(|it| !it.is_empty())?, offset);
        offset += data.len() as i64;
        sender.progress.mark();
        Some(WriteRequest {
            resource_name: resource_name.clone(),
            write_offset,
            finish_write: offset == size,
            data,
        })
    });
    let mut client = ByteStreamClient::new(server.connection());
    let call = async { Ok(client.write(stream::iter(requests)).await?.into_inner()) };
    // A server that has the blob already may answer early, with its whole size.
    match server.carry(size as u64, call).await?.committed_size == size {
        true => Ok(()),
        false => Err(Fault::Other("it kept only a part of a blob".to_owned())),
    }
}

fn in_order<T: Clone>(
    digests: Vec<Digest>,
    replies: impl Iterator<Item = (Option<Digest>, Result<T, Fault>)>,
) -> Vec<Result<T, Fault>> {
    let replies = HashMap::<_, _>::from_iter(replies);
    let reply = |digest| replies.get(&Some(digest)).cloned();
    (digests.into_iter().map(reply))
        .map(|it| it.unwrap_or(Err(Fault::Damaged)))
        .collect()
}

fn resource(server: &Server, upload: &str, Digest { hash, size_bytes }: &Digest) -> String {
    let instance = &server.address.instance;
    let slash = if instance.is_empty() { "" } else { "/" };
    format!("{instance}{slash}{upload}blobs/{hash}/{size_bytes}")
}
