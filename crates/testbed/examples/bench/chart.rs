//! Draws the burst's rates as bars, each with its spread.

use crate::api::Api;
use crate::report::{BARE, OURS, RATE, Results, percentile};

const WIDTH: f64 = 720.0;
const LABELS: f64 = 190.0;
const BARS: f64 = 460.0;
const ROW: f64 = 26.0;

pub fn draw(results: &Results) -> String {
    let groups = Api::ALL.map(|api| (api, results.contenders(RATE, api)));
    let longest =
        groups.iter().flat_map(|(_, all)| all).map(|(_, samples)| percentile(samples, 1.0)).fold(1.0, f64::max);
    let (mut shapes, mut y) =
        (vec![format!(r#"<text x="12" y="24" font-size="15" font-weight="bold">{RATE}</text>"#)], 30.0);
    for (api, contenders) in groups.iter().filter(|(_, contenders)| !contenders.is_empty()) {
        y += ROW;
        shapes.push(format!(r#"<text x="12" y="{y}" font-weight="bold">{api:?} API</text>"#));
        for (who, samples) in contenders {
            y += ROW;
            let [least, median, most] =
                [0.0, 0.5, 1.0].map(|share| LABELS + BARS * percentile(samples, share) / longest);
            let color = match *who {
                OURS => "#d9600f",
                BARE => "#b8bec6",
                _ => "#4a6fa5",
            };
            let (name, rate) = (who.replace('&', "&amp;").replace('<', "&lt;"), percentile(samples, 0.5));
            let (top, middle, length, end) = (y - 14.0, y - 5.0, median - LABELS, most + 8.0);
            shapes.extend([
                format!(r#"<text x="24" y="{y}">{name}</text>"#),
                format!(r#"<rect x="{LABELS}" y="{top}" width="{length:.1}" height="18" fill="{color}"/>"#),
                format!(r#"<path d="M{least:.1} {middle}H{most:.1}" stroke="black"/>"#),
                format!(r#"<text x="{end:.1}" y="{y}">{rate}</text>"#),
            ]);
        }
    }
    let height = y + ROW;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"{WIDTH}\" height=\"{height}\" font-family=\"sans-serif\" \
         font-size=\"13\">\n<rect width=\"100%\" height=\"100%\" fill=\"white\"/>\n{}\n</svg>\n",
        shapes.join("\n")
    )
}
