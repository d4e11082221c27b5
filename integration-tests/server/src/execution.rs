//! The queue of actions. An operation outlives the stream that began it.

use std::sync::Arc;

use bazel_remote_apis::google::longrunning::operations_server::Operations;
use bazel_remote_apis::google::longrunning::{self, Operation, operation};
use bazel_remote_apis::google::protobuf::{Any, Empty};
use futures_util::future::{BoxFuture, Shared};
use futures_util::{FutureExt, StreamExt, stream};
use prost::Message;
use tonic::{Request, Response, Status};

use crate::api::execution_server::Execution;
use crate::api::{self, ExecuteRequest, ExecuteResponse};
use crate::storage::{Reply, Stream, embedded};
use crate::{Fault, Service, State, unimplemented};

pub type Outcome = Shared<BoxFuture<'static, ExecuteResponse>>;

impl State {
    async fn respond(
        self: Arc<Self>,
        request: ExecuteRequest,
        fault: Option<Fault>,
    ) -> Result<ExecuteResponse, Status> {
        let digest = request.action_digest.clone().unwrap_or_default();
        let cached = self.results.lock().unwrap().get(&digest).cloned();
        let cached = cached.filter(|_| !request.skip_cache_lookup);
        let cached_result = cached.is_some();
        let result = match (cached, &fault) {
            (Some(cached), _) => cached,
            (None, Some(Fault::Stall)) => std::future::pending().await,
            (None, Some(Fault::Kill)) => api::ActionResult {
                exit_code: 137,
                stderr_digest: Some(self.add(b"out of memory".to_vec())),
                ..Default::default()
            },
            (None, _) => Arc::clone(&self).work(&request.action_digest).await?,
        };
        self.results.lock().unwrap().insert(digest, result.clone());
        Ok(ExecuteResponse {
            result: Some(self.inlined(result, &request.inline_output_files, &fault)?),
            cached_result,
            ..Default::default()
        })
    }
}

fn updates(name: String, outcome: Outcome, is_cut: bool) -> Reply<Stream<Operation>> {
    let first = Operation {
        name: name.clone(),
        ..Default::default()
    };
    let last = async move {
        if is_cut {
            // Or the first message would be lost with the stream.
            outcome.await;
            return Err(Status::unavailable("the stream was cut"));
        }
        let response = Any {
            type_url: "type.googleapis.com/build.bazel.remote.execution.v2.ExecuteResponse".into(),
            value: outcome.await.encode_to_vec(),
        };
        Ok(Operation {
            name,
            metadata: None,
            done: true,
            result: Some(operation::Result::Response(response)),
        })
    };
    let updates = stream::iter([Ok(first)]).chain(stream::once(last));
    Ok(Response::new(updates.boxed()))
}

#[tonic::async_trait]
impl Execution for Service {
    type ExecuteStream = Stream<Operation>;
    type WaitExecutionStream = Stream<Operation>;

    async fn execute(&self, request: Request<ExecuteRequest>) -> Reply<Stream<Operation>> {
        let (request, fault) = self.0.admit("Execute", request).await?;
        let is_cut = matches!(fault, Some(Fault::Cut));
        let outcome = Arc::clone(&self.0).respond(request, fault).map(|it| {
            it.unwrap_or_else(|status| ExecuteResponse {
                status: Some(embedded(status)),
                ..Default::default()
            })
        });
        let outcome = outcome.boxed().shared();
        // Or one whose stream is dropped would hold its worker for ever.
        tokio::spawn(outcome.clone());
        let mut operations = self.0.operations.lock().unwrap();
        let name = format!("operations/{}", operations.len());
        operations.insert(name.clone(), outcome.clone());
        updates(name, outcome, is_cut)
    }

    async fn wait_execution(
        &self,
        request: Request<api::WaitExecutionRequest>,
    ) -> Reply<Stream<Operation>> {
        let name = self.0.admit("WaitExecution", request).await?.0.name;
        let outcome = self.0.operations.lock().unwrap().get(&name).cloned();
        updates(name, outcome.ok_or(Status::not_found(""))?, false)
    }
}

#[tonic::async_trait]
impl Operations for Service {
    async fn cancel_operation(
        &self,
        request: Request<longrunning::CancelOperationRequest>,
    ) -> Reply<Empty> {
        self.0.admit("CancelOperation", request).await?;
        Ok(Response::new(Empty {}))
    }

    async fn list_operations(
        &self,
        _: Request<longrunning::ListOperationsRequest>,
    ) -> Reply<longrunning::ListOperationsResponse> {
        unimplemented()
    }

    async fn get_operation(
        &self,
        _: Request<longrunning::GetOperationRequest>,
    ) -> Reply<Operation> {
        unimplemented()
    }

    async fn delete_operation(
        &self,
        _: Request<longrunning::DeleteOperationRequest>,
    ) -> Reply<Empty> {
        unimplemented()
    }

    async fn wait_operation(
        &self,
        _: Request<longrunning::WaitOperationRequest>,
    ) -> Reply<Operation> {
        unimplemented()
    }
}
