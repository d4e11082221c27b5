//! Wire types, framing, handshake and endpoint names of the sfnd daemon.
