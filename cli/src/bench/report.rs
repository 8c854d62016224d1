//! Results, as a table or as JSON.

use serde::Serialize;

use super::rig::{Figure, Size, Unsupported};

/// A device that is measured.
#[derive(Clone, Serialize)]
pub struct Subject {
    pub platform: String,
    pub device: String,
    pub driver: String,
}

/// What a benchmark gave on one device.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Measured(Figure),
    Skipped(String),
    Failed(String),
}

impl From<anyhow::Result<Figure>> for Outcome {
    fn from(result: anyhow::Result<Figure>) -> Self {
        match result {
            Ok(figure) => Self::Measured(figure),
            Err(error) if error.is::<Unsupported>() => Self::Skipped(error.to_string()),
            Err(error) => Self::Failed(format!("{error:#}")),
        }
    }
}

#[derive(Serialize)]
pub struct Row {
    group: &'static str,
    name: &'static str,
    /// One per device.
    outcomes: Vec<Outcome>,
    /// The speed of the first device over that of each of the others.
    ratios: Vec<Option<f64>>,
}

fn ratio_cells(ratios: &[Option<f64>]) -> String {
    let cell = |ratio: &Option<f64>| ratio.map_or("-".to_owned(), |ratio| format!("{ratio:.2}x"));
    ratios.iter().map(|ratio| format!("{:>9}", cell(ratio))).collect()
}

impl Row {
    pub fn new(group: &'static str, name: &'static str, outcomes: Vec<Outcome>) -> Self {
        let ratio = |other: &Outcome| match (&outcomes[0], other) {
            (Outcome::Measured(first), Outcome::Measured(other)) => {
                Some(other.seconds / first.seconds)
            }
            _ => None,
        };
        Self { group, name, ratios: outcomes[1..].iter().map(ratio).collect(), outcomes }
    }

    pub fn print(&self) {
        let cell = |outcome: &Outcome| match outcome {
            Outcome::Measured(Figure { value, unit, .. }) => {
                let decimals = if *value < 1.0 { 4 } else { 2 };
                format!("{value:>12.decimals$} {unit:<9}")
            }
            Outcome::Skipped(_) => format!("{:>12}{:10}", "skipped", ""),
            Outcome::Failed(_) => format!("{:>12}{:10}", "FAILED", ""),
        };
        let cells: String = self.outcomes.iter().map(cell).collect();
        println!("{:9}{:22}{cells}{}", self.group, self.name, ratio_cells(&self.ratios));
    }
}

#[derive(Serialize)]
pub struct Report {
    devices: Vec<Subject>,
    size: Size,
    benchmarks: Vec<Row>,
    /// The geometric mean of each column of ratios, over the kernels.
    kernel_means: Vec<Option<f64>>,
}

impl Report {
    pub fn new(devices: Vec<Subject>, size: Size) -> Self {
        Self { devices, size, benchmarks: Vec::new(), kernel_means: Vec::new() }
    }

    pub fn add(&mut self, row: Row) {
        self.benchmarks.push(row);
        self.kernel_means =
            (0..self.devices.len() - 1).map(|column| self.kernel_mean(column)).collect();
    }

    fn kernel_mean(&self, column: usize) -> Option<f64> {
        let kernels = self.benchmarks.iter().filter(|row| row.group == "kernel");
        let logs: Vec<_> = kernels.filter_map(|row| row.ratios[column]).map(f64::ln).collect();
        (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
    }

    /// Each failure: the benchmark, the number of the device, and the reason.
    fn failures(&self) -> impl Iterator<Item = (&str, usize, &str)> {
        self.benchmarks.iter().flat_map(|row| {
            (1..).zip(&row.outcomes).filter_map(|(number, outcome)| match outcome {
                Outcome::Failed(reason) => Some((row.name, number, reason.as_str())),
                _ => None,
            })
        })
    }

    pub fn has_failures(&self) -> bool {
        self.failures().next().is_some()
    }

    pub fn print_heading(&self) {
        for (number, Subject { platform, device, driver }) in (1..).zip(&self.devices) {
            println!("[{number}] {platform} {driver}: {device}");
        }
        let count = self.devices.len();
        let figures: String =
            (1..=count).map(|number| format!("{:>12}{:10}", format!("[{number}]"), "")).collect();
        let ratios: String =
            (2..=count).map(|number| format!("{:>9}", format!("[1]/[{number}]"))).collect();
        println!("Problem size: {:?}. A ratio above 1 means that [1] is faster.\n", self.size);
        println!("{:31}{figures}{ratios}", "");
    }

    pub fn print_summary(&self) {
        if self.kernel_means.iter().any(Option::is_some) {
            let width = 31 + 22 * self.devices.len();
            println!(
                "\n{:width$}{}",
                "Geometric mean of the kernels",
                ratio_cells(&self.kernel_means)
            );
        }
        for (name, number, reason) in self.failures() {
            eprintln!("{name} failed on [{number}]: {reason}");
        }
    }
}
