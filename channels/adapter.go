// Package channels is the contract between Parley and a messaging provider. An
// adapter verifies and normalizes what comes in, renders what goes out, and says
// why a send failed. It stores nothing and never retries a send.
package channels

import (
	"context"
	"net/http"
	"time"

	"parley/chat"
)

// Adapter connects one configured channel to its provider. Its methods may be
// called concurrently, and each of them before or without Listen.
type Adapter interface {
	// Traits describes the medium that reaches to.
	Traits(to chat.Destination) Traits

	// Address returns how to start talking to a user or room, and the Conversation
	// that their next message there will have. It returns false for an id that is
	// not of this provider.
	Address(id chat.ID) (to chat.Destination, conversation string, ok bool)

	// Check tries every credential and changes nothing at the provider. Warnings
	// describe traps that do not stop the channel from starting.
	Check(ctx context.Context) (warnings []string, err error)

	// Listen does whatever receiving needs besides the webhook: it polls, holds a
	// socket or registers the webhook. It calls inbox.Connected once that works.
	// It returns nil when there is nothing more to do, and an error to be called
	// again after a pause. It returns promptly when ctx ends.
	Listen(ctx context.Context, inbox Inbox) error

	// Webhook returns the handler for POSTs to the channel's URL, or nil if the
	// channel takes none. It answers 401 or 403 to an unproven request, 400 or 413
	// to a bad one, and 2xx only after the inbox has accepted the message.
	Webhook(inbox Inbox) http.Handler

	// Render turns a Markdown reply and its files into the parts to send, in order.
	// The same input always gives the same parts.
	Render(to chat.Destination, markdown string, files []chat.Attachment) []Part

	// Send hands one part to the provider and returns the provider's id for it;
	// for mail, the Message-ID in the form of chat.Inbound.InReplyTo. A failure is
	// a *SendError.
	Send(ctx context.Context, out Outgoing) (providerID string, err error)
}

// Inbox is an adapter's way into Parley. When a method returns nil its effect is
// durable; after an error the adapter must not acknowledge anything.
type Inbox interface {
	// Accept stores messages in the given order. Repeats of a key are ignored.
	Accept(ctx context.Context, messages ...chat.Inbound) error
	// Report records what became of an earlier send. Unknown ids are ignored.
	Report(ctx context.Context, receipt Receipt) error
	// Cursor returns the position last saved under name, or "".
	Cursor(ctx context.Context, name string) (string, error)
	// SaveCursor keeps a position in the provider's stream across restarts.
	SaveCursor(ctx context.Context, name, value string) error
	// Connected marks the channel as healthy.
	Connected()
}

// Traits are the facts about a medium that shared code needs.
type Traits struct {
	// Medium is its everyday name, such as "SMS". The model is told it.
	Medium string
	// Advice is at most one short sentence for the model on writing for it.
	Advice string
	// Markup is that of a Part's Text.
	Markup Markup

	// ShowsRef is true if every message sent shows the thread's token, and replies
	// refer to the id that Send returned.
	ShowsRef bool
	// AnswersKeywords is true if the provider itself confirms STOP, START and HELP.
	AnswersKeywords bool
	// KeepsSlash is true if the app keeps words that start with "/" for itself.
	KeepsSlash bool
	// PostsStartThreads is true if the id that Send returns for a message to a room,
	// with no Place, is the Conversation of the replies to it.
	PostsStartThreads bool
	// Segmented is true if parts have Segments.
	Segmented bool
	// Drafts is true if the adapter is a Drafter that can show a draft here.
	Drafts bool

	// Rate is the provider's limit in messages a second, and Gap the least time
	// between two messages to one recipient. Zero means no limit.
	Rate float64
	Gap  time.Duration
	// Connections, if set, is how many sends can be under way at once. It is the same for every destination.
	Connections int
	// ReplyCaps limit the replies to one sender, which ends loops with robots.
	ReplyCaps []Cap
}

// Markup is a way of writing styled text.
type Markup int

// The markups.
const (
	NoMarkup Markup = iota
	HTML
	// Marks are *bold*, _italic_, ~struck~ and `code`.
	Marks
	// EscapedMarks are Marks with <url|label> for links, and &, < and > as entities.
	EscapedMarks
)

// Cap allows Count events in each Period.
type Cap struct {
	Count  int
	Period time.Duration
}

// Part is as much of a reply as the provider takes in one call.
type Part struct {
	// Text is in the provider's markup, and Plain is the same without markup.
	Text  string
	Plain string
	Files []chat.Attachment
	// Segments is how many SMS segments the part is charged as.
	Segments int
}

// Outgoing is one part on its way to the provider.
type Outgoing struct {
	// ID is the same on every attempt at this part, is unique, and cannot be
	// guessed. It has at most 64 letters, digits and dots.
	ID string
	To chat.Destination
	Part
	// Buttons go under the part, where the provider has them. The text works without.
	Buttons []chat.Button
	// Ref is the thread's token.
	Ref string
	// Draft is the handle of a live draft that this part replaces, or "". The
	// draft is gone once Send succeeds.
	Draft string
	// Queued is a time before the first attempt.
	Queued time.Time
}

// Receipt is a provider's later word on a send that it accepted.
type Receipt struct {
	// SendID is the Outgoing.ID.
	SendID string
	// Failure is nil if the message was delivered.
	Failure *SendError
}
