package standin

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
)

// World is the part of an [App] that is the same in every app. The methods of App take its lock. The others are
// for a stand-in's handlers, which hold it.
type World struct {
	sync.Mutex
	Revoked bool
	Users   map[string]User
	Rooms   map[platform.Chat]*Room
	Files   map[string]platform.File

	server   *httptest.Server
	closed   chan struct{}
	serial   int
	faults   []*Fault
	unpaced  bool
	hasty    int
	sendings map[string]*sending
}

// Room is a chat or a thread.
type Room struct {
	Chat            platform.Chat
	Direct, Blocked bool
	Typings         int
	Entries         []*Entry
}

// Entry is a message of the bot's or, if it has a Post, of a user's.
type Entry struct {
	Message
	Post *Post
}

// sending is how a chat has been written to lately.
type sending struct {
	times       []time.Time
	pausedUntil time.Time
}

// Open starts serving.
func (w *World) Open(handler http.Handler) {
	w.Users, w.Rooms, w.Files = map[string]User{}, map[platform.Chat]*Room{}, map[string]platform.File{}
	w.sendings, w.closed = map[string]*sending{}, make(chan struct{})
	w.server = httptest.NewServer(handler)
}

// URL implements [App].
func (w *World) URL() string { return w.server.URL }

// Close implements [App].
func (w *World) Close() {
	w.Lock()
	select {
	case <-w.closed:
	default:
		close(w.closed)
	}
	w.Unlock()
	w.server.Close()
}

// Closed ends the requests that a stand-in holds open.
func (w *World) Closed() <-chan struct{} { return w.closed }

// Next returns a number higher than all before it.
func (w *World) Next() int {
	w.serial++
	return w.serial
}

// Enrol returns the user of a name. For a new one, ids makes their id and their direct chat's from a number.
func (w *World) Enrol(name string, ids func(n int) (user, chat string)) User {
	w.Lock()
	defer w.Unlock()
	if _, known := w.Users[name]; !known {
		user, chat := ids(w.Next())
		w.Users[name] = User{ID: user, Name: name, Chat: w.AddRoom(platform.Chat{ID: chat}, true)}
	}
	return w.Users[name]
}

// AddRoom makes a chat exist.
func (w *World) AddRoom(chat platform.Chat, direct bool) platform.Chat {
	w.Rooms[chat] = &Room{Chat: chat, Direct: direct}
	return chat
}

// Room returns a chat that a test has named.
func (w *World) Room(chat platform.Chat) *Room {
	room := w.Rooms[chat]
	if room == nil {
		panic(fmt.Sprintf("the stand-in has no chat %v", chat))
	}
	return room
}

// Record puts a user's post in its chat, and keeps its file under the same id.
func (w *World) Record(id string, post Post) (*Room, *Entry) {
	if post.Chat.ID == "" {
		post.Chat = post.From.Chat
	}
	if post.File != nil {
		w.Files[id] = *post.File
	}
	room, entry := w.Room(post.Chat), &Entry{Message: Message{ID: id}, Post: &post}
	room.Entries = append(room.Entries, entry)
	return room, entry
}

// Add puts a message of the bot's in the chat.
func (r *Room) Add(message Message) *Entry {
	entry := &Entry{Message: message}
	r.Entries = append(r.Entries, entry)
	return entry
}

// Remove takes a message out of the chat.
func (r *Room) Remove(entry *Entry) {
	r.Entries = slices.DeleteFunc(r.Entries, func(e *Entry) bool { return e == entry })
}

// Replace is an edit.
func (e *Entry) Replace(message Message) {
	message.ID, message.Edits = e.ID, e.Edits+1
	e.Message = message
}

// Find returns a message in a chat or its threads, or nils.
func (w *World) Find(chatID, id string) (*Room, *Entry) {
	for chat, room := range w.Rooms {
		if i := slices.IndexFunc(room.Entries, func(e *Entry) bool { return e.ID == id }); i >= 0 && chat.ID == chatID {
			return room, room.Entries[i]
		}
	}
	return nil, nil
}

// Button returns the data of a button that a test has named.
func (w *World) Button(chat platform.Chat, messageID, label string) string {
	if _, entry := w.Find(chat.ID, messageID); entry != nil {
		for _, button := range entry.Buttons {
			if button.Label == label {
				return button.Data
			}
		}
	}
	panic(fmt.Sprintf("message %s in %v has no button %q", messageID, chat, label))
}

// Shown implements [App].
func (w *World) Shown(chat platform.Chat) (shown []Message) {
	w.Lock()
	defer w.Unlock()
	for _, entry := range w.Room(chat).Entries {
		if entry.Post == nil {
			shown = append(shown, entry.Message)
		}
	}
	return shown
}

// Typings implements [App].
func (w *World) Typings(chat platform.Chat) int {
	w.Lock()
	defer w.Unlock()
	return w.Room(chat).Typings
}

// Block implements [App].
func (w *World) Block(chat platform.Chat) {
	w.Lock()
	defer w.Unlock()
	w.Room(chat).Blocked = true
}

// Revoke implements [App].
func (w *World) Revoke() {
	w.Lock()
	defer w.Unlock()
	w.Revoked = true
}
