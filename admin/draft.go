package admin

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"parley/config"
	"parley/config/edit"
)

// Refusal is a sentence on why a change was not made.
type Refusal string

func (r Refusal) Error() string { return string(r) }

// reference matches ${NAME}, and its escaped form $${NAME}.
var reference = regexp.MustCompile(`\$?\$\{\w*\}?`)

// draft is the config's files with changes that have not been written. Its first error stands.
type draft struct {
	*edit.File
	text, env, newEnv string
	// files are other files to write, by path.
	files map[string]string
	// prepare, if set, is called once the change has proved valid, before it is written.
	prepare func() error
	err     error
}

func (s *Source) draft() (*draft, error) {
	d := &draft{files: map[string]string{}}
	var err error
	if d.env, err = config.ReadText(s.envPath()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	env, err := config.ParseEnvironment(s.envPath(), d.env)
	if err == nil {
		d.text, err = s.text(env)
	}
	if d.newEnv = d.env; err == nil {
		d.File, err = edit.Parse(d.text)
	}
	if err != nil {
		return nil, Refusal("The config cannot be read; mend it in the file first.")
	}
	return d, nil
}

func (d *draft) fail(err error) {
	if err != nil && d.err == nil {
		d.err = Refusal(err.Error())
	}
}

// written returns a value as the file has it, with a list's items between commas.
func (d *draft) written(path ...string) string {
	value, _ := d.Get(path...)
	return value.Text + strings.Join(value.List, ", ")
}

// literal keeps what someone typed from reading any variable that the key did not read before.
func (d *draft) literal(text string, path []string) string {
	had := reference.FindAllString(d.written(path...), -1)
	return reference.ReplaceAllStringFunc(text, func(ref string) string {
		if strings.HasPrefix(ref, "$$") || slices.Contains(had, ref) {
			return ref
		}
		return "$" + ref
	})
}

// set removes the key if the text is empty.
func (d *draft) set(text string, path ...string) {
	if text == "" {
		d.fail(d.Delete(path...))
	} else if text != d.written(path...) {
		d.fail(d.Set(edit.Text(d.literal(text, path)), path...))
	}
}

func (d *draft) setList(items []string, path ...string) {
	literal := make([]string, len(items))
	for i, item := range items {
		literal[i] = d.literal(item, path)
	}
	if len(items) == 0 {
		d.fail(d.Delete(path...))
	} else if strings.Join(items, ", ") != d.written(path...) {
		d.fail(d.Set(edit.List(literal...), path...))
	}
}

// setSecret keeps a value in .env: under the variable that the key has to itself, or a new one.
func (d *draft) setSecret(value string, path ...string) {
	uses := func(name string) int { return d.Count("${" + name + "}") }
	name := strings.TrimSuffix(strings.TrimPrefix(d.written(path...), "${"), "}")
	if _, fixed := os.LookupEnv(name); fixed || d.written(path...) != "${"+name+"}" || uses(name) != 1 {
		env, _ := config.ParseEnvironment("", d.newEnv) // it was read before, and has been changed only by setSecret
		name = freeName(variableFor(path[1:]...), func(name string) bool {
			_, set := env(name)
			return set || uses(name) > 0
		})
		d.fail(d.SetAlone("${"+name+"}", path...))
	}
	changed, err := edit.SetVariable(d.newEnv, name, value)
	if d.fail(err); err == nil {
		d.newEnv = changed
	}
}

func variableFor(path ...string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' || '0' <= r && r <= '9' {
			return r
		}
		return '_'
	}, strings.ToUpper(strings.Join(path, "_")))
}

// freeName returns base, or else base with a number after it.
func freeName(base string, taken func(string) bool) string {
	name := base
	for n := 2; taken(name); n++ {
		name = base + "_" + strconv.Itoa(n)
	}
	return name
}

// ReadOnly says why the config can be changed only in its file, or returns "".
func (s *Service) ReadOnly(ctx context.Context) string {
	if n, _ := s.Store.Read(ctx).Servers(); n > 1 {
		return fmt.Sprintf("%d nodes are running, each with its own copy of the config, so it can be changed only in those files.", n)
	}
	if err := edit.Writable(s.source.Path); err != nil {
		return "The config is read-only here, so it can be changed only in the file: " + err.Error()
	}
	return ""
}

// edit writes a change and puts it in force. If the config would have faults, the error
// is a config.Faults, and nothing is written.
func (s *Service) edit(ctx context.Context, change func(*draft)) error {
	s.changing.Lock()
	defer s.changing.Unlock()
	if reason := s.ReadOnly(ctx); reason != "" {
		return Refusal(reason)
	}
	d, err := s.source.draft()
	if err != nil {
		return err
	}
	if change(d); d.err != nil {
		return d.err
	}
	env, err := config.ParseEnvironment(s.source.envPath(), d.newEnv)
	if err != nil {
		return err
	}
	cfg, err := config.Parse(s.source.Path, d.String(), env)
	if err == nil {
		_, err = NewSetup(s.source, cfg)
	}
	if err == nil && d.prepare != nil {
		err = d.prepare()
	}
	if err != nil {
		return err
	}
	if err := s.source.write(d); err != nil {
		return Refusal("The change could not be written: " + err.Error())
	}
	return s.reload(context.WithoutCancel(ctx))
}

// write leaves the config to the last, so that a crash in between leaves a valid one.
func (s *Source) write(d *draft) error {
	replace := func(path, text string, perm fs.FileMode) error {
		if err := edit.Writable(path); err != nil {
			return err
		}
		return edit.Replace(path, text, perm)
	}
	if d.newEnv != d.env {
		s.guardEnv()
		if err := replace(s.envPath(), d.newEnv, 0o600); err != nil {
			return err
		}
	}
	for path, text := range d.files {
		if err := replace(path, text, 0o644); err != nil {
			return err
		}
	}
	if d.String() == d.text {
		return nil
	}
	return replace(s.Path, d.String(), 0o644)
}
