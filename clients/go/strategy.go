// How the bot plays. This is the file to edit.

package main

import (
	"cmp"
	"slices"

	"bot/board"
	"bot/pb"
)

// choose returns one of turn.LegalActions, within turn.TimeLeftMs.
func choose(turn *pb.Turn) uint32 {
	floes := turn.Position.Floes

	// Land on the richest floe. Among equals, take the one with the most fish around it.
	worth := func(action uint32) uint32 {
		cell := board.Target(action)
		total := 100 * floes[cell]
		for _, neighbour := range board.Neighbours(cell) {
			total += floes[neighbour]
		}
		return total
	}
	return slices.MaxFunc(turn.LegalActions, func(a, b uint32) int {
		return cmp.Compare(worth(a), worth(b))
	})
}
