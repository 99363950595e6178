package admin

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"parley/channels"
	"parley/config"
)

// ChannelForm is a channel as the config's file has it, without its secrets.
type ChannelForm struct {
	Name string
	Type channels.Type
	// IsNew is true if the config is not to have the name yet.
	IsNew           bool
	Agent, Workflow string
	// Allow has commas between its entries, like the Value of any list.
	Allow string
	// PublicURL is the whole config's.
	PublicURL string
	Fields    []FormField
	// Version changes with what the file has. It is empty for a new channel, or if the file cannot be read.
	Version string
}

// FormField is one of a channel's keys.
type FormField struct {
	config.Field
	// Label is set on those that a working channel is asked for.
	Label string
	// Value is empty for a secret, unless it is to be replaced.
	Value string
	// IsSet is true if a secret has a value, and Clear if that is to go.
	IsSet, Clear bool
}

func channelPath(name, key string) []string {
	return append([]string{"channels", name}, strings.Split(key, ".")...)
}

// NewChannelForm returns the form that adds a channel of a type.
func (n *Node) NewChannelForm(typeName string) (ChannelForm, error) {
	i := slices.IndexFunc(ChannelTypes(), func(t channels.Type) bool { return t.Name == typeName })
	if i < 0 {
		return ChannelForm{}, Missing("type of channel")
	}
	form := ChannelForm{Type: ChannelTypes()[i], IsNew: true, PublicURL: n.Setup.PublicURL}
	form.Name = freeName(typeName, func(name string) bool { return n.Setup.Channels[name] != nil })
	shared := []config.Field{{Key: "ref", Default: config.RefParticipants}, {Key: "send_rate"}, {Key: "stream", Default: "true"}}
	for _, field := range append(config.Fields(form.Type.Settings()), shared...) {
		f := FormField{Field: field}
		if i := slices.IndexFunc(form.Type.Questions, func(q channels.Question) bool { return q.Key == field.Key }); i >= 0 {
			f.Label, f.Value = form.Type.Questions[i].Prompt, form.Type.Questions[i].Default
		}
		form.Fields = append(form.Fields, f)
	}
	return form, nil
}

// ChannelForm returns the form that changes a channel. It has no values while the file cannot be read.
func (n *Node) ChannelForm(name string) (ChannelForm, error) {
	c := n.Setup.Channels[name]
	if c == nil {
		return ChannelForm{}, Missing("channel")
	}
	form, _ := n.NewChannelForm(c.Type) // the config is valid
	form.Name, form.IsNew, form.Agent, form.Workflow = name, false, c.Agent, c.Workflow
	d, err := n.source.draft()
	if err != nil {
		return form, nil //nolint:nilerr // saving it reports the cause
	}
	form.Allow = d.written(channelPath(name, "allow")...)
	for i := range form.Fields {
		f := &form.Fields[i]
		f.Value = d.written(channelPath(name, f.Key)...)
		if f.Secret = f.Secret || hasPassword(f.Value); f.Secret {
			f.Value, f.IsSet = "", f.Value != ""
		}
	}
	form.Version = d.versionOf(form)
	return form, nil
}

func hasPassword(address string) bool {
	u, err := url.Parse(address)
	if err != nil {
		return false
	}
	_, has := u.User.Password()
	return has
}

// versionOf sums up the values that saving a form would replace.
func (d *draft) versionOf(form ChannelForm) string {
	values := []string{d.written("public_url")}
	for _, key := range []string{"type", "agent", "workflow", "allow"} {
		values = append(values, d.written(channelPath(form.Name, key)...))
	}
	for _, f := range form.Fields {
		if !f.Secret {
			values = append(values, d.written(channelPath(form.Name, f.Key)...))
		}
	}
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", values)))
}

// SaveChannel writes a form to the config, and its secrets to .env.
func (n *Node) SaveChannel(ctx context.Context, form ChannelForm) error {
	return n.edit(ctx, func(d *draft) {
		key := func(key string) []string { return channelPath(form.Name, key) }
		if exists := d.Has("channels", form.Name); exists && form.IsNew {
			d.fail(Refusal("There is already a channel named " + form.Name + "."))
		} else if !form.IsNew && form.Version != d.versionOf(form) {
			d.fail(Refusal("Someone has changed the channel since you opened it. Open it again, and repeat your change."))
		} else if !exists {
			d.set(form.Type.Name, key("type")...)
		}
		if form.PublicURL != n.Setup.PublicURL {
			d.set(form.PublicURL, "public_url")
		}
		if c := cmp.Or(n.Setup.Channels[form.Name], &config.Channel{}); c.Agent != form.Agent || c.Workflow != form.Workflow {
			d.set(form.Agent, key("agent")...)
			d.set(form.Workflow, key("workflow")...)
		}
		d.setList(items(form.Allow), key("allow")...)
		// A secret must not follow a changed URL to a server that could read it.
		moved := slices.ContainsFunc(form.Fields, func(f FormField) bool {
			kept := f.Secret && f.Value == "" && !f.Clear
			return strings.HasSuffix(f.Key, "url") && !kept && f.Value != d.written(key(f.Key)...)
		})
		for _, f := range form.Fields {
			switch {
			case f.List:
				d.setList(items(f.Value), key(f.Key)...)
			case !f.Secret && !hasPassword(f.Value), f.Clear && f.Value == "":
				d.set(f.Value, key(f.Key)...)
			case f.Value != "":
				d.setSecret(f.Value, key(f.Key)...)
			case moved && d.Has(key(f.Key)...):
				d.fail(Refusal("A URL has changed, so enter " + f.Key + " again, and the channel's other secrets."))
			}
		}
	})
}

// RemoveChannel takes one out of the config. Its variables stay in .env.
func (n *Node) RemoveChannel(ctx context.Context, name string) error {
	return n.edit(ctx, func(d *draft) { d.fail(d.Delete("channels", name)) })
}

func items(list string) (all []string) {
	for item := range strings.FieldsFuncSeq(list, func(r rune) bool { return r == ',' || r == '\n' }) {
		if item = strings.Trim(item, ` "`); item != "" {
			all = append(all, item)
		}
	}
	return all
}
