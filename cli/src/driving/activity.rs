//! The spinner of `build` and `run`.

use std::io;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use sfnd_runner::{Event, OffloadResult, Plan, Reporter, Task};

use crate::output::Inert;
use crate::runner::show_bar;

/// On a terminal, what runs now. How much is left depends on what those actions give.
#[derive(Default)]
pub struct Activity {
    bar: Option<ProgressBar>,
    running: Vec<Task>,
}

impl Reporter for Activity {
    fn report(&mut self, _: &Plan, event: &Event) -> io::Result<()> {
        let bar = self.bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{spinner} {pos} done in {elapsed}  {wide_msg:.dim}");
            let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = ProgressBar::new_spinner().with_style(style);
            show_bar(spinner.with_finish(ProgressFinish::AndClear))
        });
        match event {
            _ if bar.is_hidden() => return Ok(()),
            Event::Started => bar.enable_steady_tick(Duration::from_millis(200)),
            Event::JobStarted(task) => self.running.push(task.clone()),
            Event::JobFinished(task, _) => {
                self.running.retain(|running| running != task);
                bar.inc(1);
            }
            Event::Offloaded(offload) => bar.inc(u64::from(matches!(
                offload.result,
                OffloadResult::Hit | OffloadResult::Executed
            ))),
            _ => {}
        }
        let names = self.running.iter().take(4).filter_map(|task| match task {
            Task::Action(action) => Some(format!("{} {}", action.category, Inert(&action.name))),
            _ => None,
        });
        bar.set_message(Vec::from_iter(names).join(", "));
        Ok(())
    }
}
