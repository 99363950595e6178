package api

import "encoding/json"

// outsideRoutes describes what package web serves beside /v1.
func outsideRoutes() []route {
	text, anything := media("text/plain"), media("*/*")
	return []route{
		{
			method: "GET", path: "/healthz", name: "health", open: true,
			summary: "Learn whether the process runs",
			answers: answers{200: text},
		},
		{
			method: "GET", path: "/readyz", name: "ready", open: true,
			summary: "Learn whether this node can do its work",
			answers: answers{200: text, 503: text},
		},
		{
			method: "GET", path: "/metrics", name: "metrics",
			summary: "Read the metrics, in Prometheus's text format",
			answers: answers{200: text},
		},
		{
			method: "GET", path: "/openapi.json", name: "openAPI", open: true,
			summary: "Read this document",
			answers: answers{200: jsonOf[map[string]json.RawMessage]()},
		},
		{
			method: "GET", path: "/files/{id}", name: "fetchFile", open: true,
			summary: "Download a file that a reply carries, for seven days",
			answers: answers{200: anything, 404: text, 503: text},
		},
		{
			method: "POST", path: "/hooks/{channel}", name: "hook", open: true,
			summary: "Take a provider's webhook, in the provider's own format and with its own proof of origin",
			request: anything, answers: answers{
				200: anything, 204: nil, 400: text, 401: text, 403: text, 404: text, 413: text, 503: text,
			},
		},
	}
}
