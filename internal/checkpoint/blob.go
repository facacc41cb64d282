package checkpoint

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"encoding/gob"
	"fmt"
	"io"
)

// blobID is git's name for some content.
type blobID string

func idOf(content []byte) blobID {
	sum := sha1.New()
	fmt.Fprintf(sum, "blob %d\x00", len(content))
	sum.Write(content)
	return blobID(fmt.Sprintf("%x", sum.Sum(nil)))
}

// blobWriter adds content to the repository as it is given, byte for byte.
type blobWriter struct{ stream *bufio.Writer }

// write stores what fill adds. All of it is on disk once write has returned nil.
func (s shadow) write(ctx context.Context, fill func(blobWriter) error) error {
	if err := s.create(); err != nil {
		return err
	}
	// One file is seldom like the next, so looking for deltas is left to Prune.
	command := s.git(ctx, "fast-import", "--quiet", "--depth=0")
	pipe, err := command.StdinPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return command.explain(err)
	}
	w := blobWriter{bufio.NewWriterSize(pipe, 64<<10)}
	if err = fill(w); err == nil {
		err = w.stream.Flush()
	}
	_ = pipe.Close()
	if failure := command.Wait(); failure != nil && ctx.Err() == nil {
		return command.explain(failure)
	} else if failure != nil {
		return ctx.Err()
	}
	return err
}

func (w blobWriter) add(content []byte) error {
	fmt.Fprintf(w.stream, "blob\ndata %d\n", len(content))
	_, err := w.stream.Write(content)
	return err
}

func (w blobWriter) addSnapshot(s snapshot) (blobID, error) {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(s); err != nil {
		return "", err
	}
	return idOf(encoded.Bytes()), w.add(encoded.Bytes())
}

// blobReader asks one git process for any number of blobs.
type blobReader struct {
	requests io.Writer
	replies  *bufio.Reader
}

func (s shadow) read(ctx context.Context, use func(blobReader) error) error {
	command := s.git(ctx, "cat-file", "--batch")
	requests, err := command.StdinPipe()
	if err != nil {
		return err
	}
	replies, err := command.StdoutPipe()
	if err != nil {
		return err
	}
	if err := command.Start(); err != nil {
		return command.explain(err)
	}
	err = use(blobReader{requests, bufio.NewReader(replies)})
	_, _ = requests.Close(), replies.Close()
	if failure := command.Wait(); err != nil && failure != nil {
		return fmt.Errorf("%w: %w", err, command.explain(failure))
	}
	return err
}

func (r blobReader) get(id blobID) ([]byte, error) {
	if _, err := fmt.Fprintln(r.requests, id); err != nil {
		return nil, err
	}
	header, err := r.replies.ReadString('\n')
	if err != nil {
		return nil, err
	}
	var size int
	if _, err := fmt.Sscanf(header, string(id)+" blob %d", &size); err != nil {
		return nil, fmt.Errorf("the checkpoint store has lost the object %s", id)
	}
	content := make([]byte, size+len("\n"))
	_, err = io.ReadFull(r.replies, content)
	return content[:size], err
}

func (r blobReader) snapshot(id blobID) (snapshot, error) {
	var loaded snapshot
	encoded, err := r.get(id)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&loaded)
	}
	return loaded, err
}

// snapshot loads one snapshot.
func (s shadow) snapshot(ctx context.Context, id blobID) (loaded snapshot, err error) {
	err = s.read(ctx, func(r blobReader) error {
		loaded, err = r.snapshot(id)
		return err
	})
	return loaded, err
}
