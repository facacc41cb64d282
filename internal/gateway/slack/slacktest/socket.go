package slacktest

import (
	"crypto/rand"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

func (s *Server) serveSocket(out http.ResponseWriter, request *http.Request) {
	s.Serve(out, request, func(socket *standin.Socket) {
		s.socket = socket
		socket.Push(object{"type": "hello", "num_connections": 1})
		waiting := s.unacked
		s.unacked = nil
		s.retry(waiting)
	}, func(_ *standin.Socket, frame []byte) {
		var ack object
		if json.Unmarshal(frame, &ack) == nil {
			s.unacked = slices.DeleteFunc(s.unacked, func(envelope object) bool { return envelope["envelope_id"] == ack["envelope_id"] })
		}
	}, func(socket *standin.Socket) {
		if s.socket == socket {
			s.socket = nil
		}
	})
}

func (s *Server) event(room *standin.Room, message object) {
	event := maps.Clone(message)
	event["channel"], event["channel_type"], event["event_ts"] = room.Chat.ID, "channel", message["ts"]
	if room.Direct {
		event["channel_type"] = "im"
	}
	s.envelope("events_api", object{"type": "event_callback", "event_id": rand.Text(), "event": event})
}

func (s *Server) changed(room *standin.Room, entry *standin.Entry) {
	s.event(room, object{"type": "message", "subtype": "message_changed", "hidden": true, "ts": s.timestamp(), "message": s.messageObject(room, entry)})
}

func (s *Server) envelope(kind string, payload object) {
	envelope := object{"type": kind, "payload": payload, "retry_attempt": 0}
	s.last = append(s.last, envelope)
	s.send(envelope)
}

// send drops an envelope that no socket is open for, as Slack has done after some minutes.
func (s *Server) send(envelope object) {
	if s.socket != nil {
		envelope["envelope_id"] = rand.Text()
		s.unacked = append(s.unacked, envelope)
		s.socket.Push(envelope)
	}
}

func (s *Server) retry(envelopes []object) {
	for _, envelope := range envelopes {
		again := maps.Clone(envelope)
		again["retry_attempt"], again["retry_reason"] = envelope["retry_attempt"].(int)+1, "timeout"
		s.send(again)
	}
}

// Redeliver implements [standin.App].
func (s *Server) Redeliver() {
	s.Lock()
	defer s.Unlock()
	s.retry(s.last)
}

// Connected implements [standin.App].
func (s *Server) Connected() bool {
	s.Lock()
	defer s.Unlock()
	return s.socket != nil
}

// Unconfirmed implements [standin.App].
func (s *Server) Unconfirmed() int {
	s.Lock()
	defer s.Unlock()
	return len(s.unacked)
}

// Disconnect implements [standin.App].
func (s *Server) Disconnect() {
	s.Lock()
	defer s.Unlock()
	s.socket.Cut()
	s.socket = nil
}

// Refresh asks the bot to open a new socket, as Slack does every few hours.
func (s *Server) Refresh() {
	s.Lock()
	defer s.Unlock()
	s.socket.Push(object{"type": "disconnect", "reason": "refresh_requested"})
	s.socket = nil
}
