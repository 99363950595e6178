package agent

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"parley/agent/knowledge"
	"parley/agent/model"
	"parley/chat"
	"parley/memory"
)

const promptPassages = 3

// prepare returns the turn's request, without its messages. What changes least
// comes first, so that providers' prompt caches hit.
func (r *run) prepare(ctx context.Context) (model.Request, error) {
	gathered := make([]string, len(r.agent.Sources))
	var gathering sync.WaitGroup
	defer gathering.Wait()
	for i := range gathered {
		gathering.Go(func() { gathered[i] = r.gather(ctx, i) })
	}
	memories, err := r.recall(ctx)
	if err != nil {
		return model.Request{}, err
	}
	passages, err := r.lookUp(ctx)
	if err != nil {
		return model.Request{}, err
	}
	r.offer(ctx) // after the look-up, which learns whether there is knowledge
	gathering.Wait()

	stable, changing := []string{r.prompt.Text}, slices.Concat(r.notes(), memories)
	for i, source := range r.agent.Sources {
		if source.Read != nil {
			stable = append(stable, gathered[i])
		} else {
			changing = append(changing, gathered[i])
		}
	}
	if r.turn.Summary != "" {
		changing = append(changing, model.Block{Kind: model.RecordBlock, Source: "a summary of this conversation's start", Text: r.turn.Summary}.String())
	}
	req := model.Request{System: join(stable, "\n\n"), Context: join(append(changing, passages...), "\n")}
	for _, tool := range r.tools {
		req.Tools = append(req.Tools, tool.Tool)
	}
	r.logf("Agent %s: %d earlier messages, %d new, %d tools", r.agent.Name, len(r.turn.Earlier), len(r.turn.Input), len(r.tools))
	return req, nil
}

func join(parts []string, separator string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}

func (r *run) notes() []string {
	zone := cmp.Or(r.turn.Zone, time.UTC)
	notes := append(slices.Clip(r.turn.Notes), time.Now().In(zone).Format("Today is Monday 2 January 2006")+" ("+zone.String()+").")
	if r.turn.Shared {
		notes = append(notes, "Several people read this conversation. Each message starts with its writer in brackets; do not start yours that way.")
	}
	return notes
}

// question is the text by which memories and passages are chosen.
func (r *run) question() string {
	texts := make([]string, len(r.turn.Input))
	for i, m := range r.turn.Input {
		texts[i] = m.Text
	}
	return strings.Join(texts, "\n")
}

func (r *run) recall(ctx context.Context) (blocks []string, err error) {
	if r.agent.MemoryBudget == 0 {
		return nil, nil
	}
	sets := [][]chat.ID{r.turn.Memory.Own}
	for _, group := range r.turn.Memory.Groups {
		sets = append(sets, []chat.ID{group})
	}
	for i, owners := range sets {
		memories, err := memory.Recall(r.agent.Store.Read(ctx), owners, r.question(), r.agent.MemoryBudget)
		if err != nil {
			return nil, err
		}
		if len(memories) == 0 {
			continue
		}
		source := "group " + string(owners[0])
		if i == 0 {
			source = "those you are answering"
		}
		r.logf("Recalled the memories of %s: %d", owners[0], len(memories))
		blocks = append(blocks, model.Block{Kind: model.MemoryBlock, Source: source, Text: memory.Compile(memories)}.String())
	}
	if blocks == nil {
		return nil, nil
	}
	return slices.Insert(blocks, 0, "You remember this from earlier conversations:"), nil
}

func (r *run) lookUp(ctx context.Context) ([]string, error) {
	if !r.agent.hasKnowledge(ctx) {
		return nil, nil
	}
	passages, err := r.agent.Knowledge.Search(ctx, r.question(), promptPassages)
	if err != nil || len(passages) == 0 {
		return nil, err
	}
	for _, p := range passages {
		r.logf("Found a passage in %s", p.Source)
	}
	return []string{"These passages of your reference documents may help:", quotePassages(passages)}, nil
}

func quotePassages(passages []knowledge.Passage) string {
	blocks := make([]string, len(passages))
	for i, p := range passages {
		blocks[i] = model.Block{Kind: model.PassageBlock, Source: p.Source, Text: p.Text}.String()
	}
	return strings.Join(blocks, "\n")
}
