package admin

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"parley/agent/tools/mcptool"
	"parley/config"
)

// The files are looked at, since change notices do not cross container mounts.
const watchInterval = 500 * time.Millisecond

var errStopping = errors.New("this server is stopping")

// reloading is how far a Service has followed its files.
type reloading struct {
	serving bool
	// prompts are the prompt files that the config last named, valid or not.
	prompts []string
	// loaded and seen stamp the files as they were last read, and last looked at.
	loaded, seen string
	// retired is closed once the tools of the Setups before this one are closed.
	retired chan struct{}
}

// Trouble says why the config in force is not the file's, or returns "".
func (s *Service) Trouble() string {
	if trouble := s.trouble.Load(); trouble != nil {
		return *trouble
	}
	return ""
}

// watch reloads files that have changed and then stayed the same, since one that is
// half written may be valid too.
func (s *Service) watch(ctx context.Context) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if s.loaded == "" {
		s.prompts, s.loaded = promptFiles(s.first.Config), s.first.loadedAt
	}
	before := s.seen
	if s.seen = stampOf(s.source.Path, s.source.envPath()) + stampOf(s.prompts...); s.seen == before && s.seen != s.loaded {
		_ = s.reload(ctx) // it is logged
	}
	return nil
}

func promptFiles(cfg *config.Config) (paths []string) {
	for _, a := range cfg.Agents {
		if a.PromptFile != "" {
			paths = append(paths, a.PromptFile)
		}
	}
	slices.Sort(paths)
	return paths
}

// stampOf changes when one of the files does.
func stampOf(paths ...string) string {
	var stamp strings.Builder
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			fmt.Fprint(&stamp, info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
		stamp.WriteString(";")
	}
	return stamp.String()
}

// Reload puts the files' config in force. If that fails, the one in force stays.
func (s *Service) Reload(ctx context.Context) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	return s.reload(ctx)
}

func (s *Service) reload(ctx context.Context) error {
	if !s.serving {
		return errStopping
	}
	cfg, stamp, err := s.source.parse()
	s.loaded, s.prompts = stamp, nil
	var next *Setup
	if err == nil {
		s.prompts = promptFiles(cfg)
		next, err = NewSetup(s.source, cfg)
	}
	if err == nil {
		if err = s.apply(ctx, next); err != nil {
			s.loaded = "to be tried again"
		}
	}
	switch {
	case err != nil:
		s.trouble.Store(new("The config was changed and cannot be used, so the earlier one stays in force:\n" + s.source.Redact(err.Error())))
		s.source.Log.Error("the changed config cannot be used, and the earlier one stays in force", "cause", err)
	case next.Listen != s.first.Listen || next.Database != s.first.Database:
		s.trouble.Store(new("The changes to listen and database take effect at the next start."))
		s.source.Log.Warn("config reloaded, but for listen and database, which need a restart")
	default:
		s.trouble.Store(nil)
		s.source.Log.Info("config reloaded", "agents", len(next.Agents), "channels", len(next.Channels))
	}
	return err
}

func (s *Service) apply(ctx context.Context, next *Setup) error {
	old := s.Node()
	next.inherit(old.Setup)
	n, err := s.newNode(ctx, next)
	if err != nil {
		return err
	}
	old.stopIndexing()
	n.keepIndexing(s.choreCtx)
	n.Gateway = old.Gateway.Reconfigure(n.options)
	s.node.Store(n)

	// Turns from before the last reload may use what this one drops.
	earlier, retired := s.retired, make(chan struct{})
	s.retired = retired
	s.chores.Go(func() {
		defer close(retired)
		if old.Gateway.Retire(); earlier != nil {
			<-earlier
		}
		old.Setup.closeTools(next.tools)
	})
	return nil
}

// inherit takes over the connections, MCP servers and model limits whose settings are the same.
func (s *Setup) inherit(old *Setup) {
	for i, c := range s.channels {
		if was, ok := old.channel(c.Name); ok && reflect.DeepEqual(was.settings, c.settings) && old.PublicURL == s.PublicURL {
			s.channels[i].Adapter = was.Adapter
		}
	}
	for name, source := range old.tools {
		if _, ok := source.(*mcptool.Server); ok && reflect.DeepEqual(old.Tools[name], s.Tools[name]) {
			s.tools[name] = source
		}
	}
	for name, m := range old.models {
		if reflect.DeepEqual(old.Models[name], s.Models[name]) {
			s.models[name] = m
		}
	}
}
