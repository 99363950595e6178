package edit

import (
	"slices"
	"strings"
)

// Count returns how often a text occurs in the values, with aliases and merge keys followed.
func (f *File) Count(text string) int { return f.meaning.count(text) }

func (n *node) count(text string) int {
	total := strings.Count(n.text, text)
	for _, item := range n.items {
		total += item.count(text)
	}
	for _, value := range n.values {
		total += value.count(text)
	}
	return total
}

// SetAlone is Set for a scalar that other keys may follow through an anchor. Those
// are given the old value as their own.
func (f *File) SetAlone(text string, path ...string) error {
	refused := f.Set(Text(text), path...)
	old, isValue := f.Get(path...)
	if refused == nil || !isValue || old.IsList {
		return refused
	}
	// A key is written out only when its value changes, so the others change and then change
	// back. The last goes first, since an alias comes after its anchor.
	next, others := *f, f.meaning.pathsTo(old.Text, nil)
	others = slices.DeleteFunc(others, func(other []string) bool { return slices.Equal(other, path) })
	slices.Reverse(others)
	others = slices.DeleteFunc(others, func(other []string) bool { return next.Set(Text(text), other...) != nil })
	if next.Set(Text(text), path...) != nil {
		return refused
	}
	for _, other := range others {
		if next.Set(old, other...) != nil {
			return refused
		}
	}
	*f = next
	return nil
}

// pathsTo returns the keys under n, which is at path, whose value is a text.
func (n *node) pathsTo(text string, path []string) (paths [][]string) {
	if n.kind == scalar && n.text == text {
		return [][]string{path}
	}
	for _, key := range n.keys {
		paths = append(paths, n.values[key].pathsTo(text, append(slices.Clip(path), key))...)
	}
	return paths
}
