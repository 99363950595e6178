// Package api is the HTTP API under /v1, as docs/api.md describes it. Its
// exported types are the bodies of its answers.
package api

import (
	"maps"
	"net/http"
	"slices"
	"strings"

	"parley/admin"
)

type api struct{ *admin.Node }

// New returns the API of a service.
func New(service *admin.Service) http.Handler {
	mux := http.NewServeMux()
	paths := map[string]methods{}
	for _, r := range routes() {
		if paths[r.path] == nil {
			paths[r.path] = methods{}
		}
		paths[r.path][r.method] = r.handle
	}
	for path, handlers := range paths {
		mux.Handle(path, serve(service, handlers.dispatch))
	}
	mux.Handle("/", serve(service, func(api, http.ResponseWriter, *http.Request) error {
		return refusal{http.StatusNotFound, "the API has no such call"}
	}))
	return mux
}

// handler answers a request, or returns the error to answer with.
type handler func(a api, w http.ResponseWriter, r *http.Request) error

// methods are the handlers of one path.
type methods map[string]handler

func (m methods) dispatch(a api, w http.ResponseWriter, r *http.Request) error {
	if handle, ok := m[r.Method]; ok {
		return handle(a, w, r)
	}
	allowed := strings.Join(slices.Sorted(maps.Keys(m)), ", ")
	w.Header().Set("Allow", allowed)
	return refusal{http.StatusMethodNotAllowed, "this call takes " + allowed}
}

// serve puts the check of the token before a handler.
func serve(service *admin.Service, handle handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		a := api{service.Node()}
		scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
		if !strings.EqualFold(scheme, "Bearer") || !a.Admits(r.Context(), token) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			a.fail(w, r, refusal{http.StatusUnauthorized, `send the API token as "Authorization: Bearer <token>"`})
		} else if err := handle(a, w, r); err != nil {
			a.fail(w, r, err)
		}
	}
}
