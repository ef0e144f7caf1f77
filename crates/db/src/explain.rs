//! A plan as the tree that `explain` gives.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use spillway_page::{Figure, Meter};

use crate::planner::Label;

/// Those that every analyzed operator has, and that add up in the root.
const TRAFFIC: [Figure; 3] = [Figure::PagesRead, Figure::PagesWritten, Figure::SpilledBytes];

type Figures = BTreeMap<Figure, u64>;

pub struct Shown {
    pub label: Label,
    pub algorithm: Option<&'static str>,
    pub children: Vec<Self>,
    pub meter: Option<Arc<Meter>>,
}

/// How a whole query ran.
pub struct Outcome {
    pub rows: u64,
    pub time: Duration,
    pub peak_memory: usize,
}

pub fn tree(operators: Vec<Shown>, outcome: Option<Outcome>) -> Value {
    let mut totals = Figures::from(TRAFFIC.map(|figure| (figure, 0)));
    let children = operators.into_iter().map(|operator| operator.describe(&mut totals)).collect();
    let figures = outcome.map(|Outcome { rows, time, peak_memory }| {
        totals.extend([
            (Figure::Rows, rows),
            (Figure::Micros, time.as_micros() as u64),
            (Figure::PeakMemory, peak_memory as u64),
        ]);
        totals
    });
    node(Label::plain("result"), None, figures, children)
}

impl Shown {
    fn describe(self, totals: &mut Figures) -> Value {
        let children = self.children.into_iter().map(|child| child.describe(totals)).collect();
        let figures = self.meter.map(|meter| {
            let mut figures = meter.figures();
            figures.entry(Figure::Rows).or_default();
            for (&figure, total) in totals.iter_mut() {
                *total += *figures.entry(figure).or_default();
            }
            figures
        });
        node(self.label, self.algorithm, figures, children)
    }
}

fn node(
    label: Label,
    algorithm: Option<&str>,
    figures: Option<Figures>,
    children: Vec<Value>,
) -> Value {
    let mut figures = figures.unwrap_or_default();
    let ms = figures.remove(&Figure::Micros).map(|micros| json!(micros as f64 / 1e3));
    let detail = Some(label.detail).filter(|detail| !detail.is_empty()).map(Value::from);
    let mut node = json!(figures);
    (node["operator"], node["children"]) = (label.operator.into(), children.into());
    for (name, value) in [("algorithm", algorithm.map(Value::from)), ("detail", detail), ("ms", ms)]
    {
        value.into_iter().for_each(|value| node[name] = value);
    }
    node
}
