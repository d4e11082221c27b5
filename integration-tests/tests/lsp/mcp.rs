//! `sfnd mcp`, driven by the client of the official SDK.

use std::process::Stdio;

use rmcp::ServiceExt;
use rmcp::model::CallToolRequestParams;

use crate::*;

#[tokio::test]
async fn a_client_lists_and_calls_every_tool() {
    let sandbox = shop();
    sandbox.write("--watch.sfn", FAULTY);
    let before = fs::read(sandbox.path(RATES)).unwrap();
    let mut command = tokio::process::Command::from(sandbox.command(["mcp", "--require-daemon"]));
    command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .kill_on_drop(true);
    let mut server = command.spawn().unwrap();
    let streams = (server.stdout.take().unwrap(), server.stdin.take().unwrap());
    let client = ().serve(streams).await.unwrap();

    let symbol = json!({ "symbol": "percent_of" });
    let answers = [
        (
            "check",
            json!({ "paths": ["--watch.sfn"] }),
            "/events/0/severity",
            json!("error"),
        ),
        (
            "definition",
            json!({ "symbol": format!("{CART}:percent_of") }),
            "/definitions/0/file",
            json!(RATES),
        ),
        (
            "references",
            symbol.clone(),
            "/references/0/file",
            json!(CART),
        ),
        (
            "rename",
            with(symbol.clone(), "new_name", "share"),
            "/files/0/edits/0/replacement",
            json!("share"),
        ),
        (
            "effects",
            json!({ "symbol": format!("{MAIN}:main") }),
            "/effects/0/effect",
            json!("io"),
        ),
        (
            "interface",
            json!({ "files": [RATES] }),
            "/modules/0/declarations/0/name",
            json!("percent_of"),
        ),
    ];
    let tools = client.list_all_tools().await.unwrap();
    assert_eq!(
        Vec::from_iter(tools.iter().map(|it| &*it.name)),
        Vec::from_iter(answers.iter().map(|it| it.0))
    );

    let call = async |tool: &'static str, arguments: Value| {
        let arguments = arguments.as_object().unwrap().clone();
        client
            .call_tool(CallToolRequestParams::new(tool).with_arguments(arguments))
            .await
    };
    for (tool, arguments, pointer, expected) in answers {
        let result = call(tool, arguments).await.unwrap();
        assert_eq!(result.is_error, Some(false), "{result:?}");
        let answer = result.structured_content.unwrap();
        assert_eq!(answer.pointer(pointer), Some(&expected), "{answer}");
    }
    for (tool, arguments) in [
        ("rename", symbol),
        ("references", json!({ "symbol": "label" })),
        ("references", json!({ "symbol": "--help" })),
        ("check", json!({ "paths": ["missing"] })),
    ] {
        assert_eq!(
            call(tool, arguments).await.unwrap().is_error,
            Some(true),
            "{tool}"
        );
    }
    assert!(call("stop", json!({})).await.is_err());
    assert_eq!(fs::read(sandbox.path(RATES)).unwrap(), before);
    client.cancel().await.unwrap();
    assert!(server.wait().await.unwrap().success());
}
