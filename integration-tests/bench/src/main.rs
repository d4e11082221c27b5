//! Benchmarks of sfnd on any workspace.
//!
//! Each one measures its subject and a yardstick in one run and reports the ratio, because times
//! alone say more about the machine. None changes the workspace that it is given.

mod compare;
mod coverage;
mod distance;
mod edit;
#[cfg(target_os = "linux")]
mod editor;
mod generate;
mod measure;
mod memory;
mod parse;
mod recovery;
mod replay;
mod restart;
mod runner;
mod scale;
mod shapes;
#[cfg(target_os = "linux")]
mod soak;
mod subject;
mod throughput;
mod type_mutants;

use clap::Parser;

#[derive(Parser)]
#[command(name = "sfnd-bench")]
enum Benchmark {
    /// sfnd, stock `sfn` and the floor in one run, as a table and a chart
    Compare(Box<compare::Arguments>),
    /// Megabytes parsed in a second, with bodies and without
    Parse(parse::Arguments),
    /// Whether trees give back their text, and how many declarations survive a deleted token
    Recovery(recovery::Arguments),
    /// The share of expressions that have a type and of names that resolve, and the rest
    Coverage(coverage::Sources),
    /// The share of planted type mistakes that get a finding
    TypeMutants(type_mutants::Arguments),
    /// Small queries a second over many connections, and the latency of one client alone
    Throughput(throughput::Arguments),
    /// The first `check` after a restart, with a snapshot and without
    Restart(restart::Arguments),
    /// The daemon's memory with everything resident, and over many edits
    Memory(memory::Arguments),
    /// Many clients, constant edits and random kills, with every answer compared to a cold one
    #[cfg(target_os = "linux")]
    Soak(soak::Arguments),
    /// `each`: distance from the floor, cost of a child, and memory under heavy output
    Runner(runner::Arguments),
    /// How time and memory grow with the size of a generated workspace
    Scale(scale::Arguments),
    /// How time and memory grow with a chain of re-exports, and with the users of a barrel
    Shapes(shapes::Arguments),
    /// What an editor waits for, beside a new `check`, and memory over many edits
    #[cfg(target_os = "linux")]
    Editor(editor::Arguments),
    /// How the cost of a keystroke grows with the size of a generated workspace
    #[cfg(target_os = "linux")]
    EditorScale(editor::ScaleArguments),
    /// A command that a remote cache serves, on loopback and through a proxy that delays
    Distance(distance::Arguments),
    /// A recorded build on a simulated executor, beside its critical path
    Replay(replay::Arguments),
    /// Write a seeded workspace of any size
    Generate(generate::Arguments),
}

fn main() -> anyhow::Result<()> {
    match Benchmark::parse() {
        Benchmark::Compare(arguments) => compare::run(&arguments),
        Benchmark::Parse(arguments) => parse::run(&arguments),
        Benchmark::Recovery(arguments) => recovery::run(&arguments),
        Benchmark::Coverage(arguments) => coverage::run(&arguments),
        Benchmark::TypeMutants(arguments) => type_mutants::run(&arguments),
        Benchmark::Throughput(arguments) => throughput::run(&arguments),
        Benchmark::Restart(arguments) => restart::run(&arguments),
        Benchmark::Memory(arguments) => memory::run(&arguments),
        #[cfg(target_os = "linux")]
        Benchmark::Soak(arguments) => soak::run(&arguments),
        Benchmark::Runner(arguments) => runner::run(&arguments),
        Benchmark::Scale(arguments) => scale::run(&arguments),
        Benchmark::Shapes(arguments) => shapes::run(&arguments),
        #[cfg(target_os = "linux")]
        Benchmark::Editor(arguments) => editor::run(&arguments),
        #[cfg(target_os = "linux")]
        Benchmark::EditorScale(arguments) => editor::run_scale(&arguments),
        Benchmark::Distance(arguments) => distance::run(&arguments),
        Benchmark::Replay(arguments) => replay::run(&arguments),
        Benchmark::Generate(arguments) => generate::run(&arguments),
    }
}
