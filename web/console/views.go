package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"encoding/hex"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"parley/admin"
	"parley/people"
)

//go:embed templates static
var files embed.FS

// manyToDo is where the count in the menu stops.
const manyToDo = 100

// views are the pages' templates, by name.
type views struct {
	pages map[string]*template.Template
	// version changes with the static files, which can so be cached for good.
	version string
}

func newViews() *views {
	shared := template.Must(template.New("layout.html").Funcs(functions()).ParseFS(files, "templates/shared/*.html"))
	vs := &views{pages: map[string]*template.Template{}}
	names, _ := fs.Glob(files, "templates/*.html") // the pattern is valid
	for _, name := range names {
		vs.pages[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	sum := sha256.New()
	names, _ = fs.Glob(files, "static/*")
	for _, name := range names {
		data, _ := files.ReadFile(name) // it has just been listed
		sum.Write(data)
	}
	vs.version = hex.EncodeToString(sum.Sum(nil)[:6])
	return vs
}

func (*views) serveStatic(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	http.ServeFileFS(w, r, files, "static/"+r.PathValue("file"))
}

// findings are what an action leaves for its page.
type findings struct {
	invitation *invitation
	improved   string
	check      *admin.Finding
	trial      *trial
}

// frame is what a template is given.
type frame struct {
	*visit
	Title, Notice, Version string
	// Section is the start of the page's path.
	Section string
	ToDo    int
	Trouble string
	// Data is the page's own.
	Data any
}

// render writes nothing if it fails.
func (v *visit) render(name, title string, data any) error {
	f := frame{visit: v, Title: title, Notice: v.takeNotice(), Version: v.views.version, Data: data}
	f.Section, _, _ = strings.Cut(strings.TrimPrefix(v.r.URL.Path, "/"), "/")
	if v.session != "" {
		f.ToDo, _ = v.db.CountPending(manyToDo) // a failing database shows in the page itself
	}
	if v.IsAdmin() {
		f.Trouble = v.node.Trouble()
	}
	var body bytes.Buffer
	if err := v.views.pages[name].Execute(&body, f); err != nil {
		return err
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(cmp.Or(v.status, http.StatusOK))
	_, _ = body.WriteTo(v.w) // it fails only if the browser has gone
	return nil
}

// ReadOnly says why the forms that change the config are off, or returns "".
func (v *visit) ReadOnly() string { return v.node.ReadOnly(v.ctx) }

func (v *visit) now() time.Time {
	return time.Now().In(people.Preferences{TimeZone: v.node.Setup.TimeZone}.Zone())
}
