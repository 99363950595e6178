package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"parley/admin"
	"parley/channels"
	"parley/config"
)

const (
	compatible = "compatible"
	later      = "later"
	firstAgent = "assistant"
)

func initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Ask a few questions and write a config",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			scaffold, err := admin.NewScaffold(configPath(cmd))
			if err != nil {
				return err
			}
			q := &interview{cmd: cmd, input: newLineReader(cmd), scaffold: scaffold}
			q.conduct()
			if q.err != nil && !errors.Is(q.err, io.EOF) {
				return fmt.Errorf("nothing was written: %w", q.err)
			}
			return q.finish()
		},
	}
}

// interview turns an operator's answers into a config. Once the input has ended,
// every question takes its default.
type interview struct {
	cmd      *cobra.Command
	input    *lineReader
	scaffold *admin.Scaffold
	// err has ended the input.
	err error
}

func (q *interview) conduct() {
	q.cmd.Printf("Enter takes the answer in brackets. Secrets go in .env. Answer %q for one that you do not have yet,\n"+
		"such as Slack's tokens: what to paste at each provider is printed at the end.\n\n", later)
	q.scaffold.Set("listen", "127.0.0.1:8080")
	q.set("public_url", "Public URL of this server, for webhooks (SMS needs one)", "")
	q.scaffold.Set("database", "parley.db")
	isOffline := q.askModel()
	const agent = "agents." + firstAgent
	q.scaffold.Set(agent+".model", "main")
	q.set(agent+".prompt", "The agent's instructions", "You are a helpful assistant.")
	if isOffline {
		q.scaffold.Set(agent+".manual", "true")
	} else {
		q.set(agent+".daily_budget.tokens", "The most tokens it may use in a day, for everyone together; 0 for no limit", "10_000_000")
	}
	types := admin.ChannelTypes()
	var names []string
	for _, t := range types {
		names = append(names, t.Name)
	}
	chosen := q.choose("Channels (twilio is SMS and WhatsApp), any of", "", names)
	for _, t := range types {
		if slices.Contains(chosen, t.Name) {
			q.askChannel(t)
		}
	}
}

// insist asks again while the answer has faults under its key. When the input has
// ended, they stand.
func (q *interview) insist(key string, ask func()) {
	for q.err == nil {
		faults := q.scaffold.Try(ask, key)
		if len(faults) == 0 {
			return
		}
		for _, fault := range faults {
			q.cmd.Printf("  %s %s\n", fault.Key, fault.Problem)
		}
	}
	ask()
}

func (q *interview) set(key, prompt, otherwise string) {
	q.insist(key, func() { q.scaffold.Set(key, q.ask(prompt, otherwise, false)) })
}

func (q *interview) askModel() (isOffline bool) {
	providers, usual := admin.Providers(), config.Offline
	var names []string
	for _, p := range providers {
		if names = append(names, p.Name); usual == config.Offline && q.scaffold.Has(p.KeyVar) {
			usual = p.Name
		}
	}
	name := q.choose("Model provider, one of", usual, append(names, compatible, config.Offline))[0]
	if name == config.Offline {
		q.scaffold.Set("models.main.provider", name)
		return true
	}
	provider := admin.Provider{Name: config.OpenAI, KeyVar: "MODEL_API_KEY"}
	if name != compatible {
		provider = providers[slices.Index(names, name)]
	}
	q.scaffold.Set("models.main.provider", provider.Name)
	if name == compatible {
		q.set("models.main.base_url", "URL of the OpenAI-compatible server", "http://127.0.0.1:11434/v1")
	}
	q.set("models.main.model", "Model", provider.Model)
	q.insist("models.main.api_key", func() { q.askSecret("models.main.api_key", provider.KeyVar, "API key") })
	return false
}

func (q *interview) askChannel(t channels.Type) {
	q.cmd.Printf("\nChannel %s\n", t.Name)
	key := "channels." + t.Name + "."
	q.scaffold.Set(key+"type", t.Name)
	q.scaffold.Set(key+"agent", firstAgent)
	q.insist(key+"allow", func() {
		q.scaffold.SetList(key+"allow", words(q.ask("Who may write: * for anyone, or user ids and *@domains", "", false)))
	})
	for _, question := range t.Questions {
		if question.Secret {
			variable := strings.ToUpper(t.Name + "_" + strings.ReplaceAll(question.Key, ".", "_"))
			q.askSecret(key+question.Key, variable, question.Prompt)
		} else {
			q.set(key+question.Key, question.Prompt, question.Default)
		}
	}
}

func words(answer string) []string {
	return strings.FieldsFunc(answer, func(r rune) bool { return r == ',' || r == ' ' || r == '"' })
}

func (q *interview) ask(prompt, otherwise string, secret bool) (answer string) {
	if otherwise != "" {
		prompt += " [" + otherwise + "]"
	}
	if q.err == nil {
		answer, q.err = q.input.next(prompt+": ", secret)
	}
	return cmp.Or(answer, otherwise)
}

// choose asks until every word of the answer is one of the choices. A question
// with a default takes one word.
func (q *interview) choose(prompt, otherwise string, choices []string) []string {
	for {
		chosen := words(strings.ToLower(q.ask(prompt+" "+strings.Join(choices, ", "), otherwise, false)))
		wrong := slices.IndexFunc(chosen, func(word string) bool { return !slices.Contains(choices, word) })
		if wrong >= 0 {
			q.cmd.Printf("  %q is not one of them; %s\n", chosen[wrong], config.Suggest(chosen[wrong], choices))
		} else if len(chosen) == 1 || otherwise == "" {
			return chosen
		}
	}
}

func (q *interview) askSecret(key, variable, prompt string) {
	if q.scaffold.Has(variable) {
		prompt += " [$" + variable + "]"
	}
	if answer := q.ask(prompt, "", true); answer == later {
		q.scaffold.SetLater(key, variable)
	} else {
		q.scaffold.SetSecret(key, variable, answer)
	}
}

// finish writes the files even if the answers have faults, so that none has to be typed again.
func (q *interview) finish() error {
	cfg, err := q.scaffold.Config()
	if err != nil {
		return err
	}
	source, err := newSource(q.cmd, slog.LevelError)
	if err != nil {
		return err
	}
	written, err := q.scaffold.Write()
	if err != nil {
		return err
	}
	w := q.cmd.OutOrStdout()
	fmt.Fprintf(w, "\nWrote %s.\n", strings.Join(written, " and "))
	setup, err := counted(admin.NewSetup(source, cfg))
	if err != nil {
		return errors.Join(err, errors.New(`mend them in the file, then run "parley check --guide"`))
	}
	writeGuides(w, setup)
	fmt.Fprintln(w, "\nNext:")
	if missing := q.scaffold.Missing(); len(missing) > 0 {
		fmt.Fprintf(w, "  set %s in .env, a NAME=value on each line\n", strings.Join(missing, ", "))
	}
	flags := ""
	if q.cmd.Flag(configFlag).Changed {
		flags = fmt.Sprintf(" --config %q", configPath(q.cmd))
	}
	fmt.Fprintf(w, "  %[1]s check%[2]s\n  %[1]s serve%[2]s\n", invocation(), flags)
	return nil
}
