//! `sfnd restart`: replace this build's daemon, with new settings if any are given.

use std::process::ExitCode;

use anyhow::ensure;
use sfnd_client::Reason;

pub use super::start::Arguments;
use super::{start, stop};
use crate::{session, settings};

pub fn run(arguments: Arguments) -> anyhow::Result<ExitCode> {
    stop::refuse_if_managed()?;
    let launcher = arguments.launcher()?;
    ensure!(
        session::service(&launcher).is_none(),
        "systemd runs the daemon; run `systemctl --user restart sfnd`"
    );
    if let Some(connection) = launcher.find(settings::timeout()?)? {
        stop::end(connection)?;
    }
    arguments.report(&start::ensure_running(&launcher, Reason::Restart)?)
}
