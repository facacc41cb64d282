package config

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"strings"
	"time"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/herma-agent/herma/internal/atomicfile"
	"github.com/herma-agent/herma/internal/home"
	"github.com/herma-agent/herma/internal/lockfile"
	"github.com/herma-agent/herma/internal/text"
)

const (
	maxFileSize = 1 << 20
	// maxProblems ends the reading of a file that is plainly something else.
	maxProblems = 50
	privateMode = 0o600
	lockTimeout = 30 * time.Second
)

// textFile is a file as clean text, which can be edited and saved the way it was found.
type textFile struct {
	path string
	// text is UTF-8 with LF line ends.
	text string
	// saved has the same lines as text, with their own line ends and stray bytes.
	saved   []string
	bom     string
	charset encoding.Encoding
}

// span is a range of bytes in a text.
type span struct{ start, end int }

var (
	savedLine = regexp.MustCompile(`[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+`)
	newline   = regexp.MustCompile(`\r\n|\r|\n`)
	charsets  = map[string]encoding.Encoding{
		"\xef\xbb\xbf": encoding.Nop,
		"\xff\xfe":     unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"\xfe\xff":     unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	}
)

// readTextFile returns an empty file for one that is missing or has a problem.
func readTextFile(path string) (*textFile, problems) {
	file := &textFile{path: path, charset: encoding.Nop}
	data, err := readLimited(path)
	if err == nil {
		err = file.decode(data)
	}
	if err == nil || errors.Is(err, fs.ErrNotExist) {
		return file, nil
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return file, problems{{Origin{File: path}, "cannot be read: " + err.Error()}}
}

func readLimited(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	data, err := io.ReadAll(io.LimitReader(file, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, errors.New("it is larger than 1 MiB")
	}
	return data, err
}

func (f *textFile) decode(data []byte) error {
	for bom, charset := range charsets {
		if bytes.HasPrefix(data, []byte(bom)) {
			f.bom, f.charset = bom, charset
		}
	}
	body, err := f.charset.NewDecoder().Bytes(data[len(f.bom):])
	if err != nil || bytes.IndexByte(body, 0) >= 0 {
		return errors.New("it is not text; save it as UTF-8")
	}
	f.text, f.saved = text.Decode(body), savedLine.FindAllString(string(body), -1)
	return nil
}

// splice replaces a span of the text. Lines that it does not touch keep their bytes.
func (f *textFile) splice(s span, replacement string) {
	start, end := lineStart(f.text, s.start), s.end
	changed := f.text[start:s.start] + replacement
	if lineStart(f.text, end) != end || (changed != "" && !strings.HasSuffix(changed, "\n")) {
		end = lineEnd(f.text, end)
		changed += f.text[s.end:end]
	}
	first := strings.Count(f.text[:start], "\n")
	after := first + len(savedLine.FindAllString(f.text[start:end], -1))
	ending := cmp.Or(newline.FindString(strings.Join(f.saved[max(after-1, 0):], "")), newline.FindString(strings.Join(f.saved, "")), "\n")

	lines := savedLine.FindAllString(strings.ReplaceAll(changed, "\n", ending), -1)
	f.saved = append(f.saved[:first], append(lines, f.saved[after:]...)...)
	f.text = f.text[:start] + changed + f.text[end:]
}

// insertLines adds whole lines at the start of a line or at the end of the text.
func (f *textFile) insertLines(offset int, lines string) {
	if lineStart(f.text, offset) != offset {
		lines = "\n" + lines
	}
	f.splice(span{offset, offset}, lines)
}

func lineStart(s string, offset int) int { return strings.LastIndexByte(s[:offset], '\n') + 1 }

// lineEnd returns the offset after the line that holds offset, and after its line end.
func lineEnd(s string, offset int) int {
	if i := strings.IndexByte(s[offset:], '\n'); i >= 0 {
		return offset + i + 1
	}
	return len(s)
}

func (f *textFile) save() error {
	body, err := f.charset.NewEncoder().String(strings.Join(f.saved, ""))
	if err != nil {
		return err
	}
	if len(f.bom)+len(body) > maxFileSize {
		return errorAt(Origin{File: f.path}, "the change would make it larger than 1 MiB")
	}
	return atomicfile.Write(f.path, []byte(f.bom+body), privateMode)
}

// update edits a file of the home, and saves it only if edit succeeds.
// It holds a lock throughout, so that edits made at the same time all last.
func update(h home.Home, path string, edit func(*textFile) error) error {
	if err := h.Create(); err != nil {
		return err
	}
	lock, err := lockfile.WaitFor(context.Background(), h.State("config.lock"), lockTimeout)
	if err != nil {
		return fmt.Errorf("lock %s: %w", h.State("config.lock"), err)
	}
	defer lock.Close()

	file, found := readTextFile(path)
	if err := found.err(); err != nil {
		return err
	}
	before := file.text
	if err := edit(file); err != nil || file.text == before {
		return err
	}
	return file.save()
}
