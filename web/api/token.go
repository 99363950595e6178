package api

import (
	"errors"
	"net/http"
	"time"

	"parley/admin"
)

const maxGraceMinutes = 30 * 24 * 60

// Rotation asks for a new API token. The old one counts for GraceMinutes more.
type Rotation struct {
	GraceMinutes int `json:"graceMinutes,omitempty"`
}

// Token is the API token.
type Token struct {
	Token string `json:"token"`
}

// Guard keeps a handler outside the API for callers who have its token.
func Guard(service *admin.Service, guarded http.HandlerFunc) http.Handler {
	return serve(service, func(_ api, w http.ResponseWriter, r *http.Request) error {
		guarded(w, r)
		return nil
	})
}

func (a api) rotateToken(w http.ResponseWriter, r *http.Request) error {
	rotation, err := decode[Rotation](w, r)
	if err != nil {
		return err
	}
	if rotation.GraceMinutes < 0 || rotation.GraceMinutes > maxGraceMinutes {
		return badRequest("graceMinutes must be from 0 to %d", maxGraceMinutes)
	}
	token, err := a.RotateToken(r.Context(), time.Duration(rotation.GraceMinutes)*time.Minute)
	if errors.Is(err, admin.ErrTokenInConfig) {
		return refusal{http.StatusConflict, err.Error()}
	} else if err != nil {
		return err
	}
	return respond(w, http.StatusOK, Token{token})
}
