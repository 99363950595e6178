package gateway

import (
	"errors"
	"log/slog"
	"testing"
	"time"
)

func TestFailedSendIsForgottenOnlyWhereAnotherNodeMayHaveMadeIt(t *testing.T) {
	h := health{log: slog.New(slog.DiscardHandler), up: true}
	h.sending(errors.New("the key is refused"))
	later := time.Now().Add(time.Hour)
	if h.problem(time.Now(), true) == "" || h.problem(later, false) == "" {
		t.Error("it was forgotten too soon")
	}
	if problem := h.problem(later, true); problem != "" {
		t.Errorf("it stands for good: %s", problem)
	}
}
