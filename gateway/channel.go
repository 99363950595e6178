package gateway

import (
	"parley/channels"
	"parley/chat"
	"parley/people"
	"parley/store"
	"parley/threading"
	"parley/workflow"
)

// Channel is a configured channel.
type Channel struct {
	Name string
	// Agent answers, unless Workflow does. Either way the turns count against its budget.
	Agent    string
	Workflow *workflow.Workflow
	Adapter  channels.Adapter
	Allow    people.List
	// OpenRefs lets anyone who holds a token join its thread.
	OpenRefs bool
	// SendRate replaces the provider's limit. Zero turns all pacing off.
	SendRate *float64
	// Stream turns typing signals and live drafts on.
	Stream bool
}

// channel is a running Channel.
type channel struct {
	Channel
	*line
	g *Gateway
}

// threading returns the rules by which a message to be answered at to finds its thread.
func (ch *channel) threading(to chat.Destination) threading.Channel {
	return threading.Channel{Name: ch.Name, Agent: ch.Agent, Sticky: !ch.Adapter.Traits(to).ShowsRef, Open: ch.opens, Exposed: ch.g.isExposed}
}

// opens reports whether any holder of a thread's token may join it from this
// channel. A channel that says so opens its own threads everywhere, and opens to
// its own writers the other threads of its agent.
func (ch *channel) opens(thread store.Thread) bool {
	home, ok := ch.g.channels[thread.Channel]
	return (ok && home.OpenRefs) || (ch.OpenRefs && thread.Agent == ch.Agent)
}

// isExposed reports whether a thread is open on any channel.
func (g *Gateway) isExposed(thread store.Thread) bool {
	for _, ch := range g.channels {
		if ch.opens(thread) {
			return true
		}
	}
	return false
}
