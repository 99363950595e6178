package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"parley/admin"
	"parley/config"
	"parley/store"
	"parley/web"
)

// drainTimeout is a little under the 30 s that supervisors commonly allow.
const drainTimeout = 25 * time.Second

func serveCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "serve",
		Short: "Run the gateway",
		Long:  "Run the gateway. With no parley.yaml, it runs the starter: one agent, on loopback only.",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return serve(cmd) },
	}
}

func serve(cmd *cobra.Command) error {
	paceCollector()
	ctx, hangUps := cmd.Context(), make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	setup, err := loadSetup(cmd, slog.LevelInfo)
	if err != nil {
		return err
	}
	defer setup.Close()
	starter := setup.IsStarter()
	service, other, err := setup.Join(ctx)
	if err != nil {
		return err
	}
	if other != nil {
		return fmt.Errorf("another parley process is already serving this database, at %s; stop it first", other.URL)
	}
	listener, err := net.Listen("tcp", setup.Listen)
	if starter && errors.Is(err, syscall.EADDRINUSE) {
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return errors.Join(err, service.Close(ctx))
	}
	url := listenURL(listener.Addr().String())
	if err := service.Serve(ctx, url); err != nil {
		return errors.Join(err, listener.Close(), service.Close(ctx))
	}

	server := web.NewServer(service)
	server.ErrorLog = slog.NewLogLogger(setup.Log.Handler(), slog.LevelWarn)
	stopped := make(chan error, 1)
	go func() { stopped <- server.Serve(listener) }()
	setup.Log.Info("serving", "url", url, "agents", len(setup.Agents), "channels", len(setup.Channels))
	if starter {
		welcome(cmd.OutOrStdout(), setup, url)
	}
	invite(ctx, cmd.OutOrStdout(), service, url)
	err = await(ctx, service, hangUps, stopped)

	setup.Log.Info("finishing the work in hand; a second signal stops at once, and loses nothing")
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTimeout)
	defer cancel()
	service.Retire(ctx)
	if server.Shutdown(ctx) != nil {
		_ = server.Close() // what it cuts off is either stored or not acknowledged
	}
	return errors.Join(err, service.Close(ctx))
}

// listenURL returns the URL at which this machine reaches what listens on an address.
func listenURL(address string) string {
	host, port, _ := net.SplitHostPort(address) // it has been checked
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// invite prints a link to the console for as long as no admin could sign in without one.
func invite(ctx context.Context, w io.Writer, service *admin.Service, url string) {
	setup := service.Node().Setup
	name, hasPassword, err := service.Access.Admin(ctx)
	if err == nil && !hasPassword {
		var path string
		if path, err = service.Access.Link(ctx, store.LinkPass, name); err == nil {
			writeLink(w, url, setup.PublicURL, name, path)
		}
	}
	if err != nil && ctx.Err() == nil {
		setup.Log.Warn(`no link to the console could be made; "parley console" prints one`, "error", err)
	}
}

// await returns when the server should stop, and reloads the config on SIGHUP meanwhile.
func await(ctx context.Context, service *admin.Service, hangUps <-chan os.Signal, stopped <-chan error) error {
	for {
		select {
		case <-hangUps:
			_ = service.Reload(ctx) // it is logged
		case err := <-stopped:
			return err
		case <-ctx.Done():
			return nil
		}
	}
}

func welcome(w io.Writer, setup *admin.Setup, url string) {
	model := "It has no language model (offline), so it only quotes Parley's manual and keeps notes.\n" +
		"For a real one, set ANTHROPIC_API_KEY or OPENAI_API_KEY and start again."
	for _, m := range setup.Models {
		if m.Provider != config.Offline {
			model = fmt.Sprintf("It uses %s from %s, whose key is in the environment.", m.Model, m.Provider)
		}
	}
	fmt.Fprintf(w, `
There is no parley.yaml, so this is the starter: one agent at %[1]s, with its data in parley.db.
%[2]s

Talk to it from another terminal in this folder:
  %[3]s chat
  %[3]s ask "How do I connect Telegram?"
  curl %[1]s/v1/run -H "Authorization: Bearer $(%[3]s token)" -d '{"userMessage": "What is Parley?"}'

To connect SMS, email, Slack or Telegram, use the console, or:
  %[3]s init

`, url, model, invocation())
}

// invocation returns how the user runs this program.
func invocation() string {
	if strings.Contains(filepath.Dir(os.Args[0]), "go-build") {
		return "go run ./cmd/parley"
	}
	return os.Args[0]
}
