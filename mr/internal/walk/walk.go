// Package walk lists the files below a directory, a bounded number at a time.
//
// It starts no goroutines: listing a directory yields its files and
// subdirectories, and the caller lists those in any order, in parallel.
//
// Symbolic links are followed, and each resolved path is yielded once. A set of
// all paths seen would grow with the tree, so a walk remembers only its roots:
// the directory it began with, and the target of each link that it followed. A
// link is followed unless the walk reaches its target anyway from the nearest
// root above it, and a listing leaves out whatever is itself a root.
package walk

import (
	"errors"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"example.com/wordcount/mr/internal/glob"
	"example.com/wordcount/mr/internal/memory"
)

// Rules say what walks leave out. They are safe for concurrent use.
type Rules struct {
	// Budget, if set before the first walk, is charged for the links that walks
	// follow, until Release.
	Budget memory.Reserver
	// OnHidden, if set, is called for each name that is left out as hidden.
	OnHidden func()

	globs    glob.Set
	hidden   bool
	isOwnDir func(path string) bool
	excluded map[string]bool // resolved paths
	names    map[string]bool // their last elements, which are cheaper to ask for

	leaseMu   sync.Mutex
	lease     *memory.Lease
	rootsSize int64
}

// NewRules returns rules that leave out what globs do not select, names that
// [Hides] reports unless hidden is set, the paths in exclude, and directories
// that isOwnDir, if not nil, recognizes.
func NewRules(globs glob.Set, hidden bool, exclude []string, isOwnDir func(path string) bool) *Rules {
	r := &Rules{globs: globs, hidden: hidden, isOwnDir: isOwnDir, excluded: map[string]bool{}, names: map[string]bool{}}
	for _, given := range exclude {
		if given != "" {
			resolved := resolveFuture(given)
			r.excluded[resolved], r.names[filepath.Base(resolved)] = true, true
		}
	}
	return r
}

// Resolve returns the absolute form of a path, without symbolic links.
func Resolve(name string) (string, error) {
	if !filepath.IsAbs(name) && filepath.VolumeName(name) == "" && name != "" && !os.IsPathSeparator(name[0]) {
		// filepath.Abs would cancel a ".." against a link before it.
		dir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		name = join(dir, name)
	}
	name, err := filepath.EvalSymlinks(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(name)
}

// resolveFuture resolves a path whose last elements may not exist yet.
func resolveFuture(name string) string {
	if resolved, err := Resolve(name); err == nil {
		return resolved
	}
	name = filepath.Clean(name)
	if dir := filepath.Dir(name); dir != name {
		return filepath.Join(resolveFuture(dir), filepath.Base(name))
	}
	return name
}

// join is filepath.Join without the cleaning.
func join(dir, name string) string {
	if os.IsPathSeparator(dir[len(dir)-1]) {
		return dir + name
	}
	return dir + string(filepath.Separator) + name
}

// A tree is one walk.
type tree struct {
	*Rules
	mu    sync.RWMutex
	roots map[digest]struct{}
	// relative has the path below the start, as globs see it, of each root that is a directory.
	relative map[digest]string
}

// Root begins a walk at a directory.
func (r *Rules) Root(name string) (*Dir, error) {
	resolved, err := Resolve(name)
	if err != nil {
		return nil, err
	}
	t := &tree{Rules: r, roots: map[digest]struct{}{digestOf(resolved): {}}, relative: map[digest]string{}}
	return &Dir{tree: t, path: name, resolved: resolved}, nil
}

// follow returns the entry for a link in d, or false if it adds nothing to the walk.
func (t *tree) follow(d *Dir, name string) (Entry, bool) {
	link, relative := join(d.path, name), path.Join(d.relative, name)
	info, err := os.Stat(link)
	if errors.Is(err, syscall.ELOOP) {
		return Entry{}, false
	}
	var target string
	if err == nil {
		if !info.IsDir() && !info.Mode().IsRegular() {
			return Entry{}, false
		}
		target, err = filepath.EvalSymlinks(join(d.resolved, name))
	}
	if err != nil {
		// A broken link may be missing data: opening it reports the cause.
		return Entry{Path: link, in: d.resolved, name: name}, t.globs.Selects(relative)
	}
	if !t.selects(relative, info.IsDir()) || d.leadsToOwn(target, info.IsDir()) {
		return Entry{}, false
	}
	if added, err := t.addRoot(target, relative, info.IsDir()); !added {
		d.err = err
		return Entry{}, false
	}
	if info.IsDir() {
		return Entry{Path: link, Dir: &Dir{tree: t, path: link, resolved: target, relative: relative, linked: true}}, true
	}
	return Entry{Path: link, in: filepath.Dir(target), name: filepath.Base(target)}, true
}

func (t *tree) selects(relative string, isDir bool) bool {
	if isDir {
		return !t.globs.Prunes(relative)
	}
	return t.globs.Selects(relative)
}

// Hides reports whether a file or directory of that name is left out by default:
// dot names, and what the Finder, Hadoop and Spark put beside the data.
func Hides(name string) bool {
	switch name {
	case ".", "..": // elements of a member's path
		return false
	case "__MACOSX", "_temporary", "_SUCCESS", "_metadata", "_common_metadata", "_delta_log", "_spark_metadata":
		return true
	}
	return strings.HasPrefix(name, ".")
}

func (t *tree) hides(name string) bool {
	hides := !t.hidden && Hides(name)
	if hides && t.OnHidden != nil {
		t.OnHidden()
	}
	return hides
}

// leadsToOwn reports whether the target of a link in d is excluded, or lies in a
// directory that is. Links mostly lead where the last one did, which is not asked again.
func (d *Dir) leadsToOwn(target string, isDir bool) bool {
	t := d.tree
	for at := target; at != filepath.Dir(at) && at != d.lastLinkedInto; at = filepath.Dir(at) {
		if t.excluded[at] || t.isOwnDir != nil && (isDir || at != target) && t.isOwnDir(at) {
			return true
		}
	}
	d.lastLinkedInto = filepath.Dir(target)
	return false
}
