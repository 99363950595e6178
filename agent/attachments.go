package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"parley/chat"
	"parley/chat/retry"
)

const (
	// maxImageBytes stays under the 5 MB that providers take once it is in base64.
	maxImageBytes   = 3750 << 10
	maxDocumentText = 60_000
	readTimeout     = 2 * time.Minute
)

// Transcriber turns speech into text.
type Transcriber interface {
	Transcribe(ctx context.Context, file chat.Attachment) (string, error)
}

// IsImage reports whether a model can be shown file, going by its Type and Size.
func IsImage(file chat.Attachment) bool {
	return file.Size <= maxImageBytes && isImageType(file.Type)
}

func isImageType(mediaType string) bool {
	return slices.Contains([]string{"image/jpeg", "image/png", "image/gif", "image/webp"}, mediaType)
}

// Identify returns file with the Type of an image if and only if its Data starts as one.
// Senders label files wrongly, and models refuse a whole request for that.
func Identify(file chat.Attachment) chat.Attachment {
	if actual := http.DetectContentType(file.Data); isImageType(actual) || isImageType(file.Type) {
		file.Type, _, _ = strings.Cut(actual, ";")
	}
	return file
}

// Reads reports whether Describe needs a file's Data.
func (a *Agent) Reads(file chat.Attachment) bool {
	if strings.HasPrefix(file.Type, "audio/") {
		return a.Speech != nil
	}
	return !strings.HasPrefix(file.Type, "image/") && a.Documents.Supports(file.Name, file.Type)
}

// Describe returns what the model is told of a file: what it says, or why that
// is not known.
func (a *Agent) Describe(ctx context.Context, file chat.Attachment) string {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	read, heading := a.read, "Its text"
	switch {
	case IsImage(file):
		return "[" + label(file) + "]"
	case strings.HasPrefix(file.Type, "image/"):
		return Unread(file, errors.New("the image is too large, or in a format that cannot be shown"))
	case strings.HasPrefix(file.Type, "audio/"):
		read, heading = a.listen, "What is said in it"
	}
	text, err := read(ctx, file)
	if err != nil {
		return Unread(file, err)
	}
	if len(text) > maxDocumentText {
		heading += " (only the start)"
	}
	return fmt.Sprintf("[%s. %s:]\n%s\n[End of attachment]", label(file), heading, chat.Clip(text, maxDocumentText))
}

func (a *Agent) read(ctx context.Context, file chat.Attachment) (string, error) {
	sections, err := a.Documents.Text(ctx, file.Name, file.Type, file.Data)
	var text strings.Builder
	for _, section := range sections {
		if text.Len() > maxDocumentText {
			break
		}
		if section.Place != "" && len(sections) > 1 {
			text.WriteString("(" + section.Place + ")\n")
		}
		text.WriteString(chat.Clip(section.Text, maxDocumentText+1) + "\n\n")
	}
	return strings.TrimSpace(text.String()), err
}

func (a *Agent) listen(ctx context.Context, file chat.Attachment) (string, error) {
	if a.Speech == nil {
		return "", errors.New("listening to audio is not set up")
	}
	for failures := 1; ; failures++ {
		text, err := a.Speech.Transcribe(ctx, file)
		if err == nil {
			return text, nil
		}
		pause, again := pauseAfter(err, failures)
		if !again || retry.Wait(ctx, pause) != nil {
			// The provider's words are for the operator, and not for the sender.
			a.Log.Warn("a voice message could not be transcribed", "cause", err)
			return "", errors.New("the transcription failed")
		}
	}
}

// Unread tells the model that a file came and could not be read.
func Unread(file chat.Attachment, cause error) string {
	return fmt.Sprintf("[%s. It could not be read: %v]", label(file), cause)
}

func label(file chat.Attachment) string {
	return fmt.Sprintf("Attachment %q, %s", FileName(file), chat.Clip(cmp.Or(file.Type, "of unknown type"), 100))
}

// FileName returns the name by which the model knows a file.
func FileName(file chat.Attachment) string { return chat.Clip(cmp.Or(file.Name, "unnamed"), 200) }

// dropImages takes the images out of the turn, for a model that cannot see, and
// reports whether there were any.
func (r *run) dropImages() (dropped bool) {
	for _, messages := range []*[]chat.Message{&r.turn.Earlier, &r.turn.Input} {
		*messages = slices.Clone(*messages)
		for i, m := range *messages {
			if slices.ContainsFunc(m.Files, func(f chat.Attachment) bool { return f.Data != nil }) {
				m.Files, m.Text = nil, m.Text+"\n[You cannot see the attached images.]"
				(*messages)[i], dropped = m, true
			}
		}
	}
	return dropped
}
