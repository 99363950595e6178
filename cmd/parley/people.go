package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/spf13/cobra"

	"parley/chat"
	"parley/gateway"
	"parley/people"
	"parley/web/api"
)

func peopleCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "people", Short: "See, link, export and erase people"}
	erase := &cobra.Command{Use: "erase USER", Short: "Erase all that is held on a person, for good", Args: cobra.ExactArgs(1), RunE: withClient(erasePerson)}
	erase.Flags().Bool("yes", false, "confirm the erasure")
	cmd.AddCommand(
		&cobra.Command{
			Use: "show USER", Short: "Show a person's ids, preferences and reminders", Args: cobra.ExactArgs(1),
			RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
				return show(cmd, c, http.MethodGet, path("users", args[0]), nil, writePerson)
			}),
		},
		&cobra.Command{
			Use: "link USER OTHER", Short: "Make two ids one person", Args: cobra.ExactArgs(2),
			RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
				return post(cmd, c, path("users", args[0], "links"), api.Link{UserID: chat.ID(args[1])}, writePerson)
			}),
		},
		&cobra.Command{
			Use: "unlink USER", Short: "Part an id from those linked to it", Args: cobra.ExactArgs(1),
			RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
				return show(cmd, c, http.MethodDelete, path("users", args[0], "links"), nil, writePerson)
			}),
		},
		&cobra.Command{
			Use: "export USER", Short: "Print all that is held on a person, as JSON", Args: cobra.ExactArgs(1),
			RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
				return show(cmd, c, http.MethodGet, path("users", args[0], "export"), nil, func(w io.Writer, export json.RawMessage) {
					fmt.Fprintf(w, "%s\n", export)
				})
			}),
		},
		setPreferencesCommand(),
		erase,
	)
	return addJSONFlag(cmd)
}

func setPreferencesCommand() *cobra.Command {
	var change people.Change
	cmd := &cobra.Command{
		Use: "set USER", Short: "Change a person's quiet hours or time zone", Args: cobra.ExactArgs(1),
		RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
			if change == (people.Change{}) {
				return errors.New(`give --quiet-hours or --time-zone a value; "default" stands for the config's`)
			}
			return post(cmd, c, path("users", args[0], "preferences"), change, writePerson)
		}),
	}
	cmd.Flags().StringVar(&change.QuietHours, "quiet-hours", "", "`hours` such as 22:00-08:00, or off, or default")
	cmd.Flags().StringVar(&change.TimeZone, "time-zone", "", "a `name` such as Europe/Oslo, or default")
	return cmd
}

func erasePerson(cmd *cobra.Command, c *client, args []string) error {
	if yes, _ := cmd.Flags().GetBool("yes"); !yes {
		return errors.New("this erases the person under all their linked ids, and cannot be undone; add --yes to go ahead")
	}
	return show(cmd, c, http.MethodDelete, path("users", args[0]), nil, func(w io.Writer, answer api.Erased) {
		fmt.Fprintln(w, printable("Erased "+joinIDs(answer.Erased)))
	})
}

func writePerson(w io.Writer, p api.Person) {
	rows := [][]string{
		{"Ids", joinIDs(p.Linked)},
		{"Never contact by", strings.Join(p.Preferences.Never, ", ")},
		{"Opted out on", strings.Join(p.OptedOut, ", ")},
		{"Quiet hours", p.Preferences.QuietHours},
		{"Time zone", p.Preferences.TimeZone},
	}
	for _, r := range p.Reminders {
		rows = append(rows, []string{"Reminder", localTime(r.DueAt) + " " + r.Repeat + " " + brief(r.Text)})
	}
	table(w, rows)
}

func sendCommand() *cobra.Command {
	return addJSONFlag(&cobra.Command{
		Use:   "send CHANNEL TO TEXT",
		Short: "Send someone a message; with no server running, it waits for the next",
		Args:  cobra.MinimumNArgs(3),
		RunE: withClient(func(cmd *cobra.Command, c *client, args []string) error {
			request := gateway.SendRequest{Channel: args[0], To: chat.ID(args[1]), Text: strings.Join(args[2:], " ")}
			return post(cmd, c, path("send"), request, func(w io.Writer, queued api.Queued) {
				fmt.Fprintln(w, "Queued in thread", queued.ThreadID)
			})
		}),
	})
}
