package knowledge

import (
	"fmt"
	"slices"
	"testing"

	"parley/store"
	"parley/store/terms"
)

func TestARepeatedQuestionSeesWhatAnotherNodeChanged(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		asked, other := synced(t, db, Options{Agent: "support"}), New(db, Options{Agent: "support"})
		wantSources(t, asked, "apples")
		for _, name := range []string{"a.txt", "b.txt"} {
			_, err := other.Upload(t.Context(), name, []byte("apples"))
			must(t, err)
			must(t, other.Sync(t.Context()))
			wantSources(t, asked, "apples", name)
			must(t, other.Remove(t.Context(), name))
			wantSources(t, asked, "apples")
		}
	})
}

func TestKeptPostingsAreCutWhereEachSearchAsks(t *testing.T) {
	onBoth(t, func(t *testing.T, db *store.Store) {
		contents := files{}
		for i := range 6 {
			contents[fmt.Sprint(i, ".txt")] = "apples"
		}
		b := indexed(t, db, contents)
		for _, most := range []int{2, 4, 3, 10, 20, 1} {
			postings, err := b.postings.read(db.Read(t.Context()), b.options.Agent, terms.ParseQuery("apples", 1).Terms, most)
			must(t, err)
			if got := len(slices.Concat(postings...)); got != min(most, len(contents)) {
				t.Errorf("up to %d gave %d", most, got)
			}
		}
	})
}
