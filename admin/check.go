package admin

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"parley/agent/knowledge"
	"parley/agent/model/openai"
	"parley/agent/tools/mcptool"
	"parley/config"
	"parley/store"
)

const checkTimeout = 30 * time.Second

// Finding is the result of trying one part of a setup. Its texts are redacted.
type Finding struct {
	// Subject is the part, such as "channel mail".
	Subject  string
	Faults   []string
	Warnings []string
}

type trial struct {
	subject string
	try     func(ctx context.Context) (warnings []string, err error)
}

// Check reads every knowledge file and, unless offline, tries the database and
// every credential. It changes nothing, and sends no message.
func (s *Setup) Check(ctx context.Context, offline bool) []Finding {
	trials := s.localTrials()
	if !offline {
		trials = append(s.networkTrials(), trials...)
	}
	findings := make([]Finding, len(trials))
	var running sync.WaitGroup
	for i, t := range trials {
		running.Go(func() { findings[i] = s.find(ctx, t) })
	}
	running.Wait()
	return findings
}

func (s *Setup) find(ctx context.Context, t trial) Finding {
	finding := Finding{Subject: t.subject}
	warnings, err := t.try(ctx)
	for _, warning := range warnings {
		finding.Warnings = append(finding.Warnings, s.Redact(warning))
	}
	if err != nil {
		finding.Faults = strings.Split(s.Redact(err.Error()), "\n") // joined errors have a line each
	}
	return finding
}

func (s *Setup) localTrials() (trials []trial) {
	for _, name := range slices.Sorted(maps.Keys(s.Agents)) {
		trials = append(trials, trial{"agent " + name, func(ctx context.Context) (warnings []string, err error) {
			if s.Models[s.Agents[name].Model].Provider == config.Offline {
				warnings = append(warnings, "its provider is offline, so it has no language model")
			}
			return warnings, errors.Join(knowledge.Inspect(ctx, s.knowledge(name))...)
		}})
	}
	return trials
}

func (s *Setup) networkTrials() []trial {
	trials := []trial{{"database", func(ctx context.Context) ([]string, error) { return nil, store.Check(ctx, s.Database) }}}
	for _, name := range slices.Sorted(maps.Keys(s.Models)) {
		trials = append(trials, trial{"model " + name, func(ctx context.Context) ([]string, error) { return s.checkModel(ctx, name) }})
	}
	for _, name := range slices.Sorted(maps.Keys(s.tools)) {
		if server, ok := s.tools[name].(*mcptool.Server); ok {
			trials = append(trials, trial{"tool " + name, server.Check})
		}
	}
	for _, c := range s.channels {
		trials = append(trials, s.channelTrial(c))
	}
	for i, t := range trials {
		trials[i] = t.bounded()
	}
	return trials
}

func (t trial) bounded() trial {
	return trial{t.subject, func(ctx context.Context) ([]string, error) {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		return t.try(ctx)
	}}
}

// channelTrial uses an adapter of its own, which has not signed in yet.
func (s *Setup) channelTrial(c channelSetup) trial {
	return trial{"channel " + c.Name, c.settings.Open(s.env(c.Name)).Check}
}

// CheckChannel is Check for one channel.
func (s *Setup) CheckChannel(ctx context.Context, name string) (Finding, error) {
	c, ok := s.channel(name)
	if !ok {
		return Finding{}, store.ErrNotFound
	}
	return s.find(ctx, s.channelTrial(c).bounded()), nil
}

// checkModel tries a model at the job that the agents give it.
func (s *Setup) checkModel(ctx context.Context, name string) ([]string, error) {
	for _, a := range s.Agents {
		switch name {
		case a.Model:
			return nil, s.client(name).Check(ctx)
		case a.EmbeddingModel:
			_, err := openai.New(s.endpoint(name)).Embed(ctx, []string{"check"})
			return nil, err
		case a.TranscriptionModel:
			_, err := openai.New(s.endpoint(name)).Transcribe(ctx, silence())
			return nil, err
		}
	}
	return nil, s.client(name).Check(ctx)
}
