package codec

import (
	"encoding/binary"
	"io"

	"github.com/klauspost/compress/s2"
	"github.com/pierrec/lz4/v4"

	"example.com/wordcount/mr/internal/spare"
)

// Hadoop frames Snappy and LZ4 alike. A block is its decoded size, followed by
// as many chunks as make up that size. A chunk is its own size, followed by raw
// Snappy or LZ4. There is no signature, checksum or mark at the end.

const (
	hadoopUsualChunk = 256 << 10 // decoded; the default of io.compression.codec.*.buffersize
	hadoopMaxChunk   = 64 << 20
	hadoopMemory     = 3 * hadoopUsualChunk // a chunk as decoded, and as read

	errHadoop damage = "it is not in Hadoop's block format"
)

type hadoopDecoder struct {
	wholeFrames
	snappy bool
	src    *source
	left   int // to decode of the block
	buffer *spare.Buffer
	unread []byte // of buffer
}

func (d *hadoopDecoder) begin(src *source) (io.Reader, error) {
	d.src = src
	return d, d.grow(hadoopUsualChunk)
}

func (d *hadoopDecoder) grow(n int) error {
	d.release()
	if err := d.src.reserve(spare.Round(n), "a block of Hadoop's codec"); err != nil {
		return err
	}
	d.buffer = spare.NewBuffer(n, d.src.budget)
	return nil
}

func (d *hadoopDecoder) release() {
	d.buffer.Release()
	d.buffer, d.unread = nil, nil
}

func (d *hadoopDecoder) number() (int, error) {
	data, err := d.src.take(4)
	if err != nil {
		return 0, err
	}
	return int(binary.BigEndian.Uint32(data)), nil
}

// nextChunk returns io.EOF at the end of the input, if that is between blocks.
func (d *hadoopDecoder) nextChunk() (chunk []byte, err error) {
	for d.left == 0 {
		if len(d.src.peek(1)) == 0 && d.src.offset > 0 {
			return nil, d.src.err
		}
		if d.left, err = d.number(); err != nil {
			return nil, err
		}
	}
	size, err := d.number()
	switch {
	case err != nil:
		return nil, err
	case size == 0 || size > hadoopMaxChunk:
		return nil, errHadoop
	}
	return d.src.take(size)
}

// decodeChunk fails also if dst is too short, which LZ4 does not tell apart.
func (d *hadoopDecoder) decodeChunk(dst, chunk []byte) (n int, err error) {
	if dst = dst[:min(len(dst), d.left)]; !d.snappy {
		n, err = lz4.UncompressBlock(chunk, dst)
	} else if n, err = s2.DecodedLen(chunk); err == nil && n <= len(dst) {
		_, err = s2.Decode(dst, chunk)
	}
	if err != nil || n > len(dst) {
		return 0, errBlock
	}
	d.left -= n
	return n, nil
}

func (d *hadoopDecoder) Read(p []byte) (int, error) {
	if len(d.unread) == 0 {
		chunk, err := d.nextChunk()
		if err != nil {
			return 0, err
		}
		if len(p) >= d.left {
			return d.decodeChunk(p, chunk)
		}
		if d.unread, err = d.decodeToBuffer(chunk); err != nil {
			return 0, err
		}
	}
	n := copy(p, d.unread)
	d.unread = d.unread[n:]
	return n, nil
}

// decodeToBuffer doubles the buffer for as long as its size may be why chunk fails.
func (d *hadoopDecoder) decodeToBuffer(chunk []byte) ([]byte, error) {
	const bestRatio = 255
	for {
		n, err := d.decodeChunk(d.buffer.Bytes, chunk)
		size := len(d.buffer.Bytes)
		if err == nil || size >= min(d.left, bestRatio*len(chunk), hadoopMaxChunk) {
			return d.buffer.Bytes[:n], err
		}
		if err := d.grow(2 * size); err != nil {
			return nil, err
		}
	}
}

// decodeAll is Read without a buffer of its own.
func (d *hadoopDecoder) decodeAll(dst []byte) (n int, err error) {
	for err == nil {
		var chunk []byte
		if chunk, err = d.nextChunk(); err == nil {
			var got int
			got, err = d.decodeChunk(dst[n:], chunk)
			n += got
		}
	}
	if err == io.EOF {
		err = nil
	}
	return n, err
}
