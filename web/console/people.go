package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"

	"parley/admin/access"
	"parley/chat"
	"parley/config"
	"parley/gateway"
	"parley/memory"
	"parley/people"
	"parley/store"
	"parley/web/api"
)

// personRow is someone in a list. Last is zero if they were looked for by id.
type personRow struct {
	ID   chat.ID
	Last threadRow
}

func (v *visit) peoplePage() error {
	rows, err := v.findPeople(strings.TrimSpace(v.Query("q")))
	if err != nil {
		return err
	}
	return v.render("people", "People", struct {
		People []personRow
		Groups map[string]*config.Group
	}{rows, v.node.Setup.Groups})
}

// findPeople returns those whose ids start with a query, or with none, who have written lately.
func (v *visit) findPeople(query string) (rows []personRow, err error) {
	for _, prefix := range people.Spellings(query) {
		ids, err := v.db.PeopleStartingWith(string(prefix), listed)
		for _, id := range ids {
			rows = append(rows, personRow{ID: id})
		}
		if err != nil || len(rows) > 0 {
			return rows, err
		}
	}
	if query != "" {
		return nil, nil
	}
	threads, threadsErr := v.db.Threads("", threadsPerPage)
	recent, err := v.threadRows(asHits(threads))
	for _, thread := range recent {
		for _, id := range thread.With {
			if id != store.Erased && !slices.ContainsFunc(rows, func(r personRow) bool { return r.ID == id }) {
				rows = append(rows, personRow{id, thread})
			}
		}
	}
	return rows, errors.Join(err, threadsErr)
}

type personView struct {
	api.Person
	// Group is nil unless the id is a group's name. Groups are those that it belongs to.
	Group    *config.Group
	Groups   []chat.ID
	Memories []store.Memory
	Older    string
	Threads  []threadRow
	Channels []option
	Media    []option
}

func (v *visit) person() chat.ID { return chat.ParseID(v.r.PathValue("person")) }

func (v *visit) personPage() error {
	id := v.person()
	if err := gateway.CheckKey("an id", string(id)); err != nil {
		return invalid(err)
	}
	p := personView{Group: v.node.Setup.Groups[string(id)]}
	var err, personErr, rowsErr error
	p.Person, personErr = api.PersonOf(v.node, v.db, id)
	threads, threadsErr := v.db.Threads(id, 10)
	p.Threads, rowsErr = v.threadRows(asHits(threads))
	p.Memories, err = v.db.MemoriesBefore(id, time.UnixMicro(cmp.Or(number(v.Query("before")), farFuture)), listed)
	if err = errors.Join(err, personErr, threadsErr, rowsErr); err != nil {
		return err
	}
	if len(p.Memories) == listed {
		p.Older = v.With("before", p.Memories[listed-1].Created.UnixMicro())
	}
	stage := v.node.Stage()
	p.Groups = stage.Options.Groups.Of(people.Audience{{ID: id, IDs: p.Linked}})
	for _, c := range stage.Options.Channels {
		if _, _, reaches := c.Adapter.Address(id); reaches {
			p.Channels = append(p.Channels, option{Value: c.Name, Chosen: slices.Contains(p.OptedOut, c.Name)})
		}
	}
	for _, medium := range append(slices.Clip(stage.Options.Media), people.Everywhere) {
		p.Media = append(p.Media, option{Value: medium, Chosen: slices.Contains(p.Preferences.Never, medium)})
	}
	return v.render("person", string(id), p)
}

// postedMemory has no Created for a new one.
func (v *visit) postedMemory() store.Memory {
	m := store.Memory{Owner: v.person(), Channel: "console"}
	if created := number(v.field("memory")); created != 0 {
		m.Created = time.UnixMicro(created)
	}
	return m
}

func (v *visit) editMemory(m store.Memory, pinned *bool) error {
	return v.node.Store.Write(v.ctx, func(tx *store.Tx) error {
		_, err := memory.Edit(tx, m, pinned)
		return err
	})
}

func (v *visit) saveMemory() (string, error) {
	m := v.postedMemory()
	m.Text = v.field("text" + v.field("memory"))
	return "The memory is saved.", v.editMemory(m, nil)
}

func (v *visit) pinMemory() (string, error) {
	return "", v.editMemory(v.postedMemory(), new(v.field("do") == "pin"))
}

func (v *visit) deleteMemory() (string, error) {
	m := v.postedMemory()
	return "The memory is deleted.", v.node.Store.Write(v.ctx, func(tx *store.Tx) error { return tx.DeleteMemory(m.Owner, m.Created) })
}

func (v *visit) link() (string, error) {
	other, err := people.ParsePattern(v.field("other"))
	if err != nil || strings.Contains(string(other), "*") {
		return "", invalid(errors.New(`the other id must be a full one, such as +15551230001, ana@example.com or telegram:12345`))
	}
	return "The two ids are now one person.", v.node.Gateway.Link(v.ctx, v.person(), chat.ID(other))
}

func (v *visit) unlink() (string, error) {
	return "The id is parted from the others, but for links in the config.",
		v.node.Store.Write(v.ctx, func(tx *store.Tx) error { return people.Unlink(tx, v.person()) })
}

func (v *visit) setOptOut() (string, error) {
	return "Recorded.", v.node.Gateway.SetOptOut(v.ctx, v.field("channel"), v.person(), v.field("do") == "optout")
}

func (v *visit) changePreferences() (string, error) {
	// A field that was left alone must not undo what the person has chosen meanwhile.
	edited := func(name string) string {
		if v.field(name) == v.field("was-"+name) {
			return ""
		}
		return cmp.Or(v.field(name), people.Default)
	}
	change := people.Change{Never: v.field("never"), Allow: v.field("allow"), QuietHours: edited("quiet"), TimeZone: edited("zone")}
	return "Recorded.", v.node.Gateway.ChangePreferences(v.ctx, v.person(), change)
}

func (v *visit) export() error {
	held, err := api.ExportOf(v.ctx, v.node, v.person())
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(held, "", "  ")
	if err == nil {
		api.Download(v.w, chat.Attachment{Name: "export.json", Type: "application/json", Data: data})
	}
	return err
}

func (v *visit) erase() (string, error) {
	if chat.ParseID(v.field("confirm")) != v.person() {
		return "", invalid(errors.New("nothing was erased: type the id to confirm"))
	}
	erased, err := v.node.Erase(v.ctx, v.person(), true)
	if v.next = "/people"; err == nil {
		v.node.Setup.Log.Info("a person was erased", "by", access.Author(v.Operator))
	}
	return "Erased, under " + plural(len(erased), "id") + ".", err
}
