//! A report's median ratios as an SVG bar chart, on a logarithmic axis with its bars starting at 1.

use crate::report::Report;
use crate::score::{Score, figure};

const WIDTH: f64 = 880.0;
const MARGIN: f64 = 16.0;
const LINE: f64 = 19.0;
const HEAD: f64 = 84.0;
const PLOT_LEFT: f64 = 230.0;
const PLOT_RIGHT: f64 = 670.0;
/// The right edges of the columns: ratio, our time and theirs.
const COLUMNS: [f64; 3] = [735.0, 800.0, WIDTH - MARGIN];

const STYLE: &str = "text{font-family:Helvetica,Arial,DejaVu Sans,sans-serif;font-size:12px;fill:#1f2328}.title{font-size:16px}\
    .title,.strong{font-weight:bold}.faint{fill:#59636e}.end{text-anchor:end}\
    .middle{text-anchor:middle}.faster{fill:#2478b5}.slower{fill:#e08214}\
    .grid{stroke:#d8dee4}.even{stroke:#59636e}";

/// Spans whole powers of two.
struct Axis {
    low: i32,
    high: i32,
}

impl Axis {
    fn covering(ratios: impl Iterator<Item = f64>) -> Self {
        ratios.map(f64::log2).fold(Self { low: -1, high: 1 }, |axis, power| Self {
            low: axis.low.min(power.floor() as i32),
            high: axis.high.max(power.ceil() as i32),
        })
    }

    fn x(&self, ratio: f64) -> f64 {
        let share = (ratio.log2() - f64::from(self.low)) / f64::from(self.high - self.low);
        PLOT_LEFT + share * (PLOT_RIGHT - PLOT_LEFT)
    }
}

fn text(class: &str, x: f64, y: f64, words: &str) -> String {
    format!("<text class=\"{class}\" x=\"{x:.1}\" y=\"{y}\">{words}</text>\n")
}

fn upright(class: &str, x: f64, top: f64, height: f64) -> String {
    format!("<path class=\"{class}\" d=\"M{x:.1} {top}v{height}\"/>\n")
}

fn bar(axis: &Axis, score: &Score, y: f64) -> String {
    let (even, end) = (axis.x(1.0), axis.x(score.ratio()));
    let (left, width, top) = (even.min(end), (end - even).abs(), y - 10.0);
    let class = if score.ratio() >= 1.0 { "faster" } else { "slower" };
    let mut svg = text("name", 2.0 * MARGIN, y, score.measure.name);
    svg += &format!(
        "<rect class=\"{class}\" x=\"{left:.1}\" y=\"{top}\" width=\"{width:.1}\" height=\"12\"/>\n"
    );
    svg += &text("strong end", COLUMNS[0], y, &format!("{}×", figure(score.ratio())));
    svg += &text("faint end", COLUMNS[1], y, &figure(score.ours));
    svg + &text("faint end", COLUMNS[2], y, &figure(score.theirs))
}

pub fn svg(report: &Report) -> String {
    let scores = report.groups().flat_map(|(_, medians)| medians).map(|median| median.score);
    let axis = Axis::covering(scores.flat_map(|score| [score.ratio(), 1.0]));
    let title = "The other's time over tupleview's";
    let legend = "Right of 1×, tupleview is faster; left of it, slower.";
    let mut body = text("title", MARGIN, 28.0, title) + &text("faint", MARGIN, 48.0, legend);
    for (x, heading) in COLUMNS.into_iter().zip(["ratio", "ours, ns", "other, ns"]) {
        body += &text("faint end", x, HEAD - 6.0, heading);
    }
    for power in axis.low..=axis.high {
        let label = if power < 0 {
            format!("1/{}", 2_f64.powi(-power))
        } else {
            format!("{}×", 2_f64.powi(power))
        };
        body += &text("faint middle", axis.x(2_f64.powi(power)), HEAD - 6.0, &label);
    }

    let mut y = HEAD - 8.0;
    for (group, scores) in report.groups() {
        y += LINE + 8.0;
        body += &text("strong", MARGIN, y, &format!("{}, against {}", group.title, group.against));
        for power in axis.low..=axis.high {
            let (class, x) = (if power == 0 { "even" } else { "grid" }, axis.x(2_f64.powi(power)));
            body += &upright(class, x, y + 6.0, scores.len() as f64 * LINE);
        }
        for median in scores {
            y += LINE;
            body += &bar(&axis, median.score, y);
        }
    }
    let height = y + MARGIN + 4.0;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" \
         viewBox=\"0 0 {WIDTH} {height}\" role=\"img\">\n<title>{title}</title>\n\
         <style>{STYLE}</style>\n<rect width=\"100%\" height=\"100%\" fill=\"#fff\"/>\n{body}</svg>\n"
    )
}
