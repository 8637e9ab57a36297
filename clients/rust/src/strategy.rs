//! How the bot plays. This is the file to edit.

use crate::board;
use crate::pb::Turn;

/// Returns one of `turn.legal_actions`, within `turn.time_left_ms`.
pub fn choose(turn: &Turn) -> u32 {
    let position = turn.position.as_ref().expect("a turn has a position");
    let fish = |cell: u32| position.floes[cell as usize];

    // Land on the richest floe. Among equals, take the one with the most fish around it.
    let worth = |&action: &u32| {
        let cell = board::target(action);
        (fish(cell), board::neighbours(cell).map(fish).sum::<u32>())
    };
    let best = turn.legal_actions.iter().copied().max_by_key(worth);
    best.expect("a turn has a legal action")
}
