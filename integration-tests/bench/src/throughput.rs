//! Queries over open connections, beside pings, which cost only the transport.

use std::borrow::Cow;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, bail};
use sfnd_client::Connection;
use sfnd_protocol::frame::{self, MAX_REQUEST_BYTES};
use sfnd_protocol::{BuildId, Endpoint, Environment, Purpose, Query, Question, Request, Response};

use crate::measure::{percentile, settle};
use crate::subject::{Subject, SubjectArguments};

const TIMEOUT: Duration = Duration::from_secs(60);

#[derive(clap::Args)]
pub struct Arguments {
    workspace: PathBuf,
    /// A file with few imports, relative to the workspace
    entry: PathBuf,
    #[arg(long, default_value_t = 64)]
    connections: usize,
    /// How many to send in each measurement
    #[arg(long, default_value_t = 50_000)]
    queries: usize,
    #[command(flatten)]
    subject: SubjectArguments,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let workspace = arguments.workspace.canonicalize()?;
    let subject = Subject::new(&arguments.subject, &workspace)?;
    let endpoint = Endpoint::at(subject.daemon()?.endpoint);
    let entry = workspace.join(&arguments.entry).canonicalize();
    let entry = entry.context("no such entry")?.display().to_string();
    let query = |question| {
        Request::Query(Cow::Owned(Query {
            environment: Environment::default(),
            unsaved: Vec::new(),
            question,
        }))
    };
    let (files, entries, purpose) = (vec![entry.clone()], vec![entry], Purpose::Check);
    let requests = [
        ("ping", Request::Ping),
        ("interface", query(Question::Interface { files })),
        ("resolve", query(Question::Resolve { purpose, entries })),
    ];

    settle();
    let crowd = format!("a second, {} clients", arguments.connections);
    println!(
        "{:<10} {crowd:>22} {:>14} {:>14}",
        "", "median, alone", "p99, alone"
    );
    for (name, request) in requests {
        let request = frame::encode(&request, MAX_REQUEST_BYTES)?;
        let mut alone = latencies(&endpoint, &request, arguments.queries.div_ceil(5).max(1))?;
        let [median, p99] = [50, 99].map(|it| percentile(&mut alone, it));
        let rate = rate(&endpoint, &request, arguments)?;
        println!("{name:<10} {rate:>22.0} {median:>14.1?} {p99:>14.1?}");
    }
    Ok(())
}

fn rate(endpoint: &Endpoint, request: &[u8], arguments: &Arguments) -> anyhow::Result<f64> {
    let each = arguments.queries / arguments.connections.max(1);
    let began = Instant::now();
    thread::scope(|scope| {
        let spawn = |_| scope.spawn(|| latencies(endpoint, request, each));
        let clients: Vec<_> = (0..arguments.connections).map(spawn).collect();
        (clients.into_iter()).try_for_each(|client| client.join().expect("a client").map(drop))
    })?;
    Ok((each * arguments.connections) as f64 / began.elapsed().as_secs_f64())
}

/// The time of each round trip on one connection, decoding included.
fn latencies(endpoint: &Endpoint, request: &[u8], count: usize) -> anyhow::Result<Vec<Duration>> {
    let mut connection = Connection::open(endpoint, TIMEOUT)?;
    let round_trip = |_| {
        let began = Instant::now();
        match connection.exchange(BuildId::ANY, request)? {
            Response::Failure(failure) => bail!(failure),
            Response::Answer(_) | Response::Witnessed { .. } | Response::Pong => {
                Ok(began.elapsed())
            }
        }
    };
    (0..count).map(round_trip).collect()
}
