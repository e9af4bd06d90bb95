//! Each kind of store becomes a key repository with the same keys and certificates.

use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use mqferry_tests::certificates::Authority;

use crate::configs::{refusal, valid};
use crate::recorder::{Repository, Seam, text};

pub const TLS: &str = "mq.ssl.cipher.suite=*TLS12ORHIGHER";
const QUICK_JVM: &str = "-J-XX:TieredStopAtLevel=1 -J-XX:+UseSerialGC";

impl Repository {
    /// What `openssl pkcs12` prints of it, having checked its MAC.
    pub fn read(&self, authority: &Authority, options: &str) -> String {
        std::fs::write(authority.path("made.p12"), &self.content).unwrap();
        let line = format!("pkcs12 -in made.p12 -passin pass:{} -nodes {options}", self.password);
        String::from_utf8(authority.run("openssl", &line)).unwrap()
    }

    /// Whether the certificate that belongs to its key is the one in that file.
    pub fn presents(&self, authority: &Authority, file: &str) -> bool {
        self.read(authority, "-clcerts -nokeys").contains(&pem(authority, file))
    }
}

fn pem(authority: &Authority, file: &str) -> String {
    std::fs::read_to_string(authority.path(file)).unwrap()
}

#[test]
fn pem_pkcs12_and_jks_stores_by_file_or_by_content_give_the_same_repository() {
    let (seam, own, server) = (Seam::new(), Authority::create(), Authority::create());
    own.issue("app");
    own.issue("other");
    std::fs::copy(&server.certificate, own.path("server.crt")).unwrap();
    own.run("openssl", "pkcs12 -export -in app.crt -inkey app.key -certfile ca.crt -name app -out app.p12 -passout pass:storepw");
    own.run("openssl", "pkcs12 -export -nokeys -in server.crt -out trust.p12 -passout pass:trustpw");
    let keytool = |line: &str| String::from_utf8(own.run("keytool", &format!("{QUICK_JVM} {line}"))).unwrap();
    keytool(
        "-importkeystore -srckeystore app.p12 -srcstorepass storepw -srcalias app -destkeystore app.jks -deststoretype JKS -deststorepass storepw -destkeypass keypass",
    );
    keytool("-importcert -noprompt -file server.crt -keystore trust.jks -storetype JKS -storepass trustpw");
    let old_key = String::from_utf8(own.run("openssl", "ec -in app.key")).unwrap();
    assert!(old_key.contains("BEGIN EC PRIVATE KEY"));
    std::fs::write(own.path("chain.pem"), old_key + &pem(&own, "app.crt") + &pem(&own, "ca.crt")).unwrap();

    let passwords = "mq.ssl.keystore.password=storepw; mq.ssl.truststore.password=trustpw";
    for (keystore, truststore, more) in [
        ("chain.pem", "server.crt", ""),
        ("app.p12", "trust.p12", ""),
        ("app.jks", "trust.jks", "mq.ssl.key.password=keypass"),
    ] {
        let location = |store, file| format!("mq.ssl.{store}.location={}", own.path(file).display());
        let content = |store, file| {
            format!("mq.ssl.{store}.content={}", STANDARD.encode(std::fs::read(own.path(file)).unwrap()))
        };
        for stores in [
            [location("keystore", keystore), location("truststore", truststore)],
            [content("keystore", keystore), content("truststore", truststore)],
        ] {
            let call = seam.record("", &format!("{TLS}; {passwords}; {more}; {}", stores.join(";")));
            let (repository, label) = (call.repository.unwrap(), text(&call.tls.unwrap().CertificateLabel));
            let all = repository.read(&own, "");
            assert_eq!(all.matches("BEGIN CERTIFICATE").count(), 3, "{keystore}");
            assert!(
                all.contains(&pem(&own, "ca.crt")) && all.contains(&pem(&own, "server.crt")),
                "{keystore}"
            );
            assert!(repository.presents(&own, "app.crt"), "{keystore}");
            assert_eq!(
                all.matches(&format!("friendlyName: {label}\n")).count(),
                2,
                "the key's and its certificate's"
            );
            std::fs::write(own.path("made.pem"), all).unwrap();
            assert_eq!(
                own.run("openssl", "pkey -in made.pem -pubout"),
                own.run("openssl", "pkey -in app.key -pubout")
            );
        }
    }
    let password = seam.last().repository.unwrap().password;
    let listed = keytool(&format!("-list -v -keystore made.p12 -storepass {password}"));
    assert!(listed.contains("PrivateKeyEntry") && listed.contains("Certificate chain length: 2"), "{listed}");

    let jks = format!("{TLS}; mq.ssl.keystore.location={}", own.path("app.jks").display());
    for (more, expected) in [
        ("mq.ssl.keystore.password=wrongpw", "the store's password is wrong"),
        (passwords, "the key password is wrong"),
        ("mq.ssl.certificate.label=nobody", "the keystore's keys are [\"app\"]"),
    ] {
        let given = refusal("", &format!("{jks}; {more}"));
        assert!(given.contains(expected) && !given.contains("pw"), "{given}");
    }
    std::fs::write(own.path("mixed.pem"), pem(&own, "other.key") + &pem(&own, "app.crt")).unwrap();
    let given = refusal("", &format!("{TLS}; mq.ssl.keystore.location={}", own.path("mixed.pem").display()));
    assert!(given.contains("the key is not the certificate's"), "{given}");

    // Java takes a truststore as the keystore too, and then presents nothing.
    let same = own.path("trust.jks");
    let connector = valid(
        "",
        &format!("{TLS}; mq.ssl.keystore.location={0}; mq.ssl.truststore.location={0}", same.display()),
    );
    assert!(connector.warnings[0].contains("no private key"), "{:?}", connector.warnings);
    assert_eq!(connector.endpoint().tls.as_ref().unwrap().setup.label, None);
}

