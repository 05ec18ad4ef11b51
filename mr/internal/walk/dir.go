package walk

import (
	"io/fs"
	"os"
	"path"
)

// chunkLen is how many names one call of Next reads.
const chunkLen = 1024

// An Entry is a file or a directory that a walk has found.
type Entry struct {
	// Path leads to it from where the walk began, through links.
	Path string
	// Dir is nil for a file.
	Dir *Dir

	in, name string
}

// Resolved returns the absolute path of a file, without symbolic links.
func (e Entry) Resolved() string { return join(e.in, e.name) }

// A Dir is a directory to list, by one goroutine at a time.
type Dir struct {
	tree     *tree
	path     string
	resolved string
	relative string // below the start of the walk, with slashes
	linked   bool   // reached through a link, so that roots may lie below it
	file     *os.File
	err      error // the budget's refusal of a link

	lastLinkedInto string
}

// Next yields some more of the directory's entries. It returns io.EOF with the last.
func (d *Dir) Next(yield func(Entry)) error {
	if d.file == nil {
		f, err := os.Open(d.path)
		if err != nil {
			return err
		}
		d.file = f
	}
	// Reading on to the end lets a small directory be closed at once.
	for read := 0; read < chunkLen; {
		found, err := d.file.ReadDir(chunkLen - read)
		for _, f := range found {
			if e, ok := d.entry(f.Name(), f.Type()); ok {
				yield(e)
			} else if d.err != nil {
				return d.err
			}
		}
		if err != nil {
			return err
		}
		read += len(found)
	}
	return nil
}

// Close releases the directory's descriptor.
func (d *Dir) Close() {
	if d.file != nil {
		_ = d.file.Close() // it was only read
	}
}

func (d *Dir) entry(name string, kind fs.FileMode) (Entry, bool) {
	t := d.tree
	if kind&fs.ModeIrregular != 0 {
		// Windows says this of junctions, and of files that a cloud service keeps.
		kind = 0
		if info, err := os.Stat(join(d.path, name)); err == nil && info.IsDir() {
			kind = fs.ModeDir
		}
	}
	switch {
	case t.hides(name), t.names[name] && t.excluded[join(d.resolved, name)]:
		return Entry{}, false
	case kind&fs.ModeSymlink != 0:
		return t.follow(d, name)
	case d.linked && t.isRoot(join(d.resolved, name)):
		return Entry{}, false
	case kind.IsDir():
		sub := &Dir{tree: t, path: join(d.path, name), resolved: join(d.resolved, name), relative: path.Join(d.relative, name), linked: d.linked}
		return Entry{Path: sub.path, Dir: sub}, !t.globs.Prunes(sub.relative) && (t.isOwnDir == nil || !t.isOwnDir(sub.resolved))
	case kind.IsRegular() && (t.globs.Empty() || t.globs.Selects(path.Join(d.relative, name))):
		return Entry{Path: join(d.path, name), in: d.resolved, name: name}, true
	}
	return Entry{}, false
}
