package store

// replaceNodes makes this process the only node, which voids every earlier claim.
func (tx *Tx) replaceNodes() error {
	if err := tx.do(`DELETE FROM nodes`); err != nil {
		return err
	}
	return tx.do(`INSERT INTO nodes (id) VALUES ($1)`, tx.node)
}

// Announce records where this node serves its API.
func (tx *Tx) Announce(url string) error {
	return tx.do(`UPDATE nodes SET url = $2 WHERE id = $1`, tx.node, url)
}

// Servers returns how many nodes have announced an API.
func (r Reader) Servers() (int, error) {
	return one(r, single[int], `SELECT count(*) FROM nodes WHERE url <> ''`)
}

// ServerURL returns what the process that has the database announced, or "".
func (r Reader) ServerURL() (string, error) {
	return orZero(one(r, single[string], `SELECT url FROM nodes WHERE url <> '' LIMIT 1`))
}
