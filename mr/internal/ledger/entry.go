package ledger

import (
	"encoding/binary"
	"maps"
	"slices"
)

// The entries, as docs/input.md lists them. Numbers in keys are 8 bytes,
// big-endian. A value is a version byte, then fields: a number or flag is an
// unsigned varint, and a text is its length and its bytes.

const version = 1

const partialKey = "u"

func pathKey(path string) string { return "p" + path }

func markKey(file uint64, part string) string { return key('m', file) + part }

func holdersKey(f Fingerprint) string { return key('c', f.Size, f.Digest) }

func holderKey(f Fingerprint, i uint64) string { return key('c', f.Size, f.Digest, i) }

func openingKey(opening uint64) string { return key('o', opening) }

func streamKey(f Fingerprint) string { return key('s', f.Size, f.Digest) }

func key(kind byte, numbers ...uint64) string {
	k := append(make([]byte, 0, 32), kind)
	for _, n := range numbers {
		k = binary.BigEndian.AppendUint64(k, n)
	}
	return string(k)
}

// An entry is a value of the ledger. It passes its fields to a coder in order,
// so that one list serves both reading and writing.
type entry interface{ code(c *coder) }

// A record is what is known about the file at a path.
type record struct {
	content Fingerprint
	id      uint64 // names its marks, wherever it moves
	marks   uint64 // how many of its parts have one
	done    bool
}

func (r *record) code(c *coder) {
	c.number(&r.content.Size)
	c.number(&r.content.Digest)
	c.number(&r.id)
	c.number(&r.marks)
	c.flag(&r.done)
}

// A Mark says how far one part of a file has been counted.
type Mark struct {
	Offset uint64 // the first byte of text not counted
	Sum    uint64 // a checksum of the text before it
	Ended  bool   // the text ended there
	Carry  []byte // what the text after it must know
}

func (m *Mark) code(c *coder) {
	c.number(&m.Offset)
	c.number(&m.Sum)
	c.flag(&m.Ended)
	c.text(&m.Carry)
}

// holders heads the list of the paths that had one fingerprint.
type holders struct {
	count uint64
	tried uint64 // by run
	run   uint64
}

func (h *holders) code(c *coder) {
	c.number(&h.count)
	c.number(&h.tried)
	c.number(&h.run)
}

// A holder is an item of that list, or the last unfinished file with an opening.
type holder struct{ path []byte }

func (h *holder) code(c *coder) { c.text(&h.path) }

// partial holds the paths, by id, of the files whose counting was interrupted.
type partial map[uint64]string

func (p partial) code(c *coder) {
	item := func(id uint64) {
		path := []byte(p[id])
		c.number(&id)
		c.text(&path)
		p[id] = string(path)
	}
	for _, id := range slices.Sorted(maps.Keys(p)) {
		item(id)
	}
	for c.reading && !c.failed && len(c.data) > 0 {
		item(0)
	}
}

// seen is the value for a stream, whose key says it all.
type seen struct{}

func (*seen) code(*coder) {}

func encode(e entry) []byte {
	if e == nil {
		return nil
	}
	c := coder{data: []byte{version}}
	e.code(&c)
	return c.data
}

func decode(value []byte, e entry) bool {
	if len(value) == 0 || value[0] != version {
		return false
	}
	c := coder{data: value[1:], reading: true}
	e.code(&c)
	return !c.failed && len(c.data) == 0
}

// A coder appends fields to data, or reads them off its front.
type coder struct {
	data            []byte
	reading, failed bool
}

func (c *coder) number(n *uint64) {
	if !c.reading {
		c.data = binary.AppendUvarint(c.data, *n)
		return
	}
	var size int
	if *n, size = binary.Uvarint(c.data); size <= 0 {
		c.failed = true
		return
	}
	c.data = c.data[size:]
}

func (c *coder) flag(b *bool) {
	var n uint64
	if *b {
		n = 1
	}
	c.number(&n)
	*b, c.failed = n == 1, c.failed || n > 1
}

func (c *coder) text(t *[]byte) {
	n := uint64(len(*t))
	c.number(&n)
	switch {
	case !c.reading:
		c.data = append(c.data, *t...)
	case n > uint64(len(c.data)):
		c.failed = true
	default:
		*t, c.data = append([]byte(nil), c.data[:n]...), c.data[n:]
	}
}
