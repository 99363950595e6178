package store

// CopiedTables are those that CopyFrom copies.
func CopiedTables() []string { return tables() }
