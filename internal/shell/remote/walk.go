package remote

import (
	"bytes"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/herma-agent/herma/internal/shell"
	"github.com/herma-agent/herma/internal/text"
)

// A walk reads files in batches, since each round trip is slow, and its visitor may soon have enough.
const (
	batchFiles = 256
	batchBytes = 8 << 20
)

var globEscaper = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

type visitor = func(path string, content []byte) error

// Walk implements [shell.Files]. Folders below the root that cannot be listed are passed over.
func (b *backend) Walk(ctx context.Context, walk shell.Walk, visit visitor) error {
	names, err := b.list(ctx, walk)
	for err == nil && len(names) > 0 {
		visited := 1
		if walk.MaxBytes > 0 {
			visited, err = b.visitBatch(ctx, walk, names[:min(len(names), batchFiles)], visit)
		} else {
			err = visit(names[0], nil)
		}
		names = names[visited:]
	}
	if errors.Is(err, fs.SkipAll) {
		return nil
	}
	return err
}

// list returns the wanted files, in order.
func (b *backend) list(ctx context.Context, walk shell.Walk) ([]string, error) {
	code := "list " + quotePath(walk.Root)
	for _, name := range walk.SkipFolders {
		code += " -type d -name " + text.ShellWords(globEscaper.Replace(name)) + " -prune -o"
	}
	listing, err := b.callFiles(ctx, "walk", walk.Root, code)
	if err != nil {
		return nil, err
	}
	// With NUL for the slash, "a/b" sorts before "a.txt", as it does folder by folder.
	var keys []string
	for name := range strings.SplitSeq(string(listing), "\x00") {
		if name != "" {
			keys = append(keys, strings.ReplaceAll(name, "/", "\x00"))
		}
	}
	slices.Sort(keys)
	var names []string
	for _, key := range keys {
		if name := path.Join(walk.Root, strings.ReplaceAll(key, "\x00", "/")); walk.Want == nil || walk.Want(name) {
			names = append(names, name)
		}
	}
	return names, nil
}

// visitBatch reads and visits the first of the files, and returns how many it has dealt with.
func (b *backend) visitBatch(ctx context.Context, walk shell.Walk, names []string, visit visitor) (int, error) {
	mark, maxBytes := rand.Text(), min(walk.MaxBytes, maxFileBytes)
	code := fmt.Sprintf("read_files %s %d %d %s", mark, maxBytes, batchBytes, text.ShellWords(names...))
	output, err := b.callFiles(ctx, "walk", walk.Root, code)
	if err != nil {
		return 0, err
	}
	records := bytes.Split(output, []byte(mark))
	records = records[:len(records)-1]
	if len(records) == 0 || len(records) > len(names) {
		return 0, fmt.Errorf("walk %s: %d files came back for %d", walk.Root, len(records), len(names))
	}
	for i, record := range records {
		if content, read := bytes.CutSuffix(record, []byte("y")); read && int64(len(content)) <= maxBytes {
			if err := visit(names[i], content); err != nil {
				return i, err
			}
		}
	}
	return len(records), nil
}
