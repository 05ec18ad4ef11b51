package rows

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"example.com/wordcount/mr/internal/kernel"
	"example.com/wordcount/spill"
)

const blockSize = 8 << 10

// A Block answers questions about the bytes of many keys for the price of one vector pass.
// It lays keys side by side, with a space after each so that no two can join into one
// character, and marks the bytes that need an escape. One goroutine may use it.
type Block struct {
	buf          []byte
	text         []byte // the keys that are loaded
	escapes      marks
	ascii, valid bool
}

// NewBlock returns a Block that only measures and checks keys.
func NewBlock() *Block { return newBlock("") }

func newBlock(escaped string) *Block {
	return &Block{buf: make([]byte, blockSize+wide), escapes: marks{set: kernel.NewByteSet(escaped)}}
}

// load takes in the first keys of pairs, at least one, and returns the pairs that it took.
func (b *Block) load(pairs []spill.Pair) []spill.Pair {
	buf, at, n := b.buf, 0, 0
	for ; n < len(pairs) && at+len(pairs[n].Key) < blockSize; n++ {
		at = putKey(buf, at, pairs[n].Key)
		buf[at] = ' '
		at++
	}
	b.text = buf[:at]
	if n == 0 { // a long key is a block by itself, and is read in place
		b.text, n = pairs[0].Key, 1
	}
	b.ascii = !b.escapes.find(b.text)
	b.valid = b.ascii || kernel.Chosen().ValidUTF8(b.text)
	return pairs[:n]
}

// Valid reports whether all the keys are UTF-8.
func (b *Block) Valid(pairs []spill.Pair) bool {
	for len(pairs) > 0 {
		if pairs = pairs[len(b.load(pairs)):]; !b.valid {
			return false
		}
	}
	return true
}

// Lengths returns the length in characters of the first keys of pairs, at least one, in
// the memory of dst. A byte that is not part of a character counts as one.
func (b *Block) Lengths(dst []int, pairs []spill.Pair) []int {
	pairs = b.load(pairs)
	dst = slices.Grow(dst[:0], len(pairs))[:len(pairs)]
	from := 0
	for i := range pairs {
		n := len(pairs[i].Key)
		switch {
		case b.ascii:
			dst[i] = n
		case b.valid && n < blockSize:
			dst[i] = n - continuations(b.buf[from:], n)
		default:
			dst[i] = countRunes(pairs[i].Key)
		}
		from += n + 1
	}
	return dst
}

// continuations counts the bytes 10xxxxxx in text[:n], and reads up to 8 bytes more.
func continuations(text []byte, n int) (count int) {
	const high = 0x8080808080808080
	for ; n >= 8; text, n = text[8:], n-8 {
		word := binary.LittleEndian.Uint64(text)
		count += bits.OnesCount64(word &^ (word << 1) & high)
	}
	word := binary.LittleEndian.Uint64(text) & (1<<(8*n&63) - 1)
	return count + bits.OnesCount64(word&^(word<<1)&high)
}

// countRunes is utf8.RuneCount, which would copy a long key that is not ASCII.
func countRunes(key []byte) (n int) {
	for range string(key) {
		n++
	}
	return n
}
