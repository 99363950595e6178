package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"

	"github.com/spf13/cobra"

	"parley/admin"
	"parley/agent/knowledge"
	"parley/web"
	"parley/web/api"
)

// client calls the API: that of the running server or, if there is none, of a
// private one that lasts as long as the client is in use.
type client struct {
	admin.Server
	ctx   context.Context
	setup *admin.Setup
	// node is nil if a running server is called.
	node *admin.Node
}

// withClient is the RunE of a command that calls the API.
func withClient(use func(cmd *cobra.Command, c *client, args []string) error) func(*cobra.Command, []string) error {
	return withSetup(func(cmd *cobra.Command, setup *admin.Setup, args []string) error {
		return connect(cmd.Context(), setup, func(c *client) error { return use(cmd, c, args) })
	})
}

func connect(ctx context.Context, setup *admin.Setup, use func(*client) error) error {
	service, server, err := setup.Reach(ctx)
	if err != nil {
		return err
	}
	if server != nil {
		return use(&client{Server: *server, ctx: ctx, setup: setup})
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return errors.Join(err, service.Close(ctx))
	}
	private := web.NewServer(service)
	go private.Serve(listener) //nolint:errcheck // a failure shows in the calls
	node := service.Node()
	err = use(&client{Server: admin.Server{URL: listenURL(listener.Addr().String()), Token: node.Token(ctx)}, ctx: ctx, setup: setup, node: node})
	return errors.Join(err, private.Close(), service.Close(ctx))
}

// index brings knowledge up to date where no server is doing so.
func (c *client) index() error {
	if c.node == nil {
		return nil
	}
	return c.node.Index(c.ctx)
}

// warnOfUnreadFiles says what a server would have logged.
func (c *client) warnOfUnreadFiles(w io.Writer) {
	if c.node == nil {
		return
	}
	for _, agent := range c.node.Agents {
		status, _ := agent.Knowledge.Status(c.ctx) // a failing database shows in the call that follows
		for _, file := range status.Files {
			if file.State == knowledge.Failed {
				fmt.Fprintln(w, printable("parley: knowledge file "+file.Name+" is left out: "+file.Cause))
			}
		}
	}
}

// path joins the segments of an API path, escaping each.
func path(segments ...string) string {
	for i, segment := range segments {
		if segments[i] = url.PathEscape(segment); segment == "." || segment == ".." {
			segments[i] = strings.Repeat("%2E", len(segment))
		}
	}
	return "/v1/" + strings.Join(segments, "/")
}

// call returns the body of the answer. With an error, that is the API's account of it.
func (c *client) call(method, path string, body []byte) ([]byte, error) {
	req, err := http.NewRequestWithContext(c.ctx, method, c.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	resp, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Do(req) // never through a proxy
	if err != nil {
		return nil, fmt.Errorf("the server that has the database did not answer: %w", err)
	}
	defer resp.Body.Close()
	answer, err := io.ReadAll(resp.Body)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return answer, err
	}
	var failure api.Error
	if json.Unmarshal(answer, &failure) != nil || failure.Error == "" {
		return nil, fmt.Errorf("the server answered %s", resp.Status)
	}
	return answer, errors.New(failure.Error)
}

// show makes a call, and prints the answer as JSON if the command has --json, and
// otherwise with write.
func show[T any](cmd *cobra.Command, c *client, method, path string, body []byte, write func(w io.Writer, answer T)) error {
	raw, err := c.call(method, path, body)
	if asJSON, _ := cmd.Flags().GetBool(jsonFlag); asJSON {
		_, writeErr := cmd.OutOrStdout().Write(raw)
		return errors.Join(err, writeErr)
	}
	if err != nil {
		return err
	}
	var answer T
	if err := json.Unmarshal(raw, &answer); err != nil {
		return err
	}
	write(cmd.OutOrStdout(), answer)
	return nil
}

// post is show for a POST of a request in JSON.
func post[Request, T any](cmd *cobra.Command, c *client, path string, request Request, write func(w io.Writer, answer T)) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return show(cmd, c, http.MethodPost, path, body, write)
}

const jsonFlag = "json"

func addJSONFlag(cmd *cobra.Command) *cobra.Command {
	cmd.PersistentFlags().Bool(jsonFlag, false, "print the API's answer as JSON")
	return cmd
}
