//! Character sets against the JDK.
