//! `SimpleDateFormat`, in UTC and en-US.

#[derive(Debug)]
pub struct DateFormat(String);

impl DateFormat {
    pub fn new(pattern: &str) -> Result<Self, String> {
        Ok(Self(pattern.to_owned()))
    }

    pub fn format(&self, _millis: i64) -> String {
        self.0.clone()
    }

    pub fn parse(&self, _text: &str) -> Option<i64> {
        None
    }
}
