//! A small blocking client for the sfnd daemon.
