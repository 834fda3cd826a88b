//! The boards that could take an image, each with its way of flashing and its console.

use ztest_core::error::{Error, ErrorKind};
use ztest_device::bench::Bench;
use ztest_device::bench::board::Board;
use ztest_device::bench::flasher::{Plan, Task};
use ztest_device::debug::Selector;
use ztest_zephyr::image::{Domain, Image};

use crate::run::Context;

/// A board that could take the image, and how.
pub struct Choice {
    pub board: Board,
    pub plan: Plan,
    pub rtt_block: Option<u64>,
}

/// Plans the flashing for every board first, so that a missing file is reported
/// before any is touched.
pub async fn choices(
    image: &Image,
    domains: &[Domain],
    selector: Option<&Selector>,
    boards: Vec<Board>,
    context: &Context,
) -> Result<Vec<Choice>, Error> {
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
            Err(error)
                if error.kind == ErrorKind::Bench
                    || selector.is_some() && !task.can_choose_cases() =>
            {
                faults.push((board.id, error));
            }
            Err(error) => return Err(error),
        }
    }
    for (id, error) in faults {
        if choices.is_empty() {
            return Err(error);
        }
        context
            .events
            .note(&format!("board `{id}` is left out: {}", error.message));
    }
    Ok(choices)
}

/// Whether probe-rs can choose the image's cases on a board. All jobs of a split run must agree, so
/// they decide from the build and the command line, and ignore their own bench.
pub async fn can_choose_cases(image: &Image, bench: &Bench, is_split_run: bool) -> bool {
    // An unreadable build is reported later, when it is flashed.
    let Ok(domains) = Domain::all_of(image) else {
        return true;
    };
    let any_board = bench.settings.applied_to(Board::default());
    let task = Task {
        image,
        domains: &domains,
        board: &any_board,
        settings: &bench.settings,
        rtt_block: None,
        selector: None,
    };
    if !is_split_run && let Ok(boards) = super::suitable_boards(image, bench).await {
        let mut tasks = boards.iter().map(|board| Task { board, ..task });
        return tasks.any(|task| task.can_choose_cases());
    }
    task.promises_choice_of_cases()
}

/// Where RTT's control block is, if RTT is this image's console on this board.
fn rtt_block(image: &Image, board: &Board) -> Result<Option<u64>, Error> {
    let is_only_console = image.config.has("RTT_CONSOLE") && !image.config.has("UART_CONSOLE");
    let missing = || {
        Error::usage("the console is RTT, but no ELF file says where _SEGGER_RTT is").with_hint(
            "build with CONFIG_USE_SEGGER_RTT=y and CONFIG_RTT_CONSOLE=y, and keep zephyr.elf",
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
