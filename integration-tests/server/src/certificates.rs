//! A private authority, with a certificate for the server and one for a client.

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tonic::transport::{Certificate, Identity, ServerTlsConfig};

/// All in PEM.
#[derive(Clone)]
pub struct Certificates {
    pub authority: String,
    /// A certificate and its key.
    pub client: (String, String),
    server: (String, String),
}

impl Certificates {
    pub fn generate() -> Result<Self, rcgen::Error> {
        let mut own = CertificateParams::default();
        own.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        own.distinguished_name.push(DnType::CommonName, "tests");
        let authority = CertifiedIssuer::self_signed(own, KeyPair::generate()?)?;
        let issue = |name: &str| {
            let key = KeyPair::generate()?;
            let signed = CertificateParams::new([name.to_owned()])?.signed_by(&key, &authority)?;
            Ok::<_, rcgen::Error>((signed.pem(), key.serialize_pem()))
        };
        Ok(Self {
            client: issue("client")?,
            server: issue("127.0.0.1")?,
            authority: authority.pem(),
        })
    }

    pub(crate) fn for_server(&self) -> ServerTlsConfig {
        ServerTlsConfig::new()
            .identity(Identity::from_pem(&self.server.0, &self.server.1))
            .client_ca_root(Certificate::from_pem(&self.authority))
    }
}