#[test]
fn an_rsa_key_in_its_old_form_is_converted_and_a_certificate_is_written_once() {
    let (seam, authority) = (Seam::new(), Authority::create());
    authority.run("openssl", "req -x509 -nodes -newkey rsa:2048 -keyout rsa.key -out rsa.crt -subj /CN=rsa");
    let key = String::from_utf8(authority.run("openssl", "rsa -in rsa.key -traditional")).unwrap();
    let both = (key + &pem(&authority, "rsa.crt")).replace('\n', " ");
    let call =
        seam.record("", &format!("{TLS}; mq.ssl.keystore.content={both}; mq.ssl.truststore.content={both}"));
    let all = call.repository.unwrap().read(&authority, "");
    assert!(
        all.contains(&pem(&authority, "rsa.key")) && all.matches("BEGIN CERTIFICATE").count() == 1,
        "{all}"
    );
}

#[test]
fn content_from_a_provider_is_on_disk_only_for_its_owner_and_only_while_connected() {
    let (seam, authority) = (Seam::new(), Authority::create());
    let keystore = std::fs::read(authority.issue("app").keystore).unwrap();
    std::fs::write(authority.path("secrets"), format!("keystore={}", STANDARD.encode(keystore))).unwrap();
    let connector = valid(
        "config.providers=file; config.providers.file.class=FileConfigProvider",
        &format!("{TLS}; mq.ssl.keystore.content=${{file:{}:keystore}}", authority.path("secrets").display()),
    );
    let connection = seam.connect(&connector).unwrap();
    let repository = seam.last().repository.unwrap();
    let (file, folder) = (Path::new(&repository.path), Path::new(&repository.path).parent().unwrap());
    assert_eq!(
        [file, folder].map(|path| path.metadata().unwrap().permissions().mode() & 0o777),
        [0o600, 0o700]
    );
    assert!(repository.presents(&authority, "app.crt"));
    assert!(!format!("{connector:?}").contains(&repository.password));

    // With no truststore, these are the system's authorities.
    let trusted = repository.read(&authority, "-cacerts -nokeys").replace('\n', "");
    let system = mqferry_tls::system_roots();
    assert!(!system.is_empty() && system.iter().all(|root| trusted.contains(&STANDARD.encode(root))));
    drop(connection);
    assert!(!folder.exists());
}
