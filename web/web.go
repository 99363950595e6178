// Package web is Parley's HTTP server: the webhooks, the API, the console and the probes.
package web

import (
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"parley/admin"
	"parley/gateway"
	"parley/store"
	"parley/web/api"
	"parley/web/console"
)

// fileLifetime is how long a provider, or a person given the link, can fetch an outbound file.
const fileLifetime = 7 * 24 * time.Hour

// NewServer returns the server for a service.
func NewServer(service *admin.Service) *http.Server {
	mux := http.NewServeMux()
	mux.Handle("/v1/", api.New(service))
	mux.Handle("GET /openapi.json", api.OpenAPI())
	mux.HandleFunc("POST /hooks/{channel}", func(w http.ResponseWriter, r *http.Request) {
		if hook := service.Node().Gateway.Webhook(r.PathValue("channel")); hook != nil {
			hook.ServeHTTP(w, r)
		} else {
			http.Error(w, "no channel takes webhooks here", http.StatusNotFound)
		}
	})
	mux.HandleFunc("GET /files/{id}", func(w http.ResponseWriter, r *http.Request) { serveFile(w, r, service.Store) })
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { say(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := service.Ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		say(w, "ready")
	})
	metrics := sync.OnceValue(func() http.Handler {
		health := func() []gateway.Health { return service.Node().Gateway.Health() }
		return promhttp.HandlerFor(service.Tally.Registry(service.Store, health), promhttp.HandlerOpts{DisableCompression: true})
	})
	mux.Handle("GET /metrics", api.Guard(service, func(w http.ResponseWriter, r *http.Request) { metrics().ServeHTTP(w, r) }))
	// Its templates are read on first use, which a gateway that nobody looks at is spared.
	pages := sync.OnceValue(func() http.Handler { return console.New(service) })
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) { pages().ServeHTTP(w, r) })
	return &http.Server{
		Handler:           mux,
		ReadHeaderTimeout: 10 * time.Second,
		ReadTimeout:       5 * time.Minute,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    64 << 10,
	}
}

func say(w http.ResponseWriter, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	_, _ = w.Write([]byte(text + "\n"))
}

// serveFile serves a file that a reply carries to anyone who has its id, as a
// download. Files that people sent in are never served.
func serveFile(w http.ResponseWriter, r *http.Request, db *store.Store) {
	file, err := db.Read(r.Context()).File(r.PathValue("id"))
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		http.Error(w, "the database cannot be read", http.StatusServiceUnavailable)
		return
	}
	if !file.Outbound || time.Since(file.Created) > fileLifetime {
		http.NotFound(w, r)
		return
	}
	api.Download(w, file.Attachment)
}
