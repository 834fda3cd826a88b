//! Decides where an image runs: on this machine, under QEMU or on a board.

use ztest_device::bench::Settings;
use ztest_device::target::native::host;
use ztest_plan::candidate::Venue;
use ztest_zephyr::image::{Image, Origin};

/// What a command was told about boards.
#[derive(Clone, Copy, Default)]
pub enum NamedBoards<'a> {
    #[default]
    None,
    /// Only the environment names a map. It describes the bench, and asks for nothing.
    InEnvironment,
    /// Options name a board or a map.
    ByOptions(&'a Settings),
    /// A `_hw` target, or a plan for benches.
    Required,
}

impl NamedBoards<'_> {
    fn ask_for(self, platform: &str) -> bool {
        match self {
            Self::None | Self::InEnvironment => false,
            Self::ByOptions(settings) => names_suitable_board(settings, platform),
            Self::Required => true,
        }
    }
}

fn names_suitable_board(settings: &Settings, platform: &str) -> bool {
    // The bench reports a map that cannot be read.
    let Ok(Some(map)) = settings.read_map() else {
        return true;
    };
    let boards = map.entries.iter().map(|(_, board)| board);
    let named: Vec<_> = boards.filter(|board| settings.is_named(board)).collect();
    if named.is_empty() {
        // Nothing is known of a probe or a port that the map lacks, so the user is believed.
        return settings.probe.is_some() || settings.port.is_some();
    }
    named.iter().any(|board| board.is_platform(platform))
}

pub fn venue_of(image: &Image, named: NamedBoards) -> Venue {
    let is_alone = image.origin == Origin::Path;
    if image.config.has("QEMU_TARGET") && image.build_dir.is_some() {
        // An image for QEMU's model of a chip also runs on that chip.
        if is_alone && named.ask_for(image.board()) {
            return Venue::Board;
        }
        return Venue::Qemu;
    }
    if image.elf.is_none() && image.is_for_board() {
        return Venue::Board;
    }
    if !host::is_firmware(image) {
        return Venue::Host;
    }
    if image.is_for_board() || is_alone && !matches!(named, NamedBoards::None) {
        Venue::Board
    } else if image.build_dir.is_some() {
        Venue::Nowhere
    } else {
        // Starting it fails with a hint on how to name a board.
        Venue::Host
    }
}
