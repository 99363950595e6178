package knowledge

import (
	"cmp"
	"context"
	"slices"
)

// State says how far a file has come.
type State string

// The states of a file.
const (
	// Waiting is new or changed. Searches see its earlier text, if it had any.
	Waiting State = "waiting"
	Indexed State = "indexed"
	Failed  State = "failed"
)

// FileStatus describes one file.
type FileStatus struct {
	Name   string `json:"name"`
	Origin Origin `json:"origin"`
	State  State  `json:"state"`
	// Cause says why a file failed.
	Cause string `json:"cause,omitempty"`
	// Size is in bytes.
	Size     int64 `json:"size"`
	Passages int   `json:"passages"`
}

// Status describes an agent's knowledge.
type Status struct {
	// Files are in order of name.
	Files []FileStatus `json:"files"`
	// Waiting, Indexed and Failed count the files in each state.
	Waiting  int `json:"waiting"`
	Indexed  int `json:"indexed"`
	Failed   int `json:"failed"`
	Passages int `json:"passages"`
	// Embedding is nil without an embedder.
	Embedding *EmbeddingStatus `json:"embedding,omitempty"`
}

// EmbeddingStatus says how far search by meaning has come.
type EmbeddingStatus struct {
	Model string `json:"model"`
	// Passages counts those that have a vector from Model.
	Passages int `json:"passages"`
	// Failure says why the latest attempt at the rest failed.
	Failure string `json:"failure,omitempty"`
}

// Status lists the folders and compares them with the index. It changes nothing.
func (b *Base) Status(ctx context.Context) (Status, error) {
	items, _, err := b.survey(ctx, scan(b.options))
	if err != nil {
		return Status{}, err
	}
	status := Status{Files: make([]FileStatus, 0, len(items))}
	embedded := 0
	for _, i := range items {
		if b.elsewhere.Load() && i.origin != FromUpload && i.stored.Stamp != "" {
			i.stored.Stamp = format + i.stamp // the stamp is that of the other node's copy
		}
		file := i.status()
		status.Files = append(status.Files, file)
		status.Passages += file.Passages
		switch file.State {
		case Waiting:
			status.Waiting++
		case Indexed:
			status.Indexed++
		case Failed:
			status.Failed++
		}
		if i.stored.Model == b.options.EmbeddingModel {
			embedded += i.stored.Embedded
		}
	}
	if b.meaning != nil {
		status.Embedding = &EmbeddingStatus{Model: b.options.EmbeddingModel, Passages: embedded, Failure: b.meaning.lastFailure()}
	}
	slices.SortFunc(status.Files, func(x, y FileStatus) int { return cmp.Or(cmp.Compare(x.Name, y.Name), cmp.Compare(x.Origin, y.Origin)) })
	return status, nil
}

func (i item) status() FileStatus {
	file := FileStatus{Name: i.name, Origin: i.origin, State: Indexed, Size: i.size, Passages: i.stored.Passages}
	switch {
	case i.waiting():
		file.State = Waiting
	case i.stored.Failure != "":
		file.State, file.Cause = Failed, i.stored.Failure
	}
	return file
}
