//! An isolated, concurrent process pool with the output of a serial run.
