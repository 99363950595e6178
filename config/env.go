package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Environment looks up the value of ${NAME}.
type Environment func(name string) (value string, set bool)

// ReadEnvironment returns the process's environment, backed by dir's .env file.
func ReadEnvironment(dir string) (Environment, error) {
	text, err := ReadText(EnvPath(dir))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return ParseEnvironment(EnvPath(dir), text)
}

// EnvPath returns the path of dir's .env file.
func EnvPath(dir string) string { return filepath.Join(dir, ".env") }

// ParseEnvironment is ReadEnvironment for a text that stands in for the file at path.
func ParseEnvironment(path, text string) (Environment, error) {
	values := map[string]string{}
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		name, value, ok := strings.Cut(strings.TrimPrefix(line, "export "), "=")
		if name = strings.TrimSpace(name); !ok || !isName(name) {
			return nil, fmt.Errorf("%s:%d: expected NAME=value", path, i+1)
		}
		values[name] = unquote(strings.TrimSpace(value))
	}
	return func(name string) (string, bool) {
		if value, set := os.LookupEnv(name); set {
			return value, true
		}
		value, set := values[name]
		return value, set
	}, nil
}

// unquote removes a value's quotes and any comment after it. Nothing is escaped
// or expanded, since passwords hold "$", "\" and "#".
func unquote(value string) string {
	if value != "" && (value[0] == '"' || value[0] == '\'') {
		quote := value[:1]
		if inner, ok := strings.CutSuffix(value[1:], quote); ok {
			return inner
		}
		if inner, rest, ok := strings.Cut(value[1:], quote); ok && strings.HasPrefix(strings.TrimSpace(rest), "#") {
			return inner
		}
	}
	value, _, _ = strings.Cut(value, " #")
	return strings.TrimSpace(value)
}

func isName(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r != '_' && !isLetterOrDigit(r) })
}

func isLetterOrDigit(r rune) bool {
	return '0' <= r && r <= '9' || 'A' <= r && r <= 'Z' || 'a' <= r && r <= 'z'
}

// Expand returns a value of the config as it is once loaded.
func (env Environment) Expand(s string) string {
	expanded, _, _ := env.expand(s)
	return expanded
}

// expand replaces each ${NAME} in s, and returns the values that it put in and
// the names that are not set. "$${" stands for a plain "${". A nil env changes nothing.
func (env Environment) expand(s string) (expanded string, values, unset []string) {
	if env == nil {
		return s, nil, nil
	}
	var out strings.Builder
	for {
		before, rest, found := strings.Cut(s, "${")
		out.WriteString(before)
		if !found {
			return out.String(), values, unset
		}
		name, after, closed := strings.Cut(rest, "}")
		switch {
		case strings.HasSuffix(before, "$"):
			out.WriteString("{")
			s = rest
		case !closed:
			out.WriteString("${")
			s = rest
		default:
			value, set := env(name)
			if !set {
				unset = append(unset, name)
			}
			out.WriteString(value)
			values, s = append(values, value), after
		}
	}
}
