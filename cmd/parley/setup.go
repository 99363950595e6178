package main

import (
	"errors"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"parley/admin"
	"parley/config"
)

const (
	configFlag    = "config"
	defaultConfig = "parley.yaml"
)

func configPath(cmd *cobra.Command) string { return cmd.Flag(configFlag).Value.String() }

// loadSetup reads the command's config, or the starter if there is none and none was
// asked for. Its log leaves out what is below level, unless PARLEY_LOG names another.
func loadSetup(cmd *cobra.Command, level slog.Level) (*admin.Setup, error) {
	source, err := newSource(cmd, level)
	if err != nil {
		return nil, err
	}
	source.OrStarter = !cmd.Flag(configFlag).Changed
	return counted(source.Load())
}

// counted says how many faults a config has.
func counted(setup *admin.Setup, err error) (*admin.Setup, error) {
	if faults, ok := errors.AsType[config.Faults](err); ok {
		return nil, fmt.Errorf("the config has %s:\n%w", count(len(faults), "fault"), faults)
	}
	return setup, err
}

func newSource(cmd *cobra.Command, level slog.Level) (*admin.Source, error) {
	if name := os.Getenv("PARLEY_LOG"); name != "" && level.UnmarshalText([]byte(name)) != nil {
		return nil, errors.New("PARLEY_LOG must be debug, info, warn or error")
	}
	format := os.Getenv("PARLEY_LOG_FORMAT")
	if format != "" && format != "text" && format != "json" {
		return nil, errors.New("PARLEY_LOG_FORMAT must be text or json")
	}
	return admin.NewSource(configPath(cmd), func(redact func(string) string) *slog.Logger {
		options := &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
			if kind := a.Value.Kind(); kind == slog.KindString || kind == slog.KindAny {
				a.Value = slog.StringValue(redact(a.Value.String()))
			}
			return a
		}}
		if format == "json" {
			return slog.New(slog.NewJSONHandler(cmd.ErrOrStderr(), options))
		}
		return slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), options))
	}), nil
}
