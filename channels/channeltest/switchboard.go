package channeltest

import (
	"context"
	"sync"
	"time"
)

// Switchboard is the sending side of a fake provider: what it took, and what
// goes wrong next. Embed it to get Sent and FailNext. The zero value is ready.
type Switchboard struct {
	sent Queue[Sent]

	mu     sync.Mutex
	faults []Fault
	hold   time.Duration
}

// Sent implements Provider.
func (s *Switchboard) Sent() *Queue[Sent] { return &s.sent }

// FailNext implements Provider.
func (s *Switchboard) FailNext(fault Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fault)
}

// HoldFor has a Held send dropped after d, if its sender waits that long.
func (s *Switchboard) HoldFor(d time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.hold = d
}

// NextFault returns what is to go wrong with the send in hand, or None.
func (s *Switchboard) NextFault() Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.faults) == 0 {
		return None
	}
	fault := s.faults[0]
	s.faults = s.faults[1:]
	return fault
}

// Take records a message as taken, and reports whether the fake should answer
// the sender. If not, it must drop the connection. For a Held send, Take first
// waits for the end of ctx, which the fake ends when the sender has gone.
func (s *Switchboard) Take(ctx context.Context, fault Fault, message Sent) (answer bool) {
	s.sent.Add(message)
	if fault == Held {
		var dropped <-chan time.Time
		s.mu.Lock()
		if s.hold > 0 {
			dropped = time.After(s.hold)
		}
		s.mu.Unlock()
		select {
		case <-ctx.Done():
		case <-dropped:
		}
	}
	return fault != Held && fault != Unanswered
}
