package ledger

import (
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/cespare/xxhash/v2"
)

// Stores keep digests, so these never change.
const (
	sampleBlocks    = 32
	sampleBlockSize = 8 << 10
	sampleSize      = sampleBlocks * sampleBlockSize
	openingSize     = 1 << 10
)

// A Fingerprint recognizes the content of a file or stream.
type Fingerprint struct{ Size, Digest uint64 }

var blocks = sync.Pool{New: func() any { return new([sampleBlockSize]byte) }}

// Sample returns the fingerprint of the size bytes of r that start at offset.
// Up to 256 KiB are digested whole; of more, evenly spaced blocks from the first
// byte to the last. If r ends early, the error is io.ErrUnexpectedEOF.
func Sample(r io.ReaderAt, offset, size int64) (Fingerprint, error) {
	block := blocks.Get().(*[sampleBlockSize]byte)
	defer blocks.Put(block)
	digest := xxhash.New()
	for i := int64(0); i < sampleBlocks && i*sampleBlockSize < size; i++ {
		at := i * sampleBlockSize
		if size > sampleSize {
			at = (size - sampleBlockSize) * i / (sampleBlocks - 1)
		}
		buf := block[:min(sampleBlockSize, size-at)]
		if n, err := r.ReadAt(buf, offset+at); n < len(buf) {
			if err == io.EOF {
				err = io.ErrUnexpectedEOF
			}
			return Fingerprint{}, err
		}
		_, _ = digest.Write(buf) // it cannot fail
	}
	return Fingerprint{Size: uint64(size), Digest: digest.Sum64()}, nil
}

func openingOf(head []byte) uint64 { return xxhash.Sum64(head[:min(len(head), openingSize)]) }

// isInPlace reports whether something is still at a resolved path. It is not if
// the path now leads through a link: that is how a moved corpus often keeps its old name.
func isInPlace(path string) bool {
	resolved, err := filepath.EvalSymlinks(path)
	return err == nil && resolved == path
}

// holds reports whether a resolved path still is a file with that content.
func holds(path string, content Fingerprint) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || uint64(info.Size()) != content.Size || !isInPlace(path) {
		return false
	}
	f, err := os.Open(path)
	if err != nil {
		return true // it is there, and nothing says that it changed
	}
	defer f.Close()
	now, err := Sample(f, 0, info.Size())
	return err != nil || now == content
}
