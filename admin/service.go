package admin

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"parley/admin/access"
	"parley/admin/sandbox"
	"parley/admin/tally"
	"parley/chat/retry"
	"parley/gateway"
	"parley/store"
)

// choreInterval is how far the charts and the search of messages may lag while nobody looks.
const choreInterval = 10 * time.Second

// Service is a process's hold on its database. Its config can change while it runs.
type Service struct {
	Store      *store.Store
	Access     access.Door
	Tally      *tally.Tally
	Playground *sandbox.Playground

	source *Source
	// first is the Setup that it started with, some of which only a restart changes.
	first     *Setup
	node      atomic.Pointer[Node]
	generated storedTokens
	vigil     vigil

	// changing is held while the config is changed, and guards reloading.
	changing sync.Mutex
	reloading
	trouble atomic.Pointer[string]

	choreCtx   context.Context
	stopChores context.CancelFunc
	chores     sync.WaitGroup
}

// Open opens the database, and fails with store.ErrInUse if another process has
// it. The Service answers API calls, and touches no channel until Serve.
func (s *Setup) Open(ctx context.Context) (*Service, error) {
	db, err := store.Open(ctx, s.Database)
	if err != nil {
		return nil, err
	}
	return s.openOn(ctx, db)
}

func (s *Setup) openOn(ctx context.Context, db *store.Store) (*Service, error) {
	service := &Service{Store: db, Access: access.Door{Store: db}, Tally: tally.New(), Playground: &sandbox.Playground{}, source: s.Source, first: s}
	service.choreCtx, service.stopChores = context.WithCancel(context.Background())
	service.vigil.since = time.Now()
	n, err := service.newNode(ctx, s)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	n.Gateway = gateway.New(db, n.options)
	service.node.Store(n)
	return service, nil
}

// Node returns the Service under the config that is in force.
func (s *Service) Node() *Node { return s.node.Load() }

// Serve starts the channels and the chores, takes up unfinished work, follows the
// config's files, and tells other processes that the API is at url.
func (s *Service) Serve(ctx context.Context, url string) error {
	if err := s.Store.Announce(ctx, url); err != nil {
		return err
	}
	s.changing.Lock()
	defer s.changing.Unlock()
	s.serving = true
	s.source.guardEnv()
	s.Node().keepIndexing(s.choreCtx)
	s.Node().Gateway.Start()
	s.chores.Go(func() {
		s.Store.Share(s.choreCtx, store.Duty{Name: "retention", Do: func(ctx context.Context) {
			s.repeat(ctx, expiryInterval, "old data could not be removed", func(ctx context.Context) error { return s.Node().expire(ctx, time.Now()) })
		}})
	})
	s.every(vigilInterval, "the staff could not be alerted", s.raiseAlerts)
	s.every(cutOffInterval, "this node is cut off from its database, and keeps trying", func(context.Context) error { return s.Store.CutOff() })
	s.every(choreInterval, "the charts could not be brought up to date", s.FlushTally)
	s.every(choreInterval, "messages could not be indexed for search", s.indexMessages)
	s.every(time.Minute, "", func(context.Context) error { s.Playground.Expire(); return nil })
	s.every(watchInterval, "", s.watch)
	return nil
}

// every does a chore now, and again after each interval.
func (s *Service) every(interval time.Duration, failure string, chore func(context.Context) error) {
	s.chores.Go(func() { s.repeat(s.choreCtx, interval, failure, chore) })
}

func (s *Service) repeat(ctx context.Context, interval time.Duration, failure string, chore func(context.Context) error) {
	for ; ctx.Err() == nil; _ = retry.Wait(ctx, interval) {
		if err := chore(ctx); err != nil && ctx.Err() == nil {
			s.source.Log.Warn(failure, "error", err)
		}
	}
}

// FlushTally stores the activity so far.
func (s *Service) FlushTally(ctx context.Context) error { return s.Tally.Flush(ctx, s.Store) }

func (s *Service) indexMessages(ctx context.Context) (err error) {
	for more := true; more && err == nil; {
		more, err = s.Store.IndexMessages(ctx)
	}
	return err
}

// Retire takes no more messages from channels that are listened to, and has other
// processes wait for the database rather than call the API.
func (s *Service) Retire(ctx context.Context) {
	s.changing.Lock()
	s.serving = false
	s.changing.Unlock()
	s.Node().Gateway.StopListening()
	if err := s.Store.Announce(ctx, ""); err != nil {
		s.source.Log.Warn("the server's address could not be withdrawn", "error", err)
	}
}

// Close finishes the work in hand for as long as ctx lasts, and releases the database.
// After Serve, Retire must come first.
func (s *Service) Close(ctx context.Context) error {
	s.stopChores()
	s.Playground.Close()
	s.Node().Gateway.Drain(ctx)
	s.chores.Wait()
	s.Node().Setup.closeTools(nil)
	_ = s.FlushTally(ctx) // at worst the charts miss a few seconds
	return s.Store.Close()
}
