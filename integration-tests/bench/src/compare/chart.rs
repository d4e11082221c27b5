//! The rows as a dot plot. The times span six orders of magnitude, so the axis is logarithmic.

use std::time::Duration;

use svg::Document;
use svg::node::element::{Circle, Group, Line, Rectangle, Text};

use super::Row;
use super::row::{ratio, time};

const WIDTH: f64 = 860.0;
const AXIS_START: f64 = 290.0;
const AXIS_END: f64 = 770.0;
const TOP: f64 = 44.0;
const ROW_HEIGHT: f64 = 38.0;

const OURS: &str = "#0b6bcb";
const STOCK: &str = "#c2570c";
const QUIET: &str = "#6b7280";
const FAINT: &str = "#e5e7eb";

/// The powers of ten, in seconds, at its two ends.
struct Axis(i32, i32);

pub fn draw(rows: &[Row]) -> Document {
    let rows = Vec::from_iter(rows.iter().filter_map(|row| Some((row, row.stock?))));
    let floors = rows.iter().filter_map(|(row, _)| Some(row.floor?.1));
    let axis = Axis::holding(floors.chain(rows.iter().flat_map(|(row, stock)| [row.ours, *stock])));
    let bottom = TOP + ROW_HEIGHT * rows.len() as f64;
    let paper = Rectangle::new().set("width", "100%").set("height", "100%");
    let chart = Document::new()
        .set("viewBox", (0, 0, WIDTH, bottom + 32.0))
        .set("font-family", "system-ui, sans-serif")
        .set("font-size", 13)
        .add(paper.set("fill", "white"))
        .add(legend())
        .add(axis.grid(bottom));
    (0..).zip(rows).fold(chart, |chart, (index, (row, stock))| {
        let middle = TOP + ROW_HEIGHT * (f64::from(index) + 0.6);
        chart.add(plot(row, stock, &axis).set("transform", format!("translate(0 {middle:.1})")))
    })
}

fn plot(row: &Row, stock: Duration, axis: &Axis) -> Group {
    let (ours_at, stock_at) = (axis.place(row.ours), axis.place(stock));
    let floor = row.floor.map(|(_, floor)| ring(axis.place(floor)));
    // Each label leans away from the other, in case the two are close.
    let (our_side, stock_side) = if ours_at <= stock_at {
        ("end", "start")
    } else {
        ("start", "end")
    };
    (floor.into_iter().fold(Group::new(), Group::add))
        .add(text(&row.name, (12.0, 4.0), "start", "black"))
        .add(line((ours_at, 0.0), (stock_at, 0.0), QUIET))
        .add(dot(stock_at, STOCK))
        .add(dot(ours_at, OURS))
        .add(text(&time(row.ours), (ours_at, -10.0), our_side, OURS))
        .add(text(&time(stock), (stock_at, -10.0), stock_side, STOCK))
        .add(
            text(&ratio(stock, row.ours), (WIDTH - 12.0, 4.0), "end", "black")
                .set("font-weight", "bold"),
        )
}

fn legend() -> Group {
    let at = |index: f64| AXIS_START + 80.0 * index;
    let label = |name, index, colour| text(name, (at(index) + 10.0, 4.0), "start", colour);
    Group::new()
        .set("transform", "translate(0 20)")
        .add(ring(at(0.0)))
        .add(label("floor", 0.0, QUIET))
        .add(dot(at(1.0), OURS))
        .add(label("sfnd", 1.0, OURS))
        .add(dot(at(2.0), STOCK))
        .add(label("sfn", 2.0, STOCK))
        .add(text("faster", (WIDTH - 12.0, 4.0), "end", QUIET))
}

impl Axis {
    fn holding(times: impl Iterator<Item = Duration> + Clone) -> Self {
        let power = |time: Option<Duration>| time.map_or(0.0, |it| it.as_secs_f64().log10());
        let least = power(times.clone().min()).floor() as i32;
        Self(least, (power(times.max()).ceil() as i32).max(least + 1))
    }

    fn place(&self, time: Duration) -> f64 {
        let share = (time.as_secs_f64().log10() - f64::from(self.0)) / f64::from(self.1 - self.0);
        (AXIS_START + share * (AXIS_END - AXIS_START)).round()
    }

    fn grid(&self, bottom: f64) -> Group {
        (self.0..=self.1).fold(Group::new(), |grid, power| {
            let x = self.place(Duration::from_secs_f64(10f64.powi(power)));
            let label = match power < 0 {
                true => format!("{} ms", 10f64.powi(power + 3)),
                false => format!("{} s", 10f64.powi(power)),
            };
            grid.add(line((x, TOP), (x, bottom), FAINT)).add(text(
                &label,
                (x, bottom + 18.0),
                "middle",
                QUIET,
            ))
        })
    }
}

fn text(content: &str, (x, y): (f64, f64), anchor: &str, colour: &str) -> Text {
    let text = Text::new(content).set("x", x).set("y", y);
    text.set("text-anchor", anchor).set("fill", colour)
}

fn line(from: (f64, f64), to: (f64, f64), colour: &str) -> Line {
    let line = Line::new().set("x1", from.0).set("y1", from.1);
    line.set("x2", to.0).set("y2", to.1).set("stroke", colour)
}

fn dot(x: f64, colour: &str) -> Circle {
    Circle::new().set("cx", x).set("r", 5).set("fill", colour)
}

fn ring(x: f64) -> Circle {
    dot(x, "white").set("stroke", QUIET)
}

#[test]
fn a_row_is_drawn_to_scale_with_its_name_as_text() {
    let times = (Duration::from_millis(10), Some(Duration::from_secs(5)));
    let row = Row::new("a <b>".into(), times).above("nothing", Duration::from_millis(2));
    assert_eq!(
        row.to_string(),
        "| a <b> | 10.0 ms | 5.00 s | 500× | 5.00× nothing (2.00 ms) | |"
    );
    let unmatched = Row::new("only ours".into(), (times.0, None));
    let chart = draw(&[row, unmatched]).to_string();
    assert!(chart.contains("a &lt;b&gt;") && !chart.contains("only ours"));
    // The axis runs from 1 ms to 10 s, so 10 ms is a quarter of the way along.
    assert!(chart.contains(r##"<circle cx="410" fill="#0b6bcb""##));
}
