package spill

import (
	"bytes"
	"cmp"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// Leaders keeps the n pairs with the highest values that any number of goroutines show it.
//
// Whenever it has 2n pairs it cuts them back to the best n. The worst of those is a threshold that is
// read without a lock, and nearly every later pair falls short of it by its value alone.
type Leaders struct {
	n, maxKey int
	memory    int64
	spill     func([]Pair) error   // takes over the pairs when they outgrow memory
	threshold atomic.Pointer[Pair] // n pairs are at least as good; its key is only a label

	mu    sync.Mutex
	pairs []Pair
	held  int64
}

// NewLeaders returns Leaders that keep only the first maxKey bytes of a key. n must be positive.
func NewLeaders(n, maxKey int) *Leaders { return &Leaders{n: n, maxKey: maxKey, memory: math.MaxInt64} }

func countOrder(a, b Pair) int {
	if a.Value != b.Value {
		return cmp.Compare(b.Value, a.Value)
	}
	return keyOrder(a, b)
}

// Add copies the pairs that may be among the leaders.
func (l *Leaders) Add(pairs []Pair) { _ = l.add(pairs) } // only a spill can fail

func (l *Leaders) add(pairs []Pair) error {
	if least := l.threshold.Load(); least != nil {
		var passed []Pair
		for i := range pairs {
			if p := &pairs[i]; p.Value > least.Value || p.Value == least.Value && bytes.Compare(label(p.Key), least.Key) <= 0 {
				passed = append(passed, *p)
			}
		}
		if pairs = passed; len(pairs) == 0 {
			return nil
		}
	}
	if len(pairs) > 2*l.n { // rising values pass every threshold, and this work is not under the lock
		pairs = slices.Clone(pairs)
		slices.SortFunc(pairs, countOrder)
		pairs = pairs[:l.n]
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range pairs {
		key := bytes.Clone(p.Key[:min(len(p.Key), l.maxKey)])
		l.pairs, l.held = append(l.pairs, Pair{key, p.Value}), l.held+int64(len(key))+pairMemory
		if len(l.pairs) < 2*l.n && l.held <= l.memory {
			continue
		}
		if l.cut(); l.held > l.memory/4*3 {
			if err := l.spill(l.pairs); err != nil {
				return err
			}
			l.pairs, l.held = nil, 0
		}
	}
	if len(l.pairs) >= l.n && l.threshold.Load() == nil {
		l.cut()
	}
	return nil
}

// Pairs returns the leaders, highest first and ties in key order. It must not overlap Add.
func (l *Leaders) Pairs() []Pair {
	l.cut()
	return slices.Clone(l.pairs)
}

// cut sorts the pairs by count and keeps the best n.
func (l *Leaders) cut() {
	slices.SortFunc(l.pairs, countOrder)
	if len(l.pairs) < l.n {
		return
	}
	for _, p := range l.pairs[l.n:] {
		l.held -= int64(len(p.Key)) + pairMemory
	}
	l.pairs = slices.Delete(l.pairs, l.n, len(l.pairs))
	worst := l.pairs[l.n-1]
	l.threshold.Store(&Pair{bytes.Clone(label(worst.Key)), worst.Value})
}
