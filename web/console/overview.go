package console

import (
	"cmp"
	"time"

	"parley/admin/tally"
	"parley/store"
)

// chart is a bar for each period, on a canvas of chartHeight with 10 across for each.
type chart struct {
	Title, Total, Peak, From, To string
	// Tone is the class that colours it.
	Tone string
	Bars []bar
}

type bar struct {
	X, Y, Height float64
	Label        string
}

const chartHeight = 100

// measure is what a chart shows of an activity.
type measure struct {
	title, tone string
	of          func(store.Activity) float64
	format      func(float64) string
}

// meanWait is how long a message has waited for its turn to end.
func meanWait(a store.Activity) time.Duration { return a.Waited / time.Duration(max(a.Answers, 1)) }

func measures(priced bool) []measure {
	whole := func(n float64) string { return count(int(n)) }
	spend := measure{"Tokens used", "", func(a store.Activity) float64 { return float64(a.Tokens) }, whole}
	if priced {
		spend = measure{"Spend", "", func(a store.Activity) float64 { return a.Cost }, cost}
	}
	return []measure{
		{"Messages", "", func(a store.Activity) float64 { return float64(a.Messages) }, whole},
		{"Mean response time", "", func(a store.Activity) float64 { return float64(meanWait(a)) }, func(n float64) string { return took(time.Duration(n)) }},
		{"Failures", "bad", func(a store.Activity) float64 { return float64(a.Failures) }, whole},
		spend,
	}
}

func (m measure) chart(s tally.Series, layout string) chart {
	var peak float64
	for _, p := range s.Periods {
		peak = max(peak, m.of(p.Activity))
	}
	c := chart{
		Title: m.title, Tone: m.tone, Total: m.format(m.of(s.Total)), Peak: m.format(peak),
		From: s.Periods[0].Start.Format(layout), To: s.Periods[len(s.Periods)-1].Start.Format(layout),
	}
	for i, p := range s.Periods {
		height := chartHeight * m.of(p.Activity) / cmp.Or(peak, 1)
		if height > 0 {
			height = max(height, 2)
		}
		c.Bars = append(c.Bars, bar{float64(10 * i), chartHeight - height, height, p.Start.Format(layout) + ": " + m.format(m.of(p.Activity))})
	}
	return c
}

type overview struct {
	tally.Series
	Days     int64
	Charts   []chart
	Channels []channelRow
}

func (v *visit) overviewPage() (err error) {
	var page overview
	if page.Channels, err = v.channelRows(); err != nil {
		return err
	}
	layout := "2 Jan"
	if page.Days = number(v.Query("days")); page.Days == 7 || page.Days == 30 {
		page.Series, err = tally.Days(v.db, v.now(), int(page.Days))
	} else {
		page.Days, layout = 1, "Mon 15:04 MST"
		page.Series, err = tally.Hours(v.db, v.now(), 24)
	}
	if err != nil {
		return err
	}
	for _, m := range measures(page.Total.Cost > 0) {
		page.Charts = append(page.Charts, m.chart(page.Series, layout))
	}
	return v.render("overview", "Overview", page)
}
