//! Connections and lifecycle of the sfnd daemon.
