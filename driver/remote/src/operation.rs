//! One action on an executor's queue, followed through broken streams and evicted inputs.

use std::time::{Duration, Instant};

use bazel_remote_apis::google::longrunning::operations_client::OperationsClient;
use bazel_remote_apis::google::longrunning::{self, operation};
use prost::Message;
use tonic::Code;

use crate::api::execution_client::ExecutionClient;
use crate::api::{self, ExecuteRequest, ExecuteResponse};
use crate::cas::Cas;
use crate::content::Content;
use crate::fault::{Backoff, Fault};
use crate::server::{LONGEST_REPLY, Server};

/// Proxies cut long streams. One that lasted this long was working, so it uses up no retry.
const HEALTHY_STREAM: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Operation {
    /// Set while the server has it and has not finished it.
    name: Option<String>,
    /// When it was last seen to leave the queue.
    pub started: Option<Instant>,
}

impl Operation {
    /// `inputs` are with the server already, and are sent again if it seems to have lost them.
    pub async fn complete(
        &mut self,
        (server, cas): (&Server, &Cas),
        request: ExecuteRequest,
        inputs: &[&Content],
    ) -> Result<ExecuteResponse, Fault> {
        let mut backoff = Backoff::default();
        loop {
            let began = Instant::now();
            let fault = match self.follow(server, request.clone()).await {
                Ok(response) => return Ok(response),
                Err(fault) => fault,
            };
            // The first is the specification's word for a missing input, and the others are servers'.
            let may_lack_inputs = match fault.code() {
                Some(Code::FailedPrecondition | Code::NotFound) => {
                    self.name = None;
                    true
                }
                Some(Code::Internal) => self.name.is_none(),
                _ if fault.is_transient() => false,
                _ => return Err(fault),
            };
            if self.name.is_some() && began.elapsed() > HEALTHY_STREAM {
                backoff = Backoff::default();
            }
            backoff.pause(fault).await?;
            if may_lack_inputs {
                cas.doubt(inputs);
                cas.provide(inputs).await?;
            }
        }
    }

    /// Servers that lack this call drop an operation that nobody waits for.
    pub async fn cancel(self, server: &Server) {
        if let Some(name) = self.name {
            let mut client = OperationsClient::new(server.connection());
            let request = longrunning::CancelOperationRequest { name };
            let _ = server.call(client.cancel_operation(request)).await;
        }
    }

    async fn follow(
        &mut self,
        server: &Server,
        request: ExecuteRequest,
    ) -> Result<ExecuteResponse, Fault> {
        let client = ExecutionClient::new(server.connection());
        let mut client = client.max_decoding_message_size(LONGEST_REPLY);
        let updates = match self.name.clone() {
            Some(name) => (client.wait_execution(api::WaitExecutionRequest { name })).await,
            None => client.execute(request).await,
        };
        let mut updates = updates?.into_inner();
        while let Some(update) = updates.message().await? {
            if update.done {
                self.name = None;
                return response(update.result);
            }
            self.name = Some(update.name).filter(|it| !it.is_empty());
            let metadata = update.metadata.unwrap_or_default().value;
            let stage = api::ExecuteOperationMetadata::decode(&*metadata).map(|it| it.stage());
            self.started = match stage {
                Ok(api::execution_stage::Value::Executing) => self.started.or(Some(Instant::now())),
                _ => None,
            };
        }
        Err(tonic::Status::unavailable("the stream ended before the action did").into())
    }
}

fn response(result: Option<operation::Result>) -> Result<ExecuteResponse, Fault> {
    let mut response = match result.ok_or(Fault::Damaged)? {
        operation::Result::Response(any) => {
            ExecuteResponse::decode(&*any.value).map_err(|_| Fault::Damaged)?
        }
        // The specification forbids this form, but servers use it.
        operation::Result::Error(status) => ExecuteResponse {
            status: Some(status),
            ..Default::default()
        },
    };
    match Fault::check(response.status.take()) {
        Ok(()) => Ok(response),
        // The action's own time ran out, as it would again.
        Err(fault) if fault.code() == Some(Code::DeadlineExceeded) => {
            Err(Fault::Other(fault.to_string()))
        }
        Err(fault) => Err(fault),
    }
}
