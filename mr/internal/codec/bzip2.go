package codec

import (
	"compress/bzip2"
	"errors"
	"io"

	"example.com/wordcount/mr/internal/spare"
)

// bzip2Memory is four bytes for each of a block's 900,000, and the trees.
const bzip2Memory = 3_600_000 + 256<<10

// isBzip2 looks past the magic numbers, which are all printable, to a byte
// that text would not have: the top of a position within the first block.
func isBzip2(head []byte) bool {
	const block, end, positionAt = "1AY&SY", "\x17\x72\x45\x38\x50\x90", 14
	if len(head) < 4 || !hasPrefix(head, "BZh") || head[3] < '1' || head[3] > '9' {
		return false
	}
	return hasPrefix(head[4:], end) ||
		hasPrefix(head[4:], block) && (len(head) <= positionAt || head[positionAt]&0x7f <= 900_000>>17)
}

// bzip2Decoder treats a run of streams as one frame. The library finds the end
// of the run only by reading two bytes too many and refusing them. So there
// are always two more to read, and they are put back.
type bzip2Decoder struct {
	stream  io.Reader
	src     *source
	used    int // bytes of src.unread that the library has read
	pastEnd int // bytes made up after them
}

const (
	bzip2Overread                       = 2
	errAfterBzip2 bzip2.StructuralError = "bad magic value in continuation file"
)

func (d *bzip2Decoder) begin(src *source, c *charge) error {
	if err := c.raise(bzip2Memory, "a bzip2 decoder"); err != nil {
		return err
	}
	d.release()
	spare.Reclaim(c.budget)
	*d = bzip2Decoder{src: src}
	d.stream = bzip2.NewReader((*bzip2Input)(d))
	return nil
}

func (d *bzip2Decoder) Read(p []byte) (int, error) {
	n, err := d.stream.Read(p)
	switch cause, invalid := errors.AsType[bzip2.StructuralError](err); {
	case cause == errAfterBzip2:
		d.src.advance(d.used + d.pastEnd - bzip2Overread)
		return n, io.EOF
	case d.pastEnd > 0:
		return 0, d.src.short()
	case invalid:
		d.src.advance(d.used)
		return n, damage(cause)
	}
	return n, err
}

func (d *bzip2Decoder) release() {
	if d.stream != nil {
		d.stream = nil
		spare.Discard(bzip2Memory)
	}
}

// bzip2Input is the decoder as the library sees it.
type bzip2Input bzip2Decoder

func (in *bzip2Input) ReadByte() (byte, error) {
	if in.used == len(in.src.unread) {
		kept := min(in.used, bzip2Overread)
		in.src.advance(in.used - kept)
		if in.used = kept; len(in.src.peek(kept+1)) == kept {
			if in.pastEnd++; in.pastEnd > bzip2Overread {
				return 0, io.ErrUnexpectedEOF
			}
			return 0, nil
		}
	}
	in.used++
	return in.src.unread[in.used-1], nil
}

// Read is never called, since the library prefers ReadByte.
func (*bzip2Input) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }
