package telegramtest

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/herma-agent/herma/internal/gateway/platform/standin"
)

func (s *Server) queue(update object) {
	s.lastUpdate++
	s.last = maps.Clone(update)
	s.last["update_id"] = s.lastUpdate
	s.updates = append(s.updates, s.last)
	s.wake("")
}

// wake ends the poll that is being held open, with a failure or none.
func (s *Server) wake(with standin.Failure) bool {
	if s.poll == nil {
		return false
	}
	s.poll <- with
	s.poll = nil
	return true
}

// getUpdates forgets the updates before the offset and returns the rest. It ends an earlier poll with a 409.
func (s *Server) getUpdates(request *http.Request, fault *standin.Fault) (any, *refusal) {
	s.wake(standin.Conflict)
	offset := int(integer(request.FormValue("offset")))
	s.updates = slices.DeleteFunc(s.updates, func(update object) bool { return update["update_id"].(int) < offset })
	if wait := integer(request.FormValue("timeout")); len(s.updates) == 0 && wait > 0 && fault.With == "" {
		woken := make(chan standin.Failure, 1)
		s.poll = woken
		s.Unlock()
		select {
		case fault.With = <-woken:
		case <-time.After(time.Duration(wait) * time.Second):
		case <-request.Context().Done():
		case <-s.Closed():
			fault.With = standin.LostAnswer
		}
		s.Lock()
		if s.poll == woken {
			s.poll = nil
		}
	}
	if fault.With == standin.Conflict {
		return nil, &refusal{http.StatusConflict, "Conflict: terminated by other getUpdates request; make sure that only one bot instance is running"}
	}
	return append([]object{}, s.updates[:min(len(s.updates), 100)]...), nil
}
