// Spends much of its time on the runtime's own stacks, in the garbage collector.
package main

type node struct{ left, right *node }

var kept *node

//go:noinline
func grow(depth int) *node {
	if depth == 0 {
		return &node{}
	}
	return &node{grow(depth - 1), grow(depth - 1)}
}

func main() {
	for round := 0; round < 20; round++ {
		kept = grow(16)
	}
}
