package codec

import (
	"io"

	"example.com/wordcount/mr/internal/memory"
	"example.com/wordcount/mr/internal/spare"
)

// DecodeMemory is what a call of Decode uses. The caller charges it.
const DecodeMemory = 512 << 10

var zstdWholes spare.Pool[zstdState]

// Decode decodes src, which is whole frames of Gzip or Zstd, into dst, and
// returns the size. It is an error if dst is too short. A zstd window costs
// nothing here, since dst is the window.
func Decode(f Format, dst, src []byte, b *memory.Budget) (int, error) {
	if f == Zstd {
		return decodeZstd(dst, src, b)
	}
	return decodeGzip(dst, src, b)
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

func decodeGzip(dst, src []byte, b *memory.Budget) (n int, err error) {
	var d gzipDecoder
	defer d.release()
	in, paid := &source{unread: src, err: io.EOF}, &charge{budget: b}
	for len(in.unread) > 0 {
		for err = d.begin(in, paid); err == nil; {
			var got int
			got, err = d.Read(dst[n:])
			if n += got; got == 0 && err == nil {
				err = errSize
			}
		}
		if err != io.EOF {
			return n, err
		}
	}
	return n, nil
}
