package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Fault is something wrong in a config.
type Fault struct {
	File string
	Line int
	// Key is a dotted path, and Problem a phrase that follows it.
	Key, Problem string
}

func (f Fault) String() string {
	return fmt.Sprintf("%s:%d: %s %s", f.File, f.Line, cmp.Or(f.Key, "the file"), f.Problem)
}

// Faults are all that is wrong in a config, in the order of its lines.
type Faults []Fault

func (fs Faults) Error() string {
	lines := make([]string, len(fs))
	for i, f := range fs {
		lines[i] = f.String()
	}
	return strings.Join(lines, "\n")
}

// Document collects the faults in one YAML document.
type Document struct{ decoder *decoder }

// Fault reports a problem with a key, on its line or that of the nearest key
// above it that the file has.
func (c Document) Fault(key, problem string) { c.decoder.fault(key, problem) }

// Err returns the Faults, or nil if there are none.
func (c Document) Err() error {
	faults := slices.Clone(c.decoder.faults)
	if len(faults) == 0 {
		return nil
	}
	slices.SortFunc(faults, func(a, b Fault) int { return cmp.Or(a.Line-b.Line, strings.Compare(a.Key, b.Key)) })
	return faults
}

// Choose checks that a value is one of the choices, in any letter case, and sets
// it to the choice's own spelling.
func (c Document) Choose(key string, value *string, choices ...string) bool {
	for _, choice := range choices {
		if strings.EqualFold(*value, choice) {
			*value = choice
			return true
		}
	}
	if *value == "" {
		c.Fault(key, "is required: one of "+strings.Join(choices, ", "))
	} else {
		c.Fault(key, fmt.Sprintf("cannot be %q; %s", *value, Suggest(*value, choices)))
	}
	return false
}

// fault keeps only the first problem with a key, since later ones follow from it.
func (d *decoder) fault(key, problem string) {
	if d.faulty[key] {
		return
	}
	d.faulty[key] = true
	line, known := d.lines[key]
	for above := key; !known; line, known = d.lines[above] {
		above = above[:max(strings.LastIndexAny(above, ".["), 0)]
	}
	d.faults = append(d.faults, Fault{File: d.file, Line: line, Key: key, Problem: problem})
}

// Suggest returns a phrase that points from a wrong word to the right ones.
func Suggest(wrong string, valid []string) string {
	if len(valid) == 0 {
		return "there are none"
	}
	valid = slices.Sorted(slices.Values(valid))
	distance := func(word string) int {
		a, b := strings.ToLower(wrong), strings.ToLower(word)
		if min(len(a), len(b)) >= 3 && (strings.Contains(a, b) || strings.Contains(b, a)) {
			return min(levenshtein.ComputeDistance(a, b), 2)
		}
		return levenshtein.ComputeDistance(a, b)
	}
	nearest := slices.MinFunc(valid, func(a, b string) int { return distance(a) - distance(b) })
	if distance(nearest) <= max(2, len(wrong)/3) {
		return fmt.Sprintf("did you mean %q?", nearest)
	}
	return fmt.Sprintf("the nearest is %q, of: %s", nearest, strings.Join(valid, ", "))
}
