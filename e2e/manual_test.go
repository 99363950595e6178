package e2e

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// repository is the root of the source tree.
const repository = ".."

// manualPage is a Markdown file, parted into its fenced blocks and the rest.
type manualPage struct {
	name, text string
	// prose has the text's lines, with those of blocks left empty.
	prose  []string
	blocks []fencedBlock
}

type fencedBlock struct {
	line           int
	language, text string
}

var codeSpan = regexp.MustCompile("`([^`]+)`")

func readManual(t *testing.T) (pages []manualPage) {
	t.Helper()
	files := os.DirFS(repository)
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "examples/README.md"} {
		names, err := fs.Glob(files, pattern)
		if err != nil || len(names) == 0 {
			t.Fatalf("no page is named %s: %v", pattern, err)
		}
		for _, name := range names {
			pages = append(pages, readPage(t, name))
		}
	}
	return pages
}

func readSource(t *testing.T, name string) string {
	t.Helper()
	text, err := fs.ReadFile(os.DirFS(repository), name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readPage(t *testing.T, name string) manualPage {
	t.Helper()
	p := manualPage{name: name, text: readSource(t, name)}
	p.prose = strings.Split(p.text, "\n")
	var open *fencedBlock
	for i, line := range p.prose {
		language, fence := strings.CutPrefix(strings.TrimSpace(line), "```")
		switch {
		case fence && open == nil:
			open = &fencedBlock{line: i + 1, language: language}
		case fence:
			p.blocks, open = append(p.blocks, *open), nil
		case open != nil:
			open.text += line + "\n"
		default:
			continue
		}
		p.prose[i] = ""
	}
	return p
}

func codeSpans(text string) (spans []string) {
	for _, m := range codeSpan.FindAllStringSubmatch(text, -1) {
		spans = append(spans, m[1])
	}
	return spans
}

// tableCells returns nil unless the line is a row of a table.
func tableCells(line string) (cells []string) {
	if strings.HasPrefix(line, "|") {
		for cell := range strings.SplitSeq(strings.Trim(strings.ReplaceAll(line, `\|`, "/"), "|"), "|") {
			cells = append(cells, strings.TrimSpace(cell))
		}
	}
	return cells
}

func headingOf(line string) (heading string, ok bool) {
	return strings.TrimLeft(line, "# "), strings.HasPrefix(line, "#")
}

// anchors returns those that GitHub gives the page's headings.
func (p manualPage) anchors() (anchors []string) {
	dropped := regexp.MustCompile(`[^\pL\pN _-]`)
	for _, line := range p.prose {
		if heading, ok := headingOf(line); ok {
			anchors = append(anchors, strings.ReplaceAll(dropped.ReplaceAllString(strings.ToLower(heading), ""), " ", "-"))
		}
	}
	return anchors
}

func TestManualLinksResolve(t *testing.T) {
	link, links := regexp.MustCompile(`]\(([^):]+)\)`), 0
	for _, p := range readManual(t) {
		for i, line := range p.prose {
			for _, m := range link.FindAllStringSubmatch(codeSpan.ReplaceAllString(line, ""), -1) {
				links++
				file, anchor, _ := strings.Cut(m[1], "#")
				target := p.name
				if file != "" {
					target = path.Join(path.Dir(p.name), file)
				}
				if _, err := fs.Stat(os.DirFS(repository), target); err != nil {
					t.Errorf("%s:%d: %v", p.name, i+1, err)
				} else if anchor != "" && !slices.Contains(readPage(t, target).anchors(), anchor) {
					t.Errorf("%s:%d: %s has no heading for #%s", p.name, i+1, target, anchor)
				}
			}
		}
	}
	equal(t, "whether there are links", links > 0, true)
}
