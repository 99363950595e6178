package telegramtest

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"time"
)

type update struct {
	id   int64
	body json.RawMessage
}

// Deliver offers an update, to which it adds the update_id.
func (s *Server) Deliver(content Fields) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.deliver(content)
}

func (s *Server) deliver(content Fields) {
	body, err := json.Marshal(merge(content, Fields{"update_id": s.nextUpdate}))
	if err != nil {
		panic(err)
	}
	s.last = update{s.nextUpdate, body}
	s.nextUpdate++
	s.offer(s.last)
}

func (s *Server) offer(u update) {
	if s.courier != nil && s.hook != "" {
		s.courier.Post(func(_, localHook string) *http.Request { return hookRequest(localHook, s.secretNow(), u.body) })
		return
	}
	if !slices.ContainsFunc(s.pending, func(p update) bool { return p.id == u.id }) {
		s.pending = append(s.pending, u)
	}
	s.wake()
}

func (s *Server) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// Redeliver implements channeltest.Provider.
func (s *Server) Redeliver() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.offer(s.last)
}

// RestartUpdateIDs numbers the next update id, as Telegram may after a quiet week.
func (s *Server) RestartUpdateIDs(id int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.nextUpdate = id
}

// EndPoll lets a waiting getUpdates return as if its time were up.
func (s *Server) EndPoll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.wake()
}

// Unconfirmed returns the number of updates that getUpdates would still give.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

func (s *Server) getUpdates(ctx context.Context, params url.Values) (any, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.hook != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	s.noteAllowed(params)
	s.polls++
	this := s.polls
	s.wake()

	if offset := number(params, "offset"); offset < 0 {
		s.pending = s.pending[max(0, len(s.pending)+int(offset)):]
	} else {
		s.pending = slices.DeleteFunc(s.pending, func(u update) bool {
			if u.id < offset {
				s.Confirmed.Add(u.body)
			}
			return u.id < offset
		})
	}
	changed := s.changed
	s.Calls.Add(Call{"getUpdates", params})
	if len(s.pending) == 0 {
		s.mu.Unlock()
		select {
		case <-changed:
		case <-ctx.Done():
		case <-time.After(time.Duration(min(number(params, "timeout"), 50)) * time.Second):
		}
		s.mu.Lock()
	}
	if s.polls != this {
		return nil, conflict("terminated by other getUpdates request; make sure that only one bot instance is running")
	}

	limit := int(number(params, "limit"))
	if limit < 1 || limit > 100 {
		limit = 100
	}
	batch := []json.RawMessage{}
	for _, u := range s.pending[:min(limit, len(s.pending))] {
		batch = append(batch, u.body)
	}
	return batch, nil
}

func conflict(reason string) error {
	return &refusal{Code: http.StatusConflict, Description: "Conflict: " + reason}
}
