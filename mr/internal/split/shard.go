package split

import (
	"bytes"
	"math/bits"

	"github.com/cespare/xxhash/v2"
)

// Shards agree without talking because every choice depends on content alone,
// and not on names, the order of a walk, or the size of a split.
//
// A plain file that is not small is divided by byte range. The members of a zip
// file and the row groups of a Parquet file are dealt out in turn. Anything else
// would have to be decoded from its start by every shard, so it goes whole to
// the one that a hash of its first bytes picks.

const (
	minDivided = 64 << 10
	// A boundary lies in the first cell of this grid, from its nominal place, that has a cut.
	cellSize = 4 << 10
	// lineReach is how far a boundary moves to fall on a line end, which is a cut under any flags.
	lineReach = 1 << 20
)

// probe stands for any carry that is not empty.
var probe = []byte("x ")

// turn returns the shard of content that starts with head.
func (r *Reader) turn(head []byte) int {
	shards := r.config.Options.Shards
	if shards <= 1 {
		return 0
	}
	return int(xxhash.Sum64(head[:min(len(head), headSize)]) % uint64(shards))
}

// ownsTurn reports whether the nth piece, dealt from shard 0, is this shard's.
func (r *Reader) ownsTurn(n int) bool {
	o := &r.config.Options
	return o.Shards <= 1 || n%o.Shards == o.Shard
}

// owns reports whether undivided content that starts with head is this shard's.
func (r *Reader) owns(head []byte) bool { return r.ownsTurn(r.turn(head)) }

// divides reports whether a plain file of that size is divided among the shards.
func (r *Reader) divides(size int64) bool {
	return r.config.Options.Shards > 1 && size >= minDivided && !r.config.WholeFiles
}

// narrow limits s to this shard's range.
func (s *span) narrow(w *Worker) (err error) {
	config := &w.reader.config
	nominal := func(i int) int64 {
		hi, lo := bits.Mul64(uint64(s.file.size), uint64(i))
		n, _ := bits.Div64(hi, lo, uint64(config.Options.Shards))
		return int64(n)
	}
	if s.start, err = s.boundary(w, nominal(config.Options.Shard)); err != nil {
		return err
	}
	if s.end, err = s.boundary(w, nominal(config.Options.Shard+1)); err != nil {
		return err
	}
	s.file.count(s.file.size - (s.end - s.start))
	if w.fields != nil {
		if err := s.searchField(w); err != nil {
			return err
		}
	}
	if config.Carries && s.start < s.end && !s.marked {
		s.carry, err = s.carryAt(w, s.start)
	}
	return err
}

// boundary returns a cut near offset. A later offset never gives an earlier cut.
func (s *span) boundary(w *Worker, offset int64) (int64, error) {
	size := s.file.size
	if offset >= size {
		return size, nil
	}
	if offset -= offset % cellSize; offset <= 0 {
		return s.textStart, nil
	}
	afterLine := func(cell []byte) int { return bytes.IndexByte(cell, '\n') + 1 }
	if at, err := s.firstCut(w, offset, min(offset+lineReach, size), afterLine); at > 0 || err != nil {
		return at, err
	}
	at, err := s.firstCut(w, offset, size, func(cell []byte) int {
		if n := afterLine(cell); n > 0 {
			return n
		}
		return w.reader.config.cutting().Cut(cell)
	})
	if at == 0 {
		at = size
	}
	return at, err
}

// firstCut returns the cut in the first cell that has one, or zero.
func (s *span) firstCut(w *Worker, from, to int64, cut func(cell []byte) int) (int64, error) {
	for ; from < to; from += cellSize {
		cell, err := s.window(w, from, min(from+cellSize, to))
		if err = firstOf(err, w.reader.ctx.Err()); err != nil {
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
func (s *span) carryAt(w *Worker, cut int64) ([]byte, error) {
	cutter := w.reader.config.Cutter
	for back := int64(2 * cellSize); ; back *= 4 {
		from, err := s.boundary(w, cut-back)
		if err != nil {
			return nil, err
		}
		carries := [2][]byte{nil, probe}
		err = s.scan(w, min(from, cut), cut, func(text []byte, offset int64) (err error) {
			for i := range carries {
				if carries[i], err = cutter.Carry(carries[i], text); err != nil {
					return located(s.name, offset, err)
				}
			}
			return nil
		})
		if err != nil || cut-back < cellSize || bytes.Equal(carries[0], carries[1]) {
			return carries[0], err
		}
	}
}

// scan shows visit the batches between two cuts, without handing them out.
func (s *span) scan(w *Worker, from, to int64, visit func(text []byte, offset int64) error) error {
	scout := &span{end: to, cutter: w.reader.config.cuttingWithinLines()}
	scout.origin, scout.offset = s.origin, from
	step := func(at int64) error {
		if scout.dropping {
			return scout.drop(w)
		}
		cut, err := scout.nextCut(w, at, to, readSplit)
		if err != nil || scout.dropping {
			return err
		}
		text, err := scout.load(w, at, cut)
		if err != nil {
			return err
		}
		scout.offset = cut
		return visit(text, at)
	}
	for scout.offset < to {
		err := firstOf(step(scout.offset), w.reader.ctx.Err())
		w.buffer.reset()
		if err != nil {
			return err
		}
	}
	return nil
}
