package people

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // people's zones must not depend on the machine's files

	"parley/store"
)

// Everywhere stands for all media in a refusal.
const Everywhere = "all"

// Default is the value in a Change that takes back a person's own quiet hours or time zone.
const Default = "default"

const (
	neverPrefix = "never "
	quietName   = "quiet hours"
	zoneName    = "time zone"
	quietOff    = "off"
)

// ErrInvalid reports a preference that cannot be understood.
var ErrInvalid = errors.New("invalid preference")

// Preferences say how a person may be sent what they did not just ask for.
type Preferences struct {
	// Never lists the media that they have refused, in lower case, or Everywhere.
	Never []string `json:"never"`
	// QuietHours is such as "22:00-08:00", or "off".
	QuietHours string `json:"quietHours,omitempty"`
	TimeZone   string `json:"timeZone,omitempty"`
}

// Refuses reports whether the person wants no such message on a medium.
func (p Preferences) Refuses(medium string) bool {
	return slices.Contains(p.Never, Everywhere) || slices.Contains(p.Never, strings.ToLower(medium))
}

// Or fills in what the person has not chosen.
func (p Preferences) Or(defaults Preferences) Preferences {
	if p.QuietHours == "" {
		p.QuietHours = defaults.QuietHours
	}
	if p.TimeZone == "" {
		p.TimeZone = defaults.TimeZone
	}
	return p
}

// Zone returns the person's time zone, or UTC.
func (p Preferences) Zone() *time.Location {
	zone, err := time.LoadLocation(p.TimeZone)
	if err != nil {
		return time.UTC
	}
	return zone
}

// QuietUntil returns the end of the quiet hours that now lies in, or the zero time.
func (p Preferences) QuietUntil(now time.Time) time.Time {
	from, to, err := parseQuietHours(p.QuietHours)
	if err != nil {
		return time.Time{}
	}
	const day = 24 * 60
	now = now.In(p.Zone())
	minute := now.Hour()*60 + now.Minute()
	left := (to - minute + day) % day
	if left == 0 || left > (to-from+day)%day {
		return time.Time{}
	}
	end := time.Date(now.Year(), now.Month(), now.Day(), 0, minute+left, 0, 0, now.Location())
	if !end.After(now) { // the clocks are being changed
		return now.Add(time.Duration(left) * time.Minute)
	}
	return end
}

// parseQuietHours returns minutes after midnight.
func parseQuietHours(s string) (from, to int, err error) {
	start, end, _ := strings.Cut(strings.ReplaceAll(s, "–", "-"), "-")
	a, startErr := time.Parse("15:04", strings.TrimSpace(start))
	b, endErr := time.Parse("15:04", strings.TrimSpace(end))
	if startErr != nil || endErr != nil || a.Equal(b) {
		return 0, 0, errors.New(`must be two different times such as "22:00-08:00", or "off"`)
	}
	return a.Hour()*60 + a.Minute(), b.Hour()*60 + b.Minute(), nil
}

// CheckQuietHours says what is wrong with quiet hours, if they are given.
func CheckQuietHours(s string) (err error) {
	if s != "" && s != quietOff {
		_, _, err = parseQuietHours(s)
	}
	return err
}

// CheckTimeZone says what is wrong with the name of a zone, if one is given.
func CheckTimeZone(name string) error {
	if _, err := time.LoadLocation(name); err != nil || name == "Local" {
		return errors.New(`must be a name such as "Europe/Oslo"`)
	}
	return nil
}

// stored returns the newest value of each preference among the person's ids.
func (p Person) stored(r store.Reader) (map[string]store.Preference, error) {
	newest := map[string]store.Preference{}
	for _, id := range p.IDs {
		own, err := r.Preferences(id)
		if err != nil {
			return nil, err
		}
		for _, preference := range own {
			if preference.Updated.After(newest[preference.Name].Updated) {
				newest[preference.Name] = preference
			}
		}
	}
	return newest, nil
}

