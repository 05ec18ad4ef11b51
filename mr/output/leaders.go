package output

import (
	"bytes"
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"example.com/wordcount/mr"
	"example.com/wordcount/mr/output/internal/rows"
)

const maxLeaderKey = 200

// leaders keeps the heads of the most frequent keys. Once it is full it publishes its last
// pair, and nearly every other is turned away by comparing with that, without the lock.
type leaders struct {
	limit int
	last  atomic.Pointer[mr.Pair]

	mu    sync.Mutex
	pairs []mr.Pair // in order
}

func byRank(a, b mr.Pair) int {
	if a.Value != b.Value {
		return cmp.Compare(b.Value, a.Value)
	}
	return bytes.Compare(a.Key, b.Key)
}

func (l *leaders) offer(pairs []mr.Pair) {
	if l.limit <= 0 {
		return
	}
	last := l.last.Load()
	for i := range pairs {
		if last == nil || pairs[i].Value >= last.Value && byRank(pairs[i], *last) < 0 {
			l.insert(pairs[i])
			last = l.last.Load()
		}
	}
}

func (l *leaders) insert(p mr.Pair) {
	// One byte more than is shown tells that the key goes on.
	p.Key = bytes.Clone(p.Key[:min(len(p.Key), maxLeaderKey+1)])
	l.mu.Lock()
	defer l.mu.Unlock()
	i, _ := slices.BinarySearchFunc(l.pairs, p, byRank)
	if l.pairs = slices.Insert(l.pairs, i, p); len(l.pairs) >= l.limit {
		l.pairs = l.pairs[:l.limit]
		l.last.Store(new(l.pairs[l.limit-1]))
	}
}

func (l *leaders) shown() []mr.Pair {
	pairs := slices.Clone(l.pairs)
	for i, p := range pairs {
		if len(p.Key) > maxLeaderKey {
			pairs[i].Key = slices.Concat(rows.Head(p.Key, maxLeaderKey), []byte(ellipsis))
		}
	}
	return pairs
}
