//! `bench list`.

use ztest_core::error::Error;
use ztest_device::bench::board::Board;
use ztest_device::bench::health::{Health, disabled};
use ztest_device::bench::pool::occupant;

use super::Inventory;

pub fn table(inventory: &Inventory) -> Result<String, Error> {
    let mut rows = vec![
        [
            "BOARD",
            "PLATFORM",
            "RUNS",
            "TESTS FAILED",
            "BENCH FAULTS",
            "STATE",
        ]
        .map(str::to_owned),
    ];
    for board in inventory.boards() {
        let health = Health::of(&inventory.dir, &board);
        let rate = |count: u64| {
            format!(
                "{count} ({:.0}%)",
                100.0 * count as f64 / health.runs.max(1) as f64
            )
        };
        let state = state(inventory, &board, &health)?;
        rows.push([
            board.id,
            board.platforms.join(" "),
            health.runs.to_string(),
            rate(health.test_failures),
            rate(health.bench_faults),
            state,
        ]);
    }
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &[String; 6]| {
        row.iter()
            .enumerate()
            .map(|(column, cell)| format!("{cell:0$}  ", width(column)))
            .collect::<String>()
    };
    Ok(rows
        .iter()
        .map(|row| line(row).trim_end().to_owned() + "\n")
        .collect())
}

fn state(inventory: &Inventory, board: &Board, health: &Health) -> Result<String, Error> {
    let dir = &inventory.dir;
    let holder = occupant(dir, board)?;
    let sickness = health
        .is_sick()
        .then(|| format!("avoided after a fault: {}", health.last_fault));
    let facts: Vec<_> = [holder, disabled(dir, board), sickness]
        .into_iter()
        .flatten()
        .collect();
    Ok(if facts.is_empty() {
        "free".to_owned()
    } else {
        facts.join("; ")
    })
}
