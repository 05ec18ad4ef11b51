package codec

import "io"

// blockFrame reads one frame of zstd or lz4 for a library, which would go on
// into the next frame unasked. It finds the end by the sizes of the blocks.
type blockFrame struct {
	src    *source
	header []byte // read first
	// next returns the size of the block that is next in src, header included.
	next func() (size int, last bool, err error)
	left int // of the current block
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
			return 0, io.EOF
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

// translate tells a failure to read the frame from the library's verdict on it.
func (f *blockFrame) translate(err error) error {
	switch {
	case err == nil:
		return nil
	case f.err != nil:
		return f.err
	case err != io.EOF:
		return damage(err.Error())
	case !f.last || f.left > 0:
		return errBlock
	}
	return io.EOF
}
