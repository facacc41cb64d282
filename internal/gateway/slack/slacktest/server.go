// Package slacktest is a local stand-in for Slack's Web API and Socket Mode.
package slacktest

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

// The bot's name and user id.
const (
	BotName = "herma"
	BotUser = "UHERMA"
)

type object = standin.Object

// Server is a workspace with one bot in it.
type Server struct {
	standin.World
	token, appToken string
	started         time.Time
	socket          *standin.Socket
	// unacked are the envelopes that the next socket gets again, and last are those of the latest event.
	unacked, last []object
}

var _ standin.App = (*Server)(nil)

// New starts a server, with tokens of its own. Close it.
func New() *Server {
	s := &Server{token: "xoxb-" + rand.Text(), appToken: "xapp-" + rand.Text(), started: time.Now()}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serve)
	mux.HandleFunc("GET /socket", s.serveSocket)
	mux.HandleFunc("GET /files/{id}", s.serveFile)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	s.Open(mux)
	return s
}

// Token implements [standin.App].
func (s *Server) Token() string { return s.token }

// AppToken is the token that opens a socket.
func (s *Server) AppToken() string { return s.appToken }

// timestamp is a new message's id.
func (s *Server) timestamp() string { return fmt.Sprintf("%d.%06d", s.started.Unix(), s.Next()) }

// User implements [standin.App].
func (s *Server) User(name string) standin.User {
	return s.Enrol(name, func(n int) (user, chat string) { return fmt.Sprintf("U%08d", n), fmt.Sprintf("D%08d", n) })
}

// Group implements [standin.App].
func (s *Server) Group() platform.Chat {
	s.Lock()
	defer s.Unlock()
	return s.AddRoom(platform.Chat{ID: fmt.Sprintf("C%08d", s.Next())}, false)
}

// Thread starts under a message from before the bot came.
func (s *Server) Thread(group platform.Chat) platform.Chat {
	s.Lock()
	defer s.Unlock()
	_, parent := s.Record(fmt.Sprintf("%d.%06d", s.started.Unix()-1, s.Next()), standin.Post{From: standin.User{ID: "UEARLIER"}, Chat: group, Text: "A topic"})
	return s.roomAt(group.ID, parent.ID).Chat
}

// roomAt returns a channel, or the thread under one of its messages, or nil.
func (s *Server) roomAt(channel, thread string) *standin.Room {
	chat := platform.Chat{ID: channel, Thread: thread}
	if room, _ := s.Find(channel, thread); room != nil && s.Rooms[chat] == nil {
		if room.Chat.Thread != "" {
			return room
		}
		s.AddRoom(chat, room.Direct)
	}
	return s.Rooms[chat]
}

// Say implements [standin.App].
func (s *Server) Say(user standin.User, text string) string {
	return s.Post(standin.Post{From: user, Text: text})
}

// Post is reported as Slack does: as a message, as a mention too, and as changed once a link in it has a preview.
// A reply goes in the thread under the message that it answers.
func (s *Server) Post(post standin.Post) string {
	s.Lock()
	defer s.Unlock()
	if post.Chat.ID == "" {
		post.Chat = post.From.Chat
	}
	if post.RepliesTo != "" {
		post.Chat = s.roomAt(post.Chat.ID, post.RepliesTo).Chat
	}
	room, entry := s.Record(s.timestamp(), post)
	message := s.messageObject(room, entry)
	s.last = nil
	s.event(room, message)
	if post.Mention && !room.Direct {
		mention := maps.Clone(message)
		mention["type"] = "app_mention"
		s.event(room, mention)
	}
	if strings.Contains(post.Text, "://") {
		s.changed(room, entry)
	}
	return entry.ID
}

// Press implements [standin.App].
func (s *Server) Press(user standin.User, chat platform.Chat, messageID, label string) {
	s.Lock()
	defer s.Unlock()
	value := s.Button(chat, messageID, label)
	s.last = nil
	s.envelope("interactive", object{
		"type": "block_actions", "user": object{"id": user.ID, "username": user.Name}, "channel": object{"id": chat.ID},
		"container": object{"type": "message", "channel_id": chat.ID, "message_ts": messageID},
		"message":   s.messageObject(s.Find(chat.ID, messageID)),
		"actions":   []object{{"type": "button", "block_id": "b", "action_id": "a", "value": value, "action_ts": s.timestamp()}},
	})
}

// Command is a user's "/herma" and the words after it.
func (s *Server) Command(user standin.User, chat platform.Chat, words string) {
	s.Push("slash_commands", object{
		"command": "/herma", "text": words, "channel_id": chat.ID, "user_id": user.ID, "user_name": user.Name, "trigger_id": rand.Text(), "is_enterprise_install": "false",
	})
}

// Push sends any envelope, for what [Server.Post] can't say.
func (s *Server) Push(kind string, payload standin.Object) {
	s.Lock()
	defer s.Unlock()
	s.last = nil
	s.envelope(kind, payload)
}

func (s *Server) messageObject(room *standin.Room, entry *standin.Entry) object {
	message := object{"type": "message", "ts": entry.ID, "user": BotUser, "bot_id": "BHERMA", "text": entry.Raw}
	if _, parent := s.Find(room.Chat.ID, room.Chat.Thread); parent != nil {
		message["thread_ts"], message["parent_user_id"] = parent.ID, BotUser
		if parent.Post != nil {
			message["parent_user_id"] = parent.Post.From.ID
		}
	} else if thread := s.Rooms[platform.Chat{ID: room.Chat.ID, Thread: entry.ID}]; thread != nil && len(thread.Entries) > 0 {
		message["thread_ts"], message["reply_count"], message["latest_reply"] = entry.ID, len(thread.Entries), thread.Entries[len(thread.Entries)-1].ID
	}
	post := entry.Post
	if post == nil {
		return message
	}
	message["user"], message["bot_id"], message["text"] = post.From.ID, "BOTHER", typed(*post)
	if !post.From.Bot {
		delete(message, "bot_id")
	}
	if post.File != nil {
		message["subtype"] = "file_share"
		message["files"] = []object{{
			"id": "F" + entry.ID, "name": post.File.Name, "size": len(post.File.Content), "mimetype": post.MediaType(), "url_private_download": s.URL() + "/files/" + entry.ID,
		}}
	}
	return message
}