// Preferences returns what the person has chosen, under any of their ids.
func (p Person) Preferences(r store.Reader) (Preferences, error) {
	stored, err := p.stored(r)
	chosen := Preferences{Never: []string{}, QuietHours: stored[quietName].Value, TimeZone: stored[zoneName].Value}
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		if medium, ok := strings.CutPrefix(name, neverPrefix); ok {
			chosen.Never = append(chosen.Never, medium)
		}
	}
	return chosen, err
}

func (p Person) spreadPreferences(tx *store.Tx) error {
	stored, err := p.stored(tx.Reader)
	for _, preference := range stored {
		err = errors.Join(err, p.save(tx, preference))
	}
	return err
}

func (p Person) save(tx *store.Tx, preference store.Preference) (err error) {
	for _, id := range p.IDs {
		err = errors.Join(err, tx.SavePreference(id, preference))
	}
	return err
}

// Pause adds or removes the refusal of Everywhere, and no other.
func (p Person) Pause(tx *store.Tx, paused bool) error {
	if paused {
		return p.refuse(tx, Everywhere)
	}
	return p.accept(tx, Everywhere)
}

func (p Person) refuse(tx *store.Tx, medium string) error {
	return p.save(tx, store.Preference{Name: neverPrefix + medium, Refusal: true, Updated: time.Now()})
}

func (p Person) accept(tx *store.Tx, medium string) error { return p.drop(tx, neverPrefix+medium) }

func (p Person) drop(tx *store.Tx, name string) (err error) {
	for _, id := range p.IDs {
		err = errors.Join(err, tx.DeletePreference(id, name))
	}
	return err
}

// Change is a change to Preferences. Empty fields change nothing.
type Change struct {
	// Never and Allow each name a medium, or Everywhere.
	Never      string `json:"never,omitempty"`
	Allow      string `json:"allow,omitempty"`
	QuietHours string `json:"quietHours,omitempty"`
	TimeZone   string `json:"timeZone,omitempty"`
}

// Check says what is wrong with a change, given the media that there are.
func (c Change) Check(media []string) error {
	for _, medium := range []string{c.Never, c.Allow} {
		if medium != "" && medium != Everywhere && !slices.Contains(media, medium) {
			return fmt.Errorf("%w: %q is not one of %s, %s", ErrInvalid, medium, strings.Join(media, ", "), Everywhere)
		}
	}
	if err := CheckQuietHours(c.QuietHours); err != nil && c.QuietHours != Default {
		return fmt.Errorf("%w: quiet hours %w", ErrInvalid, err)
	}
	if err := CheckTimeZone(c.TimeZone); err != nil && c.TimeZone != Default {
		return fmt.Errorf("%w: the time zone %w", ErrInvalid, err)
	}
	return nil
}

// Apply makes a change that has been checked, under each of the person's ids.
func (p Person) Apply(tx *store.Tx, c Change, media []string) error {
	now, err := p.Preferences(tx.Reader)
	if err != nil {
		return err
	}
	never := append(slices.Clone(now.Never), c.Never)
	switch {
	case c.Allow == Everywhere:
		never = []string{c.Never}
	case c.Allow != "":
		// "Nowhere but here" leaves every other medium refused.
		if slices.Contains(never, Everywhere) {
			never = slices.Clone(media)
		}
		never = slices.DeleteFunc(never, func(medium string) bool { return medium == c.Allow })
	}
	for _, medium := range now.Never {
		err = errors.Join(err, p.accept(tx, medium))
	}
	for _, medium := range never {
		if medium != "" {
			err = errors.Join(err, p.refuse(tx, medium))
		}
	}
	for name, value := range map[string]string{quietName: c.QuietHours, zoneName: c.TimeZone} {
		if value == Default {
			err = errors.Join(err, p.drop(tx, name))
		} else if value != "" {
			err = errors.Join(err, p.save(tx, store.Preference{Name: name, Value: value, Updated: time.Now()}))
		}
	}
	return err
}
