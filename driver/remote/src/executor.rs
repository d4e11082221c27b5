//! An [`Execution`] as an action of the API: its tool and inputs go up, and its output comes down.
//!
//! A tool's SHA-256 is noted on this machine. Key: our own digest of the file.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use sfnd_cache::{Cache, Digest as Key, Hasher};
use sfnd_relay::{Execution, ExecutorSettings, Failure, Report, Success, Timing};
use sfnd_relay::{TOOL_DIRECTORY, ToolFiles};
use tokio::sync::OnceCell;
use tonic::Code;

use crate::api::{self, ActionResult, Digest};
use crate::cas::Cas;
use crate::content::{Content, size_of};
use crate::fault::Fault;
use crate::merkle::{Tree, TreeBuilder};
use crate::operation::Operation;
use crate::progress::Progress;
use crate::server::Server;
use crate::{SHA256, blocking, lock};

/// Of each of a tool's streams. One that says more runs here, where that can be cut short.
const LONGEST_MESSAGE: u64 = 64 << 10;

pub struct Executor {
    pub server: Arc<Server>,
    cache: Arc<Cache>,
    cas: OnceCell<Cas>,
    platform: Option<api::Platform>,
    timeout: Duration,
    /// Marked as each action finishes.
    progress: Progress,
    tools: Mutex<HashMap<Key, Arc<OnceCell<Arc<Tree>>>>>,
}

impl Executor {
    pub fn new(mut settings: ExecutorSettings, server: Server, cache: Arc<Cache>) -> Self {
        settings.properties.sort();
        settings.properties.dedup();
        let properties = settings.properties.into_iter();
        let properties =
            Vec::from_iter(properties.map(|(name, value)| api::platform::Property { name, value }));
        Self {
            server: Arc::new(server),
            cache,
            cas: OnceCell::new(),
            platform: (!properties.is_empty()).then_some(api::Platform { properties }),
            timeout: settings.timeout,
            progress: Progress::new(),
            tools: Mutex::default(),
        }
    }

    /// Their files may change before the next build.
    pub fn forget_tools(&self) {
        lock(&self.tools).clear();
    }

    /// If this is dropped or fails, `operation` may be left to cancel.
    pub async fn execute(&self, execution: Execution, operation: &mut Operation) -> Report {
        let mut timing = Timing::default();
        let outcome = self.run(execution, operation, &mut timing).await;
        let outcome = outcome.unwrap_or_else(|fault| {
            // Such as a platform that no worker has.
            let is_refusal = matches!(
                fault.code(),
                Some(Code::FailedPrecondition | Code::InvalidArgument)
            );
            let problem = self.server.describe(&fault);
            match fault.is_general() || is_refusal || !self.cas.initialized() {
                true => Err(Failure::Executor(problem)),
                false => Err(Failure::Action(problem)),
            }
        });
        Report { outcome, timing }
    }

    async fn run(
        &self,
        mut execution: Execution,
        operation: &mut Operation,
        timing: &mut Timing,
    ) -> Result<Result<Success, Failure>, Fault> {
        let mut clock = Instant::now();
        let mut lap = || std::mem::replace(&mut clock, Instant::now()).elapsed();
        let cas = self.cas.get_or_try_init(|| Cas::open(&self.server)).await?;
        if !cas.limits.executes {
            return Err(Fault::Unsuitable("it is only a cache"));
        }
        let tool = self.tool(&execution.tool).await?;
        let (action, own) = self.action(&mut execution, Arc::clone(&tool)).await?;
        let inputs = Vec::from_iter(own.iter().chain(&tool.contents));
        let outputs = [execution.output.clone()];

        // Not every scheduler looks in the action cache itself.
        let mut skips_cache = !execution.accepts_cached;
        let looked_up = async {
            let found = match skips_cache {
                true => None,
                false => self.server.result(&action, &outputs).await.ok().flatten(),
            };
            found.map_or(Ok(()), Err)
        };
        // A hit ends the upload. Merely left waiting, it would keep the room that a download needs.
        let raced = tokio::try_join!(looked_up, async { Ok(cas.provide(&inputs).await) });
        match raced {
            Ok(((), provided)) => provided?,
            Err(hit) => {
                if let Ok(Ok(success)) = self.collect(cas, &execution, hit, true).await {
                    timing.download = lap();
                    return Ok(Ok(success));
                }
                skips_cache = true;
                cas.provide(&inputs).await?;
            }
        }
        timing.upload = lap();

        loop {
            let request = api::ExecuteRequest {
                instance_name: self.server.instance(),
                skip_cache_lookup: skips_cache,
                action_digest: Some(action.clone()),
                digest_function: SHA256,
                inline_stdout: true,
                inline_stderr: true,
                inline_output_files: outputs.to_vec(),
                ..Default::default()
            };
            let completed = operation.complete((&self.server, cas), request, &inputs);
            let response = self.progress.unless_stalled(self.timeout, completed).await;
            let waited = lap();
            timing.queue += waited;
            let response = response.ok_or(Fault::Unsuitable(
                "it finished no action within --remote-exec-timeout",
            ))??;
            self.progress.mark();
            let result = response.result.ok_or(Fault::Damaged)?;
            let worked = time_worked(&result).or(operation.started.map(|it| it.elapsed()));
            timing.execution = worked.map_or(waited, |it| it.min(waited));
            timing.queue -= timing.execution;
            let collected = (self.collect(cas, &execution, result, response.cached_result)).await;
            timing.download = lap();
            // Some servers cache failures, even those of a worker that ran out of memory.
            if skips_cache || !response.cached_result || matches!(collected, Ok(Ok(_))) {
                return collected;
            }
            skips_cache = true;
        }
    }

