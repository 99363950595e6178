package store

import (
	"encoding/base32"
	"encoding/binary"
	"hash/fnv"
	"strconv"
	"strings"
)

// KnowledgePassage is a piece of a file.
type KnowledgePassage struct {
	// ID and File, the file's name, are set on reading.
	ID   int64
	File string

	Place, Text string
	// Terms is the caller's analysis of the passage, kept for ranking it.
	Terms string
	// Keys, set for writing, are what KnowledgePostings finds the passage by.
	Keys KnowledgeKeys
}

// KnowledgeKeys is a list of search keys. Each is hashed with its agent's name,
// so that agents share no keys and no text can be taken for search syntax.
type KnowledgeKeys struct{ tokens []byte }

// Add appends the key for a term, on one of several lists that the term may have.
func (k *KnowledgeKeys) Add(agent, term string, list byte) {
	const tokenBytes = 5 // a rare collision costs a search one needless candidate
	hash := fnv.New64a()
	hash.Write([]byte(agent))
	hash.Write([]byte{0, list})
	hash.Write([]byte(term))
	sum := hash.Sum64()
	if len(k.tokens) > 0 {
		k.tokens = append(k.tokens, ' ')
	}
	var folded [8]byte
	binary.LittleEndian.PutUint64(folded[:], sum^sum>>(8*tokenBytes))
	k.tokens = base32.HexEncoding.AppendEncode(k.tokens, folded[:tokenBytes])
}

// AddKnowledgePassages stores a few passages, at least one, from a position on.
func (tx *Tx) AddKnowledgePassages(v KnowledgeVersion, position int, passages []KnowledgePassage) error {
	var rows, keys []any
	for i, p := range passages {
		rows = append(rows, v.ID(position+i), p.Place, p.Text, p.Terms)
		keys = append(keys, v.ID(position+i), string(p.Keys.tokens))
	}
	if err := tx.do(`INSERT INTO knowledge_passages (id, place, text, terms) VALUES `+valuesList(len(passages), 4), rows...); err != nil {
		return err
	}
	return tx.do(`INSERT INTO knowledge_index (rowid, tokens) VALUES `+valuesList(len(passages), 2), keys...)
}

// KnowledgePostings returns, for each key in turn, the ids of up to limit
// passages that have it. All are read at one moment, and none is hidden.
func (r Reader) KnowledgePostings(keys KnowledgeKeys, limit int) ([][]int64, error) {
	tokens, err := toJSON(strings.Fields(string(keys.tokens)))
	if err != nil {
		return nil, err
	}
	return list(r, func(ids *[]int64) []any { return []any{idsColumn{ids}} }, r.inDialect(
		`SELECT (SELECT group_concat(rowid) FROM (
			SELECT rowid FROM knowledge_index WHERE knowledge_index MATCH token.value
			AND rowid >> 24 NOT IN (SELECT version FROM knowledge_hidden) LIMIT $2
		)) FROM json_each($1) AS token ORDER BY token.key`,
		`SELECT knowledge_postings($1, $2)`,
	), tokens, limit)
}

// idsColumn scans numbers with commas between them, which costs far less than a row for each.
type idsColumn struct{ to *[]int64 }

func (c idsColumn) Scan(value any) error {
	text, _ := value.(string)
	if text == "" {
		return nil
	}
	*c.to = make([]int64, 0, strings.Count(text, ",")+1)
	for number := range strings.SplitSeq(text, ",") {
		id, err := strconv.ParseInt(number, 10, 64)
		if err != nil {
			return err
		}
		*c.to = append(*c.to, id)
	}
	return nil
}

// KnowledgePassages returns those of the passages that belong to an agent's
// files at one moment, in order of id.
func (r Reader) KnowledgePassages(agent string, ids []int64) ([]KnowledgePassage, error) {
	if len(ids) == 0 {
		return nil, nil
	}
	wanted, err := toJSON(ids)
	if err != nil {
		return nil, err
	}
	return list(r, func(p *KnowledgePassage) []any { return []any{&p.ID, &p.File, &p.Place, &p.Text, &p.Terms} }, r.inDialect(
		`SELECT p.id, f.name, p.place, p.text, p.terms FROM json_each($2) AS wanted
		CROSS JOIN knowledge_passages p ON p.id = wanted.value
		CROSS JOIN knowledge_files f INDEXED BY knowledge_files_by_version ON f.version = p.id >> 24 AND f.agent = $1 ORDER BY p.id`,
		`SELECT p.id, f.name, p.place, p.text, p.terms FROM knowledge_passages p
		CROSS JOIN LATERAL (SELECT name, agent FROM knowledge_files WHERE version = p.id >> 24 LIMIT 1) f
		WHERE p.id = ANY (ARRAY(SELECT json_array_elements_text($2)::bigint)) AND f.agent = $1 ORDER BY p.id`,
	), agent, wanted)
}

// AddKnowledgeVectors stores vectors from a model for the passages of f from a
// position on. It returns ErrStale if f's Version, Model or Embedded has changed.
func (tx *Tx) AddKnowledgeVectors(f KnowledgeFile, model string, position int, vectors [][]byte) error {
	err := tx.change(ErrStale, `UPDATE knowledge_files SET model = $4, embedded = $5 WHERE version = $1 AND model = $2 AND embedded = $3`,
		int64(f.Version), f.Model, f.Embedded, model, position+len(vectors))
	if err != nil {
		return err
	}
	var rows []any
	for i, vector := range vectors {
		rows = append(rows, f.Version.ID(position+i), vector)
	}
	return tx.do(`INSERT INTO knowledge_vectors (id, vector) VALUES `+valuesList(len(vectors), 2)+`
		ON CONFLICT (id) DO UPDATE SET vector = excluded.vector`, rows...)
}

// KnowledgeVectors returns the vectors of a version's passages, in order.
func (r Reader) KnowledgeVectors(v KnowledgeVersion) ([][]byte, error) {
	return list(r, single[[]byte], `SELECT vector FROM knowledge_vectors WHERE id >= $1 AND id < $2 ORDER BY id`, v.ID(0), v.end())
}
