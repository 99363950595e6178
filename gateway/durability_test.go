package gateway_test

import (
	"testing"

	"github.com/jackc/pgx/v5"

	"parley/gateway"
	"parley/people"
	"parley/store/storetest"
)

// If a crash undid a refusal, the run could be made after its caller had been told otherwise.
func TestEveryResultOfARunIsOnDiskBeforeItsCallerHasIt(t *testing.T) {
	location := storetest.Postgres(t)
	db := storetest.Open(t, location)
	conn, err := pgx.Connect(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), `CREATE FUNCTION note_sync() RETURNS trigger LANGUAGE plpgsql AS
		$$ BEGIN NEW.reason = (SELECT source FROM pg_settings WHERE name = 'synchronous_commit'); RETURN NEW; END $$;
		CREATE TRIGGER note_sync BEFORE UPDATE ON inbox FOR EACH ROW EXECUTE FUNCTION note_sync()`)
	if err != nil {
		t.Fatal(err)
	}
	s := start(db, obey, gateway.Options{Budgets: map[string]people.Budget{"a": {Turns: 1}}})
	defer s.Drain(t.Context())
	for _, refused := range []bool{false, true} {
		result, err := s.Run(t.Context(), gateway.RunRequest{UserMessage: "hi", UserID: "ann"}, gateway.RunOptions{})
		if err != nil || result.OverLimit != refused {
			t.Fatalf("got %+v, %v", result, err)
		}
		entries, err := db.Read(t.Context()).EntriesFrom("ann", 1)
		if err != nil {
			t.Fatal(err)
		}
		if entries[0].Reason == "session" {
			t.Errorf("the transaction that ended a run as %q turned synchronous_commit off", entries[0].Outcome)
		}
	}
}
