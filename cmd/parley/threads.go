package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"parley/web/api"
)

func threadsCommand() *cobra.Command {
	var (
		user    string
		limit   int
		waiting bool
	)
	list := func(cmd *cobra.Command, c *client, _ []string) error {
		query := url.Values{"user": {user}, "limit": {strconv.Itoa(limit)}, "waiting": {strconv.FormatBool(waiting)}}
		return show(cmd, c, http.MethodGet, path("threads")+"?"+query.Encode(), nil, writeThreads)
	}
	read := func(cmd *cobra.Command, c *client, args []string) error {
		return show(cmd, c, http.MethodGet, path("threads", args[0], "messages")+"?limit="+strconv.Itoa(limit), nil, writeMessages)
	}
	cmd := &cobra.Command{
		Use:   "threads [ID]",
		Short: "List threads, or show one",
		Args:  cobra.MaximumNArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
			if len(args) == 0 {
				return list(cmd, c, args)
			}
			return read(cmd, c, args)
		}),
	}
	cmd.PersistentFlags().StringVar(&user, "user", "", "list only the threads of this user or room `id`")
	cmd.PersistentFlags().IntVar(&limit, "limit", 50, "how many of the newest threads or messages")
	cmd.PersistentFlags().BoolVar(&waiting, "waiting", false, "list only the threads that staff have, or that wait for them")
	cmd.AddCommand(interventionCommands()...)
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: "List the newest threads", Args: cobra.NoArgs, RunE: withClient(list)},
		&cobra.Command{Use: "show ID", Short: "Show a thread's messages", Args: cobra.ExactArgs(1), RunE: withClient(read)},
		&cobra.Command{
			Use: "test ID", Short: "Print a conversation test that replays a thread", Args: cobra.ExactArgs(1),
			RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
				script, err := c.call(http.MethodGet, path("threads", args[0], "test"), nil)
				if err == nil {
					_, err = fmt.Fprint(cmd.OutOrStdout(), printable(string(script)))
				}
				return err
			}),
		},
		&cobra.Command{
			Use: "log TURN", Short: "Show a turn's execution log", Args: cobra.ExactArgs(1),
			RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
				return show(cmd, c, http.MethodGet, path("turns", args[0]), nil, func(w io.Writer, turn api.Turn) {
					fmt.Fprintln(w, printable(strings.Join(turn.ExecutionLog, "\n")))
				})
			}),
		},
	)
	return addJSONFlag(cmd)
}

func writeThreads(w io.Writer, answer api.Threads) {
	if len(answer.Threads) == 0 {
		fmt.Fprintln(w, "There are no threads yet.")
		return
	}
	rows := [][]string{{"THREAD", "LAST ACTIVE", "CHANNEL", "AGENT", "WITH", "SUBJECT", "STATE"}}
	for _, t := range answer.Threads {
		state := t.Labels
		if t.Paused {
			state = append(state, "with staff")
		} else if t.Waiting != "" {
			state = append(state, "waits: "+brief(t.Waiting))
		}
		rows = append(rows, []string{
			t.ID, localTime(t.UpdatedAt), t.Channel, t.Agent, brief(joinIDs(t.Participants)), brief(t.Subject), strings.Join(state, ", "),
		})
	}
	table(w, rows)
}

func writeMessages(w io.Writer, answer api.Messages) {
	for _, m := range answer.Messages {
		heading := fmt.Sprintf("%s  %s  (turn %d)  %s", localTime(m.CreatedAt), cmp.Or(string(m.Author), string(m.Role)), m.TurnID, describeDelivery(m.Delivery))
		lines := []string{m.Text}
		for _, call := range m.ToolCalls {
			lines = append(lines, "calls "+call.Name+" "+call.Arguments)
		}
		text := strings.Join(lines, "\n")
		fmt.Fprintln(w, printable(strings.TrimSpace(heading)+"\n  "+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n  ")))
	}
}

func describeDelivery(d *api.Delivery) string {
	if d == nil {
		return ""
	}
	text := fmt.Sprintf("send %d %s", d.SendID, d.State)
	if d.Uncertain {
		text += ", uncertain"
	}
	if d.Detail != "" {
		text += ": " + d.Detail
	}
	return text
}

func whyCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "why ADDRESS",
		Short: "Show each message from a number, address or user id, and what became of it",
		Args:  cobra.ExactArgs(1),
	}
	limit := cmd.Flags().Int("limit", 50, "how many of the newest messages")
	cmd.RunE = withClient(func(cmd *cobra.Command, c *client, args []string) error {
		return show(cmd, c, http.MethodGet, path("users", args[0], "inbox")+"?limit="+strconv.Itoa(*limit), nil, writeInbox)
	})
	return addJSONFlag(cmd)
}

func writeInbox(w io.Writer, answer api.Inbox) {
	if len(answer.Messages) == 0 {
		fmt.Fprintln(w, `No message from that id has reached Parley. Ids are like +15551230001, ana@example.com or telegram:12345,`+"\n"+
			`and "parley check" tries each channel.`)
		return
	}
	rows := [][]string{{"ID", "RECEIVED", "CHANNEL", "THREAD", "MESSAGE", "OUTCOME", "DETAIL"}}
	for _, m := range slices.Backward(answer.Messages) {
		detail := strings.Trim(m.Reason+"; "+describeDelivery(m.Delivery), "; ")
		rows = append(rows, []string{
			strconv.FormatInt(m.ID, 10), localTime(m.ReceivedAt), m.Channel, m.ThreadID, brief(cmp.Or(m.Text, m.Subject)), string(m.Outcome), detail,
		})
	}
	table(w, rows)
}

func retryCommand() *cobra.Command {
	return addJSONFlag(&cobra.Command{
		Use:   "retry SEND",
		Short: `Try a failed send again; "parley why" shows its number`,
		Args:  cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
			return show(cmd, c, http.MethodPost, path("sends", args[0], "retry"), nil, func(w io.Writer, d api.Delivery) {
				fmt.Fprintln(w, describeDelivery(&d))
			})
		}),
	})
}
