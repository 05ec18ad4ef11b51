package unpack

// A hard link in a tar has no content, and its target has gone by. To keep every member in case
// of a link would take as much disk as the archive. So a file that has links is read once more, up
// to the last of them, and only their targets are kept.

import (
	"archive/tar"
	"cmp"
	"errors"
	"io"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

// linkMemory is about what a link takes beside the name of its target.
const linkMemory = 160

var (
	errLinkChain = errors.New("it is a hard link that is left out, and another leads to it; unpack the archive")
	errLinksLost = errors.New("the archive has changed before its hard links were counted")
)

// links are the hard links of a tar that is a whole file, compressed or not.
type links struct {
	canReread bool
	waiting   []int // the numbers of the members that are still to be counted
	targets   map[string]extent
	lease     *memory.Lease
	memory    int64

	kept     *source.Scratch // nil in the first reading
	keptSize int64
}

// An extent says where a target has been kept.
type extent struct{ offset, size int64 }

// addLink puts off the nth member until the second reading.
func (u *Unpacker) addLink(n int, h *tar.Header) error {
	const step = 64 << 10
	l := &u.links
	if l.targets == nil {
		l.targets = map[string]extent{}
		l.lease, _ = u.budget.Reserve(0, "the hard links in a tar archive") // nothing is never refused
	}
	l.waiting, l.targets[unpackedName(h.Linkname)] = append(l.waiting, n), extent{}
	l.memory += linkMemory + int64(len(h.Linkname))
	return l.lease.Resize(l.memory / step * step)
}

// countLinks reads a file again if it has links.
func (u *Unpacker) countLinks(t *schedule.Task, file *source.Source, visit Visitor) (err error) {
	l := &u.links
	if len(l.waiting) == 0 {
		return nil
	}
	if l.kept, err = u.set.NewScratch(); err != nil {
		return source.Fatal(file.Name, input.NoOffset, err)
	}
	defer l.kept.Close()
	again := file.Again()
	defer again.Close()
	if err = u.unpack(t, again, visit); err == nil && len(l.waiting) > 0 && !file.File.IsDamaged() {
		err = source.Fatal(file.Name, input.NoOffset, errLinksLost)
	}
	return err
}

// relink is the second reading of the nth member.
func (u *Unpacker) relink(t *schedule.Task, n int, o source.Origin, h *tar.Header, content io.Reader, visit Visitor) (err error) {
	l, name := &u.links, unpackedName(h.Name)
	_, isTarget := l.targets[name]
	own := extent{offset: l.keptSize}
	if h.Typeflag == tar.TypeLink {
		var isKept bool
		// Writers link to a file's first name, so only a made-up archive has a chain through a link that is left out.
		if own, isKept = l.targets[unpackedName(h.Linkname)]; isTarget && !isKept {
			return source.Fatal(o.Name, input.NoOffset, errLinkChain)
		}
	} else if isTarget {
		err = source.Drain(t, content, func(chunk []byte) error {
			written, err := l.kept.Write(chunk)
			l.keptSize += int64(written)
			return err
		})
		own.size = l.keptSize - own.offset
	}
	if isTarget {
		l.targets[name] = own
	}
	if err != nil || n != l.waiting[0] {
		return cmp.Or(source.Fatal(o.Name, input.NoOffset, err), t.Yield())
	}
	l.waiting = l.waiting[1:]
	return u.enter(t, o, io.NewSectionReader(l.kept, own.offset, own.size), visit)
}
