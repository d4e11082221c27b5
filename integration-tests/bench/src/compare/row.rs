//! One workload's figures, as a row of a Markdown table.

use std::fmt::{self, Display};
use std::time::Duration;

use bytesize::ByteSize;

/// Of one workload under each tool.
#[derive(Clone, Copy)]
pub struct Times {
    pub ours: Duration,
    pub stock: Option<Duration>,
    pub earlier: Option<Duration>,
}

pub struct Row {
    pub name: String,
    pub ours: Duration,
    pub stock: Option<Duration>,
    earlier: Option<Duration>,
    /// What the work could not take less than, and how long that took.
    pub floor: Option<(&'static str, Duration)>,
    peak_bytes: [Option<u64>; 2],
}

impl Row {
    pub const HEADING: &str =
        "| Workload | sfnd | `sfn` | Faster | Floor | Earlier sfnd |\n|---|---|---|---|---|---|";

    pub fn new(name: String, times: impl Into<Times>) -> Self {
        let Times {
            ours,
            stock,
            earlier,
        } = times.into();
        Self {
            name,
            ours,
            stock,
            earlier,
            floor: None,
            peak_bytes: [None; 2],
        }
    }

    pub fn above(self, floor: &'static str, time: Duration) -> Self {
        let floor = Some((floor, time));
        Self { floor, ..self }
    }

    pub fn taking(self, our_bytes: u64, stock_bytes: Option<u64>) -> Self {
        let peak_bytes = [Some(our_bytes), stock_bytes];
        Self { peak_bytes, ..self }
    }
}

impl From<(Duration, Option<Duration>)> for Times {
    fn from((ours, stock): (Duration, Option<Duration>)) -> Self {
        let earlier = None;
        Self {
            ours,
            stock,
            earlier,
        }
    }
}

impl Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [our_memory, stock_memory] = (self.peak_bytes).map(|bytes| {
            bytes.map_or_else(String::new, |it| {
                format!(", {}", ByteSize(it).display().si())
            })
        });
        write!(out, "| {} | {}{our_memory} |", self.name, time(self.ours))?;
        match self.stock {
            Some(stock) => write!(
                out,
                " {}{stock_memory} | {} |",
                time(stock),
                ratio(stock, self.ours)
            )?,
            None => write!(out, " | |")?,
        }
        match self.floor {
            Some((name, floor)) => write!(
                out,
                " {} {name} ({}) |",
                ratio(self.ours, floor),
                time(floor)
            )?,
            None => write!(out, " |")?,
        }
        match self.earlier {
            Some(earlier) => write!(out, " {} ({}) |", time(earlier), ratio(earlier, self.ours)),
            None => write!(out, " |"),
        }
    }
}

pub fn time(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds if seconds < 1.0 => format!("{} ms", three_figures(seconds * 1e3)),
        seconds => format!("{} s", three_figures(seconds)),
    }
}

pub fn ratio(time: Duration, yardstick: Duration) -> String {
    format!("{}×", three_figures(time.div_duration_f64(yardstick)))
}

fn three_figures(value: f64) -> String {
    let decimals = usize::from(value < 10.0) + usize::from(value < 100.0);
    format!("{value:.decimals$}")
}
