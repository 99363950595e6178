package e2e

import (
	"fmt"
	"strings"

	"parley/store/storetest"
	"parley/web/api"
)

// twin moves s to PostgreSQL, and returns a second node with the same model, providers and
// config, in a folder of its own. Neither is started.
func (s *site) twin() *site {
	s.top += fmt.Sprintf("\ndatabase: %q\n", storetest.Postgres(s.t))
	other := &site{t: s.t, dir: s.t.TempDir(), model: s.model, models: s.models, agent: s.agent, top: s.top, channels: s.channels, providers: s.providers}
	s.configure()
	other.configure()
	return other
}

// startPair starts s and then its twin. So s listens to the channels, and has the webhooks.
func (s *site) startPair() *site {
	s.t.Helper()
	other := s.twin()
	s.connect()
	other.launch()
	return other
}

func (s *site) awaitHealthyChannels() {
	s.t.Helper()
	s.eventually("every channel was healthy", func() bool {
		for _, c := range call[api.Channels](s, 200, "GET", "/v1/channels", "").Channels {
			if !c.Healthy {
				return false
			}
		}
		return true
	})
}

// withoutToken has Parley generate its API token.
func (s *site) withoutToken() {
	s.write("parley.yaml", strings.Replace(s.read("parley.yaml"), "api_token: "+apiToken+"\n", "", 1))
}

// statusWith returns that of an API call which shows a token.
func (s *site) statusWith(token string) int {
	s.t.Helper()
	req := s.request("GET", "/v1/channels", "")
	req.Header.Set("Authorization", "Bearer "+strings.TrimSpace(token))
	status, _ := s.send(req)
	return status
}
