package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"parley/admin"
	"parley/store"
	"parley/web/api"
)

func tokenCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "token", Short: "Print the API token", Args: cobra.NoArgs,
		RunE: withClient(func(cmd *cobra.Command, c *client, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), c.Token)
			return err
		}),
	}
	rotate := &cobra.Command{Use: "rotate", Short: "Replace a generated API token, and print the new one", Args: cobra.NoArgs}
	grace := rotate.Flags().Duration("grace", 0, "how long the old one still counts, such as 24h")
	rotate.RunE = withClient(func(cmd *cobra.Command, c *client, _ []string) error {
		rotation := api.Rotation{GraceMinutes: int(math.Ceil(grace.Minutes()))}
		return post(cmd, c, path("token", "rotate"), rotation, func(w io.Writer, t api.Token) { fmt.Fprintln(w, t.Token) })
	})
	cmd.AddCommand(rotate)
	return cmd
}

// withSetup is the RunE of a command that needs the config, and no server.
func withSetup(use func(cmd *cobra.Command, setup *admin.Setup, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		setup, err := loadSetup(cmd, slog.LevelWarn)
		if err != nil {
			return err
		}
		defer setup.Close()
		return use(cmd, setup, args)
	}
}

func healthCommand() *cobra.Command {
	return &cobra.Command{
		Use: "health", Short: "Ask the server at the config's listen whether it is ready", Args: cobra.NoArgs,
		RunE: withSetup(func(cmd *cobra.Command, setup *admin.Setup, _ []string) error {
			resp, err := (&http.Client{Transport: &http.Transport{}, Timeout: 5 * time.Second}).Get(listenURL(setup.Listen) + "/readyz")
			if err != nil {
				return err
			}
			defer resp.Body.Close()
			answer, err := io.ReadAll(io.LimitReader(resp.Body, 500))
			if err != nil || resp.StatusCode != http.StatusOK {
				return errors.Join(err, fmt.Errorf("not ready: %s", strings.TrimSpace(string(answer))))
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "ready")
			return err
		}),
	}
}

func backupCommand() *cobra.Command {
	return &cobra.Command{
		Use: "backup FILE", Short: "Copy the database to a new SQLite file, also while it is served", Args: cobra.ExactArgs(1),
		RunE: withSetup(func(cmd *cobra.Command, setup *admin.Setup, args []string) error {
			if err := store.Backup(cmd.Context(), setup.Database, args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintf(cmd.OutOrStdout(), "Wrote %s. The config, .env and knowledge folders are not in it.\n", args[0])
			return err
		}),
	}
}

func restoreCommand() *cobra.Command {
	return &cobra.Command{
		Use: "restore FILE", Short: "Fill the config's empty database from a backup or another SQLite file, and verify it", Args: cobra.ExactArgs(1),
		RunE: withSetup(func(cmd *cobra.Command, setup *admin.Setup, args []string) error {
			return copyDatabase(cmd.Context(), cmd.OutOrStdout(), args[0], setup.Database)
		}),
	}
}

func copyCommand() *cobra.Command {
	return &cobra.Command{
		Use: "copy URL", Short: "Copy the config's database into an empty PostgreSQL one, and verify it", Args: cobra.ExactArgs(1),
		RunE: withSetup(func(cmd *cobra.Command, setup *admin.Setup, args []string) error {
			if !store.IsURL(args[0]) {
				return errors.New(`the target must be a postgres:// URL; "parley backup" writes a file`)
			}
			if err := copyDatabase(cmd.Context(), cmd.OutOrStdout(), setup.Database, args[0]); err != nil {
				return err
			}
			_, err := fmt.Fprintln(cmd.OutOrStdout(), "Now set database to that URL in the config, and start Parley.")
			return err
		}),
	}
}

// copyDatabase refuses a source that is being served, whose next messages would stay behind.
func copyDatabase(ctx context.Context, w io.Writer, from, to string) error {
	if _, err := os.Stat(from); err != nil && !store.IsURL(from) {
		return err
	}
	source, err := store.Open(ctx, from)
	if err != nil {
		return err
	}
	defer source.Close()
	if source.HasPeers() {
		return errors.New("a node is using the database to be copied; stop it first")
	}
	target, err := store.Open(ctx, to)
	if err != nil {
		return err
	}
	copied, err := target.CopyFrom(ctx, source)
	if err = errors.Join(err, target.Close()); err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	rows := 0
	for _, table := range copied {
		rows += table.Rows
	}
	_, err = fmt.Fprintf(w, "Copied %s in %s. All read back the same.\n", count(rows, "row"), count(len(copied), "table"))
	return err
}
