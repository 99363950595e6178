// Command parley puts an AI agent behind SMS, email, Slack and Telegram.
package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	if err := rootCommand().ExecuteContext(ctx); err != nil {
		fmt.Fprintln(os.Stderr, "parley:", printable(err.Error()))
		os.Exit(1)
	}
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:           "parley",
		Short:         "Parley puts an AI agent behind SMS, email, Slack and Telegram.",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.CompletionOptions.HiddenDefaultCmd = true
	root.PersistentFlags().String(configFlag, defaultConfig, "the config `file`")
	root.AddCommand(
		serveCommand(), initCommand(), checkCommand(), chatCommand(), askCommand(),
		threadsCommand(), whyCommand(), retryCommand(), sendCommand(),
		proposalsCommand(), trustCommand(), workflowsCommand(), casesCommand(),
		memoryCommand(), peopleCommand(), knowledgeCommand(),
		testCommand(), consoleCommand(), operatorsCommand(), tokenCommand(),
		healthCommand(), backupCommand(), restoreCommand(), copyCommand(), versionCommand(),
	)
	return root
}
