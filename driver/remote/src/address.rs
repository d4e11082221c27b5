//! Where the server is, and what it is told with each call.

use std::net::IpAddr;

use http::uri::Authority;
use http::{HeaderMap, HeaderName, HeaderValue, Uri};

pub struct Address {
    pub(crate) authority: Authority,
    pub(crate) is_secure: bool,
    pub(crate) instance: String,
    pub(crate) headers: HeaderMap,
}

/// None repeats what it was given, which may hold a secret.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("its URL must be grpcs://HOST[:PORT][/INSTANCE], or the same with grpc://")]
    Url,
    #[error("each line of SFND_REMOTE_CACHE_HEADER must be `NAME: VALUE`")]
    Header,
    #[error("headers would cross the network in the clear; use grpcs://")]
    Exposed,
}

impl Address {
    /// `headers` has one to a line.
    pub fn parse(url: &str, headers: &str) -> Result<Self, AddressError> {
        let url: Uri = url.parse().map_err(|_| AddressError::Url)?;
        let is_secure = match url.scheme_str() {
            Some("grpcs") => true,
            Some("grpc") => false,
            _ => return Err(AddressError::Url),
        };
        let is_plain = |it: &&Authority| {
            let has_sound_port = it.port().is_some() || it.as_str() == it.host();
            !it.as_str().contains('@') && has_sound_port && url.query().is_none()
        };
        let lines = headers.lines().filter(|line| !line.trim().is_empty());
        let address = Self {
            authority: url
                .authority()
                .filter(is_plain)
                .ok_or(AddressError::Url)?
                .clone(),
            is_secure,
            instance: url.path().trim_matches('/').to_owned(),
            headers: lines
                .map(header)
                .collect::<Option<_>>()
                .ok_or(AddressError::Header)?,
        };
        match address.headers.is_empty() || is_secure || address.is_loopback() {
            true => Ok(address),
            false => Err(AddressError::Exposed),
        }
    }

    pub(crate) fn host(&self) -> &str {
        self.authority.host().trim_matches(['[', ']'])
    }

    pub(crate) fn port(&self) -> u16 {
        let usual = if self.is_secure { 443 } else { 80 };
        self.authority.port_u16().unwrap_or(usual)
    }

    fn is_loopback(&self) -> bool {
        self.host() == "localhost" || self.host().parse().is_ok_and(|it: IpAddr| it.is_loopback())
    }
}

fn header(line: &str) -> Option<(HeaderName, HeaderValue)> {
    let (name, value) = line.split_once(':')?;
    let mut value: HeaderValue = value.trim().parse().ok()?;
    value.set_sensitive(true);
    Some((name.trim().parse().ok()?, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_gives_host_port_and_instance() {
        let parts = |url| {
            let it = Address::parse(url, "").unwrap();
            format!("{} {} {}", it.host(), it.port(), it.instance)
        };
        assert_eq!(parts("grpcs://cache.example"), "cache.example 443 ");
        assert_eq!(parts("grpc://[::1]:9092/team/main/"), "::1 9092 team/main");
        for url in [
            "cache:1",
            "https://a",
            "grpc://a:99999",
            "grpc://u:p@a",
            "grpc://a/?k=v",
        ] {
            assert_eq!(
                Address::parse(url, "").err(),
                Some(AddressError::Url),
                "{url}"
            );
        }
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
}
