package checkpoint

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// BenchmarkCheckpoint works on 10,000 text files of 4 KB in 200 folders, of which a turn changes 10.
func BenchmarkCheckpoint(b *testing.B) {
	w := newBench(b, "mkdir $(seq 0 199); printf '*.log\n*.py[co]\n/dist/\n' >.gitignore")
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 10_000 {
		var content []byte
		for len(content) < 4000 {
			content = fmt.Appendf(content, "value%d := compute(%d, options)\n", random.IntN(1000), random.Uint32())
		}
		require.NoError(b, os.WriteFile(filepath.Join(w.workspace, fmt.Sprintf("%d/%d.go", i%200, i)), content, 0o644))
	}
	time.Sleep(clockGrain)

	var tasks int
	measure := func(name string, prepare, work func(id string) error) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				tasks++
				require.NoError(b, prepare(fmt.Sprint(tasks)))
				b.StartTimer()
				require.NoError(b, work(fmt.Sprint(tasks)))
			}
		})
	}
	open := func(id string) error { return w.Open(b.Context(), id, w.workspace) }
	seal := func(id string) error { return w.Seal(b.Context(), id) }
	edit := func(id string) error {
		err := open(id)
		w.sh("for n in $(seq 10); do echo " + id + " >>$n/$n.go; done")
		return err
	}
	turn := func(id string) error {
		require.NoError(b, edit(id))
		return seal(id)
	}
	measure("FirstOpen", func(string) error { return os.RemoveAll(w.Dir) }, open)
	measure("LaterOpen", func(string) error { return nil }, open)
	measure("RepeatedOpen", open, open)
	measure("Seal", edit, seal)
	measure("Diff", turn, func(id string) error { _, err := w.Diff(b.Context(), id); return err })
	measure("Rollback", turn, func(id string) error { _, err := w.Rollback(b.Context(), id); return err })
	measure("SkipAt5000Files", func(string) error { w.Limits.Files = 5000; return nil }, func(id string) error {
		_ = w.skip(id, w.workspace)
		return nil
	})
}

// BenchmarkRepack repacks the checkpoints of 150 turns, each of which changed one file.
func BenchmarkRepack(b *testing.B) {
	for _, files := range []int{100, 10_000} {
		b.Run(fmt.Sprintf("%dFiles", files), func(b *testing.B) {
			w := newBench(b, fmt.Sprintf("for n in $(seq %d); do echo $n >$n; done", files))
			time.Sleep(clockGrain)
			for i := range 150 {
				w.turn(fmt.Sprint(i), "echo more >>1")
			}
			for b.Loop() {
				require.NoError(b, w.sweep(b.Context(), true, func(recordFile) bool { return false }))
			}
		})
	}
}
