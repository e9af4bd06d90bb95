//! `java.util.regex`.
