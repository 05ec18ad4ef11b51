package codec

import "io"

// blockFrame reads one frame of zstd or lz4, or one block of xz, for a library
// that would go on unasked. It finds the end by the sizes of the frame's blocks.
type blockFrame struct {
	src    *source
	header []byte // read first
	// next returns the size of the block that is next in src, header included.
	next func() (size int, last bool, err error)
	end  error // what the library reads after the last block, and reports in turn
	left int   // of the current block
	last bool
	err  error
}

func (f *blockFrame) Read(p []byte) (int, error) {
	if len(f.header) > 0 || len(p) == 0 {
		n := copy(p, f.header)
		f.header = f.header[n:]
		return n, nil
	}
	for f.left == 0 && f.err == nil {
		if f.last {
			return 0, f.end
		}
		f.left, f.last, f.err = f.next()
	}
	if f.err != nil {
		return 0, f.err
	}
	var data []byte
	data, f.err = f.src.takeSome(min(len(p), f.left))
	f.left -= len(data)
	return copy(p, data), f.err
}

// explain tells a failure to read the frame from the library's verdict on it.
func (f *blockFrame) explain(err error) error {
	switch {
	case err == nil:
		return nil
	case f.err != nil:
		return f.err
	case err != f.end:
		return libraryDamage(err)
	case !f.last || f.left > 0:
		return errBlock
	}
	return io.EOF
}
