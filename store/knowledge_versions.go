package store

import (
	"context"
	"fmt"
	"strings"
)

// KnowledgeVersion names the passages of a file or the bytes of an upload. It is
// written in any number of transactions, and hidden until a file is saved with it.
type KnowledgeVersion int64

// positionBits is how much of a row's id gives its position in its version.
const positionBits = 24

// ID returns the id of the passage or chunk at a position, counted from 0.
func (v KnowledgeVersion) ID(position int) int64 { return int64(v)<<positionBits + int64(position) }

func (v KnowledgeVersion) end() int64 { return (v + 1).ID(0) }

// KnowledgeChunkBytes is the most that one chunk of an upload should hold.
const KnowledgeChunkBytes = chunkBytes

// BeginKnowledgeVersion starts a version. If this process ends before a file is
// saved with it, SweepKnowledge removes it.
func (tx *Tx) BeginKnowledgeVersion() (KnowledgeVersion, error) {
	return one(tx.Reader, single[KnowledgeVersion], `INSERT INTO knowledge_hidden (node) VALUES ($1) RETURNING version`, tx.node)
}

// AbandonKnowledgeVersion leaves an unfinished version to SweepKnowledge.
func (tx *Tx) AbandonKnowledgeVersion(v KnowledgeVersion) error {
	return tx.do(`UPDATE knowledge_hidden SET node = '' WHERE version = $1`, int64(v))
}

// swapVersions hides one version and shows another. Either may be 0.
func (tx *Tx) swapVersions(hide, show KnowledgeVersion) error {
	if show != 0 {
		err := tx.change(ErrStale, `DELETE FROM knowledge_hidden WHERE version = $1 AND node IN (SELECT id FROM nodes)`, int64(show))
		if err != nil {
			return err
		}
	}
	if hide == 0 {
		return nil
	}
	return tx.do(`INSERT INTO knowledge_hidden (version, node) VALUES ($1, '')`, int64(hide))
}

// AddKnowledgeChunk stores a piece of an upload.
func (tx *Tx) AddKnowledgeChunk(v KnowledgeVersion, position int, data []byte) error {
	return tx.do(`INSERT INTO knowledge_chunks (id, data) VALUES ($1, $2)`, v.ID(position), data)
}

// KnowledgeUpload returns the bytes of an uploaded file, or ErrNotFound if they
// have been replaced and swept.
func (r Reader) KnowledgeUpload(f KnowledgeFile) ([]byte, error) {
	data := make([]byte, 0, f.Size)
	for position := 0; int64(len(data)) < f.Size; position++ {
		if err := r.appendChunk(&data, `SELECT data FROM knowledge_chunks WHERE id = $1`, f.Upload.ID(position)); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// KnowledgeLitter lists the versions that were replaced, removed or never finished.
func (r Reader) KnowledgeLitter() ([]KnowledgeVersion, error) {
	return list(r, single[KnowledgeVersion], `SELECT version FROM knowledge_hidden WHERE node NOT IN (SELECT id FROM nodes)`)
}

// SweepKnowledge deletes a little of a version that KnowledgeLitter listed, and
// reports whether it is all gone.
func (tx *Tx) SweepKnowledge(v KnowledgeVersion) (gone bool, err error) {
	const passagesAtOnce, chunksAtOnce = 64, 4
	if more, err := tx.sweepRows(v, passagesAtOnce, "knowledge_passages", "knowledge_vectors", "knowledge_index"); more || err != nil {
		return false, err
	}
	if more, err := tx.sweepRows(v, chunksAtOnce, "knowledge_chunks"); more || err != nil {
		return false, err
	}
	return true, tx.do(`DELETE FROM knowledge_hidden WHERE version = $1`, int64(v))
}

// sweepRows deletes up to n ids of a version from tables, the first of which has them all.
func (tx *Tx) sweepRows(v KnowledgeVersion, n int, tables ...string) (more bool, err error) {
	ids, err := list(tx.Reader, single[int64], `SELECT id FROM `+tables[0]+` WHERE id >= $1 AND id < $2 ORDER BY id LIMIT $3`, v.ID(0), v.end(), n)
	if err != nil || len(ids) == 0 {
		return false, err
	}
	for _, table := range tables {
		key := "id"
		if table == "knowledge_index" {
			key = "rowid"
		}
		if err := tx.do(`DELETE FROM `+table+` WHERE `+key+` BETWEEN $1 AND $2`, ids[0], ids[len(ids)-1]); err != nil {
			return false, err
		}
	}
	return len(ids) == n, nil
}

// TidyKnowledge must follow each write that adds passages or sweeps. It merges
// SQLite's index in small transactions. Left to itself, FTS5 would do that in
// large steps, and in a single one for all of a large file that was deleted.
func (s *Store) TidyKnowledge(ctx context.Context) error {
	const pagesAtOnce = 16
	_, merging := s.engine.(*sqliteEngine)
	for merging {
		err := s.Write(ctx, func(tx *Tx) error {
			before, err := one(tx.Reader, single[int64], `SELECT total_changes()`)
			if err != nil {
				return err
			}
			if err := tx.do(`INSERT INTO knowledge_index (knowledge_index, rank) VALUES ('merge', $1)`, pagesAtOnce); err != nil {
				return err
			}
			// The command itself counts as one change.
			merging, err = one(tx.Reader, single[bool], `SELECT total_changes() > $1 + 1`, before)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// SettleKnowledge must follow the last of a series of writes that add passages. It
// moves PostgreSQL's newest keys into its index, where searches find them faster.
func (s *Store) SettleKnowledge(ctx context.Context) error {
	if !s.Read(ctx).isPostgres() {
		return nil
	}
	return s.Write(ctx, func(tx *Tx) error { return tx.do(`SELECT gin_clean_pending_list('knowledge_index_by_token')`) })
}

// valuesList returns "($1, $2), ($3, $4)" for two rows of two columns.
func valuesList(rows, columns int) string {
	var text strings.Builder
	for i := range rows * columns {
		switch {
		case i == 0:
			text.WriteString("(")
		case i%columns == 0:
			text.WriteString("), (")
		default:
			text.WriteString(", ")
		}
		fmt.Fprintf(&text, "$%d", i+1)
	}
	return text.String() + ")"
}
