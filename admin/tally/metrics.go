package tally

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"

	"parley/gateway"
	"parley/store"
)

const scrapeTimeout = 5 * time.Second

// metrics are this node's own, since it started. Their labels hold only names from the config.
type metrics struct {
	messages, sends, tokens, cost *prometheus.CounterVec
	response, delivery            *prometheus.HistogramVec
}

func newMetrics() metrics {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	histogram := func(name, help string) *prometheus.HistogramVec {
		buckets := []float64{0.01, 0.05, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 300, 1800}
		return prometheus.NewHistogramVec(prometheus.HistogramOpts{Name: name, Help: help, Buckets: buckets}, []string{"channel"})
	}
	return metrics{
		messages: counter("parley_messages_total", "Entries of the inbox that have ended.", "channel", "outcome"),
		sends:    counter("parley_sends_total", "Messages that have left the outbox.", "channel", "state"),
		tokens:   counter("parley_tokens_total", "Tokens that turns have used. Cached ones count as input too.", "agent", "kind"),
		cost:     counter("parley_cost_total", "What turns have cost, at the config's prices.", "agent"),
		response: histogram("parley_response_seconds", "Time from a message's arrival to the end of its turn."),
		delivery: histogram("parley_send_seconds", "Time from queueing a reply until its provider had it."),
	}
}

func (m metrics) ended(r gateway.Report) {
	m.messages.WithLabelValues(r.Channel, string(r.Outcome)).Add(float64(r.Entries))
	if r.Agent == "" {
		return
	}
	m.response.WithLabelValues(r.Channel).Observe(r.Took.Seconds())
	// A counter refuses to fall, whatever a model's server has reported.
	m.tokens.WithLabelValues(r.Agent, "input").Add(max(float64(r.Spend.InputTokens), 0))
	m.tokens.WithLabelValues(r.Agent, "cached").Add(max(float64(r.Spend.CachedTokens), 0))
	m.tokens.WithLabelValues(r.Agent, "output").Add(max(float64(r.Spend.OutputTokens), 0))
	m.cost.WithLabelValues(r.Agent).Add(max(r.Spend.Cost, 0))
}

func (m metrics) sent(s store.Send) {
	state := string(s.State)
	if s.State == store.Sent && s.Uncertain {
		state = "uncertain"
	}
	if m.sends.WithLabelValues(s.Channel, state).Inc(); s.State == store.Sent && s.Kind.Answers() {
		m.delivery.WithLabelValues(s.Channel).Observe(time.Since(s.Queued).Seconds())
	}
}

// Registry returns the Tally's metrics, with those of the queues, the channels and the process.
func (t *Tally) Registry(db *store.Store, health func() []gateway.Health) *prometheus.Registry {
	registry, m := prometheus.NewRegistry(), t.metrics
	registry.MustRegister(m.messages, m.sends, m.tokens, m.cost, m.response, m.delivery, gauges{db, health},
		collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// gauges are read at each scrape. Those from the database are the same on every node.
type gauges struct {
	db     *store.Store
	health func() []gateway.Health
}

// Describe says nothing, which lets the gauges vary.
func (gauges) Describe(chan<- *prometheus.Desc) {}

func (g gauges) Collect(out chan<- prometheus.Metric) {
	gauge := func(name, help string, value float64, labels prometheus.Labels) {
		out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, labels), prometheus.GaugeValue, value)
	}
	for _, h := range g.health() {
		gauge("parley_channel_up", "1 if the channel can receive and send.", oneIf(h.Healthy), prometheus.Labels{"channel": h.Name})
	}
	ctx, cancel := context.WithTimeout(context.Background(), scrapeTimeout)
	defer cancel()
	backlog, err := g.db.Read(ctx).Backlog()
	if gauge("parley_database_up", "1 if the database can be read.", oneIf(err == nil), nil); err != nil {
		return
	}
	for name, q := range map[string]store.Queue{"inbox": backlog.Inbox, "outbox": backlog.Outbox} {
		gauge("parley_"+name+"_waiting", "What waits in the "+name+".", float64(q.Waiting), nil)
		gauge("parley_"+name+"_oldest_seconds", "How long the oldest in the "+name+" has waited.", q.Age(time.Now()).Seconds(), nil)
	}
	if servers, err := g.db.Read(ctx).Servers(); err == nil {
		gauge("parley_nodes", "Nodes that serve the database.", float64(servers), nil)
	}
}

func oneIf(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
