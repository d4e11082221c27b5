//! The action graph that `--trace` recorded, sent through the real client to a simulated executor.
//!
//! Each action has inputs and an output of the recorded sizes, and its worker sleeps for the recorded
//! time. They go in the recorded order of priority, and each result is kept in a cache. Links, and what
//! sfnd does in its own process between actions, are left out.

use std::collections::{BinaryHeap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{env, fs};

use anyhow::{Context, bail, ensure};
use serde::Deserialize;
use sfnd_cache::{BuildDir, Cache, Digest};
use sfnd_relay::{Execution, ExecutorSettings, InputFile, News, Relay, Settings, ToolFiles};
use sfnd_runner::GraphNode;
use sfnd_test_server::{Options, Proxy, Server, simulated_arguments};

const OUTPUT: &str = "output";
const PATIENCE: Duration = Duration::from_secs(600);

#[derive(clap::Args)]
pub struct Arguments {
    /// From `--trace`, on a build with an empty cache
    trace: PathBuf,
    #[arg(long, value_delimiter = ',', default_value = "8,64,512")]
    workers: Vec<usize>,
    /// `--remote-exec-jobs`, as a multiple of the workers
    #[arg(long, default_value_t = 2.0)]
    jobs_per_worker: f64,
    /// Add this to each round trip
    #[arg(long, value_parser = humantime::parse_duration)]
    delay: Option<Duration>,
    /// The `sfnd-remote-cache` binary [default: the one beside this program]
    #[arg(long)]
    helper: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Trace {
    #[serde(default)]
    actions: Vec<GraphNode>,
}

/// Each action comes after all that it needs, which are given by their places.
struct Graph(Vec<GraphNode>);

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let graph = Graph::read(&arguments.trace)?;
    let (work, path) = (graph.work(), graph.critical_path());
    println!(
        "simulated: {} actions, {work:.1?} of work, a critical path of {path:.2?}",
        graph.0.len()
    );
    println!("| Workers | Work ÷ workers | Critical path | Makespan | Over the bound |");
    println!("|---|---|---|---|---|");
    for &workers in &arguments.workers {
        ensure!(workers > 0, "there must be a worker");
        let (even, makespan) = (work / workers as u32, replay(arguments, &graph, workers)?);
        let ratio = makespan.div_duration_f64(even.max(path));
        let [even, path, makespan] = [even, path, makespan].map(|it| it.as_secs_f64());
        println!("| {workers} | {even:.2} s | {path:.2} s | {makespan:.2} s | {ratio:.2}× |");
    }
    Ok(())
}

fn replay(arguments: &Arguments, graph: &Graph, workers: usize) -> anyhow::Result<Duration> {
    let server = Server::start(Options {
        workers,
        simulates: true,
        batch_limit: 4 << 20,
        ..Options::default()
    })?;
    let proxy = (arguments.delay).map(|delay| Proxy::start(server.port, delay));
    let (proxy, root) = (proxy.transpose()?, tempfile::tempdir()?);
    let port = proxy.as_ref().map_or(server.port, |it| it.port);
    let width = (workers as f64 * arguments.jobs_per_worker).max(1.0) as usize;
    let relay = connect(arguments, root.path(), port, width)?;
    let (wake, woken) = mpsc::channel();
    relay.on_news(move || wake.send(()).unwrap_or_default());
    let cache = Cache::new(root.path().to_owned(), u64::MAX);
    let mut build_dir = BuildDir::open(&cache)?;

    let (nodes, users) = (&graph.0, graph.users());
    let mut awaited = Vec::from_iter(nodes.iter().map(|it| it.needs.len()));
    let first = (0..nodes.len()).filter(|it| awaited[*it] == 0);
    let mut ready = BinaryHeap::from_iter(first.map(|it| (nodes[it].priority, it)));
    let (mut sent, began) = (HashMap::new(), Instant::now());
    while !ready.is_empty() || !sent.is_empty() {
        while sent.len() < width
            && let Some((_, index)) = ready.pop()
        {
            let sandbox = build_dir.path().join(index.to_string());
            let ticket = relay.execute(execution(index, &nodes[index], &sandbox));
            sent.insert(ticket, (index, sandbox));
        }
        woken.recv_timeout(PATIENCE)?;
        for news in relay.take_news() {
            let News::Executed(ticket, report) = news else {
                bail!("the helper was lost");
            };
            let (index, sandbox) = sent.remove(&ticket).context("an unknown report")?;
            ensure!(report.outcome.is_ok(), "{} failed", nodes[index].name);
            let output = build_dir.adopt(&sandbox.join(OUTPUT))?;
            cache.store(Digest::of_value(&index), &[output]);
            fs::remove_dir_all(sandbox)?;
            for &user in &users[index] {
                awaited[user] -= 1;
                ready.extend((awaited[user] == 0).then_some((nodes[user].priority, user)));
            }
        }
    }
    let makespan = began.elapsed();
    relay.close();
    Ok(makespan)
}

fn connect(arguments: &Arguments, root: &Path, port: u16, width: usize) -> anyhow::Result<Relay> {
    let beside = env::current_exe()?.with_file_name("sfnd-remote-cache");
    let settings = Settings {
        root: root.into(),
        budget: u64::MAX,
        patience: PATIENCE,
        cache: None,
        executor: Some(ExecutorSettings {
            url: format!("grpc://127.0.0.1:{port}"),
            properties: Vec::new(),
            width,
            timeout: PATIENCE,
        }),
    };
    let helper = Command::new(arguments.helper.as_ref().unwrap_or(&beside));
    Ok(Relay::new(helper, settings, |it| eprintln!("{it}")))
}

fn execution(index: usize, node: &GraphNode, sandbox: &Path) -> Execution {
    let inputs = node
        .inputs
        .iter()
        .enumerate()
        .map(|(place, &(contents, size))| {
            let mut bytes = contents.to_le_bytes().to_vec();
            bytes.resize(size as usize, 0);
            let path = format!("{}/{place}", place % 4);
            InputFile { path, bytes }
        });
    let time = Duration::from_micros(node.microseconds);
    Execution {
        tool: ToolFiles {
            digest: Digest([0; 32]),
            files: Vec::new(),
        },
        arguments: simulated_arguments(&index.to_string(), time, node.output_bytes),
        environment: Vec::new(),
        inputs: inputs.collect(),
        output: OUTPUT.to_owned(),
        destination: sandbox.into(),
        accepts_cached: true,
    }
}

impl Graph {
    fn read(path: &Path) -> anyhow::Result<Self> {
        let bytes = fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        let Trace { actions } = serde_json::from_slice(&bytes)?;
        let (mut nodes, mut places) = (Vec::new(), HashMap::new());
        // They are recorded as they finish.
        for mut node in actions.into_iter().filter(|it| it.is_portable) {
            node.needs = Vec::from_iter(node.needs.iter().filter_map(|it| places.get(it).copied()));
            places.insert(node.id, nodes.len());
            nodes.push(node);
        }
        ensure!(!nodes.is_empty(), "nothing was compiled in that trace");
        Ok(Self(nodes))
    }

    fn work(&self) -> Duration {
        Duration::from_micros(self.0.iter().map(|it| it.microseconds).sum())
    }

    fn critical_path(&self) -> Duration {
        let mut ends = Vec::<u64>::new();
        for node in &self.0 {
            let start = node.needs.iter().map(|it| ends[*it]).max();
            ends.push(start.unwrap_or(0) + node.microseconds);
        }
        Duration::from_micros(ends.into_iter().max().unwrap_or(0))
    }

    fn users(&self) -> Vec<Vec<usize>> {
        let mut users = vec![Vec::new(); self.0.len()];
        for (index, node) in self.0.iter().enumerate() {
            node.needs.iter().for_each(|it| users[*it].push(index));
        }
        users
    }
}
