//! An OAuth token endpoint over HTTPS. Its tokens are unsigned, which is what the test broker takes.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use mqferry_tests::certificates::Authority;
use mqferry_tests::topic::unique;
use mqferry_tls::TlsSettings;
use mqferry_tls::rustls::{ServerConnection, StreamOwned};
use serde_json::json;

pub const CLIENT_SECRET: &str = "cl1ent-secret";

pub struct Issuer {
    pub url: String,
    /// The form of each request that got a token, and when that expires.
    granted: Arc<Mutex<Vec<(String, SystemTime)>>>,
}

pub fn token(expires: SystemTime) -> String {
    let claims =
        json!({"sub": "app", "exp": expires.duration_since(SystemTime::UNIX_EPOCH).unwrap().as_secs()});
    let [header, claims] =
        [json!({"alg": "none"}), claims].map(|part| URL_SAFE_NO_PAD.encode(part.to_string()));
    format!("{header}.{claims}.")
}

impl Issuer {
    /// It knows the client `ferry`.
    pub fn start(authority: &Authority, lifetime: Duration) -> Self {
        let keystore = authority.issue(&unique("issuer")).keystore.display().to_string();
        let tls = TlsSettings::read(&[("ssl.keystore.location".into(), keystore)].into(), "").unwrap();
        let (tls, listener) =
            (Arc::new(tls.server_config().unwrap()), TcpListener::bind("127.0.0.1:0").unwrap());
        let issuer = Self {
            url: format!("https://{}/token", listener.local_addr().unwrap()),
            granted: Arc::default(),
        };
        let granted = issuer.granted.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let stream = StreamOwned::new(ServerConnection::new(tls.clone()).unwrap(), socket);
                // A client that distrusts it hangs up.
                drop(answer(BufReader::new(stream), SystemTime::now() + lifetime, &granted));
            }
        });
        issuer
    }

    pub fn granted(&self) -> Vec<(String, SystemTime)> {
        self.granted.lock().unwrap().clone()
    }
}

fn answer(
    mut stream: BufReader<impl Read + Write>,
    expires: SystemTime,
    granted: &Mutex<Vec<(String, SystemTime)>>,
) -> std::io::Result<()> {
    let head = stream.by_ref().lines().take_while(|line| !line.as_ref().is_ok_and(String::is_empty));
    let head: Vec<String> = head.collect::<Result<_, _>>()?;
    let header = |name: &str| {
        let mut headers = head.iter().filter_map(|line| line.split_once(": "));
        headers.find(|(known, _)| known.eq_ignore_ascii_case(name)).map_or("", |(_, value)| value)
    };
    let mut form = String::new();
    stream.by_ref().take(header("content-length").parse().unwrap_or(0)).read_to_string(&mut form)?;
    let is_known =
        header("authorization") == format!("Basic {}", STANDARD.encode(format!("ferry:{CLIENT_SECRET}")));
    let (status, body) = if is_known && header("content-type") == "application/x-www-form-urlencoded" {
        granted.lock().unwrap().push((form, expires));
        ("200 OK", json!({"access_token": token(expires), "token_type": "Bearer"}))
    } else {
        (
            "401 Unauthorized",
            json!({"error": "invalid_client", "error_description": "wr0ng-pw is not the secret"}),
        )
    };
    let (stream, body) = (stream.get_mut(), body.to_string());
    write!(stream, "HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{body}", body.len())?;
    stream.flush()
}
