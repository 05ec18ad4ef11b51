// Package corpus generates text to measure with: the same bytes for the same
// seed, in any amount.
//
// Uniformly random words would flatter or punish a counter for the wrong
// reasons. What decides its speed is how often the hot keys recur, how fast new
// ones keep coming and how long they are, so the realistic kinds model those
// three. The hard shapes each break one assumption instead.
//
// A corpus is a row of chunks. Each depends only on the seed and its own index,
// so they are made in parallel, and each ends where a token ends.
package corpus

import (
	"math/rand/v2"
	"runtime"
	"sync"
)

// A Kind is a sort of text.
type Kind string

// Realistic text.
const (
	English Kind = "english"
	Code    Kind = "code"
	Russian Kind = "russian"
	Chinese Kind = "chinese" // spaces are rare, as in real Chinese
	Log     Kind = "log"     // requests to a web server, without times, so that whole lines recur
)

// Hard shapes.
const (
	Distinct Kind = "distinct"  // no key occurs twice
	OneKey   Kind = "one-key"   // a single key
	Sorted   Kind = "sorted"    // distinct keys in ascending order
	Prefixed Kind = "prefixed"  // all keys share their first 200 bytes
	OneLine  Kind = "one-line"  // English without a line end
	LongKeys Kind = "long-keys" // keys of KeyLength bytes that differ only at the end
)

// A Corpus describes a text.
type Corpus struct {
	Kind      Kind
	Size      int64 // in bytes; the text is a little longer, since chunks end with whole lines
	Seed      uint64
	KeyLength int // for LongKeys
}

const chunkSize = 256 << 10

// A chunk is a piece of text in the making.
type chunk struct {
	text  []byte
	index uint64
	rand.PCG
}

// below returns a random number in [0, n).
func (c *chunk) below(n int) int { return int(c.Uint64() >> 32 * uint64(n) >> 32) }

func (c *chunk) oneIn(n int) bool { return c.below(n) == 0 }

func (c *chunk) write(s string) { c.text = append(c.text, s...) }

func (c *chunk) writeOneOf(choices ...string) { c.write(choices[c.below(len(choices))]) }

// lineWriter returns the function that adds one line to a chunk.
func (c Corpus) lineWriter() func(*chunk) {
	switch c.Kind {
	case English:
		return prose(newVocabulary(c.Seed, 1.8, latin.spell), "\n")
	case OneLine:
		return prose(newVocabulary(c.Seed, 1.8, latin.spell), " ")
	case Russian:
		return prose(newVocabulary(c.Seed, 1.65, cyrillic.spell), "\n")
	case Chinese:
		return chinese(newVocabulary(c.Seed, 1.8, spellHan), newVocabulary(c.Seed, 1.8, latin.spell))
	case Code:
		return code(newVocabulary(c.Seed, 1.5, spellIdentifier))
	case Log:
		return requests(newVocabulary(c.Seed, 1.8, spellRequest))
	case Distinct:
		return distinct(c.Seed)
	case OneKey:
		return oneKey
	case Sorted:
		return sorted
	case Prefixed:
		return prefixed(newVocabulary(c.Seed, 1.2, latin.spell))
	case LongKeys:
		return longKeys(max(c.KeyLength, serialWidth))
	}
	panic("corpus: unknown kind " + c.Kind)
}

// Chunks yields the text in pieces of about 256 KiB, each valid until the next.
// It panics if the Kind is not one of this package's.
func (c Corpus) Chunks(yield func([]byte) bool) {
	writeLine := c.lineWriter()
	step := int64(chunkSize)
	if c.Kind == LongKeys {
		step = max(step, int64(c.KeyLength))
	}
	chunks := make([]chunk, 4*runtime.GOMAXPROCS(0))
	for offset := int64(0); offset < c.Size; {
		var making sync.WaitGroup
		n := 0
		for ; n < len(chunks) && offset < c.Size; n, offset = n+1, offset+step {
			slot, index, size := &chunks[n], uint64(offset/step), int(min(step, c.Size-offset))
			making.Go(func() {
				// Neighbours in chunks share a cache line, so work on a copy.
				own := chunk{text: slot.text[:0], index: index}
				own.Seed(Mix(c.Seed), Mix(index))
				for len(own.text) < size {
					writeLine(&own)
				}
				*slot = own
			})
		}
		making.Wait()
		for _, made := range chunks[:n] {
			if !yield(made.text) {
				return
			}
		}
	}
}

// Bytes returns the whole text.
func (c Corpus) Bytes() []byte {
	text := make([]byte, 0, c.Size+c.Size/100)
	for piece := range c.Chunks {
		text = append(text, piece...)
	}
	return text
}

// Mix scrambles x. It is the finalizer of SplitMix64, and so one to one.
func Mix(x uint64) uint64 {
	x += 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}
