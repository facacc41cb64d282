package slacktest

import (
	"cmp"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform"
	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

var ops = map[string]standin.Op{
	"chat.postMessage": standin.Send, "chat.update": standin.Edit, "chat.delete": standin.Delete,
	"files.completeUploadExternal": standin.Upload, "apps.connections.open": standin.Receive,
}

// refuse is an error, which Slack sends with a status of 200.
func refuse(code string) object { return object{"error": code} }

func (s *Server) serve(out http.ResponseWriter, request *http.Request) {
	method, channel := request.PathValue("method"), cmp.Or(request.FormValue("channel"), request.FormValue("channel_id"))
	status, body := http.StatusOK, object(nil)
	s.Lock()
	fault := s.Judge(ops[method], channel, standin.Pace{Messages: 20, Within: 20 * time.Second}) // One a second, with bursts.
	switch {
	case !s.admits(request):
		body = refuse("invalid_auth")
	case fault.With == standin.RateLimited:
		out.Header().Set("Retry-After", strconv.Itoa(fault.Seconds()))
		status, body = http.StatusTooManyRequests, refuse("ratelimited")
	case fault.With == standin.Outage:
		status, body = http.StatusServiceUnavailable, refuse("service_unavailable")
	case fault.With == standin.BadMarkup && strings.Contains(request.FormValue("blocks"), `"mrkdwn"`):
		body = refuse("invalid_blocks")
	default:
		body = s.call(method, channel, request)
	}
	s.Unlock()
	body["ok"] = body["error"] == nil
	s.Answer(out, request, fault, status, body)
}

func (s *Server) admits(request *http.Request) bool {
	wanted := s.token
	if request.PathValue("method") == "apps.connections.open" {
		wanted = s.appToken
	}
	return !s.Revoked && cmp.Or(strings.TrimPrefix(request.Header.Get("Authorization"), "Bearer "), request.FormValue("token")) == wanted
}

func (s *Server) call(method, channel string, request *http.Request) object {
	switch method {
	case "auth.test":
		return object{"user": BotName, "user_id": BotUser, "bot_id": "BHERMA"}
	case "apps.connections.open":
		return object{"url": "ws" + strings.TrimPrefix(s.URL(), "http") + "/socket"}
	case "users.info":
		for _, user := range s.Users {
			if user.ID == request.FormValue("user") {
				return object{"user": object{"id": user.ID, "name": user.Name}}
			}
		}
		return refuse("user_not_found")
	case "files.getUploadURLExternal":
		id := "F" + s.timestamp()
		s.Files[id] = platform.File{Name: request.FormValue("filename")}
		return object{"file_id": id, "upload_url": s.URL() + "/upload/" + id}
	}
	room := s.roomAt(channel, request.FormValue("thread_ts"))
	switch whole := s.Rooms[platform.Chat{ID: channel}]; {
	case whole == nil:
		return refuse("channel_not_found")
	case whole.Blocked:
		return refuse("not_in_channel")
	case room == nil:
		return refuse("invalid_thread_ts")
	}
	switch method {
	case "chat.postMessage":
		message, code := readMessage(request, nil)
		if code != "" {
			return refuse(code)
		}
		return object{"channel": channel, "ts": s.add(room, message)}
	case "chat.update", "chat.delete":
		return s.change(method, channel, request)
	case "files.completeUploadExternal":
		var files []struct{ ID string }
		if json.Unmarshal([]byte(request.FormValue("files")), &files) != nil || len(files) != 1 || s.Files[files[0].ID].Content == nil {
			return refuse("file_not_found")
		}
		s.add(room, standin.Message{File: new(s.Files[files[0].ID])})
		return object{"files": []object{{"id": files[0].ID}}}
	case "conversations.history":
		return s.page(room, request)
	case "conversations.replies":
		if thread := s.roomAt(channel, request.FormValue("ts")); thread != nil {
			return s.page(thread, request)
		}
		return refuse("thread_not_found")
	}
	return refuse("unknown_method")
}

// add posts a message of the bot's, which the bot then hears like any other.
func (s *Server) add(room *standin.Room, message standin.Message) string {
	message.ID = s.timestamp()
	s.event(room, s.messageObject(room, room.Add(message)))
	return message.ID
}

func (s *Server) change(method, channel string, request *http.Request) object {
	room, entry := s.Find(channel, request.FormValue("ts"))
	switch {
	case entry == nil:
		return refuse("message_not_found")
	case entry.Post != nil:
		return refuse("cant_" + strings.TrimPrefix(method, "chat.") + "_message")
	case method == "chat.delete":
		room.Remove(entry)
	default:
		message, code := readMessage(request, entry)
		if code != "" {
			return refuse(code)
		}
		entry.Replace(message)
		s.changed(room, entry)
	}
	return object{"channel": channel, "ts": entry.ID}
}

// page lists a channel from its newest message, and a thread from its parent.
func (s *Server) page(room *standin.Room, request *http.Request) object {
	messages := []object{}
	for _, entry := range room.Entries {
		if entry.ID > request.FormValue("oldest") {
			messages = append(messages, s.messageObject(room, entry))
		}
	}
	if room.Chat.Thread == "" {
		slices.Reverse(messages)
	} else if channel, parent := s.Find(room.Chat.ID, room.Chat.Thread); parent != nil {
		messages = slices.Insert(messages, 0, s.messageObject(channel, parent))
	}
	from, _ := strconv.Atoi(request.FormValue("cursor"))
	limit, _ := strconv.Atoi(cmp.Or(request.FormValue("limit"), "100"))
	to, next := min(from+limit, len(messages)), ""
	if to < len(messages) {
		next = strconv.Itoa(to)
	}
	return object{"messages": messages[min(from, to):to], "has_more": next != "", "response_metadata": object{"next_cursor": next}}
}

// serveFile shows a request without the token a page to sign in on, with a status of 200.
func (s *Server) serveFile(out http.ResponseWriter, request *http.Request) {
	s.Lock()
	file, found := s.Files[request.PathValue("id")]
	admitted := s.admits(request)
	s.Unlock()
	switch {
	case request.PathValue("id") == "sign-in":
		_, _ = io.WriteString(out, "<html>Sign in</html>")
	case !admitted:
		http.Redirect(out, request, "/files/sign-in?redir="+request.URL.Path, http.StatusFound)
	case !found:
		http.NotFound(out, request)
	default:
		_, _ = out.Write(file.Content)
	}
}

func (s *Server) serveUpload(out http.ResponseWriter, request *http.Request) {
	part, _, err := request.FormFile("file")
	if err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
		return
	}
	defer part.Close()
	content, _ := io.ReadAll(part)
	s.Lock()
	defer s.Unlock()
	s.Files[request.PathValue("id")] = platform.File{Name: s.Files[request.PathValue("id")].Name, Content: content}
	_, _ = io.WriteString(out, "OK - "+strconv.Itoa(len(content)))
}
