package output

// A summary is built by the goroutines that write the output, as the pairs go by. Nearly all
// keys are short and rare, so each goroutine tallies those in two small arrays of its own, and
// takes the shared lock at most once a batch, for the rest. Nothing here grows with the number
// of keys.

import (
	"maps"
	"math"
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
	"example.com/wordcount/spill"
)

const (
	shortLengths = 256
	smallCounts  = 1024
	maxShownKey  = 200
)

// A Summary describes any number of pairs in bounded memory. Set Observe as a query's
// observer, and call the other methods once the query has ended.
type Summary struct {
	// Grouped says that the pairs are those of a grouped result, so that lengths leave the groups out.
	Grouped bool

	mu        sync.Mutex
	observers []*observer
	tokens    sum            // of the counts that are not small
	others    int64          // keys whose count is negative
	long      map[int]Length // few, since it takes n² bytes to have n lengths
	large     spectrum
	top       *spill.Leaders // nil if none are wanted
}

// NewSummary returns a summary that also keeps the top most frequent keys.
func NewSummary(top int) *Summary {
	s := &Summary{long: map[int]Length{}, large: newSpectrum()}
	if top > 0 {
		s.top = spill.NewLeaders(top, maxShownKey+1) // one byte more tells that the key goes on
	}
	return s
}

// Totals are the figures that --stats prints.
type Totals struct {
	Tokens *big.Int // the sum of all counts, which can pass 64 bits
	Keys   int64
	// Length describes tokens in characters, so a key weighs as much as its count, if that is positive.
	Length struct{ Mean, Median, StdDev float64 }
}

// A Length says how many keys have so many characters, and the sum of their positive counts.
type Length struct {
	Chars  int
	Keys   int64
	Tokens float64
}

type observer struct {
	short [shortLengths]struct {
		keys   int64
		tokens float64
	}
	small [smallCounts]int64 // keys, by count

	block   *rows.Block
	keys    []mr.Pair
	lengths []int
	long    []Length
	large   []int64
}

// Observe returns an observer for one goroutine, as [mr.Query] wants it.
func (s *Summary) Observe() func([]mr.Pair) {
	o := &observer{block: rows.NewBlock()}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.observers = append(s.observers, o)
	return func(pairs []mr.Pair) {
		rest := pairs
		if s.Grouped {
			o.keys = appendBareKeys(o.keys[:0], pairs)
			rest = o.keys
		}
		for len(rest) > 0 {
			rest = rest[o.tally(rest):]
		}
		if s.top != nil {
			s.top.Add(pairs)
		}
		if len(o.long)+len(o.large) > 0 {
			s.collect(o)
		}
	}
}

// tally takes in the first pairs, and returns how many.
func (o *observer) tally(pairs []mr.Pair) int {
	o.lengths = o.block.Lengths(o.lengths, pairs)
	for i, chars := range o.lengths {
		count := pairs[i].Value
		if uint64(count) < smallCounts {
			o.small[count]++
		} else {
			o.large = append(o.large, count)
		}
		weight := float64(max(count, 0))
		if uint(chars) < shortLengths {
			o.short[chars].keys++
			o.short[chars].tokens += weight
		} else {
			o.long = append(o.long, Length{chars, 1, weight})
		}
	}
	return len(o.lengths)
}

func (s *Summary) collect(o *observer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, l := range o.long {
		old := s.long[l.Chars]
		s.long[l.Chars] = Length{l.Chars, old.Keys + 1, old.Tokens + l.Tokens}
	}
	for _, count := range o.large {
		s.tokens.add(count)
		if count > 0 {
			s.large.add(count)
		} else {
			s.others++
		}
	}
	o.long, o.large = o.long[:0], o.large[:0]
}

// Lengths returns the lengths that keys have, shortest first.
func (s *Summary) Lengths() []Length {
	var lengths []Length
	for chars := range shortLengths {
		l := Length{Chars: chars}
		for _, o := range s.observers {
			l.Keys += o.short[chars].keys
			l.Tokens += o.short[chars].tokens
		}
		if l.Keys > 0 {
			lengths = append(lengths, l)
		}
	}
	for _, chars := range slices.Sorted(maps.Keys(s.long)) {
		lengths = append(lengths, s.long[chars])
	}
	return lengths
}

// Frequencies returns how many keys have each positive count, highest count first. If there
// are very many different counts, those that are nearly equal are taken together, and exact is false.
func (s *Summary) Frequencies() (_ []Frequency, exact bool) {
	frequencies := s.large.descending()
	for count := int64(smallCounts - 1); count > 0; count-- {
		if keys := s.keysWith(count); keys > 0 {
			frequencies = append(frequencies, Frequency{count, keys})
		}
	}
	return frequencies, s.large.exact()
}

func (s *Summary) keysWith(smallCount int64) (keys int64) {
	for _, o := range s.observers {
		keys += o.small[smallCount]
	}
	return keys
}

// Top returns the most frequent keys, highest first and ties in key order.
// A key of more than 200 bytes is cut, and ends with an ellipsis.
func (s *Summary) Top() []mr.Pair {
	if s.top == nil {
		return nil
	}
	pairs := s.top.Pairs()
	for i, p := range pairs {
		if len(p.Key) > maxShownKey {
			pairs[i].Key = slices.Concat(rows.Head(p.Key, maxShownKey), []byte(ellipsis))
		}
	}
	return pairs
}

// Totals returns the totals.
func (s *Summary) Totals() Totals {
	t := Totals{Tokens: s.tokens.big(), Keys: s.others + s.large.keys}
	for count := range int64(smallCounts) {
		keys := s.keysWith(count)
		t.Keys += keys
		t.Tokens.Add(t.Tokens, big.NewInt(count*keys))
	}

	lengths := s.Lengths()
	var weight, chars, squares float64
	for _, l := range lengths {
		weight += l.Tokens
		chars += l.Tokens * float64(l.Chars)
	}
	if weight == 0 {
		return t
	}
	t.Length.Mean = chars / weight
	for _, l := range lengths {
		distance := float64(l.Chars) - t.Length.Mean
		squares += l.Tokens * distance * distance
	}
	t.Length.StdDev = math.Sqrt(squares / weight)
	t.Length.Median = float64(lengthAt(lengths, math.Ceil(weight/2))+lengthAt(lengths, math.Floor(weight/2)+1)) / 2
	return t
}

// lengthAt returns the length of the nth shortest token, from 1.
func lengthAt(lengths []Length, n float64) int {
	for _, l := range lengths {
		if n -= l.Tokens; n <= 0 {
			return l.Chars
		}
	}
	return lengths[len(lengths)-1].Chars
}

// A sum is a signed 128-bit integer.
type sum struct {
	high int64
	low  uint64
}

func (s *sum) add(n int64) {
	var carry uint64
	s.low, carry = bits.Add64(s.low, uint64(n), 0)
	s.high += n>>63 + int64(carry)
}

func (s *sum) big() *big.Int {
	n := big.NewInt(s.high)
	return n.Lsh(n, 64).Add(n, new(big.Int).SetUint64(s.low))
}
