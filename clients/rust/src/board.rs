//! Cells and actions. Cells are numbered 0 to 59 in reading order, in rows of 8 and 7.
#![allow(dead_code, reason = "a strategy need not use all of it")]

/// The six directions, as rows down and half cells to the right.
pub const DIRECTIONS: [(i32, i32); 6] = [(0, 2), (1, 1), (1, -1), (0, -2), (-1, -1), (-1, 1)];

/// A cell's row and its distance from the left in half cells, of which every row spans 15.
fn locate(cell: u32) -> (u32, u32) {
    (2 * cell / 15, 2 * cell % 15)
}

/// The next cell in a direction, or `None` at the edge.
pub fn step(cell: u32, (down, right): (i32, i32)) -> Option<u32> {
    let (row, x) = locate(cell);
    let (row, x) = (row.checked_add_signed(down)?, x.checked_add_signed(right)?);
    (row < 8 && x < 15).then_some((15 * row + x) / 2)
}

/// The cells that touch a cell, water included.
pub fn neighbours(cell: u32) -> impl Iterator<Item = u32> {
    DIRECTIONS.into_iter().filter_map(move |to| step(cell, to))
}

/// From "a1" for cell 0 to "g8" for cell 59.
pub fn name(cell: u32) -> String {
    let (row, x) = locate(cell);
    format!("{}{}", char::from(b'a' + x as u8 / 2), row + 1)
}

/// The code of a move. A placement has its cell as both source and target.
pub fn action(source: u32, target: u32) -> u32 {
    100 * source + target
}

pub fn source(action: u32) -> u32 {
    action / 100
}

pub fn target(action: u32) -> u32 {
    action % 100
}
