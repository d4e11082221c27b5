//! Where a server is, and what it is told with each call.

use std::net::IpAddr;
use std::{env, fs};

use sfnd_relay::credentials::{AUTHORITY, CERTIFICATE, KEY};
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue};
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity, Uri};

use crate::fault::root_cause;

/// Servers find the end of an instance's name by these.
const KEYWORDS: [&str; 7] = [
    "actionResults",
    "actions",
    "blobs",
    "capabilities",
    "compressed-blobs",
    "operations",
    "uploads",
];
/// A shorter value is no secret, and cutting it out would garble a message.
const SHORTEST_SECRET: usize = 4;

pub struct Address {
    host: String,
    port: u16,
    is_secure: bool,
    pub instance: String,
    pub headers: Vec<(AsciiMetadataKey, AsciiMetadataValue)>,
}

/// None repeats what it was given, which may hold a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("its URL must be grpcs://HOST[:PORT][/INSTANCE], or the same with grpc://")]
    Url,
    #[error("no part of its instance's name may be `{0}`")]
    Keyword(&'static str),
    #[error("each of its headers must be `NAME: VALUE`, on a line of its own")]
    Header,
    #[error("headers would cross the network in the clear; use grpcs://")]
    Exposed,
    #[error("the file that {0} names cannot be read: {1}")]
    Unreadable(&'static str, std::io::ErrorKind),
    #[error("{CERTIFICATE} and {KEY} must be set together")]
    HalfAnIdentity,
    #[error("TLS cannot be set up: {0}; check {AUTHORITY}, {CERTIFICATE} and {KEY}")]
    Tls(String),
}

impl Address {
    /// `headers` has one to a line.
    pub fn parse(url: &str, headers: &str) -> Result<Self, AddressError> {
        let url: Uri = url.parse().map_err(|_| AddressError::Url)?;
        let (is_secure, usual_port) = match url.scheme_str() {
            Some("grpcs") => (true, 443),
            Some("grpc") => (false, 80),
            _ => return Err(AddressError::Url),
        };
        let authority = url.authority().filter(|it| {
            let has_sound_port = it.port().is_some() || it.as_str() == it.host();
            !it.as_str().contains('@') && has_sound_port && url.query().is_none()
        });
        let authority = authority.ok_or(AddressError::Url)?;
        let parts = Vec::from_iter(url.path().split('/').filter(|it| !it.is_empty()));
        if let Some(keyword) = KEYWORDS.into_iter().find(|it| parts.contains(it)) {
            return Err(AddressError::Keyword(keyword));
        }
        let lines = headers.lines().filter(|line| !line.trim().is_empty());
        let headers = lines.map(header).collect::<Option<_>>();
        let address = Self {
            host: authority.host().to_owned(),
            port: authority.port_u16().unwrap_or(usual_port),
            is_secure,
            instance: parts.join("/"),
            headers: headers.ok_or(AddressError::Header)?,
        };
        match address.headers.is_empty() || is_secure || address.is_loopback() {
            true => Ok(address),
            false => Err(AddressError::Exposed),
        }
    }

    pub fn endpoint(&self) -> Result<Endpoint, AddressError> {
        let scheme = if self.is_secure { "https" } else { "http" };
        let endpoint = Endpoint::from_shared(format!("{scheme}://{}:{}", self.host, self.port));
        let endpoint = endpoint.map_err(|_| AddressError::Url)?;
        if !self.is_secure {
            return Ok(endpoint);
        }
        let endpoint = endpoint.tls_config(tls()?.domain_name(self.bare_host()));
        endpoint.map_err(|error| AddressError::Tls(root_cause(&error)))
    }

    /// A server may quote what it was sent, whole or as the token after a scheme.
    pub fn without_secrets(&self, text: &str) -> String {
        let values = self.headers.iter().filter_map(|(_, it)| it.to_str().ok());
        let secrets = values.flat_map(|it| [it].into_iter().chain(it.split_whitespace().skip(1)));
        let secrets = secrets.filter(|it| it.len() >= SHORTEST_SECRET);
        secrets.fold(text.to_owned(), |text, it| text.replace(it, "[secret]"))
    }

    fn bare_host(&self) -> &str {
        self.host.trim_matches(['[', ']'])
    }

    fn is_loopback(&self) -> bool {
        let host = self.bare_host();
        host == "localhost" || host.parse().is_ok_and(|it: IpAddr| it.is_loopback())
    }
}

fn header(line: &str) -> Option<(AsciiMetadataKey, AsciiMetadataValue)> {
    let (name, value) = line.split_once(':').filter(|_| line.is_ascii())?;
    let mut value: AsciiMetadataValue = value.trim().parse().ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}

/// Without an authority of its own, it trusts the system's, or those of `SSL_CERT_FILE` and `SSL_CERT_DIR`.
fn tls() -> Result<ClientTlsConfig, AddressError> {
    let read = |variable| {
        let path = env::var_os(variable).filter(|it| !it.is_empty());
        let read = path.map(fs::read).transpose();
        read.map_err(|error| AddressError::Unreadable(variable, error.kind()))
    };
    let settings = match read(AUTHORITY)? {
        Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
        None => ClientTlsConfig::new().with_native_roots(),
    };
    match (read(CERTIFICATE)?, read(KEY)?) {
        (Some(certificate), Some(key)) => {
            Ok(settings.identity(Identity::from_pem(certificate, key)))
        }
        (None, None) => Ok(settings),
        _ => Err(AddressError::HalfAnIdentity),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_host_port_and_instance() {
        let parts = |url| {
            let it = Address::parse(url, "").unwrap();
            format!("{} {} {}", it.bare_host(), it.port, it.instance)
        };
        assert_eq!(parts("grpcs://cache.example"), "cache.example 443 ");
        assert_eq!(parts("grpc://[::1]:9092/team//main/"), "::1 9092 team/main");
        let fault = |url| Address::parse(url, "").err();
        for url in [
            "cache:1",
            "https://a",
            "grpc://a:99999",
            "grpc://u:p@a",
            "grpc://a/?k=v",
        ] {
            assert_eq!(fault(url), Some(AddressError::Url), "{url}");
        }
        assert_eq!(
            fault("grpc://a/my/blobs"),
            Some(AddressError::Keyword("blobs"))
        );
    }

    #[test]
    fn headers_leave_the_machine_only_under_tls() {
        let fault = |url, headers| Address::parse(url, headers).err();
        assert_eq!(
            fault("grpc://a.example", "k: v"),
            Some(AddressError::Exposed)
        );
        assert_eq!(fault("grpcs://a.example", "K: v\r\n\nl: w:x\n"), None);
        assert_eq!(fault("grpc://127.0.0.1:1", "k: v"), None);
        assert_eq!(
            fault("grpcs://a.example", "token"),
            Some(AddressError::Header)
        );
    }

    #[test]
    fn a_quoted_header_is_cut_out() {
        let headers = "authorization: Bearer hunter2\nx-key: abcdef\nx-retries: 1";
        let address = Address::parse("grpcs://a.example", headers).unwrap();
        assert_eq!(
            address.without_secrets("1 bad: `Bearer hunter2`, hunter2, abcdef"),
            "1 bad: `[secret]`, [secret], [secret]"
        );
    }
}
