//! Resolution through the real binary.
