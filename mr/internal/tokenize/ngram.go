package tokenize

import (
	"encoding/binary"
	"fmt"

	"example.com/wordcount/mr/internal/kernel"
)

// An ngramJoiner copies tokens end to end, each followed by one space. Every
// n-gram is then a span of that text, overlapping its neighbours, so a token is
// copied once however many n-grams hold it. The last tokens of a chunk stay at
// the front, to start the n-grams of the next.
type ngramJoiner struct {
	mapper      *Mapper
	next        stage
	least, most int

	joined  *buffer
	starts  []uint32 // of each token in joined, and then its end
	records []int64  // of each token
	// phrases numbers the stretch of each token that n-grams stay within. Without
	// Phrases that is its record, and the two slices are one.
	phrases []int64
	place   int64 // of the last token

	spans [chunkLen]kernel.Span
	tags  [chunkLen]int64
}

func newNgramJoiner(m *Mapper, next stage) *ngramJoiner {
	p := m.plan
	g := &ngramJoiner{
		mapper: m, next: next, least: p.least, most: p.most,
		joined:  m.newBuffer("an n-gram of long tokens"),
		starts:  make([]uint32, 1, chunkLen+p.most),
		records: make([]int64, 0, chunkLen+p.most),
	}
	if p.config.Tokens.Phrases {
		g.phrases = make([]int64, 0, chunkLen+p.most)
	}
	return g
}

func (g *ngramJoiner) put(c chunk) error {
	old := len(g.records)
	if err := g.join(c); err != nil {
		return err
	}
	if err := g.checkLengths(); err != nil {
		return err
	}
	if err := g.emit(old); err != nil {
		return err
	}
	g.keepTail()
	return nil
}

func (g *ngramJoiner) join(c chunk) error {
	extent := c.extent()
	size := int(extent.End - extent.Start)
	if size > 2*pieceLen {
		size = c.size()
	}
	if err := g.joined.reserve(size + len(c.spans)); err != nil {
		return err
	}
	old := len(g.starts)
	g.starts, g.records = g.starts[:old+len(c.spans)], append(g.records, c.tags...)
	g.numberPhrases(c.places)
	out, at := g.joined.bytes[:cap(g.joined.bytes)], len(g.joined.bytes)
	ends := g.starts[old:]
	for i := 0; i < len(ends); i++ {
		var n int
		n, at = joinShort(out, at, ends[i:], c.text, c.spans[i:])
		if i += n; i < len(ends) {
			at += copy(out[at:], spanned(c.text, c.spans[i])) + 1
			out[at-1], ends[i] = ' ', uint32(at)
		}
	}
	g.joined.bytes = out[:at]
	return nil
}

// numberPhrases extends phrases to the new tokens, which have these places.
func (g *ngramJoiner) numberPhrases(places []int64) {
	if g.mapper.placer == nil {
		g.phrases = g.records
		return
	}
	for _, place := range places {
		var phrase int64
		if i := len(g.phrases); i > 0 {
			phrase = g.phrases[i-1] + int64(one(place != g.place+1)|one(g.records[i] != g.records[i-1]))
		}
		g.phrases, g.place = append(g.phrases, phrase), place
	}
}

// joinShort joins tokens for as long as one wide move copies each, and returns
// how many it did and where they end. Calling nothing keeps its loop in registers.
func joinShort(out []byte, at int, ends []uint32, text []byte, spans []kernel.Span) (n, end int) {
	ends = ends[:len(spans)]
	for i, s := range spans {
		from, length := int(s.Start), int(s.End-s.Start)
		if length > keyMove || from+keyMove > len(text) {
			return i, at
		}
		dst := out[at : at+keyMove+1 : at+keyMove+1]
		moveKey(dst, text[from:from+keyMove:from+keyMove])
		dst[length] = ' '
		at += length + 1
		ends[i] = uint32(at)
	}
	return len(spans), at
}

