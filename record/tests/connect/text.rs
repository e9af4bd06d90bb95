//! Numbers, text and headers against the JDK and Connect.
