package main

import (
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"parley/admin/scripts"
	"parley/config"
)

func testCommand() *cobra.Command {
	var (
		runner            scripts.Runner
		promptFile, junit string
	)
	cmd := &cobra.Command{Use: "test FILE...", Short: "Run conversation tests; nothing is sent or stored", Args: cobra.MinimumNArgs(1)}
	flags := cmd.Flags()
	flags.IntVar(&runner.Repeat, "repeat", 0, "run each test `N` times")
	flags.IntVar(&runner.PassRate, "pass-rate", 0, "the `percentage` of a test's runs that must pass (default 100)")
	flags.IntVar(&runner.Parallel, "parallel", 8, "how many runs are under way at once")
	flags.StringVar(&runner.Judge, "judge", "", "the `model` that judges (default the agent's own)")
	flags.StringVar(&promptFile, "prompt", "", "a `file` to use in place of the agent's prompt")
	flags.StringVar(&junit, "junit", "", "write JUnit XML to this `file`")
	cmd.RunE = func(cmd *cobra.Command, files []string) (err error) {
		if runner.Repeat < 0 || runner.Repeat > scripts.MaxRepeat || runner.PassRate < 0 || runner.PassRate > 100 || runner.Parallel < 1 {
			return fmt.Errorf("--repeat must be from 1 to %d, --pass-rate from 1 to 100, and --parallel at least 1", scripts.MaxRepeat)
		}
		if promptFile != "" {
			if runner.Prompt, err = config.ReadText(promptFile); strings.TrimSpace(runner.Prompt) == "" {
				return errors.Join(errors.New("--prompt must name a file that holds a prompt"), err)
			}
		}
		results, err := runScripts(cmd, &runner, files)
		if err != nil {
			return err
		}
		if junit != "" {
			var report []byte
			if report, err = scripts.JUnit(results); err == nil {
				err = os.WriteFile(junit, report, 0o644)
			}
		}
		return errors.Join(err, summarize(cmd.OutOrStdout(), results))
	}
	return cmd
}

func runScripts(cmd *cobra.Command, runner *scripts.Runner, files []string) ([]scripts.Result, error) {
	setup, err := loadSetup(cmd, slog.LevelWarn)
	if err != nil {
		return nil, err
	}
	defer setup.Close()
	var all []scripts.Script
	for _, file := range files {
		read, readErr := scripts.Read(file)
		all, err = append(all, read...), errors.Join(err, readErr)
	}
	if err != nil {
		return nil, err
	}
	service, err := setup.Rehearse(cmd.Context())
	if err != nil {
		return nil, err
	}
	defer service.Close(cmd.Context())
	runner.Stage, runner.Progress = service.Node().Stage(), progress(cmd.OutOrStdout())
	runner.Offline = func(model string) bool { return setup.Models[model].Provider == config.Offline }
	return runner.Run(cmd.Context(), all)
}

// progress prints each test as it ends, and on a terminal counts the runs in between.
func progress(w io.Writer) func(done, all int, r *scripts.Result) {
	live := term.IsTerminal(int(os.Stderr.Fd()))
	return func(done, all int, r *scripts.Result) {
		if live {
			fmt.Fprint(os.Stderr, "\r\x1b[K")
		}
		if r != nil {
			writeResult(w, done, all, r)
		} else if live {
			fmt.Fprintf(os.Stderr, "[%d/%d]", done, all)
		}
	}
}

func writeResult(w io.Writer, done, all int, r *scripts.Result) {
	verdict, rate := "ok  ", ""
	if !r.OK() {
		verdict = "FAIL"
	}
	if r.Runs > 1 {
		rate = fmt.Sprintf("%d of %d passed (%d%%), ", r.Passed, r.Runs, 100*r.Passed/r.Runs)
	}
	fmt.Fprintln(w, printable(fmt.Sprintf("[%d/%d] %s %s (%s%v)", done, all, verdict, r.Name, rate, (r.Took/time.Duration(r.Runs)).Round(time.Millisecond))))
	const shown = 3
	distinct := slices.Compact(slices.Sorted(slices.Values(r.Failures)))
	for _, failure := range distinct[:min(len(distinct), shown)] {
		fmt.Fprintln(w, printable("    "+r.File+": "+strings.ReplaceAll(failure, "\n", "\n      ")))
	}
}

func summarize(w io.Writer, results []scripts.Result) error {
	failed, tokens := 0, 0
	for _, r := range results {
		if tokens += r.Spend.InputTokens + r.Spend.OutputTokens; !r.OK() {
			failed++
		}
	}
	fmt.Fprintf(w, "%d of %s passed. The agents used %s.\n", len(results)-failed, count(len(results), "test"), count(tokens, "token"))
	if failed > 0 {
		return errors.New(count(failed, "test") + " failed")
	}
	return nil
}
