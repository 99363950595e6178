package admin

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"sync/atomic"

	"parley/agent/knowledge/extract"
	"parley/config"
)

// Source is where a process gets its config, and what all its Setups share.
type Source struct {
	Path string
	// OrStarter has the starter stand in until there is a file.
	OrStarter bool
	// Log keeps out of what it writes the secrets of every config so far.
	Log *slog.Logger

	hadFile   atomic.Bool
	secrets   secrets
	transport *http.Transport
	extractor extract.Extractor
}

// NewSource returns the Source of the file at path. newLog makes a logger that applies redact.
func NewSource(path string, newLog func(redact func(string) string) *slog.Logger) *Source {
	// It keeps enough idle connections that a busy gateway reuses them all.
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 1024
	transport.ReadBufferSize = 1 << 10 // each waiting call has one, and bodies are read past it
	s := &Source{Path: path, transport: transport}
	s.Log = newLog(s.Redact)
	return s
}

// Redact removes secrets from a text.
func (s *Source) Redact(text string) string { return s.secrets.redact(text) }

// IsStarter reports whether the starter stands in for the file.
func (s *Source) IsStarter() bool {
	_, err := os.Lstat(s.Path)
	return s.OrStarter && !s.hadFile.Load() && errors.Is(err, fs.ErrNotExist)
}

// Load reads the config. If it has faults, the error is a config.Faults.
func (s *Source) Load() (*Setup, error) {
	cfg, stamp, err := s.parse()
	if err != nil {
		return nil, err
	}
	setup, err := NewSetup(s, cfg)
	if err == nil {
		setup.loadedAt = stamp
	}
	return setup, err
}

// parse also returns the stamp of the files that it has read.
func (s *Source) parse() (cfg *config.Config, stamp string, err error) {
	stamp = stampOf(s.Path, s.envPath())
	env, err := config.ReadEnvironment(filepath.Dir(s.Path))
	if err != nil {
		return nil, stamp, err
	}
	text, err := s.text(env)
	if err != nil {
		return nil, stamp, err
	}
	if cfg, err = config.Parse(s.Path, text, env); err != nil {
		return nil, stamp, err
	}
	return cfg, stamp + stampOf(promptFiles(cfg)...), nil
}

func (s *Source) envPath() string { return config.EnvPath(filepath.Dir(s.Path)) }

func (s *Source) text(env config.Environment) (string, error) {
	if s.IsStarter() {
		return starterText(env), nil
	}
	s.hadFile.Store(true)
	text, err := config.ReadText(s.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf(`there is no config at %s; "parley init" writes one`, s.Path)
	}
	return text, err
}

// guardEnv keeps .env from all but its owner.
func (s *Source) guardEnv() {
	if info, err := os.Stat(s.envPath()); err == nil && info.Mode().Perm()&0o077 != 0 {
		if err := os.Chmod(s.envPath(), info.Mode().Perm()&0o700); err != nil {
			s.Log.Warn("others than its owner can read .env, and that could not be changed", "error", err)
		}
	}
}
