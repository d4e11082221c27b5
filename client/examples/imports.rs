//! Asks the daemon what some imports would bring in, from a file that does not exist.
//!
//! ```sh
//! cargo build -p sfnd-client --example imports
//! cd examples/shop
//! sfnd each app/src/main.sfn -- ../../target/debug/examples/imports {} shop/cart
//! ```

use std::error::Error;
use std::{env, path};

use sfnd_client::Client;
use sfnd_client::protocol::{Environment, Purpose, Query, UnsavedFile, question};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = env::args().skip(1);
    let near = arguments.next().ok_or("usage: imports FILE SPECIFIER...")?;
    let entry = path::absolute(near)?.with_file_name("imports.sfn");
    let entry = entry.to_str().ok_or("the path is not UTF-8")?.to_owned();
    let import = |specifier| format!("import {{}} from {specifier:?};\n");

    let client = Client::from_env().ok_or("SFND_SOCKET is not set; run this under `sfnd each`")?;
    let resolution = client.ask(&Query {
        environment: Environment::default(),
        unsaved: vec![UnsavedFile {
            path: entry.clone(),
            text: arguments.map(import).collect(),
        }],
        question: question::Resolve {
            purpose: Purpose::Check,
            entries: vec![entry],
        },
    })?;

    for entry in &resolution.entries {
        if let Some(fault) = entry.diagnostics.iter().find(|it| it.is_error()) {
            return Err(fault.message.clone().into());
        }
        for module in &entry.modules {
            println!("{}", resolution.modules[*module as usize].slug);
        }
    }
    Ok(())
}
