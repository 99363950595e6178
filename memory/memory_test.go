package memory_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"parley/chat"
	"parley/memory"
	"parley/people"
	"parley/store"
	"parley/store/storetest"
)

const ana, phone = "ana@acme.com", "+1"

// scopeOf is for a message from Ana, whose phone is linked.
func scopeOf(trust chat.Trust, to chat.Destination) memory.Scope {
	groups := people.Groups{
		{ID: "acme", Members: people.List{"*@acme.com"}},
		{ID: "staff", Members: people.List{"slack:T:C"}, Writers: people.List{phone}},
	}
	var audience people.Audience
	for _, id := range to.Readers() {
		if audience = append(audience, people.Alone(id)); id == ana || id == phone {
			audience[len(audience)-1].IDs = chat.NewReaders(ana, phone)
		}
	}
	var entry store.Entry
	entry.Message = chat.Inbound{Sender: ana, Trust: trust, Reply: to}
	return memory.ScopeOf(entry, audience, groups)
}

func TestScope(t *testing.T) {
	for want, scope := range map[string]memory.Scope{
		"hears [+1 ana@acme.com] [acme staff], keeps ana@acme.com [staff], forgets true": scopeOf(chat.Verified, chat.Destination{To: ana}),
		"hears [+1 ana@acme.com] [acme staff], keeps  [], forgets false":                 scopeOf(chat.Unknown, chat.Destination{To: ana}),
		"hears [] [], keeps  [], forgets false":                                          scopeOf(chat.Forged, chat.Destination{To: ana}),
		"hears [] [acme], keeps ana@acme.com [], forgets false":                          scopeOf(chat.Verified, chat.Destination{To: ana, Copied: []chat.ID{"ben@acme.com"}}),
		"hears [] [], keeps ana@acme.com [], forgets false":                              scopeOf(chat.Verified, chat.Destination{To: ana, Copied: []chat.ID{"cleo@other.example"}}),
		"hears [slack:T:C] [staff], keeps slack:T:C [], forgets true":                    scopeOf(chat.Verified, chat.Destination{To: "slack:T:C", Room: true}),
		"hears [slack:T:D] [], keeps slack:T:D [], forgets true":                         scopeOf(chat.Verified, chat.Destination{To: "slack:T:D", Room: true}),
	} {
		if got := fmt.Sprintf("hears %v %v, keeps %s %v, forgets %v", scope.Own, scope.Groups, scope.Keeps, scope.Writes, scope.CanForget()); got != want {
			t.Errorf("got  %s\nwant %s", got, want)
		}
	}
}

func TestRememberReplaceAndForget(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		verified, unknown := scopeOf(chat.Verified, chat.Destination{To: ana}), scopeOf(chat.Unknown, chat.Destination{To: ana})
		remember := func(s memory.Scope, note memory.Note) error {
			return db.Write(t.Context(), func(tx *store.Tx) error { _, err := s.Remember(tx, note); return err })
		}
		forget := func(s memory.Scope, text string) error {
			return db.Write(t.Context(), func(tx *store.Tx) error { _, err := s.Forget(tx, text); return err })
		}
		if err := errors.Join(
			remember(verified, memory.Note{Text: "Likes tea"}), remember(verified, memory.Note{Text: "likes  tea."}),
			remember(verified, memory.Note{Text: "Likes tea with milk"}), remember(verified, memory.Note{Text: "Lives in Oslo"}),
			remember(verified, memory.Note{Text: "Lives in Bergen\nsince May", Replaces: "lives in"}),
			remember(verified, memory.Note{Text: "We close at six", Group: "staff"}),
		); err != nil {
			t.Fatal(err)
		}
		for i, err := range []error{
			remember(verified, memory.Note{Text: strings.Repeat("x", memory.MaxLength+1), Replaces: "Bergen"}),
			remember(verified, memory.Note{Text: "planted", Group: "acme"}), remember(unknown, memory.Note{Text: "planted"}),
			forget(verified, "likes"), forget(verified, "dog"), forget(verified, "."), forget(unknown, "Bergen"),
		} {
			if !errors.Is(err, memory.ErrInvalid) {
				t.Errorf("refusal %d is %v", i, err)
			}
		}
		if err := forget(verified, "- likes tea"); err != nil {
			t.Error(err)
		}
		memories, err := memory.All(db.Read(t.Context()), ana, "staff", "acme")
		if got := memory.Compile(memories); err != nil || !strings.HasPrefix(got, "- Likes tea with milk\n- Lives in Bergen\n  since May\n- We close at six (ana@acme.com, 20") {
			t.Errorf("got %q, %v", got, err)
		}
	})
}

// fill gives Ana n memories that are much alike, after a pinned one and a rare one.
func fill(t testing.TB, db *store.Store, n int) {
	storetest.Write(t, db, func(tx *store.Tx) error {
		_, pinned := memory.Save(tx, store.Memory{Owner: ana, Text: "Allergic to nuts", Pinned: true})
		_, err := memory.Save(tx, store.Memory{Owner: ana, Text: "Ordered a saddle for the tandem"})
		for i := 0; i < n && err == nil; i++ {
			_, err = memory.Save(tx, store.Memory{Owner: ana, Text: fmt.Sprintf("Ordered part number %d for the bicycle", i)})
		}
		return errors.Join(pinned, err)
	})
}

func TestPastTheBudgetPinnedAndRelevantMemoriesComeFirst(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		fill(t, db, 300)
		all, err := memory.Recall(db.Read(t.Context()), []chat.ID{ana}, "hi", 100_000)
		if err != nil || len(all) != 302 {
			t.Errorf("within the budget came %d, %v", len(all), err)
		}
		for message, want := range map[string]string{"What did I order for my tandems?": "saddle", "hi": "number 299", "Is part 17 here?": "number 17 "} {
			some, err := memory.Recall(db.Read(t.Context()), []chat.ID{ana}, message, 500)
			if got := memory.Compile(some); err != nil || len(got) > 500 || !strings.HasPrefix(got, "- Allergic to nuts") || !strings.Contains(got, want) {
				t.Errorf("%q recalled %q, %v", message, got, err)
			}
		}
	})
}

func TestLongMemoriesDoNotHideOlderShortOnes(t *testing.T) {
	storetest.OnBoth(t, func(t *testing.T, location string) {
		db := storetest.Open(t, location)
		fill(t, db, 20)
		err := db.Write(t.Context(), func(tx *store.Tx) (err error) {
			for i := 0; i < 8 && err == nil; i++ {
				_, err = memory.Save(tx, store.Memory{Owner: ana, Text: strings.Repeat("long ", 200)})
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
		some, err := memory.Recall(db.Read(t.Context()), []chat.ID{ana}, "hi", 500)
		if got := memory.Compile(some); err != nil || !strings.Contains(got, "number 19") {
			t.Errorf("recalled %q, %v", got, err)
		}
	})
}

func BenchmarkRecall(b *testing.B) {
	for name, open := range map[string]func(testing.TB) string{"sqlite": storetest.SQLite, "postgres": storetest.Postgres} {
		for _, n := range []int{10, 10_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				db := storetest.Open(b, open(b))
				fill(b, db, n)
				for b.Loop() {
					const message = "Hello again! Which part number did I order for the bicycle last spring, and has the saddle for my tandem been sent?"
					memories, err := memory.Recall(db.Read(b.Context()), []chat.ID{ana}, message, 12_000)
					if err != nil || !strings.Contains(memory.Compile(memories), "saddle") {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
