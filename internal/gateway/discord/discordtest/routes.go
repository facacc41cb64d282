package discordtest

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

type response struct {
	status int
	body   any
}

func ok(body any) response { return response{http.StatusOK, body} }

func refuse(status, code int, message string) response {
	return response{status, object{"code": code, "message": message}}
}

// handler gets the channel that the path names, if it names one.
type handler func(room *standin.Room, request *http.Request) response

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /socket/", s.serveSocket)
	mux.HandleFunc("GET /attachments/{id}", s.serveFile)
	route := func(method, path string, op standin.Op, handle handler) {
		mux.HandleFunc(method+" /api/{version}"+path, func(out http.ResponseWriter, request *http.Request) { s.serve(out, request, op, handle) })
	}
	route("GET", "/users/@me", "", func(*standin.Room, *http.Request) response { return ok(botObject()) })
	route("GET", "/gateway", "", func(*standin.Room, *http.Request) response {
		return ok(object{"url": "ws" + strings.TrimPrefix(s.URL(), "http") + "/socket"})
	})
	route("GET", "/channels/{channel}", "", getChannel)
	route("GET", "/channels/{channel}/messages", "", s.listMessages)
	route("POST", "/channels/{channel}/messages", standin.Send, s.createMessage)
	route("PATCH", "/channels/{channel}/messages/{message}", standin.Edit, s.changeMessage)
	route("DELETE", "/channels/{channel}/messages/{message}", standin.Delete, s.changeMessage)
	route("POST", "/channels/{channel}/typing", standin.Typing, func(room *standin.Room, _ *http.Request) response {
		room.Typings++
		return response{status: http.StatusNoContent}
	})
	route("POST", "/interactions/{press}/{token}/callback", "", func(_ *standin.Room, request *http.Request) response {
		if !s.presses[request.PathValue("press")] {
			return refuse(http.StatusNotFound, 10062, "Unknown interaction")
		}
		delete(s.presses, request.PathValue("press"))
		return response{status: http.StatusNoContent}
	})
	return mux
}

func (s *Server) serve(out http.ResponseWriter, request *http.Request, op standin.Op, handle handler) {
	if request.ParseMultipartForm(32<<20) == nil {
		op = standin.Upload
	}
	channel := request.PathValue("channel")
	s.Lock()
	var room *standin.Room
	for _, candidate := range s.Rooms {
		if channelID(candidate) == channel {
			room = candidate
		}
	}
	var answer response
	fault := s.Judge(op, channel, standin.Pace{Messages: 5, Within: 5 * time.Second})
	switch {
	case s.Revoked || request.Header.Get("Authorization") != "Bot "+s.token:
		answer = refuse(http.StatusUnauthorized, 0, "401: Unauthorized")
	case fault.With == standin.RateLimited:
		out.Header().Set("Retry-After", strconv.Itoa(fault.Seconds()))
		answer = response{http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": fault.Wait.Seconds(), "global": false}}
	case fault.With == standin.Outage:
		answer.status = http.StatusServiceUnavailable
	case channel != "" && room == nil:
		answer = refuse(http.StatusNotFound, 10003, "Unknown Channel")
	case room != nil && room.Blocked:
		answer = refuse(http.StatusForbidden, 50001, "Missing Access")
	default:
		answer = handle(room, request)
	}
	s.Unlock()
	s.Answer(out, request, fault, answer.status, answer.body)
}

// getChannel gives a text channel a parent too, which is its category.
func getChannel(room *standin.Room, _ *http.Request) response {
	switch {
	case room.Direct:
		return ok(object{"id": room.Chat.ID, "type": 1})
	case room.Chat.Thread != "":
		return ok(object{"id": room.Chat.Thread, "type": 11, "parent_id": room.Chat.ID})
	}
	return ok(object{"id": room.Chat.ID, "type": 0, "parent_id": "900000000000000003"})
}

// listMessages returns those nearest after an id, newest first.
func (s *Server) listMessages(room *standin.Room, request *http.Request) response {
	limit, _ := strconv.Atoi(cmp.Or(request.FormValue("limit"), "50"))
	if limit < 1 || limit > 100 {
		return invalid("limit")
	}
	messages := []object{}
	for _, entry := range room.Entries {
		if entry.ID > request.FormValue("after") && len(messages) < limit {
			messages = append(messages, s.messageObject(room, entry))
		}
	}
	slices.Reverse(messages)
	return ok(messages)
}
