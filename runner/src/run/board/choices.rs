//! The boards that could take an image, each with its way of flashing and its console.

use crate::bench::board::Board;
use crate::bench::flasher::{Plan, Task};
use crate::debug::Selector;
use crate::image::{Domain, Image};
use crate::record::{Failure, FailureKind};
use crate::run::Context;

/// A board that could take the image, and how.
pub struct Choice {
    pub board: Board,
    pub plan: Plan,
    pub rtt_block: Option<u64>,
}

/// Every board's plan is made first, so that what is missing shows before any board is touched.
pub async fn choices(
    image: &Image,
    domains: &[Domain],
    selector: Option<&Selector>,
    boards: Vec<Board>,
    context: &Context,
) -> Result<Vec<Choice>, Failure> {
    let (mut choices, mut faults) = (Vec::new(), Vec::new());
    for board in boards {
        let rtt_block = rtt_block(image, &board)?;
        let task = Task {
            image,
            domains,
            selector,
            board: &board,
            settings: &context.bench.settings,
            rtt_block,
        };
        match task.plan().await {
            Ok(plan) => choices.push(Choice {
                board,
                plan,
                rtt_block,
            }),
            Err(failure) if failure.kind == FailureKind::Bench => faults.push((board.id, failure)),
            Err(failure) => return Err(failure),
        }
    }
    for (id, failure) in faults {
        if choices.is_empty() {
            return Err(failure);
        }
        context
            .terminal
            .note(&format!("board `{id}` is left out: {}", failure.message));
    }
    Ok(choices)
}

/// Where RTT's control block is, if RTT is this image's console on this board.
fn rtt_block(image: &Image, board: &Board) -> Result<Option<u64>, Failure> {
    let is_only_console = image.config.has("RTT_CONSOLE") && !image.config.has("UART_CONSOLE");
    let missing = || {
        Failure::usage(
            "the console is RTT, but no ELF file says where _SEGGER_RTT is\nhint: build with CONFIG_USE_SEGGER_RTT=y and CONFIG_RTT_CONSOLE=y, and keep zephyr.elf",
        )
    };
    (board.rtt || board.port.is_none() || is_only_console)
        .then(|| {
            image
                .elf
                .as_ref()
                .and_then(|elf| elf.rtt_block)
                .ok_or_else(missing)
        })
        .transpose()
}
