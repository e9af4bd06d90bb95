//! Options for each class, which mostly name fields that the record has.

use fastrand::Rng;
use mqferry_config::Config;
use mqferry_record::{Datum, Record, Value};

use super::payloads::{NAMES, one_in, pick};

const TYPES: &[&str] = &[
    "int8", "int16", "int32", "int64", "float32", "float64", "boolean", "string", "string", "INT32",
    " String",
];
const FORMATS: &[&str] = &[
    "yyyy-MM-dd",
    "yyyy-MM-dd HH:mm:ss",
    "yyyy-MM-dd'T'HH:mm:ss.SSS'Z'",
    "yyyyMMdd",
    "HH:mm:ss",
    "'$1\\' d MMM yy",
];
const REPLACEMENTS: &[&str] =
    &["***", "0", "300", "-1.9", "1.50", "1e3", "1e40", "70000", "0.1", "16777217.0000000001"];
const LITERALS: &[&str] =
    &["", "x", "007", "1.5", "true", "null", "[1,2]", "[]", "{\"a\":1}", "2024-02-29", "1e30"];
const PATTERNS: &[&str] = &["(.*)", "(.+?)", "orders\\.(.*)", "(t)", "(?i)(ORD).*", "(\\w+)-\\d+"];
pub const HEADERS: &[&str] = &["h", "H", "trace", "id"];

/// `class` is without its package.
pub fn for_class(rng: &mut Rng, class: &str, record: &Record) -> Config {
    let (class, part) = class.split_once('$').unwrap_or((class, "Value"));
    let datum = if part == "Key" { &record.key } else { &record.value };
    let mut draft = Draft { rng, datum, config: Config::new() };
    draft.fill(class);
    draft.config
}

struct Draft<'a> {
    rng: &'a mut Rng,
    datum: &'a Datum,
    config: Config,
}

