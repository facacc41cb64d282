package httpapi

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/text"
)

// Limits on a request.
const (
	// maxTaskBytes is for the bodies that start a task, which may hold images in base64, and maxActionBytes for the others.
	maxTaskBytes   = 64 << 20
	maxActionBytes = 2 << 20
	// maxEntries is for arrays and objects together. Decoded, an empty one takes thirty times its bytes.
	maxEntries  = 500_000
	maxKeyBytes = 255
	readTimeout = time.Minute
)

// read returns a body without the byte order mark that an editor may have put in its file.
func read(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := refuse(http.StatusRequestEntityTooLarge, "too_large", "the body is larger than %d MiB", limit>>20)
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	connection := http.NewResponseController(w)
	_ = connection.SetReadDeadline(time.Now().Add(readTimeout)) // Only a closed connection refuses.
	data, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, tooLarge
	} else if err != nil {
		return nil, refuse(http.StatusBadRequest, "invalid_json", "the body did not arrive whole: %v", err)
	}
	_ = connection.SetReadDeadline(time.Time{})
	if len(data) > maxEntries && countCommas(data) > maxEntries {
		return nil, refuse(http.StatusRequestEntityTooLarge, "too_large", "the body's arrays and objects have more than %d entries", maxEntries)
	}
	return bytes.TrimPrefix(data, []byte("\xef\xbb\xbf")), nil
}

// countCommas leaves out those in JSON's strings.
func countCommas(data []byte) (commas int) {
	var quoted bool
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case c == ',' && !quoted:
			commas++
		}
	}
	return commas
}

// readStrictly decodes a body, and refuses a field that into does not have, since that is most likely a slip.
func readStrictly(w http.ResponseWriter, r *http.Request, limit int64, into any) error {
	data, err := read(w, r, limit)
	if err != nil {
		return err
	}
	return explain(decodeStrictly(data, into))
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(into); err != nil {
		return err
	}
	if len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		return errors.New("more follows its end")
	}
	return nil
}

// explain puts a decoder's error in the terms of the request.
func explain(err error) error {
	if _, ok := errors.AsType[*problem](err); ok || err == nil {
		return err
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		// The decoder's path names embedded structs too.
		field := strings.TrimPrefix(wrong.Field, "taskOptions.")
		return invalid(cmp.Or(field, "body"), "cannot be a JSON %s", text.Preview(wrong.Value, 80))
	}
	if name, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		return invalid(text.Preview(strings.Trim(name, `"`), 80), "is not a field of this request")
	}
	return refuse(http.StatusBadRequest, "invalid_json", "the body is not the JSON object that this route takes: %v", err)
}

// idempotencyKey is empty for a request without one.
func idempotencyKey(r *http.Request) (string, error) {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxKeyBytes {
		return "", invalid("Idempotency-Key", "may have at most %d bytes", maxKeyBytes)
	}
	return key, nil
}

// number reads a whole number from the query.
func number(r *http.Request, name string, fallback, least, most int) (int, error) {
	stated := r.URL.Query().Get(name)
	if stated == "" {
		return fallback, nil
	}
	n, err := strconv.Atoi(stated)
	if err != nil || n < least || n > most {
		return 0, invalid(name, "must be a whole number from %d to %d", least, most)
	}
	return n, nil
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client has gone.
}

// list is the body of every route that lists.
type list[T any] struct {
	Object string `json:"object"`
	Data   []T    `json:"data"`
	// NextCursor is set where there is another page.
	NextCursor string `json:"next_cursor,omitempty"`
}

func listOf[T any](items []T) list[T] { return list[T]{Object: "list", Data: append([]T{}, items...)} }
