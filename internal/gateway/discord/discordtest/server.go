// Package discordtest is a local stand-in for Discord's HTTP API and its socket.
package discordtest

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strconv"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

// BotName is the bot's username.
const BotName = "herma"

const (
	botID   = "900000000000000001"
	guildID = "900000000000000002"
)

type object = standin.Object

// Server is Discord with one bot, which is in one guild.
type Server struct {
	standin.World
	token   string
	firstID int64
	socket  *standin.Socket
	session *session
	// withheld says that the bot's owner has not turned on the message content intent.
	withheld bool
	// presses are those with no answer yet, and nonces the messages that were sent with one.
	presses map[string]bool
	nonces  map[string]object
}

var _ standin.App = (*Server)(nil)

// New starts a server, with a token of its own. Close it.
func New() *Server {
	s := &Server{token: rand.Text() + "." + rand.Text(), firstID: (time.Now().UnixMilli() - 1420070400000) << 22, presses: map[string]bool{}, nonces: map[string]object{}}
	s.Open(s.routes())
	return s
}

// Token implements [standin.App].
func (s *Server) Token() string { return s.token }

func (s *Server) id(n int) string { return strconv.FormatInt(s.firstID+int64(n), 10) }

// User implements [standin.App].
func (s *Server) User(name string) standin.User {
	return s.Enrol(name, func(n int) (user, chat string) { return s.id(-n), s.id(n) })
}

// Group implements [standin.App].
func (s *Server) Group() platform.Chat {
	s.Lock()
	defer s.Unlock()
	return s.AddRoom(platform.Chat{ID: s.id(s.Next())}, false)
}

// Thread implements [standin.App].
func (s *Server) Thread(group platform.Chat) platform.Chat {
	s.Lock()
	defer s.Unlock()
	return s.AddRoom(platform.Chat{ID: group.ID, Thread: s.id(s.Next())}, false)
}

// Say implements [standin.App].
func (s *Server) Say(user standin.User, text string) string {
	return s.Post(standin.Post{From: user, Text: text})
}

// Post implements [standin.App].
func (s *Server) Post(post standin.Post) string {
	s.Lock()
	defer s.Unlock()
	room, entry := s.Record(s.id(s.Next()), post)
	s.dispatch("MESSAGE_CREATE", inGuild(room, s.messageObject(room, entry)))
	return entry.ID
}

// Press implements [standin.App].
func (s *Server) Press(user standin.User, chat platform.Chat, messageID, label string) {
	s.Lock()
	defer s.Unlock()
	id, data := s.id(s.Next()), s.Button(chat, messageID, label)
	room, entry := s.Find(chat.ID, messageID)
	press := object{
		"id": id, "type": 3, "token": rand.Text(), "channel_id": channelID(room), "message": s.messageObject(room, entry),
		"data": object{"component_type": 2, "custom_id": data},
	}
	if room.Direct {
		press["user"] = userObject(user)
	} else {
		press["member"] = object{"user": userObject(user)}
	}
	s.presses[id] = true
	s.dispatch("INTERACTION_CREATE", inGuild(room, press))
}

// Unconfirmed counts presses, since a message takes no acknowledgement.
func (s *Server) Unconfirmed() int {
	s.Lock()
	defer s.Unlock()
	return len(s.presses)
}

func channelID(room *standin.Room) string { return cmp.Or(room.Chat.Thread, room.Chat.ID) }

// inGuild adds what an event has and the HTTP API leaves out.
func inGuild(room *standin.Room, event object) object {
	if !room.Direct {
		event["guild_id"] = guildID
	}
	return event
}

func userObject(user standin.User) object {
	return object{"id": user.ID, "username": user.Name, "bot": user.Bot}
}

func botObject() object { return userObject(standin.User{ID: botID, Name: BotName, Bot: true}) }

func (s *Server) messageObject(room *standin.Room, entry *standin.Entry) object {
	message := object{"id": entry.ID, "type": 0, "channel_id": channelID(room), "author": botObject(), "content": entry.Raw}
	post := entry.Post
	if post == nil {
		return message
	}
	message["author"], message["content"] = userObject(post.From), post.Text
	if post.Mention {
		message["content"], message["mentions"] = "<@"+botID+"> "+post.Text, []object{botObject()}
	}
	if _, answered := s.Find(room.Chat.ID, post.RepliesTo); answered != nil {
		message["type"], message["referenced_message"] = 19, s.messageObject(room, answered)
	}
	if post.File != nil {
		message["attachments"] = []object{{
			"id": entry.ID, "filename": post.File.Name, "size": len(post.File.Content), "content_type": post.MediaType(), "url": s.URL() + "/attachments/" + entry.ID,
		}}
	}
	return message
}

func (s *Server) serveFile(out http.ResponseWriter, request *http.Request) {
	s.Lock()
	file, found := s.Files[request.PathValue("id")]
	s.Unlock()
	if !found {
		http.NotFound(out, request)
		return
	}
	_, _ = out.Write(file.Content)
}
