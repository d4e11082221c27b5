//! Benchmarks of sfnd on any workspace.
//!
//! Each one measures its subject and a yardstick in one run and reports the ratio, because times
//! alone say more about the machine. None changes the workspace that it is given.

mod measure;
mod resolve;
mod subject;

use clap::Parser;

#[derive(Parser)]
#[command(name = "sfnd-bench")]
enum Benchmark {
    /// Warm and cold `resolve`, beside an empty process and a read of the tree
    Resolve(resolve::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Resolve(arguments) => resolve::run(&arguments),
    }
}
