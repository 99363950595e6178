package memory

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"parley/chat"
	"parley/store"
)

// MaxLength is the most characters in one memory.
const MaxLength = 4000

// ErrInvalid reports a change to memory that cannot be made as it was asked.
var ErrInvalid = errors.New("invalid memory")

// All returns the owners' memories, oldest first.
func All(r store.Reader, owners ...chat.ID) ([]store.Memory, error) {
	all, err := newest(r, owners, math.MaxInt32)
	slices.Reverse(all)
	return all, err
}

// newest returns up to limit memories of each owner, newest first.
func newest(r store.Reader, owners []chat.ID, limit int) (all []store.Memory, err error) {
	for _, owner := range owners {
		memories, err := r.Memories(owner, limit)
		if err != nil {
			return nil, err
		}
		all = append(all, memories...)
	}
	slices.SortStableFunc(all, newestFirst)
	return all, nil
}

// Compile writes memories as an agent sees them, one list item each. One that
// someone wrote for a room or group says who, and when.
func Compile(memories []store.Memory) string {
	lines := make([]string, len(memories))
	for i, m := range memories {
		lines[i] = "- " + strings.ReplaceAll(m.Text, "\n", "\n  ") + signature(m)
	}
	return strings.Join(lines, "\n")
}

func signature(m store.Memory) string {
	if m.Author == "" || m.Author == m.Owner {
		return ""
	}
	return " (" + string(m.Author) + ", " + m.Updated.Format(time.DateOnly) + ")"
}

// Save adds m, or if it has a Created, replaces the memory with that.
func Save(tx *store.Tx, m store.Memory) (store.Memory, error) {
	m.Text = strings.TrimSpace(m.Text)
	switch length := utf8.RuneCountInString(m.Text); {
	case length == 0:
		return m, fmt.Errorf("%w: the text is empty", ErrInvalid)
	case length > MaxLength:
		return m, fmt.Errorf("%w: the text has %d characters, and the limit is %d", ErrInvalid, length, MaxLength)
	case m.Created.IsZero():
		return tx.AddMemory(m)
	}
	m.Updated = time.Now().UTC().Truncate(time.Microsecond)
	return m, tx.UpdateMemory(m)
}

// Edit is Save for an operator. Of a memory that it replaces, the text and its
// author stay if m has no Text, and the pin stays if pinned is nil.
func Edit(tx *store.Tx, m store.Memory, pinned *bool) (store.Memory, error) {
	if !m.Created.IsZero() {
		old, err := tx.Memory(m.Owner, m.Created)
		if err != nil {
			return m, err
		}
		if m.Pinned = old.Pinned; m.Text == "" && pinned != nil {
			old.Pinned = *pinned
			return old, tx.UpdateMemory(old)
		}
	}
	if pinned != nil {
		m.Pinned = *pinned
	}
	return Save(tx, m)
}
