//! Each feature, on files in memory.

mod completion;
mod describing;
mod memory;
mod moves;
mod navigation;
mod rename;
mod robustness;
