package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"parley/chat"
	"parley/store"
	"parley/store/storetest"
)

func TestCopyCoversEveryTable(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, location string) {
		storetest.Open(t, location)
		// These are about running nodes, or are made afresh.
		known := append(store.CopiedTables(), "nodes", "duties", "schema_versions")
		query := `SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = current_schema()`
		if !store.IsURL(location) {
			known = append(known, "message_index", "message_index_end", "knowledge_tokens", "sqlite_sequence")
			query = `SELECT group_concat(name, ' ') FROM sqlite_schema WHERE type = 'table'
				AND name NOT GLOB '*_index_data' AND name NOT GLOB '*_index_idx' AND name NOT GLOB '*_index_config' AND name NOT GLOB '*_index_docsize'`
		}
		var tables sql.NullString
		same(t, "query", direct(t, location).QueryRow(query).Scan(&tables), nil)
		same(t, "tables", slices.Sorted(strings.FieldsSeq(tables.String)), slices.Sorted(slices.Values(known)))
	})
}

func TestBackupOfADatabaseInUseRestoresOnEither(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, from string) {
		const people, messages = 30, 1200 // more than one batch
		storetest.Fill(t, from, people, messages)
		source, dir := storetest.Open(t, from), t.TempDir()
		var file chat.Attachment
		storetest.Write(t, source, func(tx *store.Tx) (err error) {
			file, err = tx.AddFile(store.File{Attachment: chat.Attachment{Name: "größe.bin", Data: []byte(strings.Repeat("\x00\xff\\'", 200_000))}})
			return err
		})
		backup := filepath.Join(dir, "backup.db")
		same(t, "backup", store.Backup(t.Context(), from, backup), nil)
		same(t, "mode", must(os.Stat(backup))(t).Mode().Perm(), 0o600)
		refused(t, store.Backup(t.Context(), from, backup), "already exists")
		before := must(os.ReadFile(backup))(t)

		storetest.OnBoth(t, func(t *testing.T, to string) {
			copied := must(store.Restore(t.Context(), backup, to, dir))(t)
			same(t, "messages", copied[slices.Index(store.CopiedTables(), "messages")].Rows, messages)
			same(t, "the backup is unchanged", slices.Equal(must(os.ReadFile(backup))(t), before), true)
			same(t, "files beside it", len(must(os.ReadDir(dir))(t)), 1)
			_, err := store.Restore(t.Context(), backup, to, dir)
			refused(t, err, "not empty")

			db := storetest.Open(t, to)
			same(t, "the file", slices.Equal(must(db.Read(t.Context()).File(file.ID))(t).Data, file.Data), true)
			addEntries(t, db, "new")
			same(t, "the next entry", claim(t, db).TurnID(), messages/2+1)
			same(t, "the next send", addSends(t, db, store.SendReply, "ana")[1].ID, messages/2+1)
			storetest.Write(t, db, func(tx *store.Tx) error { return tx.AddMessages("t", 1, chat.Message{Role: chat.User, Text: "zebra"}) })
			for must(db.IndexMessages(t.Context()))(t) {
				continue
			}
			for word, threads := range map[string]int{"w1": people, "zebra": 1} {
				hits, _, err := db.Read(t.Context()).SearchThreads(store.ThreadFilter{}, word, 0, 100)
				same(t, "threads with "+word, []any{len(hits), err}, []any{threads, nil})
			}
		})
	})
}

func TestCopyRefusesDatabasesThatAreServedOrUsed(t *testing.T) {
	t.Parallel()
	storetest.OnBoth(t, func(t *testing.T, location string) {
		other := storetest.SQLite(t)
		same(t, "close", must(store.Open(t.Context(), other))(t).Close(), nil)
		db := must(store.Open(t.Context(), location))(t)
		storetest.Write(t, db, func(tx *store.Tx) error { return tx.Grant("helper", "refunds", "kim") })
		_, err := store.Copy(t.Context(), location, other)
		refused(t, err, "stop it first")
		_, err = store.Copy(t.Context(), other, location)
		refused(t, err, "is using")
		same(t, "close", db.Close(), nil)
		_, err = store.Copy(t.Context(), other, location)
		refused(t, err, "not empty")
	})
}

func TestWhatIsNoWholeBackupIsRefused(t *testing.T) {
	t.Parallel()
	location, dir := storetest.SQLite(t), t.TempDir()
	refused(t, store.Backup(t.Context(), location, filepath.Join(dir, "none.db")), "no such file")
	db := must(store.Open(t.Context(), location))(t)
	storetest.Write(t, db, func(tx *store.Tx) error { return tx.OptOut("c", "ana", time.Now()) })
	same(t, "close", db.Close(), nil)
	whole := must(os.ReadFile(location))(t)
	for name, content := range map[string][]byte{"empty.db": nil, "notes.db": []byte(strings.Repeat("my notes\n", 100)), "half.db": whole[:len(whole)/2]} {
		path, target := filepath.Join(dir, name), storetest.SQLite(t)
		same(t, "write", os.WriteFile(path, content, 0o600), nil)
		_, err := store.Restore(t.Context(), path, target, dir)
		refused(t, err, name)
		same(t, "files made from "+name, len(must(os.ReadDir(filepath.Dir(target)))(t)), 0)
	}
}
