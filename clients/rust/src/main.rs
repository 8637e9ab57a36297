//! A Fish Arena bot: it answers turns with the strategy and prints how its games end.

mod board;
mod connection;
mod strategy;

mod pb {
    tonic::include_proto!("arena.v1");
}

use std::collections::HashMap;
use std::process::exit;

use pb::{Ending, GameEnd, GameStart, PlayResponse, Reply, Turn};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    if let Err(error) = connection::play(&mut Games::default()).await {
        eprintln!("{error}");
        exit(1);
    }
}

/// The running games, by id. They outlive any one stream.
#[derive(Default)]
struct Games(HashMap<String, GameStart>);

impl Games {
    async fn receive(&mut self, frame: PlayResponse) -> Vec<Reply> {
        for start in frame.starts {
            self.0.insert(start.game_id.clone(), start);
        }
        let mut replies = Vec::new();
        for turn in frame.turns {
            replies.push(answer(turn).await);
        }
        for end in frame.ends {
            // An end can come again after a reconnect.
            if let Some(start) = self.0.remove(&end.game_id) {
                println!("Game {} {}", end.game_id, outcome(&start, &end));
            }
        }
        for notice in frame.notices {
            println!("{notice}");
        }
        replies
    }
}

/// A panic is printed and forfeits this game, but the bot stays for the next.
async fn answer(turn: Turn) -> Reply {
    let turn_id = turn.id;
    // On a thread apart, so that the connection stays alive through a long search.
    let chosen = tokio::task::spawn_blocking(move || strategy::choose(&turn)).await;
    Reply {
        turn_id,
        action: chosen.ok(),
        ..Reply::default()
    }
}

fn outcome(start: &GameStart, end: &GameEnd) -> String {
    if end.aborted {
        return "was interrupted by the arena.".into();
    }
    let mine = &end.results[start.seat as usize];
    if mine.ending() != Ending::Finished {
        return format!("forfeited. {}", mine.explanation);
    }
    let seats = start.bots.iter().zip(&end.results);
    let fish: Vec<_> = seats
        .map(|(bot, result)| format!("{bot} {}", result.fish))
        .collect();
    format!("ended at rank {}: {}", mine.rank, fish.join(", "))
}
