package gateway_test

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/agent/model"
	"parley/channels"
	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/store"
	"parley/store/storetest"
)

// openWatched returns a database on PostgreSQL, and a function that reports whether
// the transaction that last updated the table waited for the disk.
func openWatched(t *testing.T, table string) (db *store.Store, synced func() bool) {
	location := storetest.Postgres(t)
	db = storetest.Open(t, location)
	conn, err := pgx.Connect(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Close(context.Background()) })
	_, err = conn.Exec(t.Context(), `CREATE TABLE watched AS SELECT false AS synced;
		CREATE FUNCTION note_sync() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
			UPDATE watched SET synced = (SELECT source <> 'session' FROM pg_settings WHERE name = 'synchronous_commit');
			RETURN NEW; END $$;
		CREATE TRIGGER note_sync BEFORE UPDATE ON `+table+` FOR EACH ROW EXECUTE FUNCTION note_sync()`)
	if err != nil {
		t.Fatal(err)
	}
	return db, func() (synced bool) {
		if err := conn.QueryRow(t.Context(), `SELECT synced FROM watched`).Scan(&synced); err != nil {
			t.Error(err)
		}
		return synced
	}
}

// If a crash undid a refusal, the run could be made after its caller had been told otherwise.
func TestEveryResultOfARunIsOnDiskBeforeItsCallerHasIt(t *testing.T) {
	db, synced := openWatched(t, "inbox")
	s := start(db, obey, gateway.Options{Budgets: map[string]people.Budget{"a": {Turns: 1}}})
	defer s.Drain(t.Context())
	for _, refused := range []bool{false, true} {
		result, err := s.Run(t.Context(), gateway.RunRequest{UserMessage: "hi", UserID: "ann"}, gateway.RunOptions{})
		if err != nil || result.OverLimit != refused {
			t.Fatalf("got %+v, %v", result, err)
		}
		if !synced() {
			t.Errorf("%+v was not on disk", result)
		}
	}
}

// drafter calls shown for each live draft.
type drafter struct {
	*adapter
	shown func()
}

func (drafter) WithdrawDraft(context.Context, chat.Destination, string) error { return nil }

func (d drafter) ShowDraft(context.Context, chat.Destination, string, string) (string, error) {
	d.shown()
	return "handle", nil
}

func TestATurnIsOnDiskBeforeItsDraftIsShown(t *testing.T) {
	db, synced := openWatched(t, "threads")
	seen := make(chan bool)
	live := drafter{&adapter{traits: channels.Traits{Drafts: true}, sent: make(chan channels.Outgoing, 1)}, func() { seen <- synced() }}
	s := start(db, func(req model.Request) model.Response {
		req.OnText("So far")
		if !<-seen {
			t.Error("the claim was not on disk")
		}
		return model.Response{Text: "All of it"}
	}, gateway.Options{Channels: []gateway.Channel{{Name: "live", Agent: "a", Adapter: live, Stream: true, Allow: people.List{people.Anyone}}}})
	defer s.Drain(t.Context())
	s.chat = live.adapter
	s.text(t, "ann", "hi")
	<-live.sent
}
