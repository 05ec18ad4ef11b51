package walk

import (
	"crypto/sha256"
	"path"
	"path/filepath"
	"strings"
)

// A digest stands for a resolved path, in a fraction of its size. Among a billion
// paths, the chance that two share one is below 1 in 10^11.
type digest [12]byte

func digestOf(resolved string) digest {
	sum := sha256.Sum256([]byte(resolved))
	return digest(sum[:])
}

// What a root takes in each map, when its tables have just been split.
const (
	rootSize     = 32
	relativeSize = 80
	leaseStep    = 256 << 10
)

func (t *tree) isRoot(resolved string) bool {
	root := digestOf(resolved)
	t.mu.RLock()
	defer t.mu.RUnlock()
	_, ok := t.roots[root]
	return ok
}

// addRoot makes target a root, unless the walk reaches it already or the budget
// has no room, which ends the walk.
func (t *tree) addRoot(target, relative string, isDir bool) (bool, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reaches(target, isDir) {
		return false, nil
	}
	root, size := digestOf(target), rootSize
	keepsRelative := isDir && !t.globs.Empty()
	if keepsRelative {
		size += relativeSize + len(relative)
	}
	if err := t.charge(size); err != nil {
		return false, err
	}
	if t.roots[root] = struct{}{}; keepsRelative {
		t.relative[root] = relative
	}
	return true, nil
}

// charge adds to what the roots of all walks take. The first step is free.
func (r *Rules) charge(n int) (err error) {
	r.leaseMu.Lock()
	defer r.leaseMu.Unlock()
	r.rootsSize += int64(n)
	switch size := r.rootsSize / leaseStep * leaseStep; {
	case size == 0 || r.Budget == nil:
	case r.lease == nil:
		r.lease, err = r.Budget.Reserve(size, "the list of symbolic links that were followed")
	default:
		err = r.lease.Resize(size)
	}
	return err
}

// Release gives back the memory of all walks, which must have ended.
func (r *Rules) Release() { r.lease.Release() }

// reaches reports whether the walk comes to target from the nearest root above it.
func (t *tree) reaches(target string, isDir bool) bool {
	below := ""
	for at := target; ; at = filepath.Dir(at) {
		root := digestOf(at)
		if _, ok := t.roots[root]; ok {
			return below == "" || t.descends(t.relative[root], below, isDir)
		}
		if at == filepath.Dir(at) || t.hides(filepath.Base(at)) {
			return false
		}
		below = path.Join(filepath.Base(at), below)
	}
}

// descends reports whether the globs let a walk go from a root down the path below.
func (t *tree) descends(relative, below string, isDir bool) bool {
	for {
		name, rest, more := strings.Cut(below, "/")
		relative, below = path.Join(relative, name), rest
		if ok := t.selects(relative, more || isDir); !ok || !more {
			return ok
		}
	}
}
