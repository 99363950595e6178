package openai

import (
	"cmp"
	"context"
	"slices"
)

// One request stays within what every known server takes: 32 texts (Hugging
// Face's server) and 300,000 tokens (OpenAI), of which none is under a byte.
const (
	batchTexts = 32
	batchBytes = 300_000
)

type embedding struct {
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

type embeddingList struct {
	Data []embedding `json:"data"`

	want int
}

func (l *embeddingList) OK() bool {
	return len(l.Data) == l.want && !slices.ContainsFunc(l.Data, func(e embedding) bool {
		return len(e.Vector) == 0 || len(e.Vector) != len(l.Data[0].Vector)
	})
}

// Embed returns a vector for each of any number of texts, in their order. The
// client's model must be an embedding model. Errors are as for Complete.
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	vectors := make([][]float32, 0, len(texts))
	for len(vectors) < len(texts) {
		batch, err := c.embed(ctx, nextBatch(texts[len(vectors):]))
		if err != nil {
			return nil, err
		}
		for _, e := range batch {
			vectors = append(vectors, e.Vector)
		}
	}
	return vectors, nil
}

func nextBatch(texts []string) []string {
	var batch []string
	size := 0
	for _, text := range texts[:min(len(texts), batchTexts)] {
		if size += len(text); size > batchBytes && batch != nil {
			break
		}
		batch = append(batch, cmp.Or(text, " ")) // An empty text would fail the whole batch.
	}
	return batch
}

func (c *Client) embed(ctx context.Context, texts []string) ([]embedding, error) {
	answer, err := c.peer.Post(ctx, "/embeddings", struct {
		Model  string   `json:"model"`
		Input  []string `json:"input"`
		Format string   `json:"encoding_format"`
	}{c.model, texts, "float"})
	if err != nil {
		return nil, err
	}
	defer answer.Close()
	list := embeddingList{want: len(texts)}
	if err := answer.Decode(&list); err != nil {
		return nil, err
	}
	slices.SortStableFunc(list.Data, func(a, b embedding) int { return cmp.Compare(a.Index, b.Index) })
	return list.Data, nil
}
