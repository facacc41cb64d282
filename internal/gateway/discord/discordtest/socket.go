package discordtest

import (
	"crypto/rand"
	"encoding/json"
	"net/http"

	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	// The intents that a bot must ask for to get all messages, with their text.
	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15
)

// session keeps its events, so that it can be resumed.
type session struct {
	id      string
	intents int
	events  []object
}

func (s *Server) serveSocket(out http.ResponseWriter, request *http.Request) {
	s.Lock()
	fault := s.Judge(standin.Receive, "", standin.Pace{})
	s.Unlock()
	if fault.With != "" {
		s.Answer(out, request, fault, http.StatusServiceUnavailable, nil)
		return
	}
	s.Serve(out, request, func(socket *standin.Socket) {
		socket.Push(object{"op": opHello, "d": object{"heartbeat_interval": 41250}})
	}, s.hear, func(socket *standin.Socket) {
		if s.socket == socket {
			s.socket = nil
		}
	})
}

func (s *Server) hear(socket *standin.Socket, raw []byte) {
	var frame struct {
		Op int
		D  struct {
			Token        string
			Intents, Seq int
			Session      string `json:"session_id"`
		}
	}
	_ = json.Unmarshal(raw, &frame) // A heartbeat's data is a number.
	switch {
	case frame.Op == opHeartbeat:
		socket.Push(object{"op": opHeartbeatAck})
	case frame.Op != opIdentify && frame.Op != opResume:
		socket.Refuse(4001, "Unknown opcode.")
	case s.Revoked || frame.D.Token != "Bot "+s.token:
		socket.Refuse(4004, "Authentication failed.")
	case frame.Op == opIdentify && s.withheld && frame.D.Intents&intentMessageContent != 0:
		socket.Refuse(4014, "Disallowed intent(s).")
	case frame.Op == opIdentify:
		s.socket, s.session = socket, &session{id: rand.Text(), intents: frame.D.Intents}
		s.dispatch("READY", object{"session_id": s.session.id, "user": botObject()})
	case s.session == nil || s.session.id != frame.D.Session || frame.D.Seq > len(s.session.events):
		socket.Push(object{"op": opInvalidSession, "d": false})
	default:
		s.socket = socket
		for _, missed := range s.session.events[frame.D.Seq:] {
			socket.Push(missed)
		}
		s.dispatch("RESUMED", object{})
	}
}

// dispatch gives a session what its intents ask for. Without a session, the event is lost.
func (s *Server) dispatch(kind string, data object) {
	if s.session == nil {
		return
	}
	if kind == "MESSAGE_CREATE" {
		needed := intentDirectMessages
		if data["guild_id"] != nil {
			needed = intentGuildMessages
			if s.session.intents&intentMessageContent == 0 && data["mentions"] == nil {
				data["content"] = ""
			}
		}
		if s.session.intents&needed == 0 {
			return
		}
	}
	event := object{"op": opDispatch, "t": kind, "s": len(s.session.events) + 1, "d": data}
	s.session.events = append(s.session.events, event)
	s.socket.Push(event)
}

// Dispatch sends any event, for what [Server.Post] can't say.
func (s *Server) Dispatch(kind string, data standin.Object) {
	s.Lock()
	defer s.Unlock()
	s.dispatch(kind, data)
}

// Redeliver implements [standin.App].
func (s *Server) Redeliver() {
	s.Lock()
	defer s.Unlock()
	last := s.session.events[len(s.session.events)-1]
	s.dispatch(last["t"].(string), last["d"].(object))
}

// Connected implements [standin.App].
func (s *Server) Connected() bool {
	s.Lock()
	defer s.Unlock()
	return s.socket != nil
}

// Disconnect leaves the session to be resumed.
func (s *Server) Disconnect() {
	s.Lock()
	defer s.Unlock()
	s.socket.Cut()
	s.socket = nil
}

// Refresh asks the bot to reconnect, as Discord does every few hours. Its session is kept only if it is resumable.
func (s *Server) Refresh(resumable bool) {
	s.Lock()
	defer s.Unlock()
	s.socket.Push(object{"op": opReconnect})
	s.socket = nil
	if !resumable {
		s.session = nil
	}
}

// WithholdContent turns the message content intent off in the developer portal, or on again.
func (s *Server) WithholdContent(withheld bool) {
	s.Lock()
	defer s.Unlock()
	s.withheld = withheld
}
