//! One connection to one daemon, with no retries.

use std::io::{self, BufReader, ErrorKind, Read, Write};
use std::time::Duration;

use sfnd_protocol::frame::{self, FrameError, MAX_REQUEST_BYTES, MAX_RESPONSE_BYTES};
use sfnd_protocol::{
    BuildId, Endpoint, Greeting, HANDSHAKE_BYTES, Hello, Intent, Request, Response, Status, Verdict,
};

use crate::{Error, os};

pub struct Connection {
    endpoint: Endpoint,
    stream: BufReader<os::Stream>,
    timeout: Duration,
    greeted: bool,
}

impl Connection {
    /// Connects, and checks who runs the daemon. `timeout` is the longest silence to sit through.
    pub fn open(endpoint: &Endpoint, timeout: Duration) -> Result<Self, Error> {
        let stream = endpoint.with_address(|address| os::Stream::connect(address, timeout));
        let stream = stream.map_err(|error| match error.kind() {
            ErrorKind::NotFound | ErrorKind::ConnectionRefused => Error::Absent(endpoint.clone()),
            ErrorKind::WouldBlock => Error::Busy(endpoint.clone()),
            _ => Error::Connect(endpoint.clone(), error),
        })?;
        if let Some(user) = stream.foreign_owner() {
            return Err(Error::ForeignServer(endpoint.clone(), user));
        }
        Ok(Self {
            endpoint: endpoint.clone(),
            stream: BufReader::new(stream),
            timeout,
            greeted: false,
        })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// The process that listens, as the system reports it. `None` in another pid namespace.
    pub fn daemon_pid(&self) -> Option<u32> {
        self.stream.get_ref().pid()
    }

    /// Sends a request that [`frame::encode`] made, and waits for its response.
    pub fn exchange(&mut self, build: BuildId, request: &[u8]) -> Result<Response, Error> {
        if self.greeted {
            let sent = self.stream.get_mut().write_all(request);
            self.tolerate_refusal(sent)?;
        } else {
            self.greet(Hello::new(Intent::Query, build), request)?;
        }
        let payload = self.receive()?;
        frame::decode(&payload).map_err(|error| self.garbled(error))
    }

    /// Succeeds if the daemon would answer this build's queries.
    pub fn ping(&mut self, build: BuildId) -> Result<(), Error> {
        let request =
            frame::encode(&Request::Ping, MAX_REQUEST_BYTES).map_err(Error::Unsendable)?;
        self.exchange(build, &request).map(drop)
    }

    /// Works with a daemon of any version.
    pub fn status(&mut self) -> Result<Status, Error> {
        self.control(Intent::Status)
    }

    /// Returns when the daemon, of any version, has finished its queries and exited.
    pub fn stop(&mut self) -> Result<Status, Error> {
        let status = self.control(Intent::Stop)?;
        self.wait_for_exit()?;
        Ok(status)
    }

    /// Ends a daemon that has hung. The open connection shows that its pid is not yet another's.
    pub fn kill(&mut self) -> Result<(), Error> {
        let killed = self.stream.get_ref().kill_daemon();
        killed.map_err(|_| Error::Silent(self.endpoint.clone(), self.timeout))?;
        self.wait_for_exit()
    }

    fn wait_for_exit(&mut self) -> Result<(), Error> {
        match io::copy(&mut self.stream, &mut io::sink()) {
            Err(error) if error.kind() == ErrorKind::TimedOut => Err(self.broken(&error)),
            _ => Ok(()),
        }
    }

    fn control(&mut self, intent: Intent) -> Result<Status, Error> {
        self.greet(Hello::new(intent, BuildId::ANY), &[])?;
        serde_json::from_slice(&self.receive()?).map_err(|error| self.garbled(error))
    }

    /// The hello and the first request share one write, so the handshake costs no round trip.
    fn greet(&mut self, hello: Hello, request: &[u8]) -> Result<(), Error> {
        let opening = [&hello.to_bytes()[..], request].concat();
        let sent = self.stream.get_mut().write_all(&opening);
        self.tolerate_refusal(sent)?;

        let mut bytes = [0; HANDSHAKE_BYTES];
        let received = self.stream.read_exact(&mut bytes);
        received.map_err(|error| self.broken(&error))?;
        let greeting = Greeting::from_bytes(bytes).map_err(|error| self.garbled(error))?;
        let endpoint = || self.endpoint.clone();
        match greeting.verdict {
            Verdict::Accepted if hello.intent != Intent::Query || hello.suits(greeting.build) => {
                self.greeted = true;
                Ok(())
            }
            Verdict::Accepted | Verdict::Mismatch => {
                Err(Error::Mismatch(endpoint(), greeting.build))
            }
            Verdict::Forbidden => Err(Error::Forbidden(endpoint())),
            Verdict::Busy => Err(Error::Busy(endpoint())),
            Verdict::Managed => Err(Error::Managed(endpoint())),
            Verdict::Malformed => Err(self.garbled("it rejected the handshake")),
        }
    }

    /// A daemon that refuses us hangs up in mid-write, and has left its reason to be read.
    fn tolerate_refusal(&self, sent: io::Result<()>) -> Result<(), Error> {
        match sent {
            Err(error) if error.kind() == ErrorKind::TimedOut => Err(self.broken(&error)),
            _ => Ok(()),
        }
    }

    fn receive(&mut self) -> Result<Vec<u8>, Error> {
        frame::read(&mut self.stream, MAX_RESPONSE_BYTES).map_err(|error| match error {
            FrameError::Io(error) => self.broken(&error),
            error => self.garbled(error),
        })
    }

    fn broken(&self, error: &io::Error) -> Error {
        match error.kind() {
            ErrorKind::TimedOut => Error::Silent(self.endpoint.clone(), self.timeout),
            _ => Error::Lost(self.endpoint.clone()),
        }
    }

    fn garbled(&self, cause: impl ToString) -> Error {
        Error::Garbled(self.endpoint.clone(), cause.to_string())
    }
}
