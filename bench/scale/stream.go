package main

// A stream of a terabyte must cost next to nothing to make, or the generator is
// what gets measured, and its answer must be known without counting it.
//
// Its bulk is a few megabytes of realistic text, in blocks that are replayed in
// turn: a word's total is its count in each block times that block's replays.
// After each block come some rare keys, computed from their numbers. Three
// passes through the numbers, each in its own scattered order, stretch over the
// whole stream. Every key is in the first, and two bits of its hash say whether
// it recurs in the others, far enough away to land in another spilled run.
// Spellings ascend with the numbers, so the answer is written in order by
// merging the rare keys with the sorted words.

import (
	"bufio"
	"bytes"
	"io"
	"maps"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"strconv"

	"example.com/wordcount/bench/corpus"
)

const (
	passes = 3
	// A rare key is a stem of eight letters, which fixes its place in the order,
	// and up to seven more.
	stems = 26 * 26 * 26 * 26 * 26 * 26 * 26 * 26
)

type stream struct {
	blocks [][]byte
	steps  uint64 // blocks in the whole stream
	keys   uint64 // rare ones; at most stems
	gap    uint64 // stems for each of them to choose from
	seed   uint64
}

// newStream describes a stream of at least size bytes that replays this text.
func newStream(text corpus.Corpus, size, keys uint64) *stream {
	s := &stream{keys: keys, gap: stems / keys, seed: corpus.Mix(text.Seed)}
	all := make([]byte, 0, text.Size+text.Size/8)
	preferHugePages(all[:cap(all)])
	for block := range text.Chunks {
		all = append(all, block...)
		s.blocks = append(s.blocks, all[len(all)-len(block):])
	}
	round := uint64(len(all))
	s.steps = size / round * uint64(len(s.blocks))
	for left := int64(size % round); left > 0; s.steps++ {
		left -= int64(len(s.block(s.steps)))
	}
	return s
}

func (s *stream) block(step uint64) []byte { return s.blocks[step%uint64(len(s.blocks))] }

func (s *stream) hash(key uint64) uint64 { return corpus.Mix(key ^ s.seed) }

// occurs has a bit set for each pass that the key is in.
func (s *stream) occurs(key uint64) uint64 { return s.hash(key)&(1<<passes-1) | 1 }

func (s *stream) appendKey(dst []byte, key uint64) []byte {
	hash := s.hash(key)
	offset, _ := bits.Mul64(hash, s.gap)
	stem := key*s.gap + offset
	var letters [16]byte
	for i := 7; i >= 0; i-- {
		letters[i] = 'a' + byte(stem%26)
		letters[8+i] = 'a' + byte(hash>>(8+4*i)&15)
		stem /= 26
	}
	return append(dst, letters[:8+hash>>passes&7]...)
}

// stride returns a step that visits every key once, modulo their number, and
// far apart, by the fractional part of a square root.
func (s *stream) stride(pass uint64) uint64 {
	_, fraction := math.Modf(math.Sqrt([passes]float64{2, 3, 7}[pass]))
	stride := int64(fraction * float64(s.keys))
	for new(big.Int).GCD(nil, nil, big.NewInt(stride), big.NewInt(int64(s.keys))).Int64() != 1 {
		stride++
	}
	return uint64(stride)
}

// write sends the stream to w and returns its size. Blocks go through lend,
// which may keep them, since they never change.
func (s *stream) write(w io.Writer, lend func([]byte) error) (size int64, err error) {
	visits := (passes*s.keys + s.steps - 1) / s.steps // after each block
	var pass, visited, key uint64
	stride := s.stride(0)
	var rare []byte
	for step := range s.steps {
		rare = rare[:0]
		for n := visits; n > 0 && pass < passes; n-- {
			if key += stride; key >= s.keys {
				key -= s.keys
			}
			if s.occurs(key)>>pass&1 == 1 {
				rare = append(s.appendKey(rare, key), '\n')
			}
			if visited++; visited == s.keys {
				visited, pass = 0, pass+1
				stride = s.stride(pass % passes)
			}
		}
		if err := lend(s.block(step)); err != nil {
			return size, err
		}
		if _, err := w.Write(rare); err != nil {
			return size, err
		}
		size += int64(len(s.block(step)) + len(rare))
	}
	return size, nil
}

// wordTotals returns the count of each word of the text in the whole stream.
func (s *stream) wordTotals() map[string]int64 {
	totals := map[string]int64{}
	blocks := uint64(len(s.blocks))
	for i := range min(blocks, s.steps) {
		replays := int64((s.steps - i + blocks - 1) / blocks)
		for word := range bytes.FieldsSeq(s.blocks[i]) {
			totals[string(word)] += replays
		}
	}
	return totals
}

// writeAnswer writes what a count of the stream must print, and returns its
// numbers of keys and tokens.
func (s *stream) writeAnswer(to io.Writer) (keys, tokens int64, err error) {
	w := bufio.NewWriterSize(to, 1<<20)
	emit := func(key []byte, count int64) {
		line := append(append(w.AvailableBuffer(), key...), '\t')
		_, err = w.Write(append(strconv.AppendInt(line, count, 10), '\n')) // an error recurs on every later write
		keys, tokens = keys+1, tokens+count
	}
	totals := s.wordTotals()
	words := slices.Sorted(maps.Keys(totals))
	var rare []byte
	for key := uint64(0); key < s.keys && err == nil; key++ {
		rare = s.appendKey(rare[:0], key)
		count := int64(bits.OnesCount64(s.occurs(key)))
		for ; len(words) > 0 && words[0] <= string(rare); words = words[1:] {
			if words[0] == string(rare) {
				count += totals[words[0]]
			} else {
				emit([]byte(words[0]), totals[words[0]])
			}
		}
		emit(rare, count)
	}
	for _, word := range words {
		emit([]byte(word), totals[word])
	}
	return keys, tokens, w.Flush()
}
