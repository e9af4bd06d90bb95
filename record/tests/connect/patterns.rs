//! Regular expressions and date formats against the JDK.