    /// The action's digest, and all that it is made of but its tool.
    async fn action(
        &self,
        execution: &mut Execution,
        tool: Arc<Tree>,
    ) -> Result<(Digest, Vec<Content>), Fault> {
        let variables = BTreeMap::from_iter(execution.environment.drain(..)).into_iter();
        #[allow(deprecated, reason = "servers before version 2.2 read only these")]
        let command = api::Command {
            arguments: std::mem::take(&mut execution.arguments),
            environment_variables: Vec::from_iter(
                variables.map(|(name, value)| api::command::EnvironmentVariable { name, value }),
            ),
            output_paths: vec![execution.output.clone()],
            output_files: vec![execution.output.clone()],
            platform: self.platform.clone(),
            ..Default::default()
        };
        let (inputs, platform) = (std::mem::take(&mut execution.inputs), self.platform.clone());
        blocking(move || {
            let mut tree = TreeBuilder::default();
            tree.graft(TOOL_DIRECTORY, &tool)?;
            for input in inputs {
                tree.add_file(&input.path, Content::of_bytes(input.bytes), false)?;
            }
            let (Tree { root, mut contents }, command) =
                (tree.build(), Content::of_message(&command));
            let action = Content::of_message(&api::Action {
                command_digest: Some(command.digest.clone()),
                input_root_digest: Some(root),
                platform,
                ..Default::default()
            });
            let digest = action.digest.clone();
            contents.extend([command, action]);
            Ok((digest, contents))
        })
        .await
    }

    async fn tool(&self, tool: &ToolFiles) -> Result<Arc<Tree>, Fault> {
        let cell = Arc::clone(lock(&self.tools).entry(tool.digest).or_default());
        let tree = cell.get_or_try_init(|| {
            let (files, cache) = (tool.files.clone(), Arc::clone(&self.cache));
            blocking(move || {
                let mut tree = TreeBuilder::default();
                for (path, file) in files {
                    tree.add_file(&path, noted_content(&cache, file.into())?, true)?;
                }
                Ok(Arc::new(tree.build()))
            })
        });
        tree.await.cloned()
    }

    /// Puts a result's output where it belongs.
    async fn collect(
        &self,
        cas: &Cas,
        execution: &Execution,
        result: ActionResult,
        was_cached: bool,
    ) -> Result<Result<Success, Failure>, Fault> {
        let mut files = result.output_files.into_iter();
        let file = files.find(|it| it.path == execution.output && result.exit_code == 0);
        let output = async {
            match file.and_then(|it| Some((it.digest?, it.contents))) {
                Some((digest, inlined)) => cas.download(&digest, inlined).await,
                None => Ok(Vec::new()),
            }
        };
        let (output, stdout, stderr) = tokio::try_join!(
            output,
            stream(cas, result.stdout_digest, result.stdout_raw),
            stream(cas, result.stderr_digest, result.stderr_raw),
        )?;
        let printed = self.server.address.without_secrets(&(stdout + &stderr));
        if output.is_empty() {
            let said = format!("exit {}: {printed}", result.exit_code);
            return Ok(Err(Failure::Tool(self.server.describe(&said))));
        }
        let directory = PathBuf::from(&execution.destination);
        let path = directory.join(&execution.output);
        blocking(move || Ok(fs::create_dir(directory).and_then(|()| fs::write(path, output))?))
            .await?;
        let worker = result.execution_metadata.unwrap_or_default().worker;
        Ok(Ok(Success {
            printed,
            was_cached,
            worker: self.server.describe(&worker),
        }))
    }
}

async fn stream(cas: &Cas, digest: Option<Digest>, inlined: Vec<u8>) -> Result<String, Fault> {
    if digest.as_ref().map_or(inlined.len() as u64, size_of) > LONGEST_MESSAGE {
        return Err(Fault::Other("the tool printed too much".to_owned()));
    }
    let bytes = match digest.filter(|it| it.size_bytes != 0) {
        Some(digest) => cas.download(&digest, inlined).await?,
        None => inlined,
    };
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// By the worker's own clock.
fn time_worked(result: &ActionResult) -> Option<Duration> {
    let metadata = result.execution_metadata.as_ref()?;
    let (start, end) = (
        metadata.worker_start_timestamp?,
        metadata.worker_completed_timestamp?,
    );
    let seconds = end.seconds.checked_sub(start.seconds)? as f64;
    Duration::try_from_secs_f64(seconds + (f64::from(end.nanos) - f64::from(start.nanos)) / 1e9)
        .ok()
}

fn noted_content(cache: &Cache, path: PathBuf) -> std::io::Result<Content> {
    let identify = |path: &Path| cache.identify(path);
    let blob = identify(&path)?;
    let key = Hasher::new("SHA-256").add(blob.digest).finish();
    if let Some(hash) = cache.note(key) {
        let size_bytes = blob.size as i64;
        return Ok(Content::in_file(path, Digest { hash, size_bytes }));
    }
    let content = Content::of_file(path.clone())?;
    if identify(&path)? == blob {
        cache.set_note(key, &content.digest.hash);
    }
    Ok(content)
}
