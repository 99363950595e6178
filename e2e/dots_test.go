package e2e

import (
	"net/http"
	"path/filepath"
	"regexp"
	"testing"

	"parley/gateway"
	"parley/store"
	"parley/store/storetest"
	"parley/threading"
	"parley/web/api"
)

func TestIDsOfDotsAreRefusedUnlessStored(t *testing.T) {
	s := newSite(t, nil)
	db, err := store.Open(t.Context(), filepath.Join(s.dir, "parley.db"))
	equal(t, "opening", err, nil)
	storetest.Write(t, db, func(tx *store.Tx) error {
		_, err := threading.Named(tx, "..", "helper", "..")
		return err
	})
	equal(t, "closing", db.Close(), nil)
	s.start()
	const run = "/v1/run"
	for _, field := range []string{"threadId", "userId"} {
		contains(t, call[api.Error](s, 400, "POST", run, `{"userMessage": "hi", "`+field+`": "."}`).Error, field+` cannot be "."`)
	}
	call[api.Error](s, 400, "POST", "/v1/users/ana/links", `{"userId": "."}`)

	request := s.request("POST", run, `{"userMessage": "still here", "threadId": "..", "userId": ".."}`)
	request.Header.Set("Idempotency-Key", ".")
	status, _ := s.send(request)
	equal(t, "a run with the stored ids", status, http.StatusOK)
	admin := s.operator("owner", "admin")
	contains(t, admin.get(regexp.MustCompile(`class="row" href="(.*?)"`).FindStringSubmatch(admin.get("/inbox").body)[1]).body, "still here")
	call[gateway.Result](s, 200, "POST", run, `{"userMessage": "hi", "threadId": "...", "userId": "a.b"}`)
	contains(t, s.run("people", "export", ".."), "still here")
	contains(t, s.run("people", "erase", "--yes", ".."), "Erased ..")
}
