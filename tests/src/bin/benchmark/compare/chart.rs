//! The rates of 1 KiB messages, as an SVG bar chart.

use super::Outcome;
use super::cases::Kind;
use super::targets::{Metric, Side};
use crate::measure::rounded;

const WIDTH: usize = 720;
const BARS_START: f64 = 130.0;
const LONGEST_BAR: f64 = 510.0;
const ROW: usize = 18;
const COLOURS: [(Side, &str); 5] = [
    (Side::Ours, "#0b6bcb"),
    (Side::Peer, "#d9730d"),
    (Side::Defaults, "#f0bd8b"),
    (Side::Relay, "#c9cdd2"),
    (Side::Limit, "#9aa0a6"),
];

pub fn draw(outcomes: &[Outcome]) -> String {
    let mut shapes = vec![
        r#"<text x="12" y="22">Messages a second against the sandbox: median and range. Each case has its own scale.</text>"#.to_owned(),
    ];
    let mut y = 22;
    let is_drawn = |outcome: &&Outcome| outcome.case.kind == Kind::Backlog && outcome.case.has_usual_size();
    for Outcome { case, rounds, .. } in outcomes.iter().filter(is_drawn) {
        y += ROW + 12;
        shapes.push(format!(r#"<text x="12" y="{y}" font-weight="bold">{}</text>"#, case.title));
        let bars = COLOURS.map(|(side, colour)| Some((side, colour, rounds.spread(side, Metric::Rate)?)));
        let scale = LONGEST_BAR / bars.iter().flatten().map(|(_, _, rate)| rate.most).fold(1.0, f64::max);
        for (side, colour, rate) in bars.into_iter().flatten() {
            y += ROW;
            let [least, most] = [rate.least, rate.most].map(|rate| BARS_START + rate * scale);
            let (top, middle, length) = (y - 11, y - 4, rate.median * scale);
            shapes.extend([
                format!(r#"<text x="24" y="{y}">{}</text>"#, side.name()),
                format!(
                    r#"<rect x="{BARS_START}" y="{top}" width="{length:.1}" height="14" fill="{colour}"/>"#
                ),
                format!(r#"<path d="M{least:.1} {middle}H{most:.1}" stroke="black"/>"#),
                format!(r#"<text x="{:.1}" y="{y}">{}</text>"#, most + 6.0, rounded(rate.median)),
            ]);
        }
    }
    let height = y + ROW;
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" font-size="12">
<rect width="100%" height="100%" fill="white"/>
{}
</svg>
"#,
        shapes.join("\n")
    )
}
