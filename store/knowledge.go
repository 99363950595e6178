package store

import "crypto/rand"

// KnowledgeFile is what is known of one of an agent's files. Agent, Origin and
// Name identify it.
type KnowledgeFile struct {
	Agent, Origin, Name string
	Size                int64
	// Upload holds the file's bytes, if they are kept in the database.
	Upload KnowledgeVersion
	// Version holds the passages that searches see, if there are any.
	Version  KnowledgeVersion
	Passages int
	// Stamp and Digest describe the file as it was when last read.
	Stamp, Digest string
	// Failure says why that reading gave no passages.
	Failure string
	// The first Embedded passages have a vector from Model.
	Model    string
	Embedded int
}

const (
	knowledgeFileColumns = `agent, origin, name, size, upload, version, passages, stamp, digest, failure, model, embedded`
	knowledgeFileKey     = `agent = $1 AND origin = $2 AND name = $3`
)

func knowledgeFileFields(f *KnowledgeFile) []any {
	return []any{&f.Agent, &f.Origin, &f.Name, &f.Size, &f.Upload, &f.Version, &f.Passages, &f.Stamp, &f.Digest, &f.Failure, &f.Model, &f.Embedded}
}

// KnowledgeFiles lists an agent's files, in no order.
func (r Reader) KnowledgeFiles(agent string) ([]KnowledgeFile, error) {
	return list(r, knowledgeFileFields, `SELECT `+knowledgeFileColumns+` FROM knowledge_files WHERE agent = $1`, agent)
}

// KnowledgeFile returns one file.
func (r Reader) KnowledgeFile(agent, origin, name string) (KnowledgeFile, error) {
	return one(r, knowledgeFileFields, `SELECT `+knowledgeFileColumns+` FROM knowledge_files WHERE `+knowledgeFileKey, agent, origin, name)
}

// KnowledgeTotals counts what an agent has.
type KnowledgeTotals struct {
	Uploads, Passages int
	// Mark is all but sure to change when a file does, or its vectors.
	Mark int64
}

// KnowledgeTotals adds up an agent's files.
func (r Reader) KnowledgeTotals(agent string) (KnowledgeTotals, error) {
	return one(r, func(t *KnowledgeTotals) []any { return []any{&t.Uploads, &t.Passages, &t.Mark} },
		`SELECT count(nullif(upload, 0)), CAST(coalesce(sum(passages), 0) AS BIGINT),
			CAST(coalesce(sum(upload + version + embedded + length(stamp)), 0) AS BIGINT) FROM knowledge_files WHERE agent = $1`, agent)
}

// lockKnowledgeFile returns the stored form of f, which no other transaction
// changes before this one ends.
func (tx *Tx) lockKnowledgeFile(f KnowledgeFile) (KnowledgeFile, error) {
	if err := tx.Lock("knowledge " + f.Agent + " " + f.Origin + " " + f.Name); err != nil {
		return f, err
	}
	return tx.KnowledgeFile(f.Agent, f.Origin, f.Name)
}

// SaveKnowledgeUpload makes f.Upload, of f.Size bytes, the content of a file. The
// passages of its earlier content stay until the new ones are saved.
func (tx *Tx) SaveKnowledgeUpload(f KnowledgeFile) error {
	old, err := orZero(tx.lockKnowledgeFile(f))
	if err != nil {
		return err
	}
	if err := tx.swapVersions(old.Upload, f.Upload); err != nil {
		return err
	}
	return tx.do(`INSERT INTO knowledge_files (agent, origin, name, size, upload) VALUES ($1, $2, $3, $4, $5)
		ON CONFLICT (agent, origin, name) DO UPDATE SET size = $4, upload = $5`,
		f.Agent, f.Origin, f.Name, f.Size, int64(f.Upload))
}

// SaveKnowledgeFile records a reading of a file, and shows f.Version in place of
// the earlier one. It returns ErrStale if f.Upload is no longer the file's
// content, or f.Version neither the file's nor being written.
func (tx *Tx) SaveKnowledgeFile(f KnowledgeFile) error {
	old, err := orZero(tx.lockKnowledgeFile(f))
	if err != nil {
		return err
	}
	if old.Upload != f.Upload {
		return ErrStale
	}
	if old.Version != f.Version {
		if err := tx.swapPassages(old.Version, f); err != nil {
			return err
		}
	}
	return tx.do(`INSERT INTO knowledge_files (agent, origin, name, size, version, passages, stamp, digest, failure)
		VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)
		ON CONFLICT (agent, origin, name) DO UPDATE SET size = $4, version = $5, passages = $6, stamp = $7, digest = $8, failure = $9,
			embedded = CASE knowledge_files.version WHEN $5 THEN knowledge_files.embedded ELSE 0 END`,
		f.Agent, f.Origin, f.Name, f.Size, int64(f.Version), f.Passages, f.Stamp, f.Digest, f.Failure)
}

// swapPassages shows f.Version in place of another, which makes a new edition.
func (tx *Tx) swapPassages(hide KnowledgeVersion, f KnowledgeFile) error {
	if err := tx.swapVersions(hide, f.Version); err != nil {
		return err
	}
	return tx.SaveSetting(editionSetting+f.Agent, rand.Text())
}

const editionSetting = "knowledge edition "

// KnowledgeEdition returns a text that changes whenever the passages that an agent's
// searches see do.
func (r Reader) KnowledgeEdition(agent string) (string, error) {
	return r.Setting(editionSetting + agent)
}

// DeleteKnowledgeFile removes a file, and leaves its versions to SweepKnowledge.
func (tx *Tx) DeleteKnowledgeFile(agent, origin, name string) error {
	old, err := tx.lockKnowledgeFile(KnowledgeFile{Agent: agent, Origin: origin, Name: name})
	if err != nil {
		return err
	}
	if err := tx.swapVersions(old.Upload, 0); err != nil {
		return err
	}
	if err := tx.swapPassages(old.Version, KnowledgeFile{Agent: agent}); err != nil {
		return err
	}
	return tx.do(`DELETE FROM knowledge_files WHERE `+knowledgeFileKey, agent, origin, name)
}
