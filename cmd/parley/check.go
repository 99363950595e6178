package main

import (
	"fmt"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"parley/admin"
)

func checkCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "check",
		Short: "Validate the config, then try every credential",
		Args:  cobra.NoArgs,
	}
	offline := cmd.Flags().Bool("offline", false, "use no network")
	guide := cmd.Flags().Bool("guide", false, "also print what to paste where at each provider")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		source, err := newSource(cmd, slog.LevelError)
		if err != nil {
			return err
		}
		setup, err := counted(source.Load())
		if err != nil {
			return err
		}
		defer setup.Close()
		w := cmd.OutOrStdout()
		fmt.Fprintln(w, "ok       config", configPath(cmd))
		faults := writeFindings(w, setup.Check(cmd.Context(), *offline))
		if *guide {
			writeGuides(w, setup)
		}
		if faults > 0 {
			return fmt.Errorf("the check found %s", count(faults, "fault"))
		}
		return nil
	}
	return cmd
}

func writeFindings(w io.Writer, findings []admin.Finding) (faults int) {
	for _, f := range findings {
		if len(f.Faults) == 0 {
			fmt.Fprintln(w, "ok      ", f.Subject)
		}
		for _, fault := range f.Faults {
			fmt.Fprintf(w, "FAULT    %s: %s\n", f.Subject, printable(fault))
		}
		for _, warning := range f.Warnings {
			fmt.Fprintf(w, "warning  %s: %s\n", f.Subject, printable(warning))
		}
		faults += len(f.Faults)
	}
	return faults
}

func writeGuides(w io.Writer, setup *admin.Setup) {
	for _, guide := range setup.Guides() {
		fmt.Fprintf(w, "\n== Channel %s ==\n%s\n", guide.Channel, strings.TrimSpace(guide.Text))
	}
}
