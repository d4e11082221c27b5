//! A progress bar whose time left comes from each file's own expected duration.

use std::fmt::Write;
use std::io::{self, IsTerminal};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};
use sfnd_runner::{Event, Plan, Task};

use crate::output::Inert;

pub struct Progress {
    bar: ProgressBar,
    /// When the run should end, for the bar to count down to between events.
    end: Arc<Mutex<Option<Instant>>>,
    running: Vec<(Task, Instant)>,
    failed: usize,
    forecast: Forecast,
}

/// In seconds.
struct Forecast {
    /// The estimates of the runs that have not finished.
    outstanding: f64,
    /// What the finished runs were expected to take, and what they took.
    expected: f64,
    actual: f64,
}

impl Progress {
    /// `None` unless standard error is a terminal that the bar can be kept clear of output on.
    pub fn on_terminal(plan: &Plan, we_print_stdout: bool) -> Option<Self> {
        let bar = ProgressBar::new(plan.files.len() as u64).with_finish(ProgressFinish::AndClear);
        if bar.is_hidden() || !we_print_stdout && io::stdout().is_terminal() {
            return None;
        }
        let end = Arc::new(Mutex::new(None::<Instant>));
        let shared = end.clone();
        let left = move |_: &ProgressState, out: &mut dyn Write| {
            if let Some(end) = shared.lock().ok().and_then(|end| *end) {
                let seconds = end.saturating_duration_since(Instant::now()).as_secs() + 1;
                let _ = write!(out, ", {}:{:02} left", seconds / 60, seconds % 60);
            }
        };
        let template = "[{bar:24}] {pos}/{len}{prefix:.red}{left}  {wide_msg:.dim}";
        let style = ProgressStyle::with_template(template).ok()?;
        bar.set_style(style.progress_chars("=> ").with_key("left", left));
        bar.enable_steady_tick(Duration::from_millis(200));
        Some(Self {
            bar: super::show_bar(bar),
            end,
            running: Vec::new(),
            failed: 0,
            forecast: Forecast {
                outstanding: plan.estimates.iter().map(Duration::as_secs_f64).sum(),
                expected: 0.0,
                actual: 0.0,
            },
        })
    }

    pub fn update(&mut self, plan: &Plan, event: &Event) {
        match event {
            Event::JobStarted(task) => self.running.push((task.clone(), Instant::now())),
            Event::JobFinished(task, outcome) => {
                self.running.retain(|(running, _)| running != task);
                if let Task::File(file) = task {
                    self.forecast.expected += plan.estimates[*file].as_secs_f64();
                    self.forecast.actual += outcome.duration.as_secs_f64();
                }
            }
            Event::Settled { file, passed } => {
                self.forecast.outstanding -= plan.estimates[*file].as_secs_f64();
                self.bar.inc(1);
                if !passed {
                    self.failed += 1;
                    self.bar.set_prefix(format!(", {} failed", self.failed));
                }
            }
            _ => return,
        }
        if let Ok(mut end) = self.end.lock() {
            *end = self
                .time_left(plan)
                .and_then(|left| Instant::now().checked_add(left));
        }
        let oldest = self.running.iter().take(4).map(|(task, _)| {
            let name = Inert(plan.name_of(task));
            match task {
                Task::File(_) => name.to_string(),
                Task::Check(_) => format!("{name} (alone)"),
                Task::Action(action) => format!("{} {name}", action.category),
            }
        });
        self.bar.set_message(Vec::from_iter(oldest).join(", "));
    }

    /// `None` while there is nothing to go by, or work runs that has no estimate.
    fn time_left(&self, plan: &Plan) -> Option<Duration> {
        let forecast = &self.forecast;
        // History counts for as much as a tenth of the run, until this run's own pace takes over.
        let prior = if plan.has_history {
            (forecast.outstanding + forecast.expected) / 10.0
        } else {
            0.0
        };
        let pace = (forecast.actual + prior) / (forecast.expected + prior);
        let (mut work, mut longest) = (forecast.outstanding * pace, 0.0_f64);
        for (task, started) in &self.running {
            let Task::File(file) = task else { return None };
            let expected = plan.estimates[*file].as_secs_f64() * pace;
            let done = started.elapsed().as_secs_f64().min(expected);
            (work, longest) = (work - done, longest.max(expected - done));
        }
        let left = longest.max(work / plan.width as f64);
        Duration::try_from_secs_f64(left)
            .ok()
            .filter(|_| pace.is_finite())
    }
}
