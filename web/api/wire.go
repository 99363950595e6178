package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	"parley/admin"
	"parley/admin/access"
	"parley/admin/scripts"
	"parley/agent/knowledge"
	"parley/chat"
	"parley/gateway"
	"parley/memory"
	"parley/people"
	"parley/store"
)

const (
	maxBodyBytes = 1 << 20
	maxListed    = 10_000
)

// Error is the body of every answer that is not a success.
type Error struct {
	Error string `json:"error"`
}

// refusal is an error that knows its status.
type refusal struct {
	status  int
	problem string
}

func (r refusal) Error() string { return r.problem }

func badRequest(format string, args ...any) error {
	return refusal{http.StatusBadRequest, fmt.Sprintf(format, args...)}
}

// naming says what was not found, if that is what err reports.
func naming(what string, err error) error {
	if errors.Is(err, store.ErrNotFound) {
		return admin.Missing(what)
	}
	return err
}

// StatusOf returns the HTTP status that fits an error, which is 500 unless the caller is at fault.
func StatusOf(err error) int {
	if known, ok := errors.AsType[refusal](err); ok {
		return known.status
	}
	if _, ok := errors.AsType[admin.Missing](err); ok {
		return http.StatusNotFound
	}
	if _, ok := errors.AsType[access.Refusal](err); ok {
		return http.StatusBadRequest
	}
	for cause, status := range map[error]int{
		gateway.ErrInvalid:    http.StatusBadRequest,
		gateway.ErrKeyReused:  http.StatusUnprocessableEntity,
		scripts.ErrNoTurns:    http.StatusConflict,
		gateway.ErrRefused:    http.StatusConflict,
		gateway.ErrDecided:    http.StatusConflict,
		people.ErrTooManyIDs:  http.StatusConflict,
		people.ErrInvalid:     http.StatusBadRequest,
		memory.ErrInvalid:     http.StatusBadRequest,
		knowledge.ErrBadName:  http.StatusBadRequest,
		knowledge.ErrBadType:  http.StatusUnsupportedMediaType,
		knowledge.ErrTooLarge: http.StatusRequestEntityTooLarge,
		knowledge.ErrTooMany:  http.StatusConflict,
	} {
		if errors.Is(err, cause) {
			return status
		}
	}
	return http.StatusInternalServerError
}

func (a api) fail(w http.ResponseWriter, r *http.Request, err error) {
	status := StatusOf(err)
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		a.Setup.Log.Error("an API call failed", "call", r.Pattern, "error", err)
	}
	_ = respond(w, status, Error{a.Setup.Redact(err.Error())})
}

func respond[T any](w http.ResponseWriter, status int, body T) error {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(body); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(status)
	_, _ = w.Write(encoded.Bytes()) // it fails only if the caller has gone
	return nil
}

func noContent(w http.ResponseWriter, err error) error {
	if err == nil {
		w.WriteHeader(http.StatusNoContent)
	}
	return err
}

func readBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, error) {
	tooLarge := refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MB", limit>>20)}
	if r.ContentLength > limit {
		return nil, tooLarge
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, tooLarge
	}
	if err != nil {
		return nil, badRequest("the body is incomplete")
	}
	return body, nil
}

// decode reads a body that is one JSON object with none but T's fields.
func decode[T any](w http.ResponseWriter, r *http.Request) (value T, err error) {
	body, err := readBody(w, r, maxBodyBytes)
	if err != nil {
		return value, err
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\uFEFF"))))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&value)
	mismatch, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	switch {
	case mistyped && mismatch.Field != "":
		return value, badRequest("%s cannot be a JSON %s", mismatch.Field, mismatch.Value)
	case mistyped, errors.Is(err, io.EOF), err == nil && decoder.More():
		return value, badRequest("the body must be one JSON object")
	case err != nil:
		return value, badRequest("the body is not valid: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return value, nil
}

// flag reads a query parameter that is true, false, or there with no value.
func flag(r *http.Request, name string) (bool, error) {
	query := r.URL.Query()
	if query.Get(name) == "" {
		return query.Has(name), nil
	}
	value, err := strconv.ParseBool(query.Get(name))
	if err != nil {
		return false, badRequest("%s must be true or false", name)
	}
	return value, nil
}

func limit(r *http.Request, otherwise int) (int, error) {
	given := r.URL.Query().Get("limit")
	if given == "" {
		return otherwise, nil
	}
	n, err := strconv.Atoi(given)
	if err != nil || n < 1 || n > maxListed {
		return 0, badRequest("limit must be a number from 1 to %d", maxListed)
	}
	return n, nil
}

// pathID returns 0, which nothing has, for an id that is not a number.
func pathID(r *http.Request) int64 {
	id, _ := strconv.ParseInt(r.PathValue("id"), 10, 64)
	return id
}

func pathUser(r *http.Request) (chat.ID, error) {
	user := chat.ParseID(r.PathValue("userId"))
	if user == "" {
		return "", badRequest("the user id is empty")
	}
	if err := gateway.CheckID("the user id", string(user)); err != nil {
		return "", badRequest("%v", err)
	}
	return user, nil
}
