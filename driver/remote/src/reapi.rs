//! Our records as the server's action results.
//!
//! Key: the SHA-256 of an `Action` whose command names our key. Each output's path names the key
//! again, so that a result which the server has filed wrongly is not believed.

use bytes::Bytes;
use prost::Message;
use sfnd_cache::Digest as Key;

use crate::grpc::{Channel, Fault};
use crate::messages::*;

const GET_RESULT: &str = "build.bazel.remote.execution.v2.ActionCache/GetActionResult";
const UPDATE_RESULT: &str = "build.bazel.remote.execution.v2.ActionCache/UpdateActionResult";
const FIND_MISSING: &str =
    "build.bazel.remote.execution.v2.ContentAddressableStorage/FindMissingBlobs";
const READ: &str = "google.bytestream.ByteStream/Read";
const WRITE: &str = "google.bytestream.ByteStream/Write";

pub const LARGEST_RESULT: u64 = 1 << 30;
const MOST_OUTPUTS: usize = 16;
/// Servers take messages of 4 MiB at least.
const CHUNK_BYTES: usize = 1 << 20;

impl Channel {
    /// The digests of an action's outputs.
    pub async fn record(&self, key: Key) -> Result<Vec<Digest>, Fault> {
        let result: ActionResult = self.unary(GET_RESULT, self.about(key, None)).await?;
        let is_hash = |it: &str| it.len() == 64 && it.bytes().all(|it| it.is_ascii_hexdigit());
        let outputs = (result.output_files.into_iter().enumerate()).map(|(index, file)| {
            let is_ours = file.path == output_path(key, index);
            file.digest.filter(|it| is_ours && is_hash(&it.hash))
        });
        let outputs: Vec<_> = outputs.collect::<Option<_>>().ok_or(Fault::Damaged)?;
        let size = (outputs.iter()).fold(0, |sum, it| it.size_bytes.saturating_add(sum));
        match (1..=MOST_OUTPUTS).contains(&outputs.len()) && size <= LARGEST_RESULT {
            true => Ok(outputs),
            false => Err(Fault::Damaged),
        }
    }

    pub async fn download(&self, digest: &Digest) -> Result<Vec<u8>, Fault> {
        let mut bytes = Vec::new();
        if digest.size_bytes > 0 {
            let resource_name = self.resource("", digest);
            let request = [ReadRequest { resource_name }];
            for part in self
                .call::<ReadResponse>(READ, request, digest.size_bytes)
                .await?
            {
                bytes.extend_from_slice(&part.data);
            }
        }
        (Digest::of(&bytes) == *digest)
            .then_some(bytes)
            .ok_or(Fault::Damaged)
    }

    pub async fn missing(&self, blob_digests: Vec<Digest>) -> Result<Vec<Digest>, Fault> {
        let request = FindMissingBlobsRequest {
            instance_name: self.address.instance.clone(),
            blob_digests,
        };
        let response: FindMissingBlobsResponse = self.unary(FIND_MISSING, request).await?;
        Ok(response.missing_blob_digests)
    }

    /// The record goes last, so that nobody finds it before its blobs. With `repairs`, blobs are sent
    /// even if the server thinks that it has them.
    pub async fn publish(&self, key: Key, outputs: Vec<Bytes>, repairs: bool) -> Result<(), Fault> {
        let count = outputs.len();
        // The API asks for the action and its command too.
        let blobs = Vec::from_iter(outputs.into_iter().chain(command_and_action(key)));
        let digests = Vec::from_iter(blobs.iter().map(|blob| Digest::of(blob)));
        let missing = self.missing(digests.clone()).await?;
        for (blob, digest) in blobs.iter().zip(&digests) {
            if !blob.is_empty() && (repairs || missing.contains(digest)) {
                self.upload(blob, digest).await?;
            }
        }
        let file = |(index, digest)| OutputFile {
            path: output_path(key, index),
            digest: Some(digest),
        };
        let output_files = digests
            .into_iter()
            .take(count)
            .enumerate()
            .map(file)
            .collect();
        let request = self.about(key, Some(ActionResult { output_files }));
        self.unary::<ActionResult>(UPDATE_RESULT, request)
            .await
            .map(drop)
    }

    async fn upload(&self, blob: &Bytes, digest: &Digest) -> Result<(), Fault> {
        let id = format!("{:032x}", fastrand::u128(..));
        let (a, b, c, d, e) = (&id[..8], &id[8..12], &id[13..16], &id[17..20], &id[20..]);
        let name = self.resource(&format!("uploads/{a}-{b}-4{c}-8{d}-{e}/"), digest);
        let requests = (0..blob.len()).step_by(CHUNK_BYTES).map(|start| {
            let end = blob.len().min(start + CHUNK_BYTES);
            WriteRequest {
                resource_name: name.clone(),
                write_offset: start as u64,
                finish_write: end == blob.len(),
                data: blob.slice(start..end),
            }
        });
        let requests = Vec::from_iter(requests);
        match self.call::<WriteResponse>(WRITE, requests, 0).await?[..] {
            [WriteResponse { committed_size }] if committed_size == digest.size_bytes => Ok(()),
            _ => Err(Fault::Garbled),
        }
    }

    fn about(&self, key: Key, action_result: Option<ActionResult>) -> ActionRequest {
        let [_, action] = command_and_action(key);
        ActionRequest {
            instance_name: self.address.instance.clone(),
            action_digest: Some(Digest::of(&action)),
            action_result,
        }
    }

    fn resource(&self, upload: &str, Digest { hash, size_bytes }: &Digest) -> String {
        let instance = &self.address.instance;
        let slash = if instance.is_empty() { "" } else { "/" };
        format!("{instance}{slash}{upload}blobs/{hash}/{size_bytes}")
    }
}

fn command_and_action(key: Key) -> [Bytes; 2] {
    let arguments = vec!["sfnd".to_owned(), key.to_string()];
    let command = Command { arguments }.encode_to_vec();
    let action = Action {
        command_digest: Some(Digest::of(&command)),
        input_root_digest: Some(Digest::of(&[])),
    };
    [command.into(), action.encode_to_vec().into()]
}

fn output_path(key: Key, index: usize) -> String {
    format!("{key}.{index:02}")
}
