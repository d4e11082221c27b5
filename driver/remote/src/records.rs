//! Our records as a server's action results.
//!
//! Key: the SHA-256 of an `Action` whose command names our key. Each output's path names the key
//! again, so that a result which the server has filed wrongly is not believed. Each carries our own
//! digest of its blob too, so that a record can be used without its bytes.

use std::sync::Arc;

use futures_util::future::try_join_all;
use sfnd_cache::{Blob, Cache, Digest as Key, Need};
use sfnd_relay::Query;

use crate::api::action_cache_client::ActionCacheClient;
use crate::api::{self, Digest, OutputFile};
use crate::cas::Cas;
use crate::content::{Content, digest_of, size_of};
use crate::fault::{Fault, retrying};
use crate::server::Server;
use crate::{SHA256, blocking};

const MOST_OUTPUTS: usize = 8;
const OUR_DIGEST: &str = "blake3";

#[derive(Clone, Copy)]
pub struct Records<'a> {
    pub server: &'a Server,
    pub cas: &'a Cas,
    pub cache: &'a Arc<Cache>,
}

impl Records<'_> {
    /// Copies a record to the local cache, with the blobs that are needed and not there yet.
    pub async fn fetch(self, Query { key, need }: Query) -> Result<bool, Fault> {
        let unneeded = usize::from(need == Need::AllButFirst);
        let Some(files) = self.outputs(key, unneeded).await? else {
            return Ok(false);
        };
        let blobs = files
            .into_iter()
            .enumerate()
            .map(|(index, (digest, file))| {
                let named = named_blob(&digest, &file);
                let named = named.filter(|it| index < unneeded || self.cache.holds(*it));
                async move {
                    if named.is_some() {
                        return Ok(named);
                    }
                    let bytes = self.cas.download(&digest, file.contents).await?;
                    let cache = Arc::clone(self.cache);
                    blocking(move || Ok(cache.add(&bytes))).await
                }
            });
        let blobs = Option::<Vec<_>>::from_iter(try_join_all(blobs).await?);
        Ok(blobs.is_some_and(|blobs| self.cache.set_record(key, &blobs)))
    }

    /// Whether the server has the record, and all of its blobs.
    pub async fn is_there(self, key: Key) -> Result<bool, Fault> {
        let files = match self.outputs(key, MOST_OUTPUTS).await {
            Ok(Some(files)) => files,
            Ok(None) | Err(Fault::Damaged) => return Ok(false),
            Err(fault) => return Err(fault),
        };
        let missing = try_join_all(files.iter().map(|(digest, _)| self.cas.is_missing(digest)));
        Ok(!missing.await?.contains(&true))
    }

    /// The record goes last, so that nobody finds it before its blobs. With `repairs`, blobs are sent
    /// even if the server thinks that it has them.
    pub async fn publish(self, key: Key, blobs: &[Blob], repairs: bool) -> Result<(), Fault> {
        let (cache, wanted) = (Arc::clone(self.cache), blobs.to_vec());
        let read = move |blob: Blob| Content::of_file(cache.verified_path(blob)?).ok();
        let outputs = blocking(move || Ok(Option::from_iter(wanted.into_iter().map(read)))).await?;
        let fits = |it: &Blob| it.size <= self.cas.limits.blob_bytes;
        // What was never fetched, or has been evicted, cannot be shared.
        let Some::<Vec<_>>(outputs) = outputs.filter(|_| blobs.iter().all(fits)) else {
            return Ok(());
        };
        if repairs {
            try_join_all(outputs.iter().map(|it| self.cas.upload(it))).await?;
        }
        let [command, action] = command_and_action(key);
        let all = Vec::from_iter(outputs.iter().chain([&command, &action]));
        self.cas.provide(&all).await?;

        let files = (blobs.iter().zip(&outputs).zip(output_paths(key)))
            .map(|((blob, content), path)| output_file(path, *blob, &content.digest));
        let request = api::UpdateActionResultRequest {
            instance_name: self.server.instance(),
            action_digest: Some(action.digest),
            action_result: Some(api::ActionResult {
                output_files: files.collect(),
                ..Default::default()
            }),
            results_cache_policy: None,
            digest_function: SHA256,
        };
        let update = || async {
            let mut client = ActionCacheClient::new(self.server.connection());
            (self
                .server
                .call(client.update_action_result(request.clone())))
            .await
        };
        retrying(update).await.map(drop)
    }

    /// Asks for all but the first `unneeded` to be inlined.
    async fn outputs(
        self,
        key: Key,
        unneeded: usize,
    ) -> Result<Option<Vec<(Digest, OutputFile)>>, Fault> {
        let ([_, action], paths) = (command_and_action(key), output_paths(key));
        let Some(result) = self
            .server
            .result(&action.digest, &paths[unneeded..])
            .await?
        else {
            return Ok(None);
        };
        let mut files = result.output_files;
        files.sort_by(|a, b| a.path.cmp(&b.path));
        let is_sound = result.exit_code == 0
            && (1..=MOST_OUTPUTS).contains(&files.len())
            && files.iter().zip(&paths).all(|(it, path)| it.path == *path);
        let files = Option::from_iter(files.into_iter().map(|it| Some((it.digest.clone()?, it))));
        files.filter(|_| is_sound).map(Some).ok_or(Fault::Damaged)
    }
}

fn command_and_action(key: Key) -> [Content; 2] {
    let command = Content::of_message(&api::Command {
        arguments: vec!["sfnd".to_owned(), key.to_string()],
        output_paths: output_paths(key),
        ..Default::default()
    });
    let action = Content::of_message(&api::Action {
        command_digest: Some(command.digest.clone()),
        input_root_digest: Some(digest_of(&[])),
        ..Default::default()
    });
    [command, action]
}

fn output_paths(key: Key) -> Vec<String> {
    let key = key.to_string();
    Vec::from_iter((0..MOST_OUTPUTS).map(|index| format!("{key:.16}.{index}")))
}

fn output_file(path: String, blob: Blob, digest: &Digest) -> OutputFile {
    let ours = api::NodeProperty {
        name: OUR_DIGEST.to_owned(),
        value: blob.digest.to_string(),
    };
    OutputFile {
        path,
        digest: Some(digest.clone()),
        node_properties: Some(api::NodeProperties {
            properties: vec![ours],
            ..Default::default()
        }),
        ..Default::default()
    }
}

/// `None` if the server has not kept our digest, and so the bytes must tell.
fn named_blob(digest: &Digest, file: &OutputFile) -> Option<Blob> {
    let mut properties = file.node_properties.as_ref()?.properties.iter();
    let ours = &properties.find(|it| it.name == OUR_DIGEST)?.value;
    Some(Blob {
        digest: Key(blake3::Hash::from_hex(ours).ok()?.into()),
        size: size_of(digest),
    })
}
