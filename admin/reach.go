package admin

import (
	"context"
	"errors"
	"time"

	"parley/chat/retry"
	"parley/store"
)

const (
	busyPause = 50 * time.Millisecond
	// busyNotice is how long the database may be busy before the wait is logged.
	busyNotice = 2 * time.Second
)

// Server is a running server that has the database.
type Server struct{ URL, Token string }

// Reach returns either a Server on this machine that has the database, or else a Service.
func (s *Setup) Reach(ctx context.Context) (*Service, *Server, error) {
	if store.IsURL(s.Database) {
		if server := s.announced(ctx); server.URL != "" {
			return nil, &server, nil
		}
	}
	return s.Join(ctx)
}

// Join returns a Service if there is room for one, or else the Server that has the database to
// itself. While a command has it, or a server that is starting or stopping, Join waits.
func (s *Setup) Join(ctx context.Context) (*Service, *Server, error) {
	notice := time.AfterFunc(busyNotice, func() { s.Log.Warn("waiting for the database, or for another parley process to finish with it") })
	defer notice.Stop()
	for last := (Server{}); ; {
		service, err := s.Open(ctx)
		if !errors.Is(err, store.ErrInUse) {
			return service, nil, err
		}
		// An address may be left from a crash, until the new owner has cleared it.
		server := s.announced(ctx)
		if server.URL != "" && server == last {
			return nil, &server, nil
		}
		last = server
		if err := retry.Wait(ctx, busyPause); err != nil {
			return nil, nil, err
		}
	}
}

// announced returns the zero Server if there is none, or no schema yet.
func (s *Setup) announced(ctx context.Context) Server {
	server := Server{Token: s.APIToken}
	err := store.Peek(ctx, s.Database, func(r store.Reader) (err error) {
		if server.URL, err = r.ServerURL(); err == nil && server.Token == "" {
			server.Token, err = r.Setting(tokenSetting)
		}
		return err
	})
	if err != nil {
		return Server{}
	}
	return server
}
