//! Java's names for cipher suites, and MQ's.

/// A suite's name after its `TLS_` or `SSL_`, which is all that IBM's and Oracle's spellings differ in, and its
/// CipherSpec.
const SUITES: &[(&str, &str)] = &[
    ("AES_128_CCM_8_SHA256", "TLS_AES_128_CCM_8_SHA256"),
    ("AES_128_CCM_SHA256", "TLS_AES_128_CCM_SHA256"),
    ("AES_128_GCM_SHA256", "TLS_AES_128_GCM_SHA256"),
    ("AES_256_GCM_SHA384", "TLS_AES_256_GCM_SHA384"),
    ("CHACHA20_POLY1305_SHA256", "TLS_CHACHA20_POLY1305_SHA256"),
    ("ECDHE_ECDSA_WITH_3DES_EDE_CBC_SHA", "ECDHE_ECDSA_3DES_EDE_CBC_SHA256"),
    ("ECDHE_ECDSA_WITH_AES_128_CBC_SHA256", "ECDHE_ECDSA_AES_128_CBC_SHA256"),
    ("ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", "ECDHE_ECDSA_AES_128_GCM_SHA256"),
    ("ECDHE_ECDSA_WITH_AES_256_CBC_SHA384", "ECDHE_ECDSA_AES_256_CBC_SHA384"),
    ("ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", "ECDHE_ECDSA_AES_256_GCM_SHA384"),
    ("ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", "ECDHE_ECDSA_CHACHA20_POLY1305"),
    ("ECDHE_ECDSA_WITH_NULL_SHA", "ECDHE_ECDSA_NULL_SHA256"),
    ("ECDHE_ECDSA_WITH_RC4_128_SHA", "ECDHE_ECDSA_RC4_128_SHA256"),
    ("ECDHE_RSA_WITH_3DES_EDE_CBC_SHA", "ECDHE_RSA_3DES_EDE_CBC_SHA256"),
    ("ECDHE_RSA_WITH_AES_128_CBC_SHA256", "ECDHE_RSA_AES_128_CBC_SHA256"),
    ("ECDHE_RSA_WITH_AES_128_GCM_SHA256", "ECDHE_RSA_AES_128_GCM_SHA256"),
    ("ECDHE_RSA_WITH_AES_256_CBC_SHA384", "ECDHE_RSA_AES_256_CBC_SHA384"),
    ("ECDHE_RSA_WITH_AES_256_GCM_SHA384", "ECDHE_RSA_AES_256_GCM_SHA384"),
    ("ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256", "ECDHE_RSA_CHACHA20_POLY1305"),
    ("ECDHE_RSA_WITH_NULL_SHA", "ECDHE_RSA_NULL_SHA256"),
    ("ECDHE_RSA_WITH_RC4_128_SHA", "ECDHE_RSA_RC4_128_SHA256"),
    ("RSA_WITH_3DES_EDE_CBC_SHA", "TLS_RSA_WITH_3DES_EDE_CBC_SHA"),
    ("RSA_WITH_AES_128_CBC_SHA", "TLS_RSA_WITH_AES_128_CBC_SHA"),
    ("RSA_WITH_AES_128_CBC_SHA256", "TLS_RSA_WITH_AES_128_CBC_SHA256"),
    ("RSA_WITH_AES_128_GCM_SHA256", "TLS_RSA_WITH_AES_128_GCM_SHA256"),
    ("RSA_WITH_AES_256_CBC_SHA", "TLS_RSA_WITH_AES_256_CBC_SHA"),
    ("RSA_WITH_AES_256_CBC_SHA256", "TLS_RSA_WITH_AES_256_CBC_SHA256"),
    ("RSA_WITH_AES_256_GCM_SHA384", "TLS_RSA_WITH_AES_256_GCM_SHA384"),
    ("RSA_WITH_DES_CBC_SHA", "TLS_RSA_WITH_DES_CBC_SHA"),
    ("RSA_WITH_NULL_SHA256", "TLS_RSA_WITH_NULL_SHA256"),
    ("RSA_WITH_RC4_128_SHA", "TLS_RSA_WITH_RC4_128_SHA256"),
];

/// Those that leave the choice to the handshake.
const ALIASES: &[(&str, &str)] = &[
    ("*ANY", "ANY"),
    ("*TLS12", "ANY_TLS12"),
    ("*TLS12ORHIGHER", "ANY_TLS12_OR_HIGHER"),
    ("*TLS13", "ANY_TLS13"),
    ("*TLS13ORHIGHER", "ANY_TLS13_OR_HIGHER"),
];

/// The CipherSpec for a Java cipher suite. A CipherSpec's own name is taken too.
pub fn cipher_spec(name: &str) -> Result<&'static str, String> {
    let name = name.to_ascii_uppercase();
    let suite = name.strip_prefix("TLS_").or_else(|| name.strip_prefix("SSL_")).unwrap_or(&name);
    let known = SUITES.iter().chain(ALIASES).find(|(java, spec)| *java == suite || *spec == name);
    known.map(|(_, spec)| *spec).ok_or_else(|| {
        "MQ has no CipherSpec for it. Give the channel's SSLCIPH, its Java cipher suite, or *TLS12ORHIGHER".into()
    })
}

/// Whether one of the words in `text` is a CipherSpec.
pub(crate) fn names_any_cipher_spec(text: &str) -> bool {
    let mut words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.any(|word| word == "ANY" || ["ANY_TLS", "ECDHE_", "TLS_"].iter().any(|start| word.contains(start)))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `JmqiUtils.toCipherSpec` of IBM's JMS client 9.4.5 answers.
    const IBMS: &str = include_str!("cipher_specs.txt");

    #[test]
    fn each_suite_has_the_cipher_spec_that_ibms_client_gives_it_in_both_spellings() {
        for (suite, spec) in IBMS.lines().map(|line| line.split_once(' ').unwrap()) {
            for spelled in
                [suite, spec, &suite.replacen("TLS_", "SSL_", 1), &suite.replacen("SSL_", "TLS_", 1)]
            {
                assert_eq!(cipher_spec(spelled), Ok(spec), "{spelled}");
            }
            assert!(spec.len() <= libmqm_sys::MQ_SSL_CIPHER_SPEC_LENGTH && names_any_cipher_spec(spec));
        }
        assert_eq!(IBMS.lines().count(), SUITES.len() + ALIASES.len());
    }

    #[test]
    fn a_suite_that_mq_lacks_is_refused() {
        for suite in ["TLS_DHE_RSA_WITH_AES_128_GCM_SHA256", "TLSv1.2", "TLS_", "*"] {
            assert!(cipher_spec(suite).is_err(), "{suite}");
        }
    }
}
