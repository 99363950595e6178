package channels

import (
	"log/slog"
	"net/http"
	"net/url"

	"parley/chat"
)

// Type is a kind of channel that a config can name.
type Type struct {
	// Name is the value of the channel's "type" key.
	Name string
	// Media are all the values of Traits.Medium that its adapters give.
	Media []string
	// Settings returns a pointer to a struct that holds the defaults. The config
	// fills its fields by their yaml tags; they are strings, numbers, booleans,
	// string lists, or pointers to such structs. A field tagged secret:"true" is
	// kept out of logs and errors.
	Settings func() Settings
	// Example is the id of a made-up user, for trying the channel out.
	Example chat.ID
	// Questions are what "parley init" asks for a working channel.
	Questions []Question
}

// Settings are an adapter's own keys in a channel's config.
type Settings interface {
	// Validate reports every fault, without using the network. The key is a dotted
	// path within the channel, such as "imap.url", and the problem is a phrase that
	// follows it, such as "is required".
	Validate(env Env, fault func(key, problem string))
	// Guide tells the operator what to paste where at the provider. It shows no secret.
	Guide(env Env) string
	// Open returns the adapter for valid settings, without using the network. That
	// of the defaults must serve for Traits, Address and Render.
	Open(env Env) Adapter
}

// Question asks the operator for one setting.
type Question struct {
	// Key is a dotted path within the channel.
	Key    string
	Prompt string
	// Default is taken on an empty answer. With none, the key is left out.
	Default string
	// Secret answers are not echoed, and are kept in .env.
	Secret bool
}

// Env is what an adapter is given besides its settings.
type Env struct {
	// Name is the channel's name.
	Name string
	// HookURL is the public address of the channel's webhook, or "" if the config
	// has no public_url.
	HookURL string
	// HTTP comes from NewHTTPClient.
	HTTP *http.Client
	// Log takes no message text and no secret.
	Log *slog.Logger
}

// CheckAPIURL reports a fault unless value is empty or an HTTP scheme and host.
func CheckAPIURL(key, value string, fault func(key, problem string)) {
	if value == "" {
		return
	}
	u, err := url.Parse(value)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") || (u.Path != "" && u.Path != "/") {
		fault(key, "must be a scheme and host, such as https://api.example.com")
	}
}
