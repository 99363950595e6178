package admin

import (
	"context"
	"errors"
	"net"
	"os"
	"strings"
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

func (s Server) listens(ctx context.Context) bool {
	conn, err := (&net.Dialer{Timeout: busyPause}).DialContext(ctx, "tcp", strings.TrimPrefix(s.URL, "http://"))
	return err == nil && conn.Close() == nil
}

// Reach returns either a Server on this machine that has the database, or else a Service.
func (s *Setup) Reach(ctx context.Context) (*Service, *Server, error) {
	if store.IsURL(s.Database) {
		if server := s.Announced(ctx); server.URL != "" {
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
		server := s.Announced(ctx)
		if server.URL != "" && (server == last || server.listens(ctx)) {
			return nil, &server, nil
		}
		last = server
		if err := retry.Wait(ctx, busyPause); err != nil {
			return nil, nil, err
		}
	}
}

// Announced returns the Server on this machine that the database names, or the zero Server.
func (s *Setup) Announced(ctx context.Context) Server {
	if _, err := os.Stat(s.Database); err != nil && !store.IsURL(s.Database) {
		return Server{} // to look would create it
	}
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
