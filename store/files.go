package store

import (
	"crypto/rand"
	"fmt"
	"math"
	"time"

	"parley/chat"
)

// chunkBytes keeps the database's own buffers small, whatever a file's size.
const chunkBytes = 256 << 10

// OriginalName is that of the file which holds a mail as it arrived.
const OriginalName = "original.eml"

// File is a stored attachment.
type File struct {
	chat.Attachment
	ThreadID string
	// Owner sent the file, or if Outbound is true, the message that it answers.
	Owner    chat.ID
	Outbound bool
	Created  time.Time
}

// AddFile stores f, and returns its attachment with an ID that cannot be guessed.
func (tx *Tx) AddFile(f File) (chat.Attachment, error) {
	f.ID, f.Size, f.Source = rand.Text(), int64(len(f.Data)), ""
	err := tx.do(`INSERT INTO files (id, thread_id, owner, name, type, size, outbound, created_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		f.ID, f.ThreadID, string(f.Owner), f.Name, f.Type, f.Size, f.Outbound, time.Now())
	for at := 0; err == nil && at < len(f.Data); at += chunkBytes {
		err = tx.do(`INSERT INTO file_chunks (file_id, position, data) VALUES ($1, $2, $3)`,
			f.ID, at, f.Data[at:min(at+chunkBytes, len(f.Data))])
	}
	return f.Attachment, err
}

// File returns a file with its Data.
func (r Reader) File(id string) (File, error) { return r.fileUpTo(id, math.MaxInt64) }

// FileStart is File with only the start of a large file's Data. Size is that of the whole.
func (r Reader) FileStart(id string) (File, error) { return r.fileUpTo(id, chunkBytes) }

func (r Reader) fileUpTo(id string, size int64) (File, error) {
	file, err := one(r, func(f *File) []any {
		return []any{&f.ID, &f.ThreadID, &f.Owner, &f.Name, &f.Type, &f.Size, &f.Outbound, timeColumn{&f.Created}}
	}, `SELECT id, thread_id, owner, name, type, size, outbound, created_at FROM files WHERE id = $1`, id)
	size = min(size, file.Size)
	file.Data = make([]byte, 0, size)
	for err == nil && int64(len(file.Data)) < size {
		err = r.appendChunk(&file.Data, `SELECT data FROM file_chunks WHERE file_id = $1 AND position = $2`, id, len(file.Data))
	}
	return file, err
}

// appendChunk adds the one value that a query gives to data, with no copy between.
func (r Reader) appendChunk(data *[]byte, query string, args ...any) error {
	_, err := one(r, func(*struct{}) []any { return []any{chunkColumn{data}} }, query, args...)
	return err
}

type chunkColumn struct{ to *[]byte }

func (c chunkColumn) Scan(value any) error {
	chunk, ok := value.([]byte)
	if !ok {
		return fmt.Errorf("a chunk is stored as %T", value)
	}
	*c.to = append(*c.to, chunk...)
	return nil
}

// FilesOf returns an owner's files with their Data, oldest first.
func (r Reader) FilesOf(owner chat.ID) ([]File, error) {
	ids, err := list(r, single[string], `SELECT id FROM files WHERE owner = $1 ORDER BY created_at`, string(owner))
	files := make([]File, len(ids))
	for i := 0; i < len(ids) && err == nil; i++ {
		files[i], err = r.File(ids[i])
	}
	return files, err
}
