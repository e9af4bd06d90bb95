//! Numbered messages, and the count of how often each has arrived.

const START: &str = "mqferry-qualify:";
const DIGITS: usize = 9;

pub fn body(number: usize) -> String {
    let mut random = fastrand::Rng::with_seed(number as u64);
    let filler = String::from_iter(std::iter::repeat_with(|| random.alphanumeric()).take(1000));
    format!("{START}{number:0DIGITS$}:{filler}")
}

#[derive(Default)]
pub struct Tally {
    /// By number.
    arrivals: Vec<u32>,
    distinct: usize,
    damaged: usize,
}

impl Tally {
    /// A connector may have wrapped the body. Only the first `sent` numbers exist.
    pub fn add(&mut self, data: &[u8], sent: usize) {
        let text = String::from_utf8_lossy(data);
        let number = text.split_once(START).and_then(|(_, rest)| rest.get(..DIGITS)?.parse().ok());
        match number.filter(|number| *number < sent && text.contains(&body(*number))) {
            Some(number) => {
                self.arrivals.resize(self.arrivals.len().max(number + 1), 0);
                self.distinct += usize::from(self.arrivals[number] == 0);
                self.arrivals[number] += 1;
            }
            None => self.damaged += 1,
        }
    }

    pub fn distinct(&self) -> usize {
        self.distinct
    }

    pub fn has_any_from(&self, number: usize) -> bool {
        self.arrivals.len() > number
    }

    pub fn verdict(&self, sent: usize) -> Result<(), String> {
        let repeated = self.arrivals.iter().sum::<u32>() as usize - self.distinct;
        match (sent - self.distinct, repeated, self.damaged) {
            (0, 0, 0) => Ok(()),
            (missing, repeated, damaged) => Err(format!(
                "of {sent} messages, {missing} are missing, {repeated} repeated and {damaged} damaged"
            )),
        }
    }
}
