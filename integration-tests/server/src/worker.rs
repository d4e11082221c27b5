//! Runs an action in a directory of its own, or only takes as long as it is told to.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io, process, thread};

use bazel_remote_apis::google::protobuf::Timestamp;
use tonic::Status;

use crate::State;
use crate::api::{self, ActionResult, Digest};
use crate::storage::require;

/// The command of a simulated action. `name` makes its output unlike any other's.
pub fn simulated_arguments(name: &str, time: Duration, output_bytes: u64) -> Vec<String> {
    let numbers = [time.as_micros() as u64, output_bytes].map(|it| it.to_string());
    [name.to_owned()].into_iter().chain(numbers).collect()
}

impl State {
    pub(crate) async fn work(
        self: Arc<Self>,
        action: &Option<Digest>,
    ) -> Result<ActionResult, Status> {
        let action: api::Action = self.message(action)?;
        let command: api::Command = self.message(&action.command_digest)?;
        let properties = action.platform.unwrap_or_default().properties;
        let is_canonical = (command.environment_variables).is_sorted_by(|a, b| a.name < b.name)
            && properties.is_sorted_by_key(|it| (&it.name, &it.value));
        require(is_canonical, "the command is not canonical")?;

        let slot = self.workers.acquire().await;
        let worker_start_timestamp = now();
        let (exit_code, stderr, output) = match self.options.simulates {
            true => simulate(&command).await?,
            false => {
                let (state, command) = (Arc::clone(&self), command.clone());
                let run = move || state.run(&action.input_root_digest, &command);
                tokio::task::spawn_blocking(run)
                    .await
                    .map_err(io::Error::other)??
            }
        };
        drop(slot);
        let output = output.map(|bytes| api::OutputFile {
            path: command.output_paths[0].clone(),
            digest: Some(self.add(bytes)),
            ..Default::default()
        });
        Ok(ActionResult {
            exit_code,
            output_files: output.into_iter().collect(),
            stderr_digest: Some(self.add(stderr)),
            execution_metadata: Some(api::ExecutedActionMetadata {
                worker: "worker-1".to_owned(),
                worker_start_timestamp,
                worker_completed_timestamp: now(),
                ..Default::default()
            }),
            ..Default::default()
        })
    }

    fn run(&self, root: &Option<Digest>, command: &api::Command) -> Result<Ran, Status> {
        let directory = tempfile::tempdir()?;
        self.write_tree(root, directory.path())?;
        let mut process = process::Command::new(directory.path().join(&command.arguments[0]));
        let variables = command.environment_variables.iter();
        process
            .args(&command.arguments[1..])
            .current_dir(&directory);
        process
            .env_clear()
            .envs(variables.map(|it| (&it.name, &it.value)));
        let mut ran = process.output();
        // A child of another thread may have had the program open for writing.
        for _ in 0..100 {
            if ran
                .as_ref()
                .is_err_and(|it| it.kind() == io::ErrorKind::ExecutableFileBusy)
            {
                thread::sleep(Duration::from_millis(10));
                ran = process.output();
            }
        }
        let (ran, output) = (
            ran?,
            fs::read(directory.path().join(&command.output_paths[0])),
        );
        Ok((ran.status.code().unwrap_or(-1), ran.stderr, output.ok()))
    }

    fn write_tree(&self, digest: &Option<Digest>, path: &Path) -> Result<(), Status> {
        let directory: api::Directory = self.message(digest)?;
        let is_canonical = directory.files.is_sorted_by(|a, b| a.name < b.name)
            && directory.directories.is_sorted_by(|a, b| a.name < b.name);
        require(is_canonical, "a directory is not canonical")?;
        for file in directory.files {
            let bytes = self.blob(&file.digest.unwrap_or_default());
            let bytes = bytes.map_err(|it| Status::failed_precondition(it.message()))?;
            fs::write(path.join(&file.name), &*bytes)?;
            #[cfg(unix)]
            if file.is_executable {
                let runnable = std::os::unix::fs::PermissionsExt::from_mode(0o755);
                fs::set_permissions(path.join(&file.name), runnable)?;
            }
        }
        for inner in directory.directories {
            fs::create_dir(path.join(&inner.name))?;
            self.write_tree(&inner.digest, &path.join(&inner.name))?;
        }
        Ok(())
    }
}

/// An exit code, standard error and the output.
type Ran = (i32, Vec<u8>, Option<Vec<u8>>);

async fn simulate(command: &api::Command) -> Result<Ran, Status> {
    let number = |index: usize| command.arguments.get(index)?.parse::<u64>().ok();
    let (time, size) =
        (number(1).zip(number(2))).ok_or(Status::invalid_argument("not simulated"))?;
    tokio::time::sleep(Duration::from_micros(time)).await;
    let mut output = command.arguments[0].clone().into_bytes();
    output.resize(output.len().max(size as usize), 0);
    Ok((0, Vec::new(), Some(output)))
}

fn now() -> Option<Timestamp> {
    let now = SystemTime::UNIX_EPOCH.elapsed().ok()?;
    Some(Timestamp {
        seconds: now.as_secs() as i64,
        nanos: now.subsec_nanos() as i32,
    })
}
