package console

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"parley/chat"
	"parley/workflow"
)

// Steps stand in one column, which fits a phone. A way to any but the next runs in a
// lane to the right of them, so that no line crosses a box.
const (
	boxWidth, boxHeight = 190, 52
	rowGap              = 34
	labelWidth          = 104
	laneGap, wayGap     = 14, 18
)

type diagram struct {
	Width, Height int
	Boxes         []box
	Arrows        []arrow
}

type box struct {
	Y, Height     int
	Title, Detail string
	// State is "start", "taken", "failed" or empty.
	State string
}

type arrow struct {
	Path, Label string
	X, Y        int
	Taken       bool
}

// way leads from one row to another.
type way struct {
	from, to int
	label    string
}

// waysOut returns the steps that can follow one, with the exits that lead to each.
func waysOut(step workflow.Step) map[string][]string {
	labels := map[string][]string{}
	for _, exit := range slices.Sorted(maps.Keys(step.Exits)) {
		labels[step.Exits[exit]] = append(labels[step.Exits[exit]], exit)
	}
	if len(step.Exits) > 0 {
		labels[step.Next] = append(labels[step.Next], "otherwise")
	} else {
		labels[step.Next] = nil
	}
	labels[step.OnError] = append(labels[step.OnError], "on error")
	return labels
}

// draw lays a workflow out, with the route of a run marked.
func draw(w *workflow.Workflow, trigger string, route []workflow.Visit) diagram {
	ids := []string{""}
	for _, step := range w.Steps {
		ids = append(ids, step.ID)
	}
	d, ways := diagram{Boxes: []box{{Title: "Start", Detail: "trigger: " + trigger, State: "start"}}}, []way{{0, 1, ""}}
	for i, step := range w.Steps {
		d.Boxes = append(d.Boxes, box{Title: chat.Clip(step.ID, 20), Detail: step.Use})
		out := waysOut(step)
		for to, id := range ids[1:] {
			if labels, leads := out[id]; leads {
				ways = append(ways, way{i + 1, to + 1, strings.Join(labels, ", ")})
			}
		}
	}
	taken, from := map[[2]int]bool{}, 0
	for _, visit := range route {
		to := slices.Index(ids, visit.Step)
		if d.Boxes[to].State = "taken"; visit.Error != "" {
			d.Boxes[to].State = "failed"
		}
		taken[[2]int{from, to}], from = true, to
	}
	d.connect(ways, taken)
	return d
}

// connect places the boxes, each with room at its side for its ways, and draws those.
func (d *diagram) connect(ways []way, taken map[[2]int]bool) {
	ends := make([]int, len(d.Boxes))
	for _, w := range ways {
		if w.to != w.from+1 {
			ends[w.from]++
			ends[w.to]++
		}
	}
	for i := range d.Boxes {
		d.Boxes[i].Y, d.Boxes[i].Height = d.Height, max(boxHeight, (ends[i]+1)*wayGap)
		d.Height += d.Boxes[i].Height + rowGap
	}
	d.Height, d.Width = d.Height-rowGap, boxWidth+labelWidth
	used := make([]int, len(d.Boxes))
	nextEnd := func(row int) int {
		used[row]++
		return d.Boxes[row].Y + used[row]*d.Boxes[row].Height/(ends[row]+1)
	}
	// Short ways get the inner lanes.
	span := func(w way) int { return max(w.to-w.from, w.from-w.to) }
	slices.SortStableFunc(ways, func(a, b way) int { return span(a) - span(b) })
	var lanes [][]way
	for _, w := range ways {
		a := arrow{Label: chat.Clip(w.label, 16), Taken: taken[[2]int{w.from, w.to}]}
		if w.to == w.from+1 {
			top := d.Boxes[w.from].Y + d.Boxes[w.from].Height
			a.Path, a.X, a.Y = fmt.Sprintf("M%d %dv%d", boxWidth/2, top, rowGap-2), boxWidth/2+8, top+rowGap/2+2
		} else {
			x, out, in := boxWidth+labelWidth+laneGap*laneFor(&lanes, w), nextEnd(w.from), nextEnd(w.to)
			a.Path, a.X, a.Y = fmt.Sprintf("M%d %dH%dV%dH%d", boxWidth, out, x, in, boxWidth+2), boxWidth+10, out-4
			d.Width = max(d.Width, x)
		}
		d.Arrows = append(d.Arrows, a)
	}
	d.Width, d.Height = d.Width+4, d.Height+4
}

// laneFor puts a way in the innermost lane in which it meets no other.
func laneFor(lanes *[][]way, w way) int {
	meets := func(o way) bool {
		return min(o.from, o.to) <= max(w.from, w.to) && min(w.from, w.to) <= max(o.from, o.to)
	}
	i := slices.IndexFunc(*lanes, func(lane []way) bool { return !slices.ContainsFunc(lane, meets) })
	if i < 0 {
		i, *lanes = len(*lanes), append(*lanes, nil)
	}
	(*lanes)[i] = append((*lanes)[i], w)
	return i
}
