package admin

import (
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"parley/config"
)

// Scaffold is a new config file in the making, and the secrets that go beside it.
type Scaffold struct {
	path string
	env  config.Environment
	written
}

// written is what has been set so far.
type written struct {
	text    []byte
	section []string // the keys above the last line
	secrets []secret
	missing []string
}

// Try calls set, and takes back what it did if that leaves a fault at or under key.
// It returns those faults.
func (s *Scaffold) Try(set func(), key string) (faults config.Faults) {
	before := s.written
	set()
	cfg, err := s.Config()
	if err == nil {
		_, err = NewSetup(NewSource(s.path, func(func(string) string) *slog.Logger { return slog.New(slog.DiscardHandler) }), cfg)
	}
	faults, _ = errors.AsType[config.Faults](err)
	faults = slices.DeleteFunc(faults, func(f config.Fault) bool { return !strings.HasPrefix(f.Key, key) })
	if len(faults) > 0 {
		s.written = before
	}
	return faults
}

type secret struct{ name, value string }

// NewScaffold starts a config for path, which must not exist.
func NewScaffold(path string) (*Scaffold, error) {
	if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s already exists, and is left as it is", path)
	}
	env, err := config.ReadEnvironment(filepath.Dir(path))
	return &Scaffold{path: path, env: env}, err
}

// Set adds a key, given as a dotted path, unless value is empty. Keys of one
// section must be set in a row.
func (s *Scaffold) Set(key, value string) {
	if value != "" {
		s.line(key, quote(value))
	}
}

// SetList adds a key whose value is a list.
func (s *Scaffold) SetList(key string, values []string) {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	s.line(key, "["+strings.Join(quoted, ", ")+"]")
}

// Has reports whether the environment or .env has a value for name already.
func (s *Scaffold) Has(name string) bool {
	value, _ := s.env(name)
	return value != ""
}

// SetSecret adds a key that refers to the variable name, and keeps value for .env.
// With no value, the key is added only if the variable is set already.
func (s *Scaffold) SetSecret(key, name, value string) {
	if value != "" {
		// A variable that is set keeps its value, so a new one needs a name of its own.
		name = freeName(name, s.Has)
		s.secrets = append(s.secrets, secret{name, value})
	} else if !s.Has(name) {
		return
	}
	s.line(key, "${"+name+"}")
}

// SetLater adds a key that refers to a variable which the operator has yet to set.
func (s *Scaffold) SetLater(key, name string) {
	s.missing = append(s.missing, name)
	s.line(key, "${"+name+"}")
}

// Missing returns the variables that the operator has yet to set.
func (s *Scaffold) Missing() []string { return s.missing }

func (s *Scaffold) line(key, value string) {
	path := strings.Split(key, ".")
	shared := 0
	for shared < min(len(s.section), len(path)-1) && s.section[shared] == path[shared] {
		shared++
	}
	if shared == 0 && len(path) > 1 {
		s.text = append(s.text, "\n"...)
	}
	for depth := shared; depth < len(path); depth++ {
		s.text = append(s.text, strings.Repeat("  ", depth)+path[depth]+":"...)
		if depth == len(path)-1 {
			s.text = append(s.text, " "+value...)
		}
		s.text = append(s.text, "\n"...)
	}
	s.section = path[:len(path)-1]
}

// quote writes a string so that the config reads it back unchanged.
func quote(value string) string {
	plain := value != "" && value != "null" && value[0] != '-' && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz0123456789._-") == ""
	if plain {
		return value
	}
	return strconv.Quote(strings.ReplaceAll(value, "${", "$${"))
}

// Config parses the scaffold as if it had been written, and nothing were Missing.
func (s *Scaffold) Config() (*config.Config, error) {
	return config.Parse(s.path, string(s.text), func(name string) (string, bool) {
		for _, known := range s.secrets {
			if known.name == name {
				return known.value, true
			}
		}
		if slices.Contains(s.missing, name) {
			return name, true
		}
		return s.env(name)
	})
}

// Write creates the config and adds the secrets to .env. It returns the files that
// it wrote, and overwrites nothing.
func (s *Scaffold) Write() (files []string, err error) {
	if err := appendTo(s.path, os.O_EXCL, 0o644, string(s.text)); err != nil {
		return nil, err
	}
	if len(s.secrets) == 0 {
		return []string{s.path}, nil
	}
	var lines strings.Builder
	lines.WriteString("\n") // in case the file's last line has no end
	for _, known := range s.secrets {
		lines.WriteString(known.name + "='" + known.value + "'\n")
	}
	envPath := config.EnvPath(filepath.Dir(s.path))
	if err := errors.Join(appendTo(envPath, os.O_APPEND, 0o600, lines.String()), os.Chmod(envPath, 0o600)); err != nil {
		return nil, errors.Join(err, os.Remove(s.path))
	}
	return []string{s.path, envPath}, nil
}

func appendTo(path string, flag int, mode fs.FileMode, text string) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flag, mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}
