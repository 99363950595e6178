package admin

import (
	"context"
	"errors"
	"io/fs"
	"os"

	"parley/agent/knowledge"
	"parley/store"
)

// Rehearse returns a Service on a database in memory, with the agents' knowledge
// indexed. Of the real database it reads the uploads, and it works beside a server.
func (s *Setup) Rehearse(ctx context.Context) (*Service, error) {
	db, err := store.Scratch(ctx)
	if err != nil {
		return nil, err
	}
	service, err := s.openOn(ctx, db)
	if err != nil {
		return nil, err
	}
	n := service.Node()
	if _, err := os.Stat(s.Database); store.IsURL(s.Database) || !errors.Is(err, fs.ErrNotExist) {
		if err := store.Peek(ctx, s.Database, func(r store.Reader) error { return n.copyUploads(ctx, r) }); err != nil {
			s.Log.Warn("uploaded knowledge is left out, since the database cannot be read", "error", err)
		}
	}
	if err := n.Index(ctx); err != nil {
		return nil, errors.Join(err, service.Close(ctx))
	}
	return service, nil
}

func (n *Node) copyUploads(ctx context.Context, from store.Reader) error {
	for name, a := range n.Agents {
		files, err := from.KnowledgeFiles(name)
		for i := 0; i < len(files) && err == nil; i++ {
			var data []byte
			if files[i].Origin != string(knowledge.FromUpload) {
				continue
			} else if data, err = from.KnowledgeUpload(files[i]); err == nil {
				_, err = a.Knowledge.Upload(ctx, files[i].Name, data)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
