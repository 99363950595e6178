package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/goccy/go-yaml"
	"github.com/goccy/go-yaml/ast"
	"github.com/goccy/go-yaml/parser"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxFileBytes = 4 << 20

// Parse reads the text of the config file at path. It fails if that is not YAML.
// Other faults are collected, so that Err can report them together.
func Parse(path, text string, env Environment) (*Config, error) {
	roots, err := parseYAML(path, text)
	if err != nil {
		return nil, err
	}
	if len(roots) > 1 {
		return nil, fmt.Errorf("%s:%d: a second YAML document; remove the --- above it", path, roots[1].GetToken().Position.Line)
	}
	root := append(roots, nil)[0]
	dir, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	c := &Config{Dir: dir, Document: Document{newDecoder(path, root, env)}}
	c.setDefaults()
	c.decoder.value(root, "", reflect.ValueOf(c).Elem(), false)
	c.validate()
	return c, nil
}

// ReadDocuments fills a T from each YAML document in a file, as strictly as a config is
// filled, but with ${NAME} as text. check reports the faults in a T's values.
func ReadDocuments[T any](path string, check func(*T, Document)) ([]T, error) {
	text, err := ReadText(path)
	if err != nil {
		return nil, err
	}
	roots, err := parseYAML(path, text)
	values := make([]T, len(roots))
	for i, root := range roots {
		d := Document{newDecoder(path, root, nil)}
		d.decoder.value(root, "", reflect.ValueOf(&values[i]).Elem(), false)
		check(&values[i], d)
		err = errors.Join(err, d.Err())
	}
	return values, err
}

// Mentions reports whether a key is written, even with no value.
func (d Document) Mentions(key string) bool { return d.decoder.lines[key] != 0 }

// parseYAML returns the documents that are not empty.
func parseYAML(path, text string) (roots []ast.Node, err error) {
	file, err := parser.ParseBytes([]byte(text), 0)
	if syntax, ok := errors.AsType[yaml.Error](err); ok {
		// The library's own message quotes the file, which may hold secrets.
		line := syntax.GetToken().Position.Line
		return nil, fmt.Errorf("%s:%d: not valid YAML: %s%s", path, line, syntax.GetMessage(), syntaxHint(text, line))
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not valid YAML: %w", path, err)
	}
	for _, doc := range file.Docs {
		if _, directive := doc.Body.(*ast.DirectiveNode); doc.Body != nil && !directive {
			roots = append(roots, doc.Body)
		}
	}
	return roots, nil
}

// syntaxHint names the usual cause of a syntax error on a line.
func syntaxHint(text string, line int) string {
	lines := strings.Split(text, "\n")
	if line < 1 || line > len(lines) {
		return ""
	}
	switch s := lines[line-1]; {
	case strings.HasPrefix(strings.TrimLeft(s, " "), "\t"):
		return " (indent with spaces, not tabs)"
	case strings.Contains(s, "\u00a0"):
		return " (the line has a no-break space, as text from a web page may; type it again)"
	case strings.Contains(s, "${"):
		return ` (inside { } or [ ], write "${NAME}" in quotes)`
	case strings.Contains(s, "*"):
		return ` (write "*" in quotes)`
	case strings.Count(s, ": ") > 1:
		return ` (put a value that contains ": " in quotes)`
	}
	return ""
}

// ReadText returns a file's text with plain line ends, however an editor saved it.
func ReadText(path string) (string, error) {
	info, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	if info.Size() > maxFileBytes {
		return "", &fs.PathError{Op: "read", Path: path, Err: fmt.Errorf("the file is over %d MB", maxFileBytes>>20)}
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	if data, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), data); err != nil {
		return "", err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data))
	if strings.ToValidUTF8(text, "") != text || strings.Contains(text, "\x00") {
		return "", &fs.PathError{Op: "read", Path: path, Err: errors.New("the text is not UTF-8; save it as UTF-8")}
	}
	return text, nil
}
