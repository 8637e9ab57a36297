// Package board knows cells and actions. Cells are numbered 0 to 59 in reading order, in rows
// of 8 and 7.
package board

import "fmt"

// A Direction counts rows down and half cells to the right.
type Direction struct{ Down, Right int }

// Directions are the six in which a penguin slides.
var Directions = [6]Direction{{0, 2}, {1, 1}, {1, -1}, {0, -2}, {-1, -1}, {-1, 1}}

// locate gives a cell's row and its distance from the left in half cells, of which every row
// spans 15.
func locate(cell uint32) (row, x int) {
	return int(2 * cell / 15), int(2 * cell % 15)
}

// Step gives the next cell in a direction, or false at the edge.
func Step(cell uint32, direction Direction) (uint32, bool) {
	row, x := locate(cell)
	row, x = row+direction.Down, x+direction.Right
	if row < 0 || row >= 8 || x < 0 || x >= 15 {
		return 0, false
	}
	return uint32(15*row+x) / 2, true
}

// Neighbours gives the cells that touch a cell, water included.
func Neighbours(cell uint32) []uint32 {
	cells := make([]uint32, 0, len(Directions))
	for _, direction := range Directions {
		if next, ok := Step(cell, direction); ok {
			cells = append(cells, next)
		}
	}
	return cells
}

// Name runs from "a1" for cell 0 to "g8" for cell 59.
func Name(cell uint32) string {
	row, x := locate(cell)
	return fmt.Sprintf("%c%d", 'a'+x/2, row+1)
}

// Action gives the code of a move. A placement has its cell as both source and target.
func Action(source, target uint32) uint32 { return 100*source + target }

// Source gives the cell that an action leaves.
func Source(action uint32) uint32 { return action / 100 }

// Target gives the cell that an action lands on.
func Target(action uint32) uint32 { return action % 100 }
