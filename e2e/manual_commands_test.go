package e2e

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// helpText is what --help says of a command.
type helpText struct{ subcommands, flags []string }

// commandTree has each command by its words, as in "parley threads show".
type commandTree map[string]helpText

func (tree commandTree) read(s *site, command string) {
	var help helpText
	text := s.run(append(strings.Fields(command)[1:], "--help")...)
	_, listed, _ := strings.Cut(text, "Available Commands:\n")
	listed, _, _ = strings.Cut(listed, "\n\n")
	for line := range strings.Lines(listed) {
		if name := strings.Fields(line)[0]; name != "help" {
			help.subcommands = append(help.subcommands, name)
			tree.read(s, command+" "+name)
		}
	}
	for _, m := range regexp.MustCompile(`(?m)^ +(?:-\w, )?(--[a-z-]+)`).FindAllStringSubmatch(text, -1) {
		help.flags = append(help.flags, m[1])
	}
	tree[command] = help
}

var (
	commandWord = regexp.MustCompile(`^[a-z][a-z-]*$`)
	flagWord    = regexp.MustCompile(`--[a-z][a-z-]*`)
	// invocation finds the program where a shell would run it, and takes its arguments.
	invocation = regexp.MustCompile(`(?:^|\$\(|\./|/bin/|\./cmd/|exec parley )parley( [^#)>|]*)`)
)

// resolve returns the command that arguments name when they follow another.
func (tree commandTree) resolve(command, arguments string) (string, error) {
	for word := range strings.FieldsSeq(arguments) {
		if tree[command].subcommands == nil || !commandWord.MatchString(word) {
			break
		}
		if !slices.Contains(tree[command].subcommands, word) {
			return command, fmt.Errorf("%s has no command %s", command, word)
		}
		command += " " + word
	}
	for _, name := range flagWord.FindAllString(arguments, -1) {
		if !slices.Contains(tree[command].flags, name) {
			return command, fmt.Errorf("%s has no flag %s", command, name)
		}
	}
	return command, nil
}

// commandReader notes the commands and flags that the manual names.
type commandReader struct {
	t     *testing.T
	tree  commandTree
	flags map[string]bool // of any command
	named map[string]bool
}

func (r commandReader) note(place, parent, arguments string) string {
	command, err := r.tree.resolve(parent, arguments)
	if err != nil {
		r.t.Errorf("%s: %v", place, err)
	}
	r.named[command] = true
	for _, name := range flagWord.FindAllString(arguments, -1) {
		r.named[name] = true
	}
	return command
}

// readSpans takes `say`, after `parley threads takeover` in a cell that lists commands, for `parley threads say`.
func (r commandReader) readSpans(place, text string, listsCommands bool) {
	group := ""
	for _, span := range codeSpans(text) {
		if m := invocation.FindStringSubmatch(span); m != nil {
			if group = r.note(place, "parley", m[1]); r.tree[group].subcommands == nil {
				group = group[:strings.LastIndex(group, " ")]
			}
		} else if name := flagWord.FindString(span); name != "" && strings.HasPrefix(span, name) {
			if r.named[name] = true; !r.flags[name] {
				r.t.Errorf("%s: no command has the flag %s", place, name)
			}
		} else if listsCommands {
			r.note(place, group, span)
		}
	}
}

func (r commandReader) readPage(p manualPage) {
	for i, line := range p.prose {
		place, cells := fmt.Sprint(p.name, ":", i+1), tableCells(line)
		for _, cell := range cells {
			r.readSpans(place, cell, strings.HasPrefix(cell, "`parley "))
		}
		if cells == nil {
			r.readSpans(place, line, false)
		}
	}
	for _, block := range p.blocks {
		for i, line := range strings.Split(block.text, "\n") {
			for _, m := range invocation.FindAllStringSubmatch(strings.TrimSpace(line), -1) {
				r.note(fmt.Sprint(p.name, ":", block.line+1+i), "parley", m[1])
			}
		}
	}
}

func TestManualNamesEveryCommandAndFlagAndNoOther(t *testing.T) {
	r := commandReader{t, commandTree{}, map[string]bool{}, map[string]bool{"parley": true, "--help": true}}
	r.tree.read(newSite(t, nil), "parley")
	contains(t, strings.Join(r.tree["parley threads show"].flags, " "), "--config")
	for _, help := range r.tree {
		for _, name := range help.flags {
			r.flags[name] = true
		}
	}
	for _, p := range readManual(t) {
		r.readPage(p)
	}
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(r.tree)), slices.Sorted(maps.Keys(r.flags))) {
		if !r.named[name] && r.tree[name].subcommands == nil {
			t.Errorf("the manual does not name %s", name)
		}
	}
}
