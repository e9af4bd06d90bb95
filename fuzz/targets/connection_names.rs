//! A list that is accepted fits MQ's field, and reads back as itself.
#![no_main]

use mqferry_mq::ConnectionNames;

libfuzzer_sys::fuzz_target!(|list: &str| {
    if let Ok(names) = list.parse::<ConnectionNames>() {
        assert!(names.as_str().len() <= 264 && names.as_str().is_ascii());
        assert_eq!(names.as_str().parse(), Ok(names));
    }
});
