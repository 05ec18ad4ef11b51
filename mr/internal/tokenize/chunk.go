package tokenize

import (
	"encoding/binary"
	"math"

	"example.com/wordcount/mr/internal/kernel"
)

const (
	// chunkLen is the most tokens in a chunk.
	chunkLen = 2048
	// slack is the spare text after a token that lets it be read with one wide load.
	slack = 64
	// wordLen is the size of a machine word.
	wordLen = 8
)

// A chunk is tokens on their way through the stages. A stage may change the
// spans and the tags, but not the text.
type chunk struct {
	text  []byte // at least wordLen bytes
	spans []kernel.Span
	// tags numbers the line, file or value of each token, if a stage needs that,
	// and is nil otherwise. In lines of counts it holds their amounts.
	tags []int64
	// places, under Phrases, are successive for tokens that an n-gram may join.
	places []int64
}

// A stage works on a chunk, which is never empty, and passes it on.
type stage func(chunk) error

// passOn gives next the first n tokens of c, if there are any.
func (c chunk) passOn(n int, next stage) error {
	if n == 0 {
		return nil
	}
	return next(c.first(n))
}

func (c chunk) first(n int) chunk {
	c.spans, c.tags, c.places = c.spans[:n], c.tags[:min(n, len(c.tags))], c.places[:min(n, len(c.places))]
	return c
}

// extent returns the span from the first token to the last.
func (c chunk) extent() kernel.Span {
	return kernel.Span{Start: c.spans[0].Start, End: c.spans[len(c.spans)-1].End}
}

// size is the sum of the lengths of the tokens.
func (c chunk) size() (n int) {
	for _, s := range c.spans {
		n += int(s.End - s.Start)
	}
	return n
}

// A selection says which tokens of a chunk to keep. A branch on that would often
// be mispredicted, so a stage first classifies all tokens without one, then looks
// again at the few that it is unsure of, and last compacts those that are kept.
type selection struct {
	keep   [chunkLen]uint8 // 1 or 0
	unsure [chunkLen]uint16
}

// classify records the first verdict on token i, and returns how many tokens are now unsure.
func (s *selection) classify(i int, keep bool, unsure int, isUnsure bool) int {
	s.keep[uint(i)%chunkLen], s.unsure[uint(unsure)%chunkLen] = uint8(one(keep)), uint16(i)
	return unsure + one(isUnsure)
}

// passOn gives next the tokens of c that are kept.
func (s *selection) passOn(c chunk, next stage) error {
	compact(c.tags, &s.keep)
	compact(c.places, &s.keep)
	return c.passOn(compact(c.spans, &s.keep), next)
}

func compact[T kernel.Span | int64](items []T, keep *[chunkLen]uint8) (kept int) {
	for i, k := range keep[:len(items)] {
		items[kept] = items[i]
		kept += int(k)
	}
	return kept
}

// one is 1 if b, and compiles to no branch.
func one(b bool) int {
	if b {
		return 1
	}
	return 0
}

func spanned(text []byte, s kernel.Span) []byte { return text[s.Start:s.End] }

// keyMove is how many bytes moveKey copies.
const keyMove = 32

// moveKey copies keyMove bytes in halves, which the compiler does without a call.
func moveKey(dst, src []byte) {
	type half = [keyMove / 2]byte
	dst, src = dst[:keyMove], src[:keyMove]
	*(*half)(dst), *(*half)(dst[keyMove/2:]) = *(*half)(src), *(*half)(src[keyMove/2:])
}

// wordAt returns n bytes of the text of a chunk as a number, or wordLen bytes if
// n is more. It takes n up to 15.
func wordAt(text []byte, at, n uint32) uint64 {
	from := min(int(at), len(text)-wordLen)
	return binary.LittleEndian.Uint64(text[from:from+wordLen:from+wordLen]) >> (8 * (at - uint32(from)) % 64) & lowBytes[n%16]
}

// lowBytes[n] masks the low n bytes of a word.
var lowBytes = [16]uint64{
	0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1,
	math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64, math.MaxUint64,
}
