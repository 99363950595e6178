package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"parley/agent"
	"parley/channels"
	"parley/chat"
	"parley/chat/retry"
	"parley/store"
)

const (
	// maxFiles is how many of a message's attachments are opened.
	maxFiles        = 10
	maxDownload     = 20 << 20
	downloadTimeout = time.Minute
	downloadTries   = 3
	// maxImages is how many of the newest images a model is shown.
	maxImages = 6
)

// attachments are a message's files, and what the model is told of each.
type attachments struct {
	stored []chat.Attachment
	notes  []string
}

// unopened names files without reading them.
func unopened(files []chat.Attachment) (named attachments) {
	for i, file := range files {
		if i == 2*maxFiles {
			named.notes = append(named.notes, fmt.Sprintf("[%d more attachments were not opened]", len(files)-i))
			break
		}
		named.notes = append(named.notes, agent.Unread(file, errors.New("it was not opened")))
	}
	return named
}

// openFiles reads a message's attachments. One that cannot be had is named to the
// model; only a failure of the store is an error.
func (t *turn) openFiles(ctx context.Context, m chat.Inbound) (opened attachments, err error) {
	n := min(len(m.Attachments), maxFiles)
	for _, file := range m.Attachments[:n] {
		if file.ID == "" {
			if file.Data, err = t.download(ctx, file); err != nil {
				opened.notes = append(opened.notes, agent.Unread(file, err))
				continue
			}
		}
		if file, err = t.keep(ctx, file, m.Sender); err != nil {
			return opened, err
		}
		opened.notes = append(opened.notes, t.agent.Describe(ctx, file))
		file.Data = nil
		opened.stored = append(opened.stored, file)
	}
	opened.notes = append(opened.notes, unopened(m.Attachments[n:]).notes...)
	return opened, ctx.Err()
}

// keep returns a file that is in the store, with as much of its Data as the agent reads.
func (t *turn) keep(ctx context.Context, file chat.Attachment, owner chat.ID) (kept chat.Attachment, err error) {
	if file.ID != "" {
		stored, err := t.g.db.Read(ctx).FileStart(file.ID)
		if err == nil && int64(len(stored.Data)) < stored.Size && t.agent.Reads(agent.Identify(stored.Attachment)) {
			stored, err = t.g.db.Read(ctx).File(file.ID)
		}
		if errors.Is(err, store.ErrNotFound) {
			return file, nil // it has expired, and reads as empty
		}
		return agent.Identify(stored.Attachment), err
	}
	file = agent.Identify(file)
	err = t.commit(ctx, func(tx *store.Tx) (err error) {
		kept, err = tx.AddFile(store.File{Attachment: file, ThreadID: t.claim.ThreadID, Owner: owner})
		return err
	})
	return kept, err
}

// download returns errors that are fit for the model to read.
func (t *turn) download(ctx context.Context, file chat.Attachment) ([]byte, error) {
	fetcher, ok := t.channel.Adapter.(channels.Fetcher)
	if !ok || file.Source == "" {
		return nil, errors.New("the channel does not pass it on")
	}
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	for tries := 1; file.Size <= maxDownload; tries++ {
		data, err := fetcher.Fetch(ctx, file, maxDownload)
		if err == nil {
			return data, nil
		}
		if errors.Is(err, channels.ErrTooLarge) {
			break
		}
		failure := channels.Classify(err)
		if !failure.Passing() || tries == downloadTries || retry.Wait(ctx, retry.Delay(tries, downloadTimeout, failure.After)) != nil {
			t.channel.log.Warn("a file could not be downloaded", "thread", t.claim.ThreadID, "cause", t.g.opts.Redact(failure.Error()))
			return nil, errors.New("the download failed")
		}
	}
	return nil, fmt.Errorf("it is over the limit of %d MB", maxDownload>>20)
}

// attachment is agent.Turn.Attachment. A tool's call has been recorded by then, and
// so the turn's own files are in the thread.
func (t *turn) attachment(ctx context.Context, name string) (chat.Attachment, error) {
	file, err := t.view(ctx).File(func(m store.Message, f chat.Attachment) bool {
		// What was approved is the file of the time, and not a later one with its name.
		return strings.EqualFold(agent.FileName(f), name) && (t.proposedIn == 0 || m.TurnID <= t.proposedIn)
	})
	if errors.Is(err, store.ErrNotFound) {
		return file, fmt.Errorf("this conversation has no attachment named %q", name)
	}
	return file, err
}

// loadImages gives the newest images that people sent their Data.
func (t *turn) loadImages(ctx context.Context, earlier, input []chat.Message) error {
	shown := 0
	for _, messages := range [][]chat.Message{input, earlier} {
		for _, m := range slices.Backward(messages) {
			for i, file := range m.Files {
				if m.Role != chat.User || !agent.IsImage(file) || shown == maxImages {
					m.Files[i].Data = nil
					continue
				}
				stored, err := t.g.db.Read(ctx).File(file.ID)
				if err == nil {
					m.Files[i].Data = stored.Data
					shown++
				} else if !errors.Is(err, store.ErrNotFound) {
					return err
				}
			}
		}
	}
	return nil
}
