package store

import (
	"time"

	"parley/chat"
	"parley/store/terms"
)

// Memory is a fact kept for a person, a room or a group, who is its one reader.
type Memory struct {
	Owner chat.ID
	// Created identifies the memory among its owner's.
	Created time.Time
	Updated time.Time
	// Author wrote the text, on Channel and in ThreadID. An operator's has no Author.
	Author   chat.ID
	Channel  string
	ThreadID string
	// Pinned memories go into every prompt that may hear them.
	Pinned bool
	Text   string
}

const memoryColumns = `owner, created_at, updated_at, author, channel, thread_id, pinned, text`

func memoryFields(m *Memory) []any {
	return []any{&m.Owner, timeColumn{&m.Created}, timeColumn{&m.Updated}, &m.Author, &m.Channel, &m.ThreadID, &m.Pinned, &m.Text}
}

// Memories returns an owner's newest memories, newest first.
func (r Reader) Memories(owner chat.ID, limit int) ([]Memory, error) {
	return list(r, memoryFields, `SELECT `+memoryColumns+` FROM memories WHERE owner = $1 ORDER BY created_at DESC LIMIT $2`, string(owner), limit)
}

// MemoriesBefore is Memories for those created before a time.
func (r Reader) MemoriesBefore(owner chat.ID, before time.Time, limit int) ([]Memory, error) {
	return list(r, memoryFields, `SELECT `+memoryColumns+` FROM memories WHERE owner = $1 AND created_at < $2
		ORDER BY created_at DESC LIMIT $3`, string(owner), before, limit)
}

// PinnedMemories returns all of an owner's pinned memories.
func (r Reader) PinnedMemories(owner chat.ID) ([]Memory, error) {
	return list(r, memoryFields, `SELECT `+memoryColumns+` FROM memories
		WHERE owner = $1 AND created_at IN (SELECT created_at FROM memories WHERE owner = $1 AND pinned = 1)`, string(owner))
}

// MemoriesBy returns what author wrote into the memories of others.
func (r Reader) MemoriesBy(author chat.ID) ([]Memory, error) {
	return list(r, memoryFields, `SELECT `+memoryColumns+` FROM memories WHERE author = $1 AND owner <> $1 ORDER BY created_at`, string(author))
}

// Memory returns one memory.
func (r Reader) Memory(owner chat.ID, created time.Time) (Memory, error) {
	return one(r, memoryFields, `SELECT `+memoryColumns+` FROM memories WHERE owner = $1 AND created_at = $2`, string(owner), created)
}

// MemoriesAt returns those of an owner's memories that have one of these Created, in no order.
func (r Reader) MemoriesAt(owner chat.ID, created []time.Time) ([]Memory, error) {
	micros := make([]int64, len(created))
	for i, t := range created {
		micros[i] = t.UnixMicro()
	}
	wanted, err := toJSON(micros)
	if err != nil {
		return nil, err
	}
	return list(r, memoryFields, `SELECT `+memoryColumns+` FROM memories WHERE owner = $1 AND created_at `+r.inDialect(
		`IN (SELECT value FROM json_each($2))`, `= ANY (ARRAY(SELECT json_array_elements_text($2)::bigint))`), string(owner), wanted)
}

// MemoriesWith returns the Created of an owner's newest memories that hold a term.
func (r Reader) MemoriesWith(owner chat.ID, term terms.Term, limit int) ([]time.Time, error) {
	return list(r, singleTime,
		`SELECT created_at FROM memory_terms WHERE owner = $1 AND term = $2 ORDER BY created_at DESC LIMIT $3`, string(owner), term.Text, limit)
}

// AddMemory stores m, and returns it with a Created that is later than that of
// its owner's other memories.
func (tx *Tx) AddMemory(m Memory) (Memory, error) {
	if err := tx.Lock("memories " + string(m.Owner)); err != nil {
		return m, err
	}
	newest, err := tx.Memories(m.Owner, 1)
	if err != nil {
		return m, err
	}
	m.Created = time.Now().UTC().Truncate(time.Microsecond)
	if len(newest) > 0 && !m.Created.After(newest[0].Created) {
		m.Created = newest[0].Created.Add(time.Microsecond)
	}
	m.Updated = m.Created
	err = tx.do(`INSERT INTO memories (`+memoryColumns+`) VALUES ($1, $2, $2, $3, $4, $5, $6, $7)`,
		string(m.Owner), m.Created, string(m.Author), m.Channel, m.ThreadID, m.Pinned, m.Text)
	if err != nil {
		return m, err
	}
	return m, tx.indexMemory(m)
}

// UpdateMemory replaces the memory with m's Owner and Created.
func (tx *Tx) UpdateMemory(m Memory) error {
	err := tx.change(ErrNotFound, `UPDATE memories SET updated_at = $3, author = $4, channel = $5, thread_id = $6, pinned = $7, text = $8
		WHERE owner = $1 AND created_at = $2`, string(m.Owner), m.Created, m.Updated, string(m.Author), m.Channel, m.ThreadID, m.Pinned, m.Text)
	if err != nil {
		return err
	}
	if err := tx.unindexMemory(m.Owner, m.Created); err != nil {
		return err
	}
	return tx.indexMemory(m)
}

func (tx *Tx) indexMemory(m Memory) error {
	for _, term := range new(terms.Analyzer).Append(nil, m.Text) {
		err := tx.do(`INSERT INTO memory_terms (owner, term, created_at) VALUES ($1, $2, $3) ON CONFLICT DO NOTHING`, string(m.Owner), term.Text, m.Created)
		if err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) unindexMemory(owner chat.ID, created time.Time) error {
	return tx.do(`DELETE FROM memory_terms WHERE created_at = $2 AND owner = $1`, string(owner), created)
}

// DeleteMemory removes one memory.
func (tx *Tx) DeleteMemory(owner chat.ID, created time.Time) error {
	if err := tx.change(ErrNotFound, `DELETE FROM memories WHERE owner = $1 AND created_at = $2`, string(owner), created); err != nil {
		return err
	}
	return tx.unindexMemory(owner, created)
}

// DeleteMemories removes all of an owner's memories.
func (tx *Tx) DeleteMemories(owner chat.ID) error {
	return tx.doAll([]string{`DELETE FROM memories WHERE owner = $1`, `DELETE FROM memory_terms WHERE owner = $1`}, string(owner))
}