impl Draft<'_> {
    fn fill(&mut self, class: &str) {
        let is_whole = !matches!(self.datum.value, Value::Map(_) | Value::Struct(_)) != one_in(self.rng, 12);
        match class {
            "Cast" if is_whole => self.choose("spec", TYPES),
            "Cast" => self.list("spec", |draft, name| format!("{name}:{}", pick(draft.rng, TYPES))),
            "DropHeaders" => self.choose("headers", &["h", "H,trace", "id , h", "none"]),
            "ExtractField" if self.rng.bool() => self.field("field"),
            "ExtractField" => {
                let path = self.path();
                self.set("field", path);
                self.choose("field.syntax.version", &["V2", "V2", "V2", "v2", "V1"]);
            }
            "Flatten" => self.maybe("delimiter", &["_", "", ".", "→", " - "]),
            "HeaderFrom" => {
                self.list("fields", |_, name| name);
                let headers: Vec<_> =
                    self.config["fields"].split(',').map(|_| pick(self.rng, HEADERS)).collect();
                self.set("headers", headers.join(","));
                self.choose("operation", &["move", "copy"]);
            }
            "HoistField" => self.choose("field", NAMES),
            "InsertField" => {
                for key in
                    ["topic.field", "partition.field", "offset.field", "timestamp.field", "static.field"]
                {
                    if one_in(self.rng, 3) {
                        let name =
                            format!("{}{}", pick(self.rng, NAMES), pick(self.rng, &["", "", "!", "?", "?!"]));
                        self.set(key, name);
                    }
                }
                self.choose("static.value", LITERALS);
            }
            "InsertHeader" => {
                self.choose("header", HEADERS);
                self.choose("value.literal", LITERALS);
            }
            "MaskField" => {
                self.list("fields", |_, name| name);
                self.maybe("replacement", REPLACEMENTS);
            }
            "RegexRouter" => {
                self.choose("regex", PATTERNS);
                self.choose("replacement", &["$1-x", "$1_x", "new", "", "$0\\$", "$2", "${topic}"]);
            }
            "ReplaceField" => {
                for (key, odds) in [("exclude", 2), ("include", 4)] {
                    if one_in(self.rng, odds) {
                        self.list(key, |_, name| name);
                    }
                }
                if !one_in(self.rng, 3) {
                    self.list("renames", |draft, old| {
                        let new = if draft.rng.bool() {
                            draft.name()
                        } else {
                            pick(draft.rng, &["n", "Aa", " b"]).into()
                        };
                        format!("{old}:{new}")
                    });
                }
            }
            "SetSchemaMetadata" => {
                self.maybe("schema.name", &["shop.Sale", "x", "", "org.apache.kafka.connect.data.Date"]);
                self.maybe("schema.version", &["1", "-2", "+2147483647"]);
            }
            "TimestampConverter" => {
                if !is_whole {
                    self.field("field");
                }
                self.choose(
                    "target.type",
                    &["string", "string", "unix", "unix", "Date", "Time", "Timestamp"],
                );
                if !one_in(self.rng, 5) {
                    self.choose("format", FORMATS);
                }
                self.maybe("unix.precision", &["seconds", "milliseconds", "microseconds", "nanoseconds"]);
            }
            "TimestampRouter" => {
                self.maybe("topic.format", &["${timestamp}.${topic}.${topic}", "fixed", "$1${topic", ""]);
                self.maybe("timestamp.format", FORMATS);
            }
            "ValueToKey" => self.list("fields", |_, name| name),
            "HasHeaderKey" => self.choose("name", HEADERS),
            "TopicNameMatches" => self.choose("pattern", PATTERNS),
            "Filter" | "RecordIsTombstone" => {}
            _ => panic!("no options are generated for {class}"),
        }
    }

    fn set(&mut self, key: &str, value: impl Into<String>) {
        self.config.insert(key.into(), value.into());
    }

    fn choose(&mut self, key: &str, choices: &[&str]) {
        let value = pick(self.rng, choices);
        self.set(key, value);
    }

    fn maybe(&mut self, key: &str, choices: &[&str]) {
        if self.rng.bool() {
            self.choose(key, choices);
        }
    }

    fn field(&mut self, key: &str) {
        let name = self.name();
        self.set(key, name);
    }

    fn name(&mut self) -> String {
        member(self.rng, &self.datum.value).0
    }

    fn list(&mut self, key: &str, entry: fn(&mut Self, String) -> String) {
        let mut entries = Vec::new();
        for _ in 0..pick(self.rng, &[1, 1, 2, 2, 3, 4, 6, 14]) {
            let name = self.name();
            let entry = entry(self, name);
            if !entries.contains(&entry) || one_in(self.rng, 10) {
                entries.push(entry);
            }
        }
        let separator = pick(self.rng, &[",", ", "]);
        self.set(key, entries.join(separator));
    }

    fn path(&mut self) -> String {
        let (mut steps, mut value) = (Vec::new(), &self.datum.value);
        loop {
            let (name, inner) = member(self.rng, value);
            let is_quoted = name.contains(['.', '`']) != one_in(self.rng, 6);
            steps.push(if is_quoted { format!("`{}`", name.replace("`.", "\\`.")) } else { name });
            if matches!(inner, Value::Map(_) | Value::Struct(_)) == one_in(self.rng, 6) {
                return steps.join(".");
            }
            value = inner;
        }
    }
}

fn member<'a>(rng: &mut Rng, value: &'a Value) -> (String, &'a Value) {
    let members: Vec<_> = match value {
        Value::Map(map) => (map.iter())
            .filter_map(|(key, value)| if let Value::String(name) = key { Some((name, value)) } else { None })
            .collect(),
        Value::Struct(given) => {
            given.schema.fields().iter().map(|field| &field.name).zip(&given.values).collect()
        }
        _ => Vec::new(),
    };
    match rng.choice(members) {
        Some((name, value)) if !one_in(rng, 5) => (name.to_string(), value),
        _ => (pick(rng, NAMES).into(), &Value::Null),
    }
}
