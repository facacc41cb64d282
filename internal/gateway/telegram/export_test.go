package telegram

import "time"

// SetPollGrace spares a test the wait for a dead connection.
func (a *Adapter) SetPollGrace(grace time.Duration) { a.pollGrace = grace }
