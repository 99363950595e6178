package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net/http"
	"path/filepath"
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
		Use: "health", Short: "Ask this machine's server whether it is ready", Args: cobra.NoArgs,
		RunE: withSetup(func(cmd *cobra.Command, setup *admin.Setup, _ []string) error {
			url := listenURL(setup.Listen)
			// Such a server has chosen its own port, and another program may have the config's.
			if setup.IsStarter() || strings.HasSuffix(url, ":0") {
				if url = setup.Announced(cmd.Context()).URL; url == "" {
					return errors.New("no server is running")
				}
			}
			resp, err := (&http.Client{Transport: &http.Transport{}, Timeout: 5 * time.Second}).Get(url + "/readyz")
			if err != nil {
				return fmt.Errorf("no server answers: %w", err)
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
			if store.IsURL(args[0]) {
				return errors.New(`the target must be a file; "parley copy" fills a PostgreSQL database`)
			}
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
			if store.IsURL(args[0]) {
				return errors.New(`the backup must be a file; "parley copy" reads the config's database`)
			}
			work := "."
			if !store.IsURL(setup.Database) {
				work = filepath.Dir(setup.Database)
			}
			copied, err := store.Restore(cmd.Context(), args[0], setup.Database, work)
			return reportCopy(cmd.OutOrStdout(), copied, err)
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
			copied, err := store.Copy(cmd.Context(), setup.Database, args[0])
			if err := reportCopy(cmd.OutOrStdout(), copied, err); err != nil {
				return err
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), "Now set database to that URL in the config, and start Parley.")
			return err
		}),
	}
}

func reportCopy(w io.Writer, copied []store.Copied, err error) error {
	if err != nil {
		return fmt.Errorf("nothing was copied: %w", err)
	}
	rows := 0
	for _, table := range copied {
		rows += table.Rows
	}
	_, err = fmt.Fprintf(w, "Copied %s in %s. All read back the same.\n", count(rows, "row"), count(len(copied), "table"))
	return err
}
