package edit

// Paths returns the path of each key.
func (f *File) Paths() [][]string { return f.meaning.paths() }

func (n *node) paths() (paths [][]string) {
	for _, name := range n.keys {
		paths = append(paths, []string{name})
		for _, below := range n.values[name].paths() {
			paths = append(paths, append([]string{name}, below...))
		}
	}
	return paths
}
