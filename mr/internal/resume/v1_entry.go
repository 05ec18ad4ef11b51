package resume

import (
	"io"
	"os"
	"strings"

	"github.com/cespare/xxhash/v2"

	batch "example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/source"
)

// The entries of format version 1, which are read and never changed, and takenEntry,
// which says what has become of one.
const (
	v1FileEntry    = 'p'
	v1MarkEntry    = 'm'
	v1HolderEntry  = 'c'
	v1OpeningEntry = 'o'
	v1PartialKey   = "u"
	takenEntry     = 'T'
)

// A v1File is what version 1 knew of the file at a path.
type v1File struct {
	path          string
	size, sampled int64
	id, marks     int64
	done          bool
}

func (f *v1File) code(c *coder) {
	c.numbers(&f.size, &f.sampled, &f.id, &f.marks)
	c.flags(&f.done)
}

// A v1Mark says how far one unit of an unfinished file was counted.
type v1Mark struct {
	offset, sum int64
	ended       bool
	carry       string
}

func (m *v1Mark) code(c *coder) {
	c.numbers(&m.offset, &m.sum)
	c.flags(&m.ended)
	c.texts(&m.carry)
}

// tokens converts the carry, in which a space followed each token, and LF stood for a space inside one.
func (m *v1Mark) tokens() (carry []byte) {
	for token := range strings.SplitAfterSeq(m.carry, " ") {
		if token != "" {
			carry = batch.AppendCarry(carry, []byte(strings.ReplaceAll(token[:len(token)-1], "\n", " ")))
		}
	}
	return carry
}

// A pathEntry holds one path.
type pathEntry struct{ path string }

func (p *pathEntry) code(c *coder) { c.texts(&p.path) }

// v1Partial lists the files that a run left open.
type v1Partial struct{ paths []string }

func (p *v1Partial) code(c *coder) {
	for c.hasMore() {
		var id int64
		var path string
		c.numbers(&id)
		c.texts(&path)
		p.paths = append(p.paths, path)
	}
}

// Version 1 digested up to 256 KiB whole, and of more these evenly spaced blocks.
const (
	sampleBlocks    = 32
	sampleBlockSize = 8 << 10
	v1OpeningSize   = 1 << 10
)

// A sampler computes that digest for the first size bytes of what it sees.
type sampler struct {
	size, seen int64
	block      int64
	isWhole    bool // it takes every byte, as the marks of decoded text did
	digest     *xxhash.Digest
}

func newSampler(size int64, isWhole bool) *sampler {
	return &sampler{size: size, isWhole: isWhole || size <= sampleBlocks*sampleBlockSize, digest: xxhash.New()}
}

// wanted returns the bytes of the present block, or two zeros after the last.
func (s *sampler) wanted() (from, to int64) {
	switch {
	case s.isWhole && s.block == 0:
		return 0, s.size
	case s.isWhole || s.block == sampleBlocks:
		return 0, 0
	}
	from = (s.size - sampleBlockSize) * s.block / (sampleBlocks - 1)
	return from, from + sampleBlockSize
}

func (s *sampler) see(chunk []byte) {
	start := s.seen
	s.seen += int64(len(chunk))
	for from, to := s.wanted(); to > 0 && from < s.seen; from, to = s.wanted() {
		_, _ = s.digest.Write(chunk[max(from, start)-start : min(to, s.seen)-start]) // it cannot fail
		if to > s.seen {
			return
		}
		s.block++
	}
}

func (s *sampler) sum() int64 { return int64(s.digest.Sum64()) }

// sampleFile reads only the blocks that the digest needs.
func sampleFile(r io.ReaderAt, size int64) (int64, error) {
	s := newSampler(size, false)
	for from, to := s.wanted(); to > 0; from, to = s.wanted() {
		if _, err := io.Copy(s.digest, io.NewSectionReader(r, from, to-from)); err != nil {
			return 0, err
		}
		s.block++
	}
	return s.sum(), nil
}

// isInPlace reports whether the file is still as version 1 saw it. One that cannot be read may be.
func (f *v1File) isInPlace() bool {
	if stamp, err := source.StampOf(f.path); err != nil || stamp.Size != f.size || isGone(f.path) {
		return false
	}
	file, err := os.Open(f.path)
	if err != nil {
		return true
	}
	defer file.Close()
	sum, err := sampleFile(file, f.size)
	return err != nil || sum == f.sampled
}
