package console

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"parley/admin"
	"parley/channels"
	"parley/config"
	"parley/gateway"
)

type channelRow struct {
	gateway.Health
	*config.Channel
	Guide admin.Guide
	// TakesWebhooks is false for a channel that Parley polls.
	TakesWebhooks bool
	Last          time.Time
}

func (v *visit) channelRows() (rows []channelRow, err error) {
	if err := v.node.FlushTally(v.ctx); err != nil {
		return nil, err
	}
	guides := v.node.Setup.Guides()
	for i, health := range v.node.Gateway.Health() {
		row := channelRow{Health: health, Channel: v.node.Setup.Channels[health.Name], Guide: guides[i], TakesWebhooks: v.node.Gateway.Webhook(health.Name) != nil}
		if row.Last, err = v.db.LastActivity(health.Name); err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (v *visit) channelsPage() error {
	rows, err := v.channelRows()
	if err != nil {
		return err
	}
	return v.render("channels", "Channels", struct {
		Channels []channelRow
		Types    []channels.Type
	}{rows, admin.ChannelTypes()})
}

// channelForm returns the path's, with what was posted to save it.
func (v *visit) channelForm() (form admin.ChannelForm, err error) {
	if kind := v.r.PathValue("type"); kind != "" {
		form, err = v.node.NewChannelForm(kind)
		form.Name = v.Posted("name", form.Name)
	} else {
		form, err = v.node.ChannelForm(v.r.PathValue("channel"))
	}
	form.Agent, form.Workflow = parseAnswerer(v.Posted("answerer", answererOf(form.Agent, form.Workflow)))
	form.Allow, form.PublicURL = v.Posted("allow", form.Allow), v.Posted("public_url", form.PublicURL)
	form.Version = v.Posted("version", form.Version)
	for i := range form.Fields {
		f := &form.Fields[i]
		f.Value, f.Clear = v.Posted("key."+f.Key, f.Value), v.field("clear."+f.Key) != ""
	}
	return form, err
}

type channelView struct {
	admin.ChannelForm
	// Row is nil for a new channel.
	Row       *channelRow
	Answerers []option
	Check     *admin.Finding
	// Faults are those of the last attempt to save, by key within the channel.
	Faults map[string]string
}

func (v *visit) channelPage() error {
	form, err := v.channelForm()
	if err != nil {
		return err
	}
	rows, err := v.channelRows()
	if err != nil {
		return err
	}
	page := channelView{ChannelForm: form, Answerers: v.answerers(answererOf(form.Agent, form.Workflow)), Check: v.found.check, Faults: map[string]string{}}
	for _, fault := range v.faults {
		key, _, _ := strings.Cut(strings.TrimPrefix(fault.Key, "channels."+form.Name+"."), "[")
		page.Faults[key] = sentence("It " + fault.Problem)
	}
	if form.IsNew {
		return v.render("channel", "Add "+strings.Join(form.Type.Media, " or "), page)
	}
	page.Row = &rows[slices.IndexFunc(rows, func(r channelRow) bool { return r.Name == form.Name })]
	return v.render("channel", form.Name, page)
}

func (v *visit) saveChannel() (string, error) {
	form, err := v.channelForm()
	if err != nil {
		return "", err
	}
	v.next = "/channels/" + url.PathEscape(form.Name)
	return "The channel is saved.", v.node.SaveChannel(v.ctx, form)
}

func (v *visit) checkChannel() (string, error) {
	finding, err := v.node.Setup.CheckChannel(v.ctx, v.r.PathValue("channel"))
	v.staying, v.found.check = true, &finding
	return "", err
}

func (v *visit) removeChannel() (string, error) {
	v.next = "/channels"
	return "The channel is removed.", v.node.RemoveChannel(v.ctx, v.r.PathValue("channel"))
}
