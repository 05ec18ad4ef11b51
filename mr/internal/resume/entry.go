package resume

import (
	"encoding/binary"
	"path"
	"time"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/internal/digest"
	"example.com/wordcount/mr/internal/source"
	"example.com/wordcount/mr/internal/unit"
)

// The first byte of a key. Numbers in keys are 8 bytes, big-endian.
const (
	slotEntry        = 'F'
	recordEntry      = 'R'
	openingEntry     = 'O'
	evidenceEntry    = 'E'
	lineageEntry     = 'L'
	sightingEntry    = 'N'
	streamEntry      = 's'
	streamStartEntry = 'S'
)

func key(kind byte, numbers ...int64) string {
	k := append(make([]byte, 0, 48), kind)
	for _, n := range numbers {
		k = binary.BigEndian.AppendUint64(k, uint64(n))
	}
	return string(k)
}

// numberAt is the ith number of a key.
func numberAt(key []byte, i int) int64 { return int64(binary.BigEndian.Uint64(key[1+8*i:])) }

func hash(text string) int64 { return int64(xxhash.Sum64String(text)) }

// An entry is a value of the ledger. It passes its fields to a coder in order,
// so that one list serves both reading and writing.
type entry interface{ code(c *coder) }

// A slot says what was last seen at a path, or in one part of the file there.
type slot struct {
	Stamp  source.Stamp
	Record int64 // zero for a file that has parts
	// Done is zero unless all of the file is counted, and then the selection under which it was. A part has none.
	Done int64
}

func slotKey(path, part string) string {
	if part == "" {
		return string(slotEntry) + path
	}
	return string(slotEntry) + path + "\x00" + part
}

func (s *slot) code(c *coder) {
	c.stamp(&s.Stamp)
	c.numbers(&s.Record, &s.Done)
}

// A record says how much of some content has been counted, and where it was last seen.
type record struct {
	ID int64
	unit.Position
	// Opening is the hash of the content's first bytes, as openingOf gives it.
	Opening int64
	// Epoch is the count that first met it: all the runs until a store is finished are one count.
	Epoch int64
	place
}

// A place is where a unit is.
type place struct {
	Path, Part string
	Stamp      source.Stamp // of the file at Path
	// Name is the path that it would have if all were unpacked.
	Name     string
	Modified int64
	// Start is where it starts in the file, or notInFile if it is not the file's own bytes.
	Start int64
	// Divided is the size of a file of which it is one shard's range, or zero.
	Divided int64
}

const notInFile = -1

func (r *record) code(c *coder) {
	sum := int64(r.Sum)
	c.numbers(&r.Length, &sum, &r.Values, &r.Opening, &r.Epoch, &r.Modified, &r.Start, &r.Divided)
	r.Sum = uint64(sum)
	c.flags(&r.Ended, &r.Closed)
	c.stamp(&r.Stamp)
	carry := string(r.Carry)
	c.texts(&r.Path, &r.Part, &r.Name, &carry)
	r.Carry = []byte(carry)
}

// Evidence entries find the records that have had some content, by what else a unit may share with them.
const (
	byInode = iota
	byName
	byTime
)

// evidenceKey returns the start of the keys for that content and those numbers.
func evidenceKey(content digest.Digest, numbers ...int64) string {
	return key(evidenceEntry, append([]int64{content.Length, int64(content.Sum)}, numbers...)...)
}

// evidence returns, for each kind, the kind and the two numbers by which it finds a place.
func (p *place) evidence() [3][3]int64 {
	const second = int64(time.Second)
	return [...][3]int64{
		byInode: {byInode, p.Stamp.Inode, hash(p.Part)},
		byName:  {byName, hash(path.Base(p.Name)), hash(p.Name)},
		byTime:  {byTime, p.Modified / second, p.Modified % second},
	}
}

// index returns the keys by which the record is found. Their values say nothing.
// They are never deleted, since what was once counted stays so.
func (r *record) index(isShard bool) []string {
	if r.Length == 0 || r.Opening == 0 {
		return nil
	}
	keys := append(make([]string, 0, 8), key(openingEntry, r.Opening, r.Length))
	for _, e := range r.evidence() {
		keys = append(keys, evidenceKey(r.Digest, e[0], e[1], e[2], r.ID))
	}
	for _, h := range r.lineage(isShard) {
		keys = append(keys, key(lineageEntry, h, r.ID))
	}
	return keys
}

// A value is a version byte and then fields: a number or flag is an unsigned
// varint, and a text is its length and its bytes.
const valueVersion = 1

func encode(e entry) []byte {
	c := coder{data: append(make([]byte, 0, 64), valueVersion)}
	e.code(&c)
	return c.data
}

func decode(value []byte, e entry) bool {
	if len(value) == 0 || value[0] != valueVersion {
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

// hasMore reports whether there are fields left to read.
func (c *coder) hasMore() bool { return c.reading && !c.failed && len(c.data) > 0 }

func (c *coder) numbers(fields ...*int64) {
	for _, field := range fields {
		if !c.reading {
			c.data = binary.AppendUvarint(c.data, uint64(*field))
			continue
		}
		n, size := binary.Uvarint(c.data)
		*field, c.data, c.failed = int64(n), c.data[max(size, 0):], c.failed || size <= 0
	}
}

func (c *coder) flags(fields ...*bool) {
	for _, field := range fields {
		var n int64
		if *field {
			n = 1
		}
		c.numbers(&n)
		*field, c.failed = n == 1, c.failed || uint64(n) > 1
	}
}

func (c *coder) texts(fields ...*string) {
	for _, field := range fields {
		n := int64(len(*field))
		switch c.numbers(&n); {
		case !c.reading:
			c.data = append(c.data, *field...)
		case uint64(n) > uint64(len(c.data)):
			c.failed = true
		default:
			*field, c.data = string(c.data[:n]), c.data[n:]
		}
	}
}

func (c *coder) stamp(s *source.Stamp) {
	c.numbers(&s.Size, &s.Modified, &s.Changed, &s.Inode, &s.Born)
}
