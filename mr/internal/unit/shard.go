package unit

import (
	"bytes"
	"cmp"
	"math/bits"

	"example.com/wordcount/mr/internal/record"
	"example.com/wordcount/mr/internal/schedule"
	"example.com/wordcount/mr/internal/source"
)

// A file of plain text or lines that is not small is divided among the shards by
// byte range. Every shard finds the same boundaries by looking at the file alone.
const (
	minDivided = 64 << 10
	// A boundary lies in the first cell of this grid, from its nominal place, that has a cut.
	cellSize = 4 << 10
	// lineReach is how far a boundary moves to fall on a line end.
	lineReach = 1 << 20
)

func (s *splitter) divides() bool {
	return s.reader.Set.Options.Shards > 1 && s.from.Seekable && s.from.File.Stamp.Size >= minDivided &&
		s.framer() == nil && (s.from.layout != nil || !s.reader.Cutting.WholeFiles)
}

// shardRange returns what this shard counts.
func (s *splitter) shardRange(t *schedule.Task) (start, end int64, err error) {
	o := &s.reader.Set.Options
	nominal := func(shard int) int64 {
		hi, lo := bits.Mul64(uint64(s.from.File.Stamp.Size), uint64(shard))
		n, _ := bits.Div64(hi, lo, uint64(o.Shards))
		return int64(n)
	}
	if start, err = s.boundary(t, nominal(o.Shard)); err == nil {
		end, err = s.boundary(t, nominal(o.Shard+1))
	}
	return start, end, err
}

// boundary returns a cut near offset. A later offset never gives an earlier cut.
func (s *splitter) boundary(t *schedule.Task, offset int64) (int64, error) {
	size := s.from.File.Stamp.Size
	if offset >= size {
		return size, nil
	}
	if offset -= offset % cellSize; offset <= 0 {
		return s.from.Start, nil
	}
	afterLine := func(cell []byte) int {
		if s.from.layout == nil && s.reader.Cutting.SpansLines {
			return 0
		}
		return bytes.IndexByte(cell, '\n') + 1
	}
	if at, err := s.firstCut(t, offset, min(offset+lineReach, size), afterLine); at > 0 || err != nil {
		return at, err
	}
	at, err := s.firstCut(t, offset, size, func(cell []byte) int { return cmp.Or(afterLine(cell), s.cut(cell)) })
	return cmp.Or(at, size), err
}

// firstCut returns the cut in the first cell that has one, or zero.
func (s *splitter) firstCut(t *schedule.Task, from, to int64, cut func(cell []byte) int) (int64, error) {
	for ; from < to; from += cellSize {
		cell, err := s.fetch(&s.reader.workers[t.Worker()], split{offset: from, size: min(cellSize, to-from)})
		if err = cmp.Or(t.Err(), source.Damaged(s.from.Name, from, err)); err != nil {
			return 0, err
		}
		if n := cut(cell); n > 0 {
			return from + int64(n), nil
		}
	}
	return 0, nil
}

// carryAt returns the carry of all the text before a cut. It starts further and
// further back, until what came before the start makes no difference.
func (s *splitter) carryAt(t *schedule.Task, cut int64) ([]byte, error) {
	for back := int64(2 * cellSize); s.carries() && cut < s.end && cut > s.from.Start; back *= 4 {
		from, err := s.boundary(t, cut-back)
		if err != nil {
			return nil, err
		}
		carries := [2][]byte{nil, record.AppendCarry(nil, []byte("x"))} // the second stands for any that is not empty
		err = s.scan(t, min(from, cut), cut, func(_ *worker, next split) (err error) {
			for i := 0; i < len(carries) && err == nil && next.size > 0; i++ {
				carries[i], err = s.reader.Cutting.Carry(carries[i], next.text)
			}
			return source.Fatal(s.from.Name, next.offset, err)
		})
		if err != nil || cut-back < cellSize || bytes.Equal(carries[0], carries[1]) {
			return carries[0], err
		}
	}
	return nil, nil
}
