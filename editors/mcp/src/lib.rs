//! sfnd's questions as tools of the Model Context Protocol, on standard input and output.
//!
//! Invariants:
//! - A tool is one `sfnd` command with `--json`, so an agent and a script get the same answers.
//! - No tool writes a file, and no argument of an agent's can become a flag.

mod tools;

use std::io;
use std::path::PathBuf;
use std::process::{Output, Stdio};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};
use tokio::process::Command;

use tools::{TOOLS, Tool};

const INSTRUCTIONS: &str = "Answers about Sailfin (.sfn) code as it is on disk. Paths are absolute, \
    or relative to where the server was started. Lines count from 1, and columns in bytes from 1.";

pub struct Server {
    pub sfnd: PathBuf,
    /// Given to every command.
    pub flags: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error(transparent)]
    Handshake(#[from] Box<ServerInitializeError>),
}

/// Until the client closes standard input.
pub fn serve(server: Server) -> Result<(), Error> {
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let running = server
            .serve(rmcp::transport::stdio())
            .await
            .map_err(Box::new)?;
        running.waiting().await.map_err(io::Error::other)?;
        Ok(())
    });
    // A read of standard input cannot be interrupted.
    runtime.shutdown_background();
    outcome
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("sfnd", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(
            TOOLS.iter().map(Tool::describe).collect(),
        ))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(tool) = TOOLS.iter().find(|it| it.name == request.name) else {
            let message = format!("there is no tool {:?}", request.name);
            return Err(ErrorData::invalid_params(message, None));
        };
        let outcome = self
            .call(tool, &request.arguments.unwrap_or_default())
            .await;
        let failed = |message| CallToolResult::error(vec![ContentBlock::text(message)]);
        Ok(outcome.unwrap_or_else(failed).into())
    }
}

impl Server {
    /// An error is a message from which the agent can mend its call.
    async fn call(
        &self,
        tool: &Tool,
        arguments: &serde_json::Map<String, Value>,
    ) -> Result<CallToolResult, String> {
        let mut command = Command::new(&self.sfnd);
        command
            .args([tool.name, "--json"])
            .args(tool.flags)
            .args(&self.flags);
        command.arg("--").args(tool.operands(arguments)?);
        let output = command
            .stdin(Stdio::null())
            .kill_on_drop(true)
            .output()
            .await;
        result(
            tool,
            &output.map_err(|error| format!("cannot run sfnd: {error}"))?,
        )
    }
}

/// Findings are an answer. A refusal, or a mistake in usage or set-up, is an error.
fn result(tool: &Tool, output: &Output) -> Result<CallToolResult, String> {
    let lines = serde_json::Deserializer::from_slice(&output.stdout).into_iter();
    let mut lines: Vec<Value> = lines
        .collect::<Result<_, _>>()
        .map_err(|it| it.to_string())?;
    if lines.is_empty() && !output.status.success() {
        let message = String::from_utf8_lossy(&output.stderr);
        return Err(format!("{} ({})", message.trim(), output.status));
    }
    if lines.first().is_some_and(|it| it.get("refused").is_some()) {
        return Ok(CallToolResult::structured_error(lines.swap_remove(0)));
    }
    let answer = match tool.list {
        Some(name) => json!({ name: lines }),
        None => lines.pop().unwrap_or_default(),
    };
    Ok(match output.status.code() {
        Some(0 | 1) => CallToolResult::structured(answer),
        _ => CallToolResult::structured_error(answer),
    })
}
