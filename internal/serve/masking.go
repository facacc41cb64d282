package serve

import (
	"io"

	"github.com/herma-agent/herma/internal/keyring"
)

func (r *roster) redact(s string) string {
	for _, ring := range r.rings.Range {
		s = ring.(*keyring.Ring).Redact(s)
	}
	return s
}

// masking masks every profile's secrets in each write to w.
func (r *roster) masking(w io.Writer) io.Writer { return maskingWriter{r, w} }

type maskingWriter struct {
	roster *roster
	to     io.Writer
}

func (w maskingWriter) Write(p []byte) (int, error) {
	if _, err := io.WriteString(w.to, w.roster.redact(string(p))); err != nil {
		return 0, err
	}
	return len(p), nil
}
