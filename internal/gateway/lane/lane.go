// Package lane does work in order within a key, and side by side across keys. A key with nothing to do has no goroutine.
package lane

import (
	"context"
	"sync"
	"time"
)

// Idle is what a step returns when there is nothing to do until the next [Set.Wake].
const Idle time.Duration = -1

// Set is the lanes of one kind of work.
type Set[K comparable] struct {
	step func(K) time.Duration
	done <-chan struct{}

	mu      sync.Mutex
	awake   map[K]chan struct{}
	closed  bool
	running sync.WaitGroup
}

// New returns lanes that work until ctx ends. A step returns the time until the next, which a wake cuts short.
func New[K comparable](ctx context.Context, step func(context.Context, K) time.Duration) *Set[K] {
	return &Set[K]{step: func(key K) time.Duration { return step(ctx, key) }, done: ctx.Done(), awake: map[K]chan struct{}{}}
}

// Wake sees to it that a step for key begins after this call.
func (s *Set[K]) Wake(key K) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if wake, ok := s.awake[key]; ok {
		select {
		case wake <- struct{}{}:
		default:
		}
	} else if !s.closed {
		wake = make(chan struct{}, 1)
		s.awake[key] = wake
		s.running.Go(func() { s.run(key, wake) })
	}
}

// Wait returns once every lane has stopped. Call it after the context has ended.
func (s *Set[K]) Wait() {
	s.mu.Lock()
	s.closed = true
	s.mu.Unlock()
	s.running.Wait()
}

func (s *Set[K]) run(key K, wake chan struct{}) {
	for {
		select {
		case <-s.done:
			return
		default:
		}
		wait := s.step(key)
		if wait == Idle && s.retire(key, wake) {
			return
		}
		select {
		case <-s.done:
		case <-wake:
		case <-time.After(wait):
		}
	}
}

func (s *Set[K]) retire(key K, wake chan struct{}) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(wake) > 0 {
		return false
	}
	delete(s.awake, key)
	return true
}
