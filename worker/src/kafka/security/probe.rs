//! Finds out why a broker's certificate was refused. librdkafka says the same whatever the reason.

use std::net::{TcpStream, ToSocketAddrs};
use std::sync::Arc;
use std::time::Duration;

use mqferry_tls::rustls::pki_types::ServerName;
use mqferry_tls::rustls::{CertificateError as Why, ClientConnection, Error};

use super::Tls;

const TIMEOUT: Duration = Duration::from_secs(2);

impl Tls {
    /// Makes a handshake of its own with the broker at `address`, and sends it nothing else.
    pub fn objection(&self, address: &str) -> Option<String> {
        let host = address.rsplit_once(':')?.0.trim_matches(['[', ']']);
        let config = Arc::new(self.stores().ok()?.client_config().ok()?);
        let mut connection =
            ClientConnection::new(config, ServerName::try_from(host.to_owned()).ok()?).ok()?;
        let mut socket =
            address.to_socket_addrs().ok()?.find_map(|at| TcpStream::connect_timeout(&at, TIMEOUT).ok())?;
        socket.set_read_timeout(Some(TIMEOUT)).and(socket.set_write_timeout(Some(TIMEOUT))).ok()?;
        let error = connection.complete_io(&mut socket).err()?;
        let Error::InvalidCertificate(why) = error.get_ref()?.downcast_ref::<Error>()? else { return None };
        Some(match why {
            Why::NotValidForName | Why::NotValidForNameContext { .. } => {
                format!("is not for the host name {host}. Use a name that it lists, or have it issued anew")
            }
            Why::UnknownIssuer | Why::BadSignature => {
                "is not trusted. Add its authority to ssl.truststore.location".into()
            }
            Why::Expired | Why::ExpiredContext { .. } => "has expired".into(),
            Why::NotValidYet | Why::NotValidYetContext { .. } => "is not valid yet".into(),
            _ => return None,
        })
    }
}
