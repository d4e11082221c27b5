//! sfnd, stock `sfn` and the floor, on one workspace in one run.

mod chart;
mod driving;
mod edits;
mod frontend;
mod ninja;
mod row;
mod suite;
mod targets;
mod testbed;

use std::path::PathBuf;

use anyhow::Context;
use clap::ValueEnum;

use crate::subject::SubjectArguments;
use row::Row;
use targets::Targets;
use testbed::Testbed;

#[derive(clap::Args)]
pub struct Arguments {
    /// It is copied, and left as it is
    workspace: PathBuf,
    /// The `sfn` binary
    toolchain: PathBuf,
    /// Draw the rows that have a time for `sfn`, as SVG
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
    /// What to measure. `suite` can take `sfn` an hour
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "check,resolve,test,edits,build"
    )]
    workloads: Vec<Workload>,
    #[command(flatten)]
    targets: Targets,
    /// Measure sfnd and the floors only
    #[arg(long)]
    without_stock: bool,
    /// Time this `sfnd` binary too, on the workloads that build
    #[arg(long, value_name = "FILE")]
    earlier: Option<PathBuf>,
    /// How often to repeat what takes seconds
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// Make the copy and the caches in this new directory, and leave them there
    #[arg(long, value_name = "DIRECTORY")]
    keep: Option<PathBuf>,
    #[command(flatten)]
    subject: SubjectArguments,
}

#[derive(Clone, Copy, ValueEnum)]
enum Workload {
    Check,
    Resolve,
    Test,
    Edits,
    Build,
    Suite,
}

pub fn run(arguments: &Arguments) -> anyhow::Result<()> {
    let testbed = Testbed::new(arguments)?;
    let mut rows = Vec::new();
    // A run is long, so each row is printed as soon as it is known.
    let mut record = |row: Row| {
        println!("{row}");
        rows.push(row);
    };
    println!("{}", Row::HEADING);
    for workload in &arguments.workloads {
        let measure = match workload {
            Workload::Check => frontend::check,
            Workload::Resolve => frontend::resolve,
            Workload::Test => driving::test,
            Workload::Edits => edits::measure,
            Workload::Build => driving::build,
            Workload::Suite => suite::measure,
        };
        measure(&testbed, &arguments.targets, &mut record)?;
    }
    arguments.chart.iter().try_for_each(|path| {
        svg::save(path, &chart::draw(&rows))
            .with_context(|| format!("cannot write {}", path.display()))
    })
}
