//! What `sfnd check` finds, on recorded cases and on each rule's own.

mod agreement;
mod catalogue;
mod later;
mod recovery;
mod report;
mod rules;
mod saved_forms;
mod size;
mod stock_faults;
mod suggestions;
mod unsound;
