package api

import (
	"net/http"
	"time"

	"parley/chat"
	"parley/store"
	"parley/workflow"
)

// Trust lists each agent's standing on each topic.
type Trust struct {
	Trust []Standing `json:"trust"`
}

// Standing is how an agent's drafts on a topic have been decided, and whether it may send by itself.
type Standing struct {
	Agent     string    `json:"agent"`
	Topic     string    `json:"topic"`
	Unchanged int       `json:"unchanged"`
	Edited    int       `json:"edited"`
	Rejected  int       `json:"rejected"`
	Suggested bool      `json:"suggested"`
	Granted   bool      `json:"granted"`
	GrantedBy chat.ID   `json:"grantedBy,omitempty"`
	GrantedAt time.Time `json:"grantedAt,omitzero"`
}

func (a api) listTrust(w http.ResponseWriter, r *http.Request) error {
	stored, err := a.Store.Read(r.Context()).Standings()
	standings := describeAll(&err, stored, func(s store.Standing) (Standing, error) {
		return Standing{s.Agent, s.Topic, s.Unchanged, s.Edited, s.Rejected, workflow.Earned(s), s.GrantedBy != "", s.GrantedBy, s.Granted}, nil
	})
	if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Trust{standings})
}

// grant gives one with PUT, and takes one back with DELETE.
func (a api) grant(w http.ResponseWriter, r *http.Request) error {
	act, err := readStaffAct(w, r)
	if err != nil {
		return err
	}
	if r.Method == http.MethodDelete {
		act.By = ""
	}
	if err := a.Grant(r.Context(), r.PathValue("agent"), r.PathValue("topic"), act.By); err != nil {
		return err
	}
	return a.listTrust(w, r)
}
