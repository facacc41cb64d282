// Package telegramtest is a local stand-in for Telegram's Bot API.
package telegramtest

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

// BotName is the bot's username.
const BotName = "herma_test_bot"

const botID = 7000001

type object = standin.Object

// Server is Telegram with one bot in it.
type Server struct {
	standin.World
	token string
	// updates are those that no poll has confirmed.
	updates    []object
	last       object
	lastUpdate int
	// poll wakes the poll that is being held open, if there is one.
	poll chan standin.Failure
}

var _ standin.App = (*Server)(nil)

// New starts a server, with a token of its own. Close it.
func New() *Server {
	s := &Server{token: fmt.Sprintf("%d:%s", botID, rand.Text()), lastUpdate: 500}
	mux := http.NewServeMux()
	mux.HandleFunc("/{bot}/{method}", s.serve)
	mux.HandleFunc("GET /file/{bot}/files/{id}", s.serveFile)
	s.Open(mux)
	return s
}

// Token implements [standin.App].
func (s *Server) Token() string { return s.token }

// User implements [standin.App]. A private chat has its user's id.
func (s *Server) User(name string) standin.User {
	return s.Enrol(name, func(n int) (user, chat string) { return strconv.Itoa(1000 + n), strconv.Itoa(1000 + n) })
}

// Group implements [standin.App].
func (s *Server) Group() platform.Chat {
	s.Lock()
	defer s.Unlock()
	return s.AddRoom(platform.Chat{ID: strconv.Itoa(-1001000000000 - s.Next())}, false)
}

// Thread makes a forum topic.
func (s *Server) Thread(group platform.Chat) platform.Chat {
	s.Lock()
	defer s.Unlock()
	return s.AddRoom(platform.Chat{ID: group.ID, Thread: strconv.Itoa(s.Next())}, false)
}

// Say implements [standin.App].
func (s *Server) Say(user standin.User, text string) string {
	return s.Post(standin.Post{From: user, Text: text})
}

// Post implements [standin.App].
func (s *Server) Post(post standin.Post) string {
	s.Lock()
	defer s.Unlock()
	if post.Mention {
		post.Text = "@" + BotName + " " + post.Text
	}
	room, entry := s.Record(strconv.Itoa(s.Next()), post)
	message := messageObject(room, entry)
	if _, answered := s.Find(room.Chat.ID, post.RepliesTo); answered != nil {
		message["reply_to_message"] = messageObject(room, answered)
	} else if room.Chat.Thread != "" {
		opening := messageObject(room, &standin.Entry{Message: standin.Message{ID: room.Chat.Thread}})
		opening["forum_topic_created"] = object{"name": "Topic", "icon_color": 7322096}
		message["reply_to_message"] = opening
	}
	s.queue(object{"message": message})
	return entry.ID
}

// Press implements [standin.App].
func (s *Server) Press(user standin.User, chat platform.Chat, messageID, label string) {
	s.Lock()
	defer s.Unlock()
	data := s.Button(chat, messageID, label)
	s.queue(object{"callback_query": object{
		"id": strconv.Itoa(s.Next()), "from": userObject(user), "message": messageObject(s.Find(chat.ID, messageID)), "chat_instance": chat.ID, "data": data,
	}})
}

// Update queues any update, for what [Server.Post] can't say.
func (s *Server) Update(update standin.Object) {
	s.Lock()
	defer s.Unlock()
	s.queue(update)
}

// Redeliver implements [standin.App].
func (s *Server) Redeliver() {
	s.Lock()
	defer s.Unlock()
	s.queue(s.last)
}

// Connected implements [standin.App].
func (s *Server) Connected() bool {
	s.Lock()
	defer s.Unlock()
	return s.poll != nil
}

// Unconfirmed implements [standin.App].
func (s *Server) Unconfirmed() int {
	s.Lock()
	defer s.Unlock()
	return len(s.updates)
}

// Disconnect cuts the poll that is open, or else the next.
func (s *Server) Disconnect() {
	s.Lock()
	woken := s.wake(standin.LostAnswer)
	s.Unlock()
	if !woken {
		s.Fail(standin.Fault{On: standin.Receive, With: standin.LostAnswer})
	}
}

func integer(id string) int64 {
	n, _ := strconv.ParseInt(id, 10, 64)
	return n
}

func userObject(user standin.User) object {
	return object{"id": integer(user.ID), "is_bot": user.Bot, "first_name": user.Name, "username": user.Name}
}

func botObject() object {
	return userObject(standin.User{ID: strconv.Itoa(botID), Name: BotName, Bot: true})
}

func messageObject(room *standin.Room, entry *standin.Entry) object {
	chat := object{"id": integer(room.Chat.ID), "type": "supergroup"}
	if room.Direct {
		chat["type"] = "private"
	}
	message := object{"message_id": integer(entry.ID), "date": time.Now().Unix(), "chat": chat}
	if room.Chat.Thread != "" {
		message["message_thread_id"], message["is_topic_message"] = integer(room.Chat.Thread), true
	}
	post := entry.Post
	if post == nil {
		message["from"], message["text"] = botObject(), entry.Text
		return message
	}
	message["from"] = userObject(post.From)
	if post.File == nil {
		message["text"], message["entities"] = post.Text, detect(post.Text)
		return message
	}
	message["caption"], message["caption_entities"] = post.Text, detect(post.Text)
	if post.Album != "" {
		message["media_group_id"] = post.Album
	}
	file := object{"file_id": entry.ID, "file_unique_id": entry.ID, "file_size": len(post.File.Content), "mime_type": post.MediaType()}
	switch post.Kind {
	case platform.Photo:
		file["width"], file["height"] = 1280, 960
		message["photo"] = []object{{"file_id": "thumbnail", "width": 90, "height": 67}, file}
	case platform.Voice:
		message["voice"] = file
	default:
		file["file_name"] = post.File.Name
		message["document"] = file
	}
	return message
}

func (s *Server) admits(request *http.Request) bool {
	return !s.Revoked && strings.TrimPrefix(request.PathValue("bot"), "bot") == s.token
}

func (s *Server) serveFile(out http.ResponseWriter, request *http.Request) {
	s.Lock()
	file, found := s.Files[request.PathValue("id")]
	found = found && s.admits(request)
	s.Unlock()
	if !found {
		http.NotFound(out, request)
		return
	}
	_, _ = out.Write(file.Content)
}
