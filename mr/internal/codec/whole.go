package codec

import (
	"io"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// DecodeMemory is what a call of Decode uses. The caller charges it.
const DecodeMemory = 512 << 10

var zstdWholes spare.Pool[zstdState]

// Decode decodes src, which is whole frames of Gzip, Zstd or HadoopLZ4, into
// dst, and returns the size. It is an error if dst is too short. A zstd window
// costs nothing here, since dst is the window.
func Decode(f Format, dst, src []byte, b *memory.Budget) (int, error) {
	switch f {
	case Zstd:
		return decodeZstd(dst, src, b)
	case HadoopLZ4:
		d := hadoopDecoder{src: sourceOf(src, b)}
		return d.decodeAll(dst)
	}
	return decodeUnits(newDecoder(f), dst, src, b)
}

func sourceOf(data []byte, b *memory.Budget) *source {
	return &source{buffer: &spare.Buffer{Bytes: data}, unread: data, err: io.EOF, budget: b}
}

func decodeZstd(dst, src []byte, b *memory.Budget) (int, error) {
	state := zstdWholes.Get(DecodeMemory, b)
	defer zstdWholes.Put(DecodeMemory, state)
	if err := state.prepare(); err != nil {
		return 0, err
	}
	out, err := state.DecodeAll(src, dst[:0:len(dst)])
	if err == nil && len(out) > len(dst) {
		err = errSize
	}
	return copy(dst, out), err // free, unless the library has moved out
}

// decodeUnits decodes all of src with d, and releases d.
func decodeUnits(d decoder, dst, src []byte, b *memory.Budget) (n int, err error) {
	defer d.release()
	for in := sourceOf(src, b); len(in.unread) > 0 && err == nil; {
		var unit io.Reader
		if unit, err = d.begin(in); err == nil {
			var got int
			got, err = readAll(unit, dst[n:])
			n += got
		}
	}
	return n, err
}

// readAll reads r to its end into dst, which must be long enough.
func readAll(r io.Reader, dst []byte) (n int, err error) {
	for err == nil {
		var got int
		if n < len(dst) {
			got, err = r.Read(dst[n:])
			n += got
		} else if got, err = r.Read(make([]byte, 1)); got > 0 {
			return n, errSize
		}
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}
