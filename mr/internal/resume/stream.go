package resume

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/cespare/xxhash/v2"

	"example.com/wordcount/mr/input"
	"example.com/wordcount/mr/internal/source"
)

// A stream cannot be read twice, so it is counted first and judged afterwards, by
// its bytes as they came: its counts are then kept whole or dropped whole. Streams
// are taken one at a time.

// ErrOverlap is the cause of an error about a stream of which a store has counted a part.
var ErrOverlap = errors.New("a part of a stream cannot be added or taken back, so count into a new Job.Store")

// A streamID is the size and the XXH64 of a stream.
type streamID struct{ size, sum int64 }

// A streamCount says how often equal streams have been counted.
type streamCount struct {
	counted int64
	// seen is how often this run has met it, and isEarlier whether another had.
	seen      int64
	isEarlier bool
}

func (s *streamCount) code(c *coder) {
	if s.counted = max(s.counted, 1); !c.reading || c.hasMore() { // version 1 has no field
		c.numbers(&s.counted)
	}
}

// A streamStart says that a stream began with these bytes, whose number is a power of two.
type streamStart struct{ size, run int64 }

func (s *streamStart) code(c *coder) { c.numbers(&s.size, &s.run) }

// A Stream follows the bytes of one stream.
type Stream struct {
	ledger *Ledger
	file   *source.File
	digest *xxhash.Digest
	size   int64
	// nextKnown is the next size that an earlier stream had; zero if it has not been looked up.
	nextKnown int64
	starts    []streamID
	extends   int64 // the size of an earlier stream that it starts with
}

// Watch follows f, which has not been read yet.
func (l *Ledger) Watch(f *source.File) *Stream {
	s := &Stream{ledger: l, file: f, digest: xxhash.New()}
	f.Tee = s
	return s
}

func (s *Stream) id() streamID { return streamID{s.size, int64(s.digest.Sum64())} }

// Write takes the next bytes of the stream.
func (s *Stream) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		if s.nextKnown <= s.size {
			s.nextKnown = 1<<63 - 1
			err := s.ledger.book.scan(key(streamEntry, max(s.size+1, enoughToTell)), string(streamEntry), func(key, _ []byte) bool {
				s.nextKnown = numberAt(key, 0)
				return false
			})
			if err != nil {
				return 0, err
			}
		}
		nextStart := int64(enoughToTell) << len(s.starts)
		n := min(int64(len(rest)), s.nextKnown-s.size, nextStart-s.size)
		_, _ = s.digest.Write(rest[:n]) // it cannot fail
		if s.size, rest = s.size+n, rest[n:]; s.size == nextStart {
			s.starts = append(s.starts, s.id())
		}
		if s.size == s.nextKnown {
			if count, err := s.ledger.streamCount(s.id()); err != nil {
				return 0, err
			} else if count.isEarlier {
				s.extends = s.size
			}
		}
	}
	return len(p), nil
}

func (l *Ledger) streamCount(id streamID) (count *streamCount, err error) {
	if count = l.streams[id]; count == nil {
		count = new(streamCount)
		count.isEarlier, err = l.book.get(key(streamEntry, id.size, id.sum), count)
	}
	return count, err
}

// End judges a stream that has been read, and reports whether its counts are to be kept.
func (s *Stream) End() (keep bool, err error) {
	l, id := s.ledger, s.id()
	if s.file.IsDamaged() {
		return false, nil
	}
	count, err := l.streamCount(id)
	if err == nil && !count.isEarlier {
		err = s.checkOverlap()
	}
	if err != nil {
		return false, err
	}
	l.streams[id] = count
	if count.seen++; count.seen <= count.counted {
		l.notePassed(true, s.size)
		return false, nil
	}
	count.counted = count.seen
	l.book.put(key(streamEntry, id.size, id.sum), count)
	for _, start := range s.starts {
		l.book.put(key(streamStartEntry, start.size, start.sum), &streamStart{s.size, l.run})
	}
	return true, nil
}

func (s *Stream) checkOverlap() (err error) {
	var overlap error
	if s.extends > 0 {
		overlap = fmt.Errorf("the stream starts with all %d bytes of an earlier one, as after a producer that failed; %w", s.extends, ErrOverlap)
	} else if n := len(s.starts); n > 0 {
		var earlier streamStart
		_, err = s.ledger.book.get(key(streamStartEntry, s.starts[n-1].size, s.starts[n-1].sum), &earlier)
		if earlier.size > s.size && earlier.run != s.ledger.run {
			overlap = fmt.Errorf("the stream is shorter than an earlier one that has the same first %d bytes, as from a producer that failed; %w", s.starts[n-1].size, ErrOverlap)
		}
	}
	return cmp.Or(err, source.Fatal(s.file.Name, input.NoOffset, overlap))
}
