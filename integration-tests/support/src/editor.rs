//! An editor's end of the Language Server Protocol. It shares no code with the server.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Instant;

use serde_json::{Value, json};

use crate::process::PATIENCE;

pub struct Editor {
    server: Child,
    input: ChildStdin,
    incoming: Receiver<Value>,
    requests: i64,
    versions: HashMap<String, i64>,
    responses: Vec<Value>,
    /// The latest `publishDiagnostics` for each URI.
    pub published: HashMap<String, Value>,
    /// The server's other notifications, and its requests.
    pub heard: Vec<Value>,
}

pub fn uri(path: &Path) -> String {
    let encode = |byte: u8| match byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
        true => char::from(byte).to_string(),
        false => format!("%{byte:02X}"),
    };
    let path = path.to_str().unwrap().bytes().map(encode);
    format!("file://{}", String::from_iter(path))
}

impl Editor {
    pub fn spawn(command: &mut Command) -> Self {
        let mut server = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut output = BufReader::new(server.stdout.take().unwrap());
        let (sender, incoming) = mpsc::channel();
        thread::spawn(move || {
            let mut header = String::new();
            while output.read_line(&mut header).unwrap() > 0 {
                output.read_line(&mut header).unwrap();
                let length = header.strip_prefix("Content-Length: ").unwrap();
                let mut body = vec![0; length.trim().parse().unwrap()];
                output.read_exact(&mut body).unwrap();
                let _ = sender.send(serde_json::from_slice(&body).unwrap());
                header.clear();
            }
        });
        Self {
            input: server.stdin.take().unwrap(),
            server,
            incoming,
            requests: 0,
            versions: HashMap::new(),
            responses: Vec::new(),
            published: HashMap::new(),
            heard: Vec::new(),
        }
    }

    /// Gives the server's capabilities.
    pub fn initialize(&mut self, folders: &[&Path], capabilities: Value) -> Value {
        let folders = folders
            .iter()
            .map(|it| json!({ "uri": uri(it), "name": "folder" }));
        let params =
            json!({ "capabilities": capabilities, "workspaceFolders": Value::from_iter(folders) });
        let mut result = self.ask("initialize", params);
        self.notify("initialized", json!({}));
        result["capabilities"].take()
    }

    pub fn pid(&self) -> u32 {
        self.server.id()
    }

    pub fn open(&mut self, uri: &str, text: &str) {
        self.versions.insert(uri.into(), 0);
        self.published.remove(uri);
        let document = json!({ "uri": uri, "languageId": "sailfin", "version": 0, "text": text });
        self.notify("textDocument/didOpen", json!({ "textDocument": document }));
    }

    /// With a null range, the text is the whole buffer.
    pub fn edit(&mut self, uri: &str, range: Value, text: &str) {
        let version = self.versions.entry(uri.into()).or_default();
        *version += 1;
        let params = json!({
            "textDocument": { "uri": uri, "version": version },
            "contentChanges": [{ "range": range, "text": text }],
        });
        self.notify("textDocument/didChange", params);
    }

    pub fn close(&mut self, uri: &str) {
        self.versions.remove(uri);
        self.notify(
            "textDocument/didClose",
            json!({ "textDocument": { "uri": uri } }),
        );
    }

    /// Those pushed for the buffer's present version.
    #[track_caller]
    pub fn diagnostics(&mut self, uri: &str) -> Vec<Value> {
        let version = self.versions[uri];
        self.wait_for("diagnostics are pushed", |editor| {
            let latest = editor
                .published
                .get(uri)
                .filter(|it| it["version"] == version);
            latest?["diagnostics"].as_array().cloned()
        })
    }

    /// The result, which must not be an error.
    #[track_caller]
    pub fn ask(&mut self, method: &str, params: Value) -> Value {
        let mut response = self.request(method, params);
        assert!(response.get("result").is_some(), "{method}: {response}");
        response["result"].take()
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.begin(method, params);
        self.response(&id)
    }

    pub fn begin(&mut self, method: &str, params: Value) -> Value {
        self.requests += 1;
        let id = self.requests;
        self.send(
            json!({ "jsonrpc": "2.0", "id": id, "method": method, "params": params }).to_string(),
        );
        id.into()
    }

    #[track_caller]
    pub fn response(&mut self, id: &Value) -> Value {
        self.wait_for("a response comes", |editor| {
            let index = editor.responses.iter().position(|it| it["id"] == *id)?;
            Some(editor.responses.remove(index))
        })
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        self.send(json!({ "jsonrpc": "2.0", "method": method, "params": params }).to_string());
    }

    pub fn send(&mut self, body: impl AsRef<[u8]>) {
        let header = format!("Content-Length: {}\r\n\r\n", body.as_ref().len());
        self.send_unframed(&[header.as_bytes(), body.as_ref()].concat());
    }

    pub fn send_unframed(&mut self, bytes: &[u8]) {
        self.input.write_all(bytes).unwrap();
    }

    /// Takes in messages until `found` gives something.
    #[track_caller]
    pub fn wait_for<T>(&mut self, what: &str, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            if let Some(found) = found(self) {
                return found;
            }
            let left = deadline.saturating_duration_since(Instant::now());
            let Ok(mut message) = self.incoming.recv_timeout(left) else {
                panic!(
                    "gave up waiting until {what}: {:?} {:?}",
                    self.published, self.heard
                );
            };
            match message["method"].as_str() {
                None => self.responses.push(message),
                Some("textDocument/publishDiagnostics") => {
                    let uri = message["params"]["uri"].as_str().unwrap().to_owned();
                    self.published.insert(uri, message["params"].take());
                }
                Some(_) => self.heard.push(message),
            }
        }
    }

    /// Says `exit`, and gives the exit code.
    pub fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

impl Drop for Editor {
    fn drop(&mut self) {
        let _ = self.server.kill();
        let _ = self.server.wait();
    }
}
