package store

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
)

// logSyncer puts SQLite's log on disk. It does what synchronous=FULL would, but beside the
// writer, which goes on to the next group meanwhile. A sync covers all commits before it.
type logSyncer struct {
	sync, close func() error
	// commits counts those that have been written to the log.
	commits func() int64

	mu      sync.Mutex
	ended   sync.Cond // a sync has ended
	syncing bool
	synced  int64
	// failure is for good: the system may have dropped pages that no later sync would write.
	failure error
}

func openLog(path string, commits func() int64) (*logSyncer, error) {
	if err := flush(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	s := &logSyncer{sync: func() error { return syncData(file) }, close: file.Close, commits: commits}
	s.ended.L = &s.mu
	return s, nil
}

// failed returns the failure of a sync, if there has been one.
func (s *logSyncer) failed() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failure
}

// await returns once every commit so far is on disk.
func (s *logSyncer) await() error {
	needed := s.commits()
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.synced < needed && s.failure == nil {
		if s.syncing {
			s.ended.Wait()
			continue
		}
		s.syncing = true
		s.mu.Unlock()
		covered := s.commits()
		err := s.sync()
		s.mu.Lock()
		if s.syncing, s.synced = false, covered; err != nil {
			s.failure = fmt.Errorf("the disk has failed to store the database's log, so check it and restart Parley: %w", err)
		}
		s.ended.Broadcast()
	}
	return s.failure
}
