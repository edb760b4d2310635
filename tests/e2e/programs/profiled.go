// Writes Go's own CPU, heap and blocking profiles of a little work into the current directory.
package main

import (
	"context"
	"encoding/json"
	"os"
	"runtime"
	"runtime/pprof"
	"sort"
	"time"
)

var kept [][]byte

func mix(x int) int { return x*31 ^ x>>3 }

func fib(n int) int {
	if n < 2 {
		return mix(n)
	}
	return fib(n-1) + fib(n-2)
}

func encode() {
	numbers := make([]int, 2000)
	for i := range numbers {
		numbers[i] = mix(i * 7919)
	}
	sort.Ints(numbers)
	text, _ := json.Marshal(numbers)
	kept = append(kept[:len(kept)%100], text)
}

func work(tenant string, step func()) {
	pprof.Do(context.Background(), pprof.Labels("tenant", tenant), func(context.Context) {
		for i := 0; i < 600; i++ {
			step()
		}
	})
}

func create(name string) *os.File {
	file, err := os.Create(name + ".pb.gz")
	if err != nil {
		panic(err)
	}
	return file
}

func main() {
	runtime.MemProfileRate = 4096
	runtime.SetBlockProfileRate(1)
	pprof.StartCPUProfile(create("cpu"))
	work("red", encode)
	work("blue", func() { fib(24) })
	pprof.StopCPUProfile()
	<-time.After(5 * time.Millisecond)
	runtime.GC()
	for _, name := range []string{"heap", "allocs", "block", "goroutine"} {
		pprof.Lookup(name).WriteTo(create(name), 0)
	}
}
