package openai

import (
	"bytes"
	"context"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"path"
	"strings"

	"parley/chat"
)

type transcript struct {
	Text *string `json:"text"`
}

func (t *transcript) OK() bool { return t.Text != nil }

// Transcribe returns the words spoken in an audio file that has Data. The
// client's model must be a transcription model. Errors are as for Complete.
func (c *Client) Transcribe(ctx context.Context, audio chat.Attachment) (string, error) {
	contentType, body := transcriptionForm(c.model, audio)
	answer, err := c.peer.Call(ctx, http.MethodPost, "/audio/transcriptions", contentType, body)
	if err != nil {
		return "", err
	}
	defer answer.Close()
	var t transcript
	if err := answer.Decode(&t); err != nil {
		return "", err
	}
	return strings.TrimSpace(*t.Text), nil
}

// transcriptionForm writes to memory, which cannot fail.
func transcriptionForm(name string, audio chat.Attachment) (contentType string, body []byte) {
	var buffer bytes.Buffer
	form, format := multipart.NewWriter(&buffer), extension(audio)
	file, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition("file", "audio."+format)},
		"Content-Type":        {"audio/" + format},
	})
	_, _ = file.Write(audio.Data)
	_ = form.WriteField("model", name)
	_ = form.Close()
	return form.FormDataContentType(), buffer.Bytes()
}

// extension names the format of audio as the service knows it. The service goes
// by the file's name alone, and voice notes have none, or one such as ".opus".
func extension(audio chat.Attachment) string {
	_, sniffed, _ := strings.Cut(http.DetectContentType(audio.Data), "/")
	_, declared, _ := strings.Cut(audio.Type, "/")
	named := strings.TrimPrefix(path.Ext(audio.Name), ".")
	for _, hint := range []string{sniffed, declared, named} {
		switch hint = strings.TrimPrefix(strings.ToLower(hint), "x-"); hint {
		case "flac", "m4a", "mp3", "mp4", "ogg", "wav", "webm":
			return hint
		case "oga", "opus":
			return "ogg"
		case "mpeg", "mpga", "mpeg3":
			return "mp3"
		case "wave", "vnd.wave":
			return "wav"
		}
	}
	// Servers that convert with FFmpeg read other formats, such as AMR, under any name.
	return "mp3"
}
