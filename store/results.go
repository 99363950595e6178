package store

// SaveResult keeps the answer to an API run, for a caller who repeats the request.
func (tx *Tx) SaveResult(entryID int64, result string) error {
	return tx.do(`INSERT INTO results (entry_id, body) VALUES ($1, $2)`, entryID, result)
}

// Result returns what SaveResult kept for the entry with a key.
func (r Reader) Result(channel, key string) (string, error) {
	return one(r, single[string], `SELECT results.body FROM inbox JOIN results ON entry_id = id WHERE digest = $1`, digest(channel, key))
}
