package codec

import (
	"io"

	"github.com/dsnet/compress/bzip2"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

const (
	bzip2MaxFalseMagic = 8       // in one block; chance gives one in 17 TB
	bzip2StateSize     = 8 << 20 // the library keeps nine bytes for each of a block's 900,000
	bzip2UsualDecoded  = 3 << 19 // runs of equal bytes can make it 46 MB
)

var bzip2Readers spare.Pool[bzip2State]

// bzip2State is a decoder of the library.
type bzip2State struct {
	reader  bzip2.Reader
	drained bool
}

func (s *bzip2State) open(stream io.Reader) error {
	if !s.drained { // Reset alone would go on to yield the rest of the last block
		s.reader = bzip2.Reader{}
	}
	s.drained = false
	return s.reader.Reset(stream)
}

func (s *bzip2State) Read(p []byte) (int, error) {
	n, err := s.reader.Read(p)
	s.drained = err == io.EOF
	return n, err
}

func (s *bzip2State) release() {
	if s != nil && s.drained {
		bzip2Readers.Put(bzip2StateSize, s)
	} else if s != nil {
		spare.Discard(bzip2StateSize)
	}
}

type bzip2Decoder struct {
	src    *source
	reader *bzip2State
	at     bzip2Place
	// The block being read: the bit of src.unread where it ends, the magic
	// numbers found to lie within it, and what it has yielded.
	end, falseMagic, decoded int
	// mostDecoded by any block so far tells how much room a piece needs.
	mostDecoded int
}

func (d *bzip2Decoder) inFrame() bool { return d.at.level != 0 }

func (d *bzip2Decoder) begin(src *source) (io.Reader, error) {
	switch size, err := d.at.passMarker(src.peek(magicLen)); {
	case err == errTruncated:
		return nil, src.short()
	case err != nil || size > 0:
		src.advance(size)
		return nil, err
	}
	if err := src.reserve(bzip2StateSize, "a bzip2 decoder"); err != nil {
		return nil, err
	}
	if d.reader == nil {
		d.reader = bzip2Readers.Get(bzip2StateSize, src.budget)
	}
	d.src, d.end, d.falseMagic, d.decoded = src, d.at.bit, 0, 0
	return d, d.openToNextMagic()
}

// openToNextMagic starts the library on the block, taken to end at the next magic number.
func (d *bzip2Decoder) openToNextMagic() (err error) {
	d.end = findBzip2Magic(func(n int) (data []byte) {
		data, err = d.src.peekFar(n, false)
		return data
	}, d.end)
	switch {
	case d.end > 0:
		return d.reader.open(d.at.standalone(d.src.unread, d.end))
	case err != nil:
		return err
	case len(d.src.unread) < bzip2MaxBlock:
		return d.src.short()
	}
	return errBlock
}

func (d *bzip2Decoder) Read(p []byte) (int, error) {
	n, err := d.reader.Read(p)
	switch d.decoded += n; {
	case err == nil:
	case err == io.EOF:
		d.at, d.mostDecoded = d.at.afterBlock(d.src.unread, d.end), max(d.mostDecoded, d.decoded)
		d.src.advance(d.end / 8)
	case d.decoded > 0:
		err = errChecksum
	case d.falseMagic == bzip2MaxFalseMagic:
		err = errBlock
	default:
		d.falseMagic++
		if err = d.openToNextMagic(); err == errTruncated {
			err = errBlock
		}
	}
	return n, err
}

func (d *bzip2Decoder) release() {
	d.reader.release()
	d.reader = nil
}

// split goes on into the next stream, since pbzip2 and Wikipedia write many short ones.
func (d *bzip2Decoder) split(look lookahead, previous *piece, b *memory.Budget) *piece {
	at, start := d.at, 0
	if previous != nil {
		at = previous.bzip2End
	}
	for markers := 0; ; markers++ {
		size, err := at.passMarker(look.after(start)(magicLen))
		if err != nil || markers > 2 {
			return nil
		}
		if start += size; size == 0 {
			break
		}
	}
	end := findBzip2Magic(look.after(start), at.bit)
	if end == 0 {
		return nil
	}
	after := at.afterBlock(look.after(start)(magicLen), end)
	return &piece{
		size: start + end/8, overlap: 1, decoded: max(bzip2UsualDecoded, d.mostDecoded/2*3), memory: bzip2StateSize,
		decode: func(dst, src []byte) (int, error) {
			r := bzip2Readers.Get(bzip2StateSize, b)
			defer r.release()
			if err := r.open(at.standalone(src[start:], end)); err != nil {
				return 0, err
			}
			return readAll(r, dst)
		},
		commit: func() { d.at = after }, bzip2End: after,
	}
}
