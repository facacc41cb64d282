package standin

import (
	"net/http"
	"time"

	"github.com/gorilla/websocket"
)

// Socket is a WebSocket that events are pushed on.
type Socket struct{ conn *websocket.Conn }

// Serve opens a socket and calls opened, then heard for each frame until it closes, then closed.
// It holds the lock during those calls.
func (w *World) Serve(out http.ResponseWriter, request *http.Request, opened func(*Socket), heard func(*Socket, []byte), closed func(*Socket)) {
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(out, request, nil)
	if err != nil {
		return // Upgrade has answered.
	}
	socket, done := &Socket{conn}, make(chan struct{})
	locked := func(call func(*Socket)) {
		w.Lock()
		defer w.Unlock()
		call(socket)
	}
	defer locked(closed)
	defer close(done)
	go socket.ping(done, w.closed)
	locked(opened)
	for {
		_, frame, err := conn.ReadMessage()
		if err != nil {
			return
		}
		locked(func(socket *Socket) { heard(socket, frame) })
	}
}

// ping keeps a client from taking a quiet socket for a dead one.
func (s *Socket) ping(done, closed <-chan struct{}) {
	defer s.Cut()
	for {
		select {
		case <-time.After(10 * time.Second):
			_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(time.Second)) // The reader notices a failure.
		case <-done:
			return
		case <-closed:
			return
		}
	}
}

// Push sends a frame of JSON, unless the socket is nil. The lock must be held.
func (s *Socket) Push(frame Object) {
	if s != nil && (s.conn.SetWriteDeadline(time.Now().Add(10*time.Second)) != nil || s.conn.WriteJSON(frame) != nil) {
		s.Cut()
	}
}

// Refuse closes the socket with a code.
func (s *Socket) Refuse(code int, reason string) {
	_ = s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(10*time.Second)) // It is closed either way.
	s.Cut()
}

// Cut closes the socket without a word, unless it is nil.
func (s *Socket) Cut() {
	if s != nil {
		s.conn.Close()
	}
}
