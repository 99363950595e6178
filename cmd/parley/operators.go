package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"parley/store"
	"parley/web/api"
)

func consoleCommand() *cobra.Command {
	return addJSONFlag(&cobra.Command{
		Use: "console [OPERATOR]", Short: "Print a one-time link that signs in to the console", Args: cobra.MaximumNArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
			return post(cmd, c, path("sign-in-links"), api.SignIn{Operator: strings.Join(args, "")}, func(w io.Writer, link api.SignInLink) {
				local := c.URL
				if c.node != nil {
					local = listenURL(c.setup.Listen)
				}
				writeLink(w, local, c.setup.PublicURL, link.Operator, link.Path)
			})
		}),
	})
}

func writeLink(w io.Writer, local, public, operator, path string) {
	fmt.Fprintf(w, "Open the console as %s. The link works once, within an hour:\n  %s%s\n", operator, local, path)
	if public != "" {
		fmt.Fprintf(w, "or, from elsewhere:\n  %s%s\n", public, path)
	}
}

func operatorsCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "operators", Short: "List those who can sign in to the console", Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client, _ []string) error {
			return show(cmd, c, http.MethodGet, path("operators"), nil, writeOperators)
		}),
	}
	cmd.AddCommand(&cobra.Command{
		Use: "set NAME admin|reviewer", Short: "Add an operator, or change their role", Args: cobra.ExactArgs(2),
		RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
			body, _ := json.Marshal(api.Operator{Role: store.Role(args[1])}) // strings always have an encoding
			return show(cmd, c, http.MethodPut, path("operators", args[0]), body, writeOperators)
		}),
	}, &cobra.Command{
		Use: "remove NAME", Short: "Remove an operator, and sign them out", Args: cobra.ExactArgs(1),
		RunE: withClient(func(_ *cobra.Command, c *client, args []string) error {
			_, err := c.call(http.MethodDelete, path("operators", args[0]), nil)
			return err
		}),
	})
	return addJSONFlag(cmd)
}

func writeOperators(w io.Writer, answer api.Operators) {
	rows := [][]string{{"NAME", "ROLE", "SIGNS IN BY"}}
	for _, o := range answer.Operators {
		way := "link"
		if o.HasPassword {
			way = "password or link"
		}
		rows = append(rows, []string{o.Name, string(o.Role), way})
	}
	table(w, rows)
}
