package main

var sink uint64

func mix(value uint64) uint64 {
	for round := 0; round < 50; round++ {
		value = value*6364136223846793005 + value>>7
	}
	return value
}

//go:noinline
func grind() {
	for round := uint64(0); round < 1000000; round++ {
		sink = mix(sink + round)
	}
}

func main() {
	grind()
}
