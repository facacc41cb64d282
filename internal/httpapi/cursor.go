package httpapi

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"strconv"
	"strings"
)

const (
	// endID is the id of a stream's last event.
	endID = "end"
	// maxNotices is more than a task keeps.
	maxNotices = 24
	// maxIDBytes leaves room for hundreds of waits, each of which costs a look-up.
	maxIDBytes = 8 << 10
)

// cursor is an event's id. It says what the client has seen in terms of the task's record and not of a connection,
// since text comes in other pieces each time. So the daemon keeps nothing for a stream.
type cursor struct {
	// step is the latest that the client has heard of. Of that step it has seen so many steers, events of tools, and bytes of text.
	step, steers, tools, textBytes int
	textSum                        string
	// waits are the approvals and questions that it takes to be open, and notices the sums of the last that it was given.
	waits, notices []string
}

var cursorForm = regexp.MustCompile(`^(\d{1,9})-(\d{1,9})-(\d{1,9})-(\d{1,9})-([0-9a-f]{8})?-((?:\.[aq]_[0-9a-f]{14})*)-((?:\.[0-9a-f]{8})*)$`)

func (c cursor) String() string {
	dotted := func(items []string) string { return strings.Join(append([]string{""}, items...), ".") }
	return fmt.Sprintf("%d-%d-%d-%d-%s-%s-%s", c.step, c.steers, c.tools, c.textBytes, c.textSum, dotted(c.waits), dotted(c.notices))
}

// parseCursor reads no id as the start.
func parseCursor(id string) (c cursor, err error) {
	if id == "" {
		return c, nil
	}
	parts := cursorForm.FindStringSubmatch(id)
	if parts == nil || len(id) > maxIDBytes {
		return c, invalid("Last-Event-ID", "is not the id of an event")
	}
	for i, count := range []*int{&c.step, &c.steers, &c.tools, &c.textBytes} {
		*count, _ = strconv.Atoi(parts[i+1]) // It has at most nine digits.
	}
	c.textSum, c.waits, c.notices = parts[5], strings.Split(parts[6], ".")[1:], strings.Split(parts[7], ".")[1:]
	return c, nil
}

func sum(text string) string { return fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(text))) }
