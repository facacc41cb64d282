package serve

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/herma-agent/herma/internal/wait"
)

const (
	quietInterval = 10 * time.Second
	// quietBytes is above what the chores of an idle daemon allocate in that time, and far below what a task's steps do.
	quietBytes = 16 << 20
	// spareBytes is worth a collection.
	spareBytes = 8 << 20
)

// returnSpareMemory gives the system back what an idle process does not need, until ctx ends.
// Left to itself Go keeps twice the live heap, to save work that an idle process does not have.
func returnSpareMemory(ctx context.Context) {
	samples := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}, {Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	read := func() (allocated, held uint64) {
		metrics.Read(samples)
		return samples[0].Value.Uint64(), samples[1].Value.Uint64() - samples[2].Value.Uint64()
	}
	var before, least uint64
	for {
		if wait.For(ctx, quietInterval) != nil {
			return
		}
		allocated, held := read()
		if allocated-before < quietBytes && held > least+spareBytes {
			debug.FreeOSMemory()
			_, least = read()
		}
		before, least = allocated, min(least, held)
	}
}
