// A Fish Arena bot: it answers turns with the strategy and prints how its games end.
package main

import (
	"fmt"
	"log"
	"runtime/debug"
	"strings"

	"bot/pb"
)

func main() {
	log.SetFlags(0)
	if err := play(games{}.receive); err != nil {
		log.Fatal(err)
	}
}

// games holds the running games, by id. They outlive any one stream.
type games map[string]*pb.GameStart

func (running games) receive(frame *pb.PlayResponse) (replies []*pb.Reply) {
	for _, start := range frame.Starts {
		running[start.GameId] = start
	}
	for _, turn := range frame.Turns {
		replies = append(replies, &pb.Reply{TurnId: turn.Id, Action: answer(turn)})
	}
	for _, end := range frame.Ends {
		// An end can come again after a reconnect.
		if start, ok := running[end.GameId]; ok {
			delete(running, end.GameId)
			fmt.Println("Game", end.GameId, outcome(start, end))
		}
	}
	for _, notice := range frame.Notices {
		fmt.Println(notice)
	}
	return replies
}

// answer gives nil after a panic. That forfeits this game, but the bot stays for the next.
func answer(turn *pb.Turn) *uint32 {
	defer func() {
		if failure := recover(); failure != nil {
			log.Printf("The strategy panicked: %v\n%s", failure, debug.Stack())
		}
	}()
	action := choose(turn)
	return &action
}

func outcome(start *pb.GameStart, end *pb.GameEnd) string {
	if end.Aborted {
		return "was interrupted by the arena."
	}
	mine := end.Results[start.Seat]
	if mine.Ending != pb.Ending_ENDING_FINISHED {
		return "forfeited. " + mine.Explanation
	}
	var fish []string
	for seat, result := range end.Results {
		fish = append(fish, fmt.Sprintf("%s %d", start.Bots[seat], result.Fish))
	}
	return fmt.Sprintf("ended at rank %d: %s", mine.Rank, strings.Join(fish, ", "))
}