// checkLengths holds the longest run that ends at each token to the key limit.
// A run too short to be an n-gram is held to it too, which bounds the tail.
func (g *ngramJoiner) checkLengths() error {
	limit := g.mapper.plan.config.MaxKey
	if len(g.joined.bytes) <= limit {
		return nil
	}
	first := 0
	for last, phrase := range g.phrases {
		for last-first >= g.most || g.phrases[first] != phrase {
			first++
		}
		if run := g.joined.bytes[g.starts[first] : g.starts[last+1]-1]; len(run) > limit {
			return g.mapper.locate(fmt.Errorf(
				"the n-gram %s is longer than the key limit of %d bytes; Tokens.MaxLength drops long tokens", excerpt(run), limit))
		}
	}
	return nil
}

// emit passes on the n-grams that end past the old tokens, in the order of
// their starts, which keeps those of a record together.
func (g *ngramJoiner) emit(old int) error {
	c := chunk{text: g.joined.padded(), spans: g.spans[:], tags: g.tags[:]}
	starts := len(g.records) - g.least + 1
	step := chunkLen / (g.most - g.least + 1)
	for from := 0; from < starts; from += step {
		to := min(from+step, starts)
		var n int
		if g.least == g.most {
			n = g.spanOneLength(from, to)
		} else {
			n = g.spanAllLengths(from, to, old)
		}
		if err := c.passOn(n, g.next); err != nil {
			return err
		}
	}
	return nil
}

// spanOneLength need not know the old tokens, which are too few to be an n-gram.
func (g *ngramJoiner) spanOneLength(from, to int) (n int) {
	firsts, records := g.phrases[from:to], g.records[from:to]
	lasts := g.phrases[from+g.most-1:][:len(firsts)]
	starts, ends := g.starts[from:][:len(firsts)], g.starts[from+g.most:][:len(firsts)]
	for i, phrase := range firsts {
		g.spans[uint(n)%chunkLen], g.tags[uint(n)%chunkLen] = kernel.Span{Start: starts[i], End: ends[i] - 1}, records[i]
		n += one(lasts[i] == phrase)
	}
	return n
}

func (g *ngramJoiner) spanAllLengths(from, to, old int) (n int) {
	starts, records, phrases := g.starts, g.records, g.phrases
	for first := from; first < to; first++ {
		for last := max(first+g.least-1, old); last < min(first+g.most, len(records)); last++ {
			g.spans[n], g.tags[n] = kernel.Span{Start: starts[first], End: starts[last+1] - 1}, records[first]
			n += one(phrases[last] == phrases[first])
		}
	}
	return n
}

// keepTail drops all but the tokens that a later n-gram can start with.
func (g *ngramJoiner) keepTail() {
	total := len(g.records)
	first := max(total-(g.most-1), 0)
	for g.phrases[first] != g.phrases[total-1] {
		first++
	}
	base := g.starts[first]
	g.joined.bytes = append(g.joined.bytes[:0], g.joined.bytes[base:]...)
	g.records = append(g.records[:0], g.records[first:]...)
	if g.mapper.placer != nil {
		g.phrases = append(g.phrases[:0], g.phrases[first:]...)
	}
	g.starts = append(g.starts[:0], g.starts[first:]...)
	for i := range g.starts {
		g.starts[i] -= base
	}
}

// save returns the kept tokens that the next token could join, each after its length.
func (g *ngramJoiner) save() (carry []byte, n int) {
	m := g.mapper
	if len(g.records) == 0 || g.records[0] != m.record || m.placer != nil && m.placer.last != g.place {
		return nil, 0
	}
	for i := range g.records {
		token := g.joined.bytes[g.starts[i] : g.starts[i+1]-1]
		carry = append(binary.LittleEndian.AppendUint32(carry, uint32(len(token))), token...)
	}
	return carry, len(g.records)
}

// load starts a batch with the tokens that save returned.
func (g *ngramJoiner) load(carry []byte) error {
	g.joined.bytes, g.starts, g.records, g.phrases = g.joined.bytes[:0], g.starts[:1], g.records[:0], g.phrases[:0]
	if err := g.joined.reserve(len(carry)); err != nil {
		return err
	}
	for len(carry) > 0 {
		token := firstKey(carry)
		g.joined.bytes, carry = append(append(g.joined.bytes, token...), ' '), carry[lengthLen+len(token):]
		g.starts, g.records = append(g.starts, uint32(len(g.joined.bytes))), append(g.records, g.mapper.record)
		if p := g.mapper.placer; p != nil {
			g.phrases, g.place = append(g.phrases, 0), p.last
		}
	}
	return nil
}
