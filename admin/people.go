package admin

import (
	"maps"
	"slices"
	"strings"

	"parley/chat"
	"parley/config"
	"parley/gateway"
	"parley/people"
)

func (s *Setup) addGroups() {
	for _, name := range slices.Sorted(maps.Keys(s.Groups)) {
		key, g := "groups."+name, s.Groups[name]
		if err := people.CheckGroupName(name); err != nil {
			s.Fault(key, err.Error())
		}
		group := people.Group{ID: chat.ID(name), Members: s.list(key+".members", g.Members), Writers: s.list(key+".writers", g.Writers)}
		if slices.Contains(group.Writers, people.Anyone) {
			s.Fault(key+".writers", `cannot be "*": any stranger could then tell the agent what to say to everyone`)
		}
		s.groups = append(s.groups, group)
	}
}

// allowList is list, in which a group's name stands for its members.
func (s *Setup) allowList(key string, entries []string) (allow people.List) {
	for i, pattern := range s.list(key, entries) {
		if group, ok := s.Groups[entries[i]]; ok {
			allow = append(allow, s.list("groups."+entries[i]+".members", group.Members)...)
		} else {
			allow = append(allow, pattern)
		}
	}
	return allow
}

func (s *Setup) list(key string, entries []string) people.List {
	list := make(people.List, len(entries))
	for i, entry := range entries {
		var err error
		if list[i], err = people.ParsePattern(entry); err != nil {
			s.Fault(config.Item(key, i), err.Error())
		}
	}
	return list
}

func (s *Setup) checkDefaults() {
	if err := people.CheckTimeZone(s.TimeZone); err != nil {
		s.Fault("time_zone", err.Error())
	}
	if err := people.CheckQuietHours(s.QuietHours); err != nil {
		s.Fault("quiet_hours", err.Error())
	}
}

// checkIDs holds the ids of links and staff against the channels, which must be valid.
func (s *Setup) checkIDs() {
	known := gateway.Options{Channels: s.gatewayChannels(), Groups: s.groups}
	for i, entries := range s.Links {
		key := config.Item("links", i)
		var ids []chat.ID
		for j, pattern := range s.list(key, entries) {
			if ids = append(ids, chat.ID(pattern)); strings.Contains(string(pattern), "*") || !known.IsPerson(ids[j]) {
				s.Fault(config.Item(key, j), "must be one person's id, and no room's or group's")
			}
		}
		if len(ids) < 2 || len(ids) > people.MaxIDs {
			s.Fault(key, `must list from 2 to 10 ids of one person, as in - ["ana@example.com", "+15551230001"]`)
		}
		s.links = append(s.links, ids)
	}
	for _, c := range known.Channels {
		if !slices.ContainsFunc(c.Allow, func(p people.Pattern) bool { return canMatch(c, p) }) {
			s.Fault("channels."+c.Name+".allow", `names no group, and nobody who could write on this channel; ids are like "+15551230001", `+
				`"ana@example.com", "*@acme.com", "telegram:12345" or "slack:T123:U456"`)
		}
		if _, _, ok := c.Adapter.Address(chat.ParseID(s.Staff.Chat)); c.Name == s.Staff.Channel && !ok {
			s.Fault("staff.chat", "must be a user or room id that channel "+c.Name+" can reach")
		}
		if c.Name == s.Staff.Channel {
			s.checkApprovers(c)
		}
	}
}

func (s *Setup) checkApprovers(staff gateway.Channel) {
	isPerson := func(p people.Pattern) bool {
		to, ok := sampleOf(staff, p)
		return ok && !to.Room
	}
	if slices.Contains(s.approvers, people.Anyone) || (len(s.approvers) > 0 && !slices.ContainsFunc(s.approvers, isPerson)) {
		s.Fault("staff.approvers", `must name people, by their ids on channel `+staff.Name+`, and cannot be "*"`)
	}
}

func canMatch(c gateway.Channel, p people.Pattern) bool {
	_, ok := sampleOf(c, p)
	return ok || p == people.Anyone
}

// sampleOf returns where a channel would reach an id that a pattern matches.
func sampleOf(c gateway.Channel, p people.Pattern) (chat.Destination, bool) {
	to, _, ok := c.Adapter.Address(chat.ID(strings.Replace(string(p), "*", "anyone", 1)))
	return to, ok
}

func budgetOf(b config.Budget) people.Budget {
	return people.Budget{Turns: b.Turns, Tokens: b.Tokens, Segments: b.SMSSegments, Cost: b.Cost}
}
